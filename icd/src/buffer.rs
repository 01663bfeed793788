//! Creating buffers and sub-buffers.

use std::sync::Arc;

use jetcl_runtime::allocation::ALIGNMENT;
use jetcl_runtime::context::Context;
use jetcl_runtime::memory::{Creation, Memory, Storage};
use jetcl_runtime::transfer::Transfer;
use opencl_sys::*;

use crate::error::{ApiResult, OrRefuse, require};
use crate::ffi::{HostPointer, Id, Properties, entry_point};
use crate::memory::{check_flags, check_host_pointer, fits_an_allocation, memory_in, new_storage, view_of};
use crate::region::Rectangle;

pub(crate) fn buffer_in(context: &Arc<Context>, buffer: Id<Memory>) -> ApiResult<Arc<Memory>> {
    let buffer = memory_in(context, buffer)?;
    require(buffer.is_buffer(), CL_INVALID_MEM_OBJECT, "that memory object is not a buffer")?;
    Ok(buffer)
}

#[entry_point(clCreateBuffer)]
fn create_buffer(context: Id<Context>, flags: cl_mem_flags, size: usize, host: HostPointer) -> ApiResult<Arc<Memory>> {
    create_buffer_with_properties(context, Properties::NULL, flags, size, host)
}

#[entry_point(clCreateBufferWithProperties)]
fn create_buffer_with_properties(
    context: Id<Context>,
    properties: Properties<u64>,
    flags: cl_mem_flags,
    size: usize,
    host: HostPointer,
) -> ApiResult<Arc<Memory>> {
    let context = context.share()?;
    let properties = properties.pairs(&[CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT], CL_INVALID_PROPERTY)?.0;
    check_flags(flags)?;
    require(fits_an_allocation(size), CL_INVALID_BUFFER_SIZE, "the size is 0, or more than the device allocates")?;
    check_host_pointer(flags, host)?;
    if flags & CL_MEM_USE_HOST_PTR != 0
        && let Some(shared) = context.shared_memory.find(host.address())
    {
        let fits = size <= shared.bytes.end - host.address();
        require(fits, CL_INVALID_BUFFER_SIZE, "the buffer is larger than the shared allocation that it uses")?;
    }
    let buffer = Memory::new_buffer(Creation { context, flags, properties }, new_storage(flags, host, size)?, size);
    if flags & CL_MEM_COPY_HOST_PTR != 0 {
        let target = Rectangle::range(0, size)?.in_buffer(buffer.clone())?;
        Transfer::copy(host.linear()?, target, [size, 1, 1]).run_now(&buffer.context)?;
    }
    Ok(buffer)
}

#[entry_point(clCreateSubBuffer)]
fn create_sub_buffer(
    parent: Id<Memory>,
    flags: cl_mem_flags,
    create_type: cl_buffer_create_type,
    region: Option<&cl_buffer_region>,
) -> ApiResult<Arc<Memory>> {
    let parent = parent.share()?;
    require(
        parent.is_buffer() && parent.parent().is_none(),
        CL_INVALID_MEM_OBJECT,
        "the parent is not a whole buffer",
    )?;
    let creation = view_of(&parent, flags, Vec::new())?;
    let region = region.filter(|_| create_type == CL_BUFFER_CREATE_TYPE_REGION);
    let &cl_buffer_region { origin, size } = region.or_refuse(CL_INVALID_VALUE, "there is no region")?;
    require(size > 0, CL_INVALID_BUFFER_SIZE, "the size is 0")?;
    Rectangle::range(origin, size)?.in_buffer(parent.clone())?;
    require(origin.is_multiple_of(ALIGNMENT), CL_MISALIGNED_SUB_BUFFER_OFFSET, "the origin is not a multiple of 128")?;
    Ok(Memory::new_buffer(creation, Storage::View { parent, offset: origin }, size))
}
