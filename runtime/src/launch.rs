//! The command that runs a kernel over a range, with the arguments that it had when it was enqueued.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use jetcl_jit::{Dispatch, Extent, MAX_GROUP_SIZE, NdRange};
use smallvec::SmallVec;

use crate::device::LOCAL_MEMORY_BYTES;
use crate::device_enqueue::{self, Family};
use crate::kernel::{Arguments, Binding, Kernel};
use crate::system::DefaultFloatState;
use crate::system::arena::{Arena, Fault};
use crate::work::{Failure, Work};
use crate::{Error, printf, trace};

pub struct Launch {
    /// Absent if the range is empty.
    dispatch: Option<Dispatch>,
    executable: Arc<jetcl_jit::Program>,
    kernel_index: usize,
    /// Present if the kernel calls host functions, which are given its address.
    family: Option<Box<Family>>,
    /// Through shared memory, a kernel can wait for something that the host does after enqueueing it.
    may_wait_for_host: bool,
    held: Held,
}

pub(crate) type Held = SmallVec<[Arc<dyn Any + Send + Sync>; 6]>;

#[derive(Debug, thiserror::Error)]
pub enum RangeError {
    #[error("the offset and the size add up to more than a size_t holds")]
    Offset,
    #[error("there are more work-items than a size_t counts")]
    GlobalSize,
    #[error("a local size is over the limit")]
    LocalSize,
    #[error("{0}")]
    Group(&'static str),
}

/// A range that the kernel can run over, with the local size that it requires if the range has none.
pub fn checked_range(kernel: &Kernel, range: NdRange) -> Result<NdRange, RangeError> {
    let (declaration, NdRange { offset, global, .. }) = (kernel.declaration(), range);
    let required = declaration.required_group_size.map(|size| size.map(u64::from));
    let local = range.local.or(required);
    Err(match local {
        _ if (0..3).any(|axis| offset[axis].checked_add(global[axis]).is_none()) => RangeError::Offset,
        _ if global.contains(&0) => return Ok(range),
        _ if global.into_iter().try_fold(1, u64::checked_mul).is_none() => RangeError::GlobalSize,
        Some(_) if required.is_some() && local != required => {
            RangeError::Group("the kernel requires another local size")
        }
        Some(local) if local.iter().any(|&size| size > MAX_GROUP_SIZE) => RangeError::LocalSize,
        Some(local) if !(1..=MAX_GROUP_SIZE).contains(&local.iter().product()) => {
            RangeError::Group("a work-group would be empty or too large")
        }
        Some(local) if declaration.needs_uniform_groups && (0..3).any(|axis| global[axis] % local[axis] != 0) => {
            RangeError::Group("the local size does not divide the global size")
        }
        _ => return Ok(NdRange { local, ..range }),
    })
}

impl Launch {
    /// Compiles the kernel if need be. A global size of 0 makes a launch that does nothing.
    pub fn new(kernel: &Kernel, range: NdRange) -> Result<Launch, Error> {
        // Declared first so as to be dropped last: letting go of an object may call the application.
        let mut held = Held::new();
        let arguments = kernel.arguments();
        let extents = hold_arguments(&arguments, &mut held)?;
        let local_bytes = kernel.local_bytes(&arguments);
        if local_bytes > LOCAL_MEMORY_BYTES {
            let reason = format!("the kernel needs {local_bytes} bytes of local memory, of {LOCAL_MEMORY_BYTES}");
            return Err(Error::OutOfResources(reason));
        }
        let family = kernel.needs.calls_host.then(|| Box::new(Family::new(kernel)));
        let services = family.as_deref().map_or(0, |family| &raw const *family as usize);
        let launch = jetcl_jit::Launch {
            range,
            arguments: &arguments.block,
            extents: &extents,
            reaches_other_memory: arguments.reaches_shared_memory
                || arguments.bindings.iter().any(|binding| matches!(binding, Binding::Shared(None))),
            services,
        };
        let prepare = || {
            let _float_state = DefaultFloatState::enter();
            let start = trace::start();
            let dispatch = kernel.executable.prepare(kernel.index, &launch);
            start.into_iter().for_each(|start| trace::record("prepare", || &kernel.declaration().name, start));
            dispatch
        };
        let dispatch = (!range.global.contains(&0)).then(prepare).transpose();
        let is_shared = |binding: &Binding| matches!(binding, Binding::Shared(_));
        Ok(Launch {
            dispatch: dispatch.map_err(|error| Error::OutOfResources(error.to_string()))?,
            executable: kernel.executable.clone(),
            kernel_index: kernel.index,
            family,
            may_wait_for_host: arguments.reaches_shared_memory || arguments.bindings.iter().any(is_shared),
            held,
        })
    }

