//! A context with a queue, and the objects that most clients need, behind safe calls.

use std::ffi::{CString, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytemuck::Pod;
use opencl_sys::*;

use crate::driver::text_of;
use crate::{Driver, Error, Object, Result, attempt, create, query};

/// The names that [`Session::on_backend`] takes.
pub const BACKENDS: [&str; 3] = ["cranelift", "avx2", "avx512"];
const CL_CONTEXT_BACKEND_JET: cl_context_properties = 0x4a45_5401;

/// A context and an in-order queue that profiles.
pub struct Session {
    pub driver: Driver,
    pub queue: Object,
    pub context: Object,
    reports: Arc<Mutex<Vec<String>>>,
}

pub struct Program {
    pub driver: Driver,
    pub object: Object,
}

pub struct Kernel {
    driver: Driver,
    pub object: Object,
}

pub struct Memory {
    pub object: Object,
    pub bytes: usize,
}

pub struct Event {
    driver: Driver,
    pub object: Object,
}

#[derive(Clone, Copy)]
pub enum Arg<'a> {
    Bytes(&'a [u8]),
    /// A memory object, a sampler or a queue.
    Object(&'a Object),
    Local(usize),
    Null,
}

/// An NDRange. `local` and `offset` are empty, or as long as `global`.
#[derive(Clone, Debug, Default)]
pub struct Grid {
    pub global: Vec<usize>,
    pub local: Vec<usize>,
    pub offset: Vec<usize>,
}

impl Grid {
    pub fn linear(items: usize) -> Grid {
        Grid::new(&[items], &[])
    }

    pub fn new(global: &[usize], local: &[usize]) -> Grid {
        Grid { global: global.to_vec(), local: local.to_vec(), offset: Vec::new() }
    }
}

impl Arg<'_> {
    pub fn value<T: Pod>(value: &T) -> Arg<'_> {
        Arg::Bytes(bytemuck::bytes_of(value))
    }
}

impl Session {
    pub fn new(driver: Driver) -> Result<Session> {
        Session::with_properties(driver, &[0])
    }

    /// A session of JetCL's in which every launch runs on one back end. Absent if this CPU cannot run it.
    pub fn on_backend(driver: Driver, backend: &str) -> Result<Option<Session>> {
        let name = c_string(backend);
        match Session::with_properties(driver, &[CL_CONTEXT_BACKEND_JET, name.as_ptr() as isize, 0]) {
            Err(error) if error.code() == Some(CL_INVALID_PROPERTY) => Ok(None),
            session => session.map(Some),
        }
    }

    fn with_properties(driver: Driver, properties: &[isize]) -> Result<Session> {
        unsafe extern "C" fn note(message: *const c_char, _: *const c_void, _: usize, reports: *mut c_void) {
            // SAFETY: the driver passes a string, and the list that was leaked for it below.
            let (message, reports) =
                unsafe { (std::ffi::CStr::from_ptr(message), &*reports.cast::<Mutex<Vec<String>>>()) };
            reports.lock().expect("no holder panics").push(text_of(message.to_bytes()));
        }
        let reports = Arc::new(Mutex::default());
        let (data, device) = (Arc::into_raw(reports.clone()) as *mut c_void, driver.device);
        // SAFETY: the list of properties ends in 0, and the device is the driver's.
        unsafe {
            let context =
                create!(driver, clCreateContext(properties.as_ptr(), 1, &device, Some(note), data), clReleaseContext)?;
            Ok(Session { driver, queue: new_queue(driver, &context, CL_QUEUE_PROFILING_ENABLE)?, context, reports })
        }
    }

    /// Another queue in the context.
    pub fn new_queue(&self, flags: cl_command_queue_properties) -> Result<Object> {
        new_queue(self.driver, &self.context, flags)
    }

    /// What the context's callback has been told since the last call.
    pub fn take_reports(&self) -> Vec<String> {
        std::mem::take(&mut self.reports.lock().expect("no holder panics"))
    }

    pub fn build(&self, source: &str, options: &str) -> Result<Program> {
        self.program(source)?.build(options)
    }

