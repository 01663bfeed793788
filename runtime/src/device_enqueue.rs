//! Device-side enqueue: the host functions that `kernel-stdlib/cl/enqueue.cl` declares.
//!
//! A child is an ordinary command, which is held back until its parent's kernel has ended: every flag allows that.
//! The parent's command then has a last stage, which waits for its children. In kernels, a queue or an event is the
//! address of the runtime's object.

use std::ffi::{CStr, c_char};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use jetcl_jit::NdRange;
use opencl_sys as cl;
use parking_lot::Mutex;

use crate::device::LOCAL_MEMORY_BYTES;
use crate::event::{Edge, Event};
use crate::kernel::{Argument, Kernel};
use crate::launch::{Held, Launch, checked_range};
use crate::program::Program;
use crate::queue::Queue;
use crate::work::{Failure, Nothing, Work};

const CLK_OUT_OF_RESOURCES: i32 = -5;
const CLK_INVALID_EVENT_WAIT_LIST: i32 = -57;
const CLK_ENQUEUE_FAILURE: i32 = -101;
const CLK_INVALID_QUEUE: i32 = -102;
const CLK_INVALID_NDRANGE: i32 = -160;

/// What a launch's host functions are given.
pub(crate) struct Family {
    program: Arc<Program>,
    executable: Arc<jetcl_jit::Program>,
    default_queue: Option<Arc<Queue>>,
    /// Commands that have not been released.
    children: Mutex<Vec<Arc<Event>>>,
}

/// The library's `__enqueue_request`.
#[repr(C)]
struct Request {
    queue: *const Queue,
    _flags: u64,
    dimensions: u32,
    offset: [u64; 3],
    global: [u64; 3],
    /// All zeros if the runtime is to choose.
    local: [u64; 3],
    wait_count: usize,
    waits: *const *const Event,
    event: *mut *const Event,
    kernel_name: *const c_char,
    captures: *const u8,
    capture_bytes: usize,
    local_sizes: *const u64,
    local_count: usize,
}

/// A launch that is prepared when its turn comes, as the compiler cannot run on a kernel's stack.
struct Child(Arc<Kernel>, NdRange);

/// The last stage of a parent, which keeps its arguments alive for its children.
struct Reunion {
    children: Vec<Arc<Event>>,
    _held: Held,
}

impl Family {
    pub(crate) fn new(kernel: &Kernel) -> Family {
        let (program, executable) = (kernel.program.clone(), kernel.executable.clone());
        let default_queue = program.devices.iter().find_map(|device| program.context.default_queue(device));
        Family { program, executable, default_queue, children: Mutex::default() }
    }

    /// Lets the children start, and gives the stage that waits for them.
    pub(crate) fn release_children(&self, held: &Held) -> Option<Box<dyn Work>> {
        let children = std::mem::take(&mut *self.children.lock());
        children.iter().for_each(Event::release);
        (!children.is_empty()).then(|| Box::new(Reunion { children, _held: held.clone() }) as _)
    }

    /// # Safety
    ///
    /// The arguments are a kernel's, as `enqueue_marker` takes them.
    unsafe fn enqueue(
        &self,
        queue: *const Queue,
        command_type: u32,
        work: impl Work,
        waits: (usize, *const *const Event),
        event: *mut *const Event,
    ) -> i32 {
        // SAFETY: as above.
        unsafe {
            let Some(queue) = share(queue) else { return CLK_INVALID_QUEUE };
            let after: Option<Vec<_>> = items(waits.1, waits.0).iter().map(|&event| share(event)).collect();
            let Some(after) = after.filter(|after| after.len() == waits.0) else { return CLK_INVALID_EVENT_WAIT_LIST };
            let child = Event::new_command(queue, command_type, Box::new(work));
            after.iter().for_each(|earlier| child.follow(earlier, Edge::Need));
            self.children.lock().push(child.clone());
            if !event.is_null() {
                event.write(Arc::into_raw(child));
            }
        }
        cl::CL_SUCCESS
    }

    /// # Safety
    ///
    /// The library filled in the request.
    unsafe fn child_for(&self, request: &Request) -> Result<Child, i32> {
        // SAFETY: as above.
        let (name, captures, local_sizes) = unsafe {
            (
                CStr::from_ptr(request.kernel_name),
                items(request.captures, request.capture_bytes),
                items(request.local_sizes, request.local_count),
            )
        };
        let index =
            self.executable.module().kernels.iter().position(|kernel| kernel.name.as_bytes() == name.to_bytes());
        let kernel = Kernel::new(self.program.clone(), self.executable.clone(), index.ok_or(CLK_ENQUEUE_FAILURE)?);
        kernel.set_argument(0, Argument::Bytes(captures));
        (1..).zip(local_sizes).for_each(|(index, &size)| kernel.set_argument(index, Argument::Word(size)));
        if kernel.local_bytes(&kernel.arguments()) > LOCAL_MEMORY_BYTES {
            return Err(CLK_OUT_OF_RESOURCES);
        }
        let &Request { dimensions, offset, global, local, .. } = request;
        let range = NdRange { dimensions, offset, global, local: (local[0] != 0).then_some(local) };
        let range = checked_range(&kernel, range).map_err(|_| CLK_INVALID_NDRANGE)?;
        Ok(Child(kernel, range))
    }
}