    fn describe(&self, dispatch: &Dispatch, fault: Fault) -> Failure {
        let place = dispatch.locate(fault.instruction).map(|(file, line)| format!(" at {file}:{line}"));
        Failure(format!(
            "kernel '{}' faulted{} on {}; JETCL_CHECK=1 names the work-item and the buffer",
            self.name(),
            place.unwrap_or_default(),
            fault.address.map_or("a wild address".to_owned(), |address| format!("address {address:#x}")),
        ))
    }
}

impl Work for Launch {
    fn name(&self) -> &str {
        &self.executable.module().kernels[self.kernel_index].name
    }

    fn refresh(&mut self) {
        self.dispatch.iter_mut().for_each(Dispatch::reconsider);
    }

    fn units(&self) -> u64 {
        self.dispatch.as_ref().map_or(0, Dispatch::units)
    }

    fn expected_time(&self) -> Option<Duration> {
        let Some(dispatch) = &self.dispatch else { return Some(Duration::ZERO) };
        // Printing can block, on a pipe that the application has yet to read.
        dispatch.expected_time().filter(|_| !self.may_wait_for_host && self.family.is_none())
    }

    fn run(&self, next: &mut dyn FnMut() -> Option<Range<u64>>) -> Result<(), Failure> {
        let Some(dispatch) = &self.dispatch else { return Ok(()) };
        let mut arena = Arena::new(dispatch.stack_bytes(), dispatch.scratch_bytes())?;
        let outcome = arena.run(|scratch| {
            while let Some(units) = next() {
                // SAFETY: the arena has the stack, scratch memory and floating-point state that the dispatch asks
                // for, and the launch holds its arguments' objects.
                unsafe { dispatch.run(units, scratch) };
            }
        });
        if self.family.is_some() {
            printf::flush();
        }
        outcome.map_err(|fault| self.describe(dispatch, fault))?;
        dispatch.failure().map_or(Ok(()), |failure| Err(Failure(failure.into())))
    }

    fn finish(&self, busy: Duration) -> Result<Option<Box<dyn Work>>, Failure> {
        if let Some(dispatch) = &self.dispatch {
            dispatch.finished(busy);
        }
        Ok(self.family.as_ref().and_then(|family| family.release_children(&self.held)))
    }
}

/// The address of a function that kernels call by name.
pub(crate) fn host_function(name: &str) -> Option<usize> {
    let function = match name {
        "__jetcl_host_printf" => printf::host_printf as *const (),
        _ => device_enqueue::host_function(name)?,
    };
    Some(function as usize)
}

/// Takes hold of what the arguments refer to, and says where each lies.
fn hold_arguments(arguments: &Arguments, held: &mut Held) -> Result<SmallVec<[Extent; 8]>, Error> {
    let mut extents = SmallVec::new();
    for (index, binding) in arguments.bindings.iter().enumerate() {
        let mut note = |bytes, format| extents.push(Extent { arg: index as u32, bytes, format });
        match binding {
            Binding::Unset => return Err(Error::ArgumentUnset(index)),
            Binding::Nothing | Binding::Shared(None) => {}
            Binding::Null => note(0..0, 0),
            Binding::Memory(memory) => {
                let memory = memory.upgrade().ok_or(Error::ArgumentReleased(index))?;
                note(memory.bytes(), memory.image().map_or(0, |image| image.levels[0].layout));
                held.push(memory);
            }
            Binding::Queue(queue) => held.push(queue.upgrade().ok_or(Error::ArgumentReleased(index))?),
            Binding::Shared(Some(allocation)) => {
                if let Some(allocation) = allocation.upgrade() {
                    note(allocation.bytes.clone(), 0);
                    held.push(allocation);
                }
            }
        }
    }
    Ok(extents)
}