    /// A program that has not been built.
    pub fn program(&self, source: &str) -> Result<Program> {
        let (source, driver) = (c_string(source), self.driver);
        // SAFETY: there is one terminated string.
        let object = unsafe {
            create!(
                driver,
                clCreateProgramWithSource(self.context.raw(), 1, &mut source.as_ptr(), null()),
                clReleaseProgram
            )
        };
        Ok(Program { driver, object: object? })
    }

    pub fn program_from_spirv(&self, module: &[u8]) -> Result<Program> {
        let (driver, context) = (self.driver, self.context.raw());
        // SAFETY: the length is the module's.
        let object = unsafe {
            create!(driver, clCreateProgramWithIL(context, module.as_ptr().cast(), module.len()), clReleaseProgram)
        };
        Ok(Program { driver, object: object? })
    }

    pub fn program_from_binary(&self, binary: &[u8]) -> Result<Program> {
        let (driver, context) = (self.driver, self.context.raw());
        // SAFETY: each array has one element.
        let object = unsafe {
            create!(
                driver,
                clCreateProgramWithBinary(context, 1, &driver.device, &binary.len(), &mut binary.as_ptr(), null_mut()),
                clReleaseProgram
            )
        };
        Ok(Program { driver, object: object? })
    }

    pub fn buffer<T: Pod>(&self, contents: &[T]) -> Result<Memory> {
        let buffer = self.empty_buffer(size_of_val(contents))?;
        self.write(&buffer, contents).map(|()| buffer)
    }

    pub fn empty_buffer(&self, bytes: usize) -> Result<Memory> {
        // SAFETY: no host memory is involved.
        let object = unsafe {
            create!(self.driver, clCreateBuffer(self.context.raw(), 0, bytes, null_mut()), clReleaseMemObject)
        };
        Ok(Memory { object: object?, bytes })
    }

