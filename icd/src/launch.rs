//! Launching kernels and native functions.

use std::ffi::c_void;
use std::sync::Arc;

use jetcl_jit::NdRange;
use jetcl_runtime::kernel::Kernel;
use jetcl_runtime::launch::{Launch, checked_range};
use jetcl_runtime::memory::Memory;
use jetcl_runtime::queue::Queue;
use jetcl_runtime::work::Call;
use opencl_sys::*;

use crate::buffer::buffer_in;
use crate::context::require_same_context;
use crate::error::{ApiResult, OrRefuse, require};
use crate::ffi::{Array, BytesThenSize, Id, List, Out, entry_point};
use crate::queue::Schedule;

type NativeFunction = Option<extern "C" fn(*mut c_void)>;

/// The global offset, the global size and the local size, each of which may be absent.
pub(crate) type Sizes = [Option<[u64; 3]>; 3];

pub(crate) fn check_kernel(queue: &Queue, kernel: &Kernel) -> ApiResult<()> {
    require_same_context(&queue.context, &kernel.program.context)?;
    let is_built = kernel.program.devices.iter().any(|device| queue.device.is_within(device));
    require(is_built, CL_INVALID_PROGRAM_EXECUTABLE, "the program was not built for the queue's device")
}

/// Reads the offset, global size and local size of a call that has this `work_dim`.
///
/// # Safety
///
/// The application passed the arrays with that `work_dim`.
pub(crate) unsafe fn read_sizes(dimensions: cl_uint, arrays: [&Array<usize>; 3]) -> ApiResult<Sizes> {
    require((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION, "work_dim is not 1, 2 or 3")?;
    Ok([(0, 0), (1, 1), (2, 1)].map(|(index, unused)| {
        // SAFETY: as above.
        let given = unsafe { arrays[index].read(dimensions as usize) }?;
        Some([0, 1, 2].map(|axis| given.get(axis).map_or(unused, |&size| size as u64)))
    }))
}

/// An absent global size is an empty one.
pub(crate) fn check_range(kernel: &Kernel, dimensions: cl_uint, [offset, global, local]: Sizes) -> ApiResult<NdRange> {
    let (offset, global) = (offset.unwrap_or_default(), global.unwrap_or_default());
    Ok(checked_range(kernel, NdRange { dimensions, offset, global, local }).map_err(jetcl_runtime::Error::from)?)
}

#[entry_point(clEnqueueNDRangeKernel)]
fn enqueue_nd_range(
    queue: Id<Queue>,
    kernel: Id<Kernel>,
    dimensions: cl_uint,
    offset: Array<usize>,
    global: Array<usize>,
    local: Array<usize>,
    schedule: Schedule,
) -> ApiResult<()> {
    let (queue, kernel) = (queue.get()?, kernel.get()?);
    check_kernel(&queue, &kernel)?;
    // SAFETY: these are the call's own arguments.
    let range = check_range(&kernel, dimensions, unsafe { read_sizes(dimensions, [&offset, &global, &local]) }?)?;
    schedule.enqueue(&queue, CL_COMMAND_NDRANGE_KERNEL, Launch::new(&kernel, range)?)
}

#[entry_point(clEnqueueTask)]
fn enqueue_task(queue: Id<Queue>, kernel: Id<Kernel>, schedule: Schedule) -> ApiResult<()> {
    let (queue, kernel) = (queue.get()?, kernel.get()?);
    check_kernel(&queue, &kernel)?;
    let range = check_range(&kernel, 1, [None, Some([1; 3]), Some([1; 3])])?;
    schedule.enqueue(&queue, CL_COMMAND_TASK, Launch::new(&kernel, range)?)
}

#[entry_point(clGetKernelSuggestedLocalWorkSize)]
fn get_suggested_local_size(
    queue: Id<Queue>,
    kernel: Id<Kernel>,
    dimensions: cl_uint,
    offset: Array<usize>,
    global: Array<usize>,
    suggested: Out<usize>,
) -> ApiResult<()> {
    let (queue, kernel) = (queue.get()?, kernel.get()?);
    check_kernel(&queue, &kernel)?;
    // SAFETY: these are the call's own arguments.
    let range = check_range(&kernel, dimensions, unsafe { read_sizes(dimensions, [&offset, &global, &Array::NULL]) }?)?;
    require(!range.global.contains(&0), CL_INVALID_GLOBAL_WORK_SIZE, "the global size is NULL or empty")?;
    require(suggested.is_wanted(), CL_INVALID_VALUE, "there is nowhere to put the size")?;
    require(kernel.arguments().are_all_set(), CL_INVALID_KERNEL_ARGS, "an argument has not been set")?;
    let local = range.local.unwrap_or_else(|| kernel.executable.local_size(kernel.index, &range));
    for (axis, &size) in local.iter().enumerate().take(dimensions as usize) {
        // SAFETY: the array has an element for each dimension.
        unsafe { suggested.element(axis) }.set(size as usize);
    }
    Ok(())
}

#[entry_point(clEnqueueNativeKernel)]
fn enqueue_native_kernel(
    queue: Id<Queue>,
    function: NativeFunction,
    arguments: BytesThenSize,
    buffers: List<Id<Memory>>,
    locations: Array<usize>,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    let function = function.or_refuse(CL_INVALID_VALUE, "the function is NULL")?;
    let buffers = buffers.items(CL_INVALID_VALUE)?;
    let agree = arguments.0.is_null() == (arguments.0.size == 0) && buffers.is_empty() == locations.is_null();
    require(agree, CL_INVALID_VALUE, "a pointer and its size or count disagree")?;
    let original = arguments.0.bytes().unwrap_or_default();
    let mut block = original.to_vec();
    let mut held: Vec<Arc<Memory>> = Vec::new();
    // SAFETY: each buffer has a location.
    for (&buffer, &location) in buffers.iter().zip(unsafe { locations.read(buffers.len()) }.unwrap_or_default()) {
        let buffer = buffer_in(&queue.context, buffer)?;
        let slot = block.get_mut(location.wrapping_sub(original.as_ptr() as usize)..).and_then(<[u8]>::first_chunk_mut);
        *slot.or_refuse(CL_INVALID_VALUE, "a location is outside the arguments")? = buffer.address().to_ne_bytes();
        held.push(buffer);
    }
    // The block comes from `malloc`, and so is aligned for any C type.
    let call = Call::new(move || {
        function(if block.is_empty() { std::ptr::null_mut() } else { block.as_mut_ptr().cast() });
        drop(held);
    });
    schedule.enqueue(&queue, CL_COMMAND_NATIVE_KERNEL, call)
}
