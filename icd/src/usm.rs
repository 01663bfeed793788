//! `cl_intel_unified_shared_memory`. Its three kinds of allocation are all shared virtual memory here.

use jetcl_runtime::allocation::ALIGNMENT;
use jetcl_runtime::context::Context;
use jetcl_runtime::device::Device;
use jetcl_runtime::queue::Queue;
use jetcl_runtime::shared::Unified;
use jetcl_runtime::transfer::Transfer;
use jetcl_runtime::work::Nothing;
use opencl_sys::*;

use crate::context::device_in;
use crate::error::{ApiError, ApiResult, require};
use crate::ffi::{Answered, BytesThenSize, HostPointer, Id, InfoOut, Properties, entry_point, id_of};
use crate::memory::{check_migration_flags, fits_an_allocation};
use crate::queue::Schedule;
use crate::svm::{copy_shared, fill_shared, shared_range, svm_free};

#[entry_point(clHostMemAllocINTEL)]
fn host_alloc(context: Id<Context>, properties: Properties<u64>, size: usize, align: cl_uint) -> ApiResult<usize> {
    allocate(context, CL_MEM_TYPE_HOST_INTEL, None, properties, size, align)
}

#[entry_point(clDeviceMemAllocINTEL)]
fn device_alloc(
    context: Id<Context>,
    device: Id<Device>,
    properties: Properties<u64>,
    size: usize,
    align: cl_uint,
) -> ApiResult<usize> {
    allocate(context, CL_MEM_TYPE_DEVICE_INTEL, Some(device), properties, size, align)
}

#[entry_point(clSharedMemAllocINTEL)]
fn shared_alloc(
    context: Id<Context>,
    device: Id<Device>,
    properties: Properties<u64>,
    size: usize,
    align: cl_uint,
) -> ApiResult<usize> {
    allocate(context, CL_MEM_TYPE_SHARED_INTEL, (!device.is_null()).then_some(device), properties, size, align)
}

fn allocate(
    context: Id<Context>,
    kind: cl_uint,
    device: Option<Id<Device>>,
    properties: Properties<u64>,
    size: usize,
    align: cl_uint,
) -> ApiResult<usize> {
    let context = context.get()?;
    let device = device.map(|device| device_in(&context, device)).transpose()?;
    require(
        align == 0 || align.is_power_of_two() && align as usize <= ALIGNMENT,
        CL_INVALID_VALUE,
        "the alignment is not that of a type",
    )?;
    let flags =
        properties.pairs(&[CL_MEM_ALLOC_FLAGS_INTEL], CL_INVALID_PROPERTY)?.get(CL_MEM_ALLOC_FLAGS_INTEL).unwrap_or(0);
    let is_valid = match flags & !CL_MEM_ALLOC_WRITE_COMBINED_INTEL {
        CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL => {
            kind == CL_MEM_TYPE_SHARED_INTEL
        }
        placement => placement == 0,
    };
    require(is_valid, CL_INVALID_PROPERTY, "the flags do not suit this kind of allocation")?;
    require(fits_an_allocation(size), CL_INVALID_BUFFER_SIZE, "the size is 0, or more than the device allocates")?;
    Ok(context.shared_memory.allocate(size, ALIGNMENT, Some(Unified { kind, flags, device }))?)
}

/// Does not know which commands reach the memory through other pointers, so it waits for all of the context's.
#[entry_point(clMemBlockingFreeINTEL)]
fn blocking_free(context: Id<Context>, address: usize) -> ApiResult<()> {
    context.get()?.finish();
    svm_free(context, address)
}

#[entry_point(clGetMemAllocInfoINTEL)]
fn get_allocation_info(context: Id<Context>, address: usize, name: cl_uint, out: InfoOut) -> ApiResult<Answered> {
    let allocation = context.get()?.shared_memory.find(address).filter(|allocation| allocation.unified.is_some());
    let unified = allocation.as_ref().and_then(|allocation| allocation.unified.as_ref());
    let bytes = allocation.as_ref().map_or(0..0, |allocation| allocation.bytes.clone());
    match name {
        CL_MEM_ALLOC_TYPE_INTEL => {
            out.put::<cl_uint>(unified.map_or(CL_MEM_TYPE_UNKNOWN_INTEL, |unified| unified.kind))
        }
        CL_MEM_ALLOC_BASE_PTR_INTEL => out.put::<usize>(bytes.start),
        CL_MEM_ALLOC_SIZE_INTEL => out.put::<usize>(bytes.len()),
        CL_MEM_ALLOC_DEVICE_INTEL => {
            out.put(unified.and_then(|unified| unified.device.as_ref()).map_or(Id::NULL, id_of))
        }
        _ if u64::from(name) == CL_MEM_ALLOC_FLAGS_INTEL => {
            out.put::<cl_bitfield>(unified.map_or(0, |unified| unified.flags))
        }
        _ => Err(ApiError::unknown_query(name)),
    }
}

#[entry_point(clEnqueueMemFillINTEL)]
fn enqueue_fill(
    queue: Id<Queue>,
    target: HostPointer,
    pattern: BytesThenSize,
    size: usize,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    schedule.enqueue(&queue, CL_COMMAND_MEMFILL_INTEL, fill_shared(&queue.context, target, &pattern, size)?)
}

#[entry_point(clEnqueueMemsetINTEL)]
fn enqueue_memset(
    queue: Id<Queue>,
    target: HostPointer,
    value: cl_int,
    size: usize,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    let fill = Transfer::fill(&[value as u8], shared_range(&queue.context, target, size)?, [size, 1, 1]);
    schedule.enqueue(&queue, CL_COMMAND_MEMFILL_INTEL, fill)
}

#[entry_point(clEnqueueMemcpyINTEL)]
fn enqueue_memcpy(
    queue: Id<Queue>,
    is_blocking: cl_bool,
    target: HostPointer,
    source: HostPointer,
    size: usize,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    let transfer = copy_shared(&queue.context, target, source, size)?;
    schedule.blocking(is_blocking).enqueue(&queue, CL_COMMAND_MEMCPY_INTEL, transfer)
}

#[entry_point(clEnqueueMigrateMemINTEL)]
fn enqueue_migrate(
    queue: Id<Queue>,
    start: HostPointer,
    size: usize,
    flags: cl_bitfield,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    shared_range(&queue.context, start, size)?;
    check_migration_flags(flags)?;
    schedule.enqueue(&queue, CL_COMMAND_MIGRATEMEM_INTEL, Nothing(()))
}

/// The extension defines no advice yet, and has a device ignore what it does not know.
#[entry_point(clEnqueueMemAdviseINTEL)]
fn enqueue_advise(
    queue: Id<Queue>,
    start: HostPointer,
    size: usize,
    _advice: cl_uint,
    schedule: Schedule,
) -> ApiResult<()> {
    let queue = queue.get()?;
    shared_range(&queue.context, start, size)?;
    schedule.enqueue(&queue, CL_COMMAND_MEMADVISE_INTEL, Nothing(()))
}