    pub fn sub_buffer(&self, parent: &Memory, origin: usize, size: usize) -> Result<Memory> {
        let (parent, region) = (parent.object.raw(), cl_buffer_region { origin, size });
        // SAFETY: the region is of the type that is named.
        let object = unsafe {
            create!(
                self.driver,
                clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast()),
                clReleaseMemObject
            )
        };
        Ok(Memory { object: object?, bytes: size })
    }

    /// An image of a width, a height and a depth or number of layers, whose pixels `contents` must fill.
    pub fn image<T: Pod>(
        &self,
        image_type: cl_mem_object_type,
        [image_channel_order, image_channel_data_type]: [cl_uint; 2],
        size: [usize; 3],
        contents: &[T],
    ) -> Result<Memory> {
        let format = cl_image_format { image_channel_order, image_channel_data_type };
        // SAFETY: all zeros is a descriptor, and `contents` is found to be large enough before it is read.
        unsafe {
            let [image_width, image_height, image_depth] = size;
            let image_array_size = if image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY { image_height } else { image_depth };
            let description = cl_image_desc {
                image_type,
                image_width,
                image_height,
                image_depth,
                image_array_size,
                ..std::mem::zeroed()
            };
            let image = create!(
                self.driver,
                clCreateImage(self.context.raw(), 0, &format, &description, null_mut()),
                clReleaseMemObject
            )?;
            let pixel_bytes: usize = query!(self.driver, clGetImageInfo(image.raw(), CL_IMAGE_ELEMENT_SIZE))?[0];
            assert_eq!(
                size_of_val(contents),
                pixel_bytes * size.iter().product::<usize>(),
                "the contents fill the image"
            );
            let (queue, data) = (self.queue.raw(), contents.as_ptr().cast_mut().cast());
            attempt!(
                self.driver,
                clEnqueueWriteImage(
                    queue,
                    image.raw(),
                    CL_TRUE,
                    [0; 3].as_ptr(),
                    size.as_ptr(),
                    0,
                    0,
                    data,
                    0,
                    null(),
                    null_mut()
                )
            )?;
            Ok(Memory { object: image, bytes: size_of_val(contents) })
        }
    }

    /// # Safety
    ///
    /// `size` is the one that the image was made with.
    pub unsafe fn read_image<T: Pod>(&self, image: &Memory, size: [usize; 3]) -> Result<Vec<T>> {
        let mut contents = vec![T::zeroed(); image.bytes.div_ceil(size_of::<T>())];
        let (queue, image, data) = (self.queue.raw(), image.object.raw(), contents.as_mut_ptr().cast());
        // SAFETY: the vector is as large as the image.
        unsafe {
            attempt!(
                self.driver,
                clEnqueueReadImage(
                    queue,
                    image,
                    CL_TRUE,
                    [0; 3].as_ptr(),
                    size.as_ptr(),
                    0,
                    0,
                    data,
                    0,
                    null(),
                    null_mut()
                )
            )
        }?;
        Ok(contents)
    }

    pub fn sampler(
        &self,
        is_normalized: bool,
        addressing: cl_addressing_mode,
        filter: cl_filter_mode,
    ) -> Result<Object> {
        // SAFETY: the context is live.
        unsafe {
            create!(
                self.driver,
                clCreateSampler(self.context.raw(), is_normalized.into(), addressing, filter),
                clReleaseSampler
            )
        }
    }

    pub fn write<T: Pod>(&self, buffer: &Memory, contents: &[T]) -> Result<()> {
        let (queue, buffer, data) = (self.queue.raw(), buffer.object.raw(), contents.as_ptr().cast());
        // SAFETY: the call blocks, and reads only `contents`.
        unsafe {
            attempt!(
                self.driver,
                clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size_of_val(contents), data, 0, null(), null_mut())
            )
        }
    }

    pub fn read<T: Pod>(&self, buffer: &Memory) -> Result<Vec<T>> {
        self.read_part(buffer, 0, buffer.bytes / size_of::<T>())
    }

    /// Reads `count` values from a byte offset.
    pub fn read_part<T: Pod>(&self, buffer: &Memory, offset: usize, count: usize) -> Result<Vec<T>> {
        let mut contents = vec![T::zeroed(); count];
        let (queue, buffer, bytes) = (self.queue.raw(), buffer.object.raw(), size_of_val(&contents[..]));
        let data = contents.as_mut_ptr().cast();
        // SAFETY: the call blocks, and writes only `contents`.
        unsafe {
            attempt!(
                self.driver,
                clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, bytes, data, 0, null(), null_mut())
            )
        }?;
        Ok(contents)
    }

    pub fn launch(&self, kernel: &Kernel, grid: &Grid) -> Result<Event> {
        self.launch_on(&self.queue, kernel, grid, &[])
    }

    pub fn launch_on(&self, queue: &Object, kernel: &Kernel, grid: &Grid, after: &[&Event]) -> Result<Event> {
        let dimensions = grid.global.len();
        assert!([&grid.local, &grid.offset].iter().all(|sizes| [0, dimensions].contains(&sizes.len())));
        let after: Vec<cl_event> = after.iter().map(|event| event.object.raw()).collect();
        let (driver, mut event) = (self.driver, null_mut());
        let [offset, global, local] = [&grid.offset, &grid.global, &grid.local].map(|sizes| or_null(sizes));
        let (queue, kernel, count) = (queue.raw(), kernel.object.raw(), after.len() as cl_uint);
        // SAFETY: the arrays have the lengths that are given.
        unsafe {
            attempt!(
                driver,
                clEnqueueNDRangeKernel(
                    queue,
                    kernel,
                    dimensions as cl_uint,
                    offset,
                    global,
                    local,
                    count,
                    or_null(&after),
                    &mut event
                )
            )?;
            Ok(Event::new(driver, event))
        }
    }

    pub fn user_event(&self) -> Result<Event> {
        // SAFETY: the context is live.
        let object = unsafe { create!(self.driver, clCreateUserEvent(self.context.raw()), clReleaseEvent) }?;
        Ok(Event { driver: self.driver, object })
    }

    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { attempt!(self.driver, clFinish(self.queue.raw())) }
    }
}

impl Program {
    pub fn build(self, options: &str) -> Result<Program> {
        let options = c_string(options);
        // SAFETY: the program is live, and the options are terminated.
        match unsafe {
            attempt!(self.driver, clBuildProgram(self.object.raw(), 0, null(), options.as_ptr(), None, null_mut()))
        } {
            Err(error) if error.code() == Some(CL_BUILD_PROGRAM_FAILURE) => Err(Error::Build(self.log()?)),
            outcome => outcome.map(|()| self),
        }
    }