impl Work for Child {
    fn name(&self) -> &str {
        "device enqueue"
    }

    fn run(&self, _next: &mut dyn FnMut() -> Option<Range<u64>>) -> Result<(), Failure> {
        Ok(())
    }

    fn finish(&self, _busy: Duration) -> Result<Option<Box<dyn Work>>, Failure> {
        Ok(Some(Box::new(Launch::new(&self.0, self.1)?)))
    }
}

impl Work for Reunion {
    fn name(&self) -> &str {
        "children"
    }

    fn awaits(&self) -> &[Arc<Event>] {
        &self.children
    }

    fn run(&self, _next: &mut dyn FnMut() -> Option<Range<u64>>) -> Result<(), Failure> {
        Ok(())
    }
}

/// The address of one of the functions below, each of which trusts the library for its arguments.
pub(crate) fn host_function(name: &str) -> Option<*const ()> {
    Some(match name {
        "__jetcl_host_enqueue_kernel" => enqueue_kernel as _,
        "__jetcl_host_enqueue_marker" => enqueue_marker as _,
        "__jetcl_host_default_queue" => default_queue as _,
        "__jetcl_host_create_user_event" => create_user_event as _,
        "__jetcl_host_retain_event" => retain_event as _,
        "__jetcl_host_release_event" => release_event as _,
        "__jetcl_host_set_user_event_status" => set_user_event_status as _,
        "__jetcl_host_capture_event_times" => capture_event_times as _,
        _ => return None,
    })
}

unsafe extern "C" fn enqueue_kernel(family: &Family, request: &Request) -> i32 {
    let waits = (request.wait_count, request.waits);
    // SAFETY: the request is the library's.
    unsafe {
        let enqueue = |child| family.enqueue(request.queue, cl::CL_COMMAND_NDRANGE_KERNEL, child, waits, request.event);
        family.child_for(request).map_or_else(|code| code, enqueue)
    }
}

unsafe extern "C" fn enqueue_marker(
    family: &Family,
    queue: *const Queue,
    count: u32,
    waits: *const *const Event,
    event: *mut *const Event,
) -> i32 {
    // SAFETY: the arguments are the kernel's.
    unsafe { family.enqueue(queue, cl::CL_COMMAND_MARKER, Nothing(()), (count as usize, waits), event) }
}

extern "C" fn default_queue(family: &Family) -> *const Queue {
    family.default_queue.as_ref().map_or(std::ptr::null(), Arc::as_ptr)
}

extern "C" fn create_user_event(family: &Family) -> *const Event {
    Arc::into_raw(Event::new_user(family.program.context.clone()))
}

unsafe extern "C" fn retain_event(_family: &Family, event: *const Event) {
    // SAFETY: the kernel holds a reference.
    std::mem::forget(unsafe { share(event) });
}

unsafe extern "C" fn release_event(_family: &Family, event: *const Event) {
    if !event.is_null() {
        // SAFETY: the kernel holds a reference, and gives it up.
        drop(unsafe { Arc::from_raw(event) });
    }
}

unsafe extern "C" fn set_user_event_status(_family: &Family, event: *const Event, status: i32) {
    // SAFETY: the kernel holds a reference.
    if let Some(event) = unsafe { share(event) }.filter(|event| event.queue().is_none() && status <= cl::CL_COMPLETE) {
        event.set_by_user(status);
    }
}

unsafe extern "C" fn capture_event_times(_family: &Family, event: *const Event, times: *mut [u64; 2]) {
    // SAFETY: the kernel holds a reference, and passes global memory, which the first ancestor holds until every
    // descendant is done. Writing now makes a bad address fault within the kernel.
    unsafe {
        times.write_volatile([0; 2]);
        let times = times as usize;
        share(event).inspect(|event| event.on_duration(move |duration| (times as *mut [u64; 2]).write([duration; 2])));
    }
}

/// # Safety
///
/// The pointer is null, or that of a live `Arc`.
unsafe fn share<T>(object: *const T) -> Option<Arc<T>> {
    // SAFETY: as above.
    (!object.is_null()).then(|| unsafe {
        Arc::increment_strong_count(object);
        Arc::from_raw(object)
    })
}

/// # Safety
///
/// The pointer is null, or leads to `count` items.
unsafe fn items<'a, T>(start: *const T, count: usize) -> &'a [T] {
    // SAFETY: as above.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, count) } }
}
