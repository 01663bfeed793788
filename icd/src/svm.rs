//! Shared virtual memory. Kernels share the whole address space, so any pointer will do wherever one is asked for.

use std::sync::Arc;

use jetcl_runtime::context::Context;
use jetcl_runtime::queue::Queue;
use jetcl_runtime::transfer::{Place, Transfer};
use jetcl_runtime::work::{Call, Nothing};
use opencl_sys::*;

use crate::error::{ApiResult, require};
use crate::ffi::{Array, BytesThenSize, HostPointer, Id, List, UserData, entry_point};
use crate::memory::{KERNEL_ACCESS, check_map_flags, check_migration_flags, fits_an_allocation};
use crate::queue::Schedule;
use crate::region::{disjoint_copy, pattern_fill};

type Free = Option<extern "C" fn(Id<Queue>, cl_uint, *mut usize, UserData)>;

pub(crate) fn copy_shared(
    context: &Context,
    target: HostPointer,
    source: HostPointer,
    size: usize,
) -> ApiResult<Transfer> {
    disjoint_copy(shared_range(context, source, size)?, shared_range(context, target, size)?, [size, 1, 1])
}

pub(crate) fn fill_shared(
    context: &Context,
    target: HostPointer,
    pattern: &BytesThenSize,
    size: usize,
) -> ApiResult<Transfer> {
    pattern_fill(pattern, shared_range(context, target, size)?, target.address(), size)
}

/// A range, which must stay within its allocation if that is one of the context's.
pub(crate) fn shared_range(context: &Context, start: HostPointer, size: usize) -> ApiResult<Place> {
    let limit = context.shared_memory.find(start.address()).map_or(usize::MAX, |allocation| allocation.bytes.end);
    require(size <= limit - start.address(), CL_INVALID_VALUE, "the range ends beyond its allocation")?;
    start.linear()
}

#[entry_point(clSVMAlloc, no_errcode)]
fn svm_alloc(context: Id<Context>, flags: cl_svm_mem_flags, size: usize, align: cl_uint) -> ApiResult<usize> {
    let context = context.get()?;
    let sharing = [0, CL_MEM_SVM_FINE_GRAIN_BUFFER, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS];
    let is_valid = (flags & KERNEL_ACCESS).count_ones() <= 1 && sharing.contains(&(flags & !KERNEL_ACCESS));
    require(is_valid, CL_INVALID_VALUE, "the flags are not valid")?;
    require(fits_an_allocation(size), CL_INVALID_BUFFER_SIZE, "the size is 0, or more than the device allocates")?;
    require(align == 0 || align.is_power_of_two(), CL_INVALID_VALUE, "the alignment is not a power of two")?;
    Ok(context.shared_memory.allocate(size, align as usize, None)?)
}

/// `clSVMFree` returns nothing, so only a caller of `clMemFreeINTEL` sees the code.
#[entry_point(clSVMFree)]
pub(crate) fn svm_free(context: Id<Context>, address: usize) -> ApiResult<()> {
    let is_known = context.get()?.shared_memory.free(address).is_some();
    require(is_known || address == 0, CL_INVALID_VALUE, "no allocation of the context starts there")
}

#[entry_point(clEnqueueSVMFree)]
fn enqueue_svm_free(
    id: Id<Queue>,
    pointers: List<usize>,
    free: Free,
    data: UserData,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = id.get()?;
    let mut pointers = pointers.items(CL_INVALID_VALUE)?.to_vec();
    let context = Arc::clone(&queue.context);
    let call = Call::new(move || match free {
        Some(free) => free(id, pointers.len() as cl_uint, pointers.as_mut_ptr(), data),
        None => pointers.into_iter().for_each(|address| drop(context.shared_memory.free(address))),
    });
    schedule.enqueue(&queue, CL_COMMAND_SVM_FREE, call)
}

#[entry_point(clEnqueueSVMMemcpy)]
fn enqueue_svm_memcpy(
    queue: Id<Queue>,
    is_blocking: cl_bool,
    target: HostPointer,
    source: HostPointer,
    size: usize,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    let transfer = copy_shared(&queue.context, target, source, size)?;
    schedule.blocking(is_blocking).enqueue(&queue, CL_COMMAND_SVM_MEMCPY, transfer)
}

#[entry_point(clEnqueueSVMMemFill)]
fn enqueue_svm_fill(
    queue: Id<Queue>,
    target: HostPointer,
    pattern: BytesThenSize,
    size: usize,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    schedule.enqueue(&queue, CL_COMMAND_SVM_MEMFILL, fill_shared(&queue.context, target, &pattern, size)?)
}

#[entry_point(clEnqueueSVMMap)]
fn enqueue_svm_map(
    queue: Id<Queue>,
    is_blocking: cl_bool,
    flags: cl_map_flags,
    start: HostPointer,
    size: usize,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    require(size > 0, CL_INVALID_VALUE, "the size is 0")?;
    shared_range(&queue.context, start, size)?;
    check_map_flags(flags)?;
    schedule.blocking(is_blocking).enqueue(&queue, CL_COMMAND_SVM_MAP, Nothing(()))
}

#[entry_point(clEnqueueSVMUnmap)]
fn enqueue_svm_unmap(queue: Id<Queue>, start: HostPointer, schedule: Schedule) -> ApiResult<()> {
    let queue = queue.get()?;
    start.linear()?;
    schedule.enqueue(&queue, CL_COMMAND_SVM_UNMAP, Nothing(()))
}

#[entry_point(clEnqueueSVMMigrateMem)]
fn enqueue_svm_migrate(
    queue: Id<Queue>,
    starts: List<HostPointer>,
    sizes: Array<usize>,
    flags: cl_mem_migration_flags,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    let starts = starts.at_least_one()?;
    // SAFETY: there is a size for each pointer, if there are any.
    let sizes = unsafe { sizes.read(starts.len()) };
    for (index, &start) in starts.iter().enumerate() {
        shared_range(&queue.context, start, sizes.map_or(0, |sizes| sizes[index]))?;
    }
    check_migration_flags(flags)?;
    schedule.enqueue(&queue, CL_COMMAND_SVM_MIGRATE_MEM, Nothing(()))
}