    pub fn log(&self) -> Result<String> {
        // SAFETY: the program is live.
        let log = unsafe {
            query!(self.driver, clGetProgramBuildInfo(self.object.raw(), self.driver.device, CL_PROGRAM_BUILD_LOG))
        };
        Ok(text_of(&log?))
    }

    pub fn binary(&self) -> Result<Vec<u8>> {
        let (driver, program) = (self.driver, self.object.raw());
        // SAFETY: the program has one device, and the vector has the size of its binary.
        unsafe {
            let mut binary = vec![0u8; query!(driver, clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES))?[0]];
            let mut target = binary.as_mut_ptr();
            attempt!(
                driver,
                clGetProgramInfo(
                    program,
                    CL_PROGRAM_BINARIES,
                    size_of_val(&target),
                    (&raw mut target).cast(),
                    null_mut()
                )
            )?;
            Ok(binary)
        }
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let name = c_string(name);
        // SAFETY: the program is live, and the name is terminated.
        let object =
            unsafe { create!(self.driver, clCreateKernel(self.object.raw(), name.as_ptr()), clReleaseKernel) }?;
        Ok(Kernel { driver: self.driver, object })
    }
}

impl Kernel {
    pub fn set_args(&self, args: &[Arg<'_>]) -> Result<()> {
        args.iter().zip(0..).try_for_each(|(&arg, index)| self.set_arg(index, arg))
    }

    pub fn set_arg(&self, index: cl_uint, arg: Arg<'_>) -> Result<()> {
        let handle = if let Arg::Object(object) = arg { object.raw() } else { null_mut() };
        let (size, value) = match arg {
            Arg::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            Arg::Object(_) | Arg::Null => (size_of_val(&handle), (&raw const handle).cast()),
            Arg::Local(size) => (size, null()),
        };
        // SAFETY: the value has the size that is given.
        unsafe { attempt!(self.driver, clSetKernelArg(self.object.raw(), index, size, value)) }
    }
}

impl Memory {
    pub fn arg(&self) -> Arg<'_> {
        Arg::Object(&self.object)
    }
}

impl Event {
    /// # Safety
    ///
    /// The caller has a reference to the event, and gives it up.
    pub unsafe fn new(driver: Driver, event: cl_event) -> Event {
        // SAFETY: as above.
        Event { driver, object: unsafe { Object::new(event, driver.api.clReleaseEvent) } }
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the list has one event.
        unsafe { attempt!(self.driver, clWaitForEvents(1, &self.object.raw())) }
    }

    pub fn status(&self) -> Result<cl_int> {
        // SAFETY: the event is live.
        Ok(unsafe { query!(self.driver, clGetEventInfo(self.object.raw(), CL_EVENT_COMMAND_EXECUTION_STATUS)) }?[0])
    }

    /// Ends a user event.
    pub fn set_status(&self, status: cl_int) -> Result<()> {
        // SAFETY: the event is live.
        unsafe { attempt!(self.driver, clSetUserEventStatus(self.object.raw(), status)) }
    }

    /// Waits for the command, and gives how long it ran.
    pub fn duration(&self) -> Result<Duration> {
        self.wait()?;
        let time = |name| -> Result<u64> {
            // SAFETY: the event is live.
            Ok(unsafe { query!(self.driver, clGetEventProfilingInfo(self.object.raw(), name)) }?[0])
        };
        Ok(Duration::from_nanos(time(CL_PROFILING_COMMAND_END)? - time(CL_PROFILING_COMMAND_START)?))
    }
}

fn new_queue(driver: Driver, context: &Object, flags: cl_command_queue_properties) -> Result<Object> {
    // SAFETY: the context has the driver's device.
    unsafe { create!(driver, clCreateCommandQueue(context.raw(), driver.device, flags), clReleaseCommandQueue) }
}

fn or_null<T>(items: &[T]) -> *const T {
    if items.is_empty() { null() } else { items.as_ptr() }
}

fn c_string(text: &str) -> CString {
    CString::new(text).expect("the text has no NUL")
}
