//! Pipes.

use std::sync::Arc;

use jetcl_runtime::context::Context;
use jetcl_runtime::memory::{Creation, Kind, Memory};
use jetcl_runtime::pipe::Pipe;
use opencl_sys::*;

use crate::error::{ApiError, ApiResult, require};
use crate::ffi::{Answered, Id, InfoOut, Properties, entry_point};
use crate::memory::fits_an_allocation;

pub(crate) const MAX_PACKET_BYTES: cl_uint = 1 << 16;

#[entry_point(clCreatePipe)]
fn create_pipe(
    context: Id<Context>,
    flags: cl_mem_flags,
    packet_bytes: cl_uint,
    max_packets: cl_uint,
    properties: Properties<u64>,
) -> ApiResult<Arc<Memory>> {
    let context = context.share()?;
    let only_flags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
    require(flags & !only_flags == 0, CL_INVALID_VALUE, "those are not a pipe's flags")?;
    let properties = properties.pairs(&[], CL_INVALID_VALUE)?.0;
    let pipe = Pipe::new(packet_bytes, max_packets);
    let is_sized =
        (1..=MAX_PACKET_BYTES).contains(&packet_bytes) && max_packets > 0 && fits_an_allocation(pipe.bytes());
    require(is_sized, CL_INVALID_PIPE_SIZE, "a size is 0 or over the limit")?;
    Ok(Memory::new_pipe(Creation { context, flags: if flags == 0 { only_flags } else { flags }, properties }, pipe)?)
}

#[entry_point(clGetPipeInfo)]
fn get_pipe_info(memory: Id<Memory>, name: cl_pipe_info, out: InfoOut) -> ApiResult<Answered> {
    let memory = memory.get()?;
    let Kind::Pipe(pipe) = &memory.kind else {
        return Err(ApiError::new(CL_INVALID_MEM_OBJECT, "that memory object is not a pipe"));
    };
    match name {
        CL_PIPE_PACKET_SIZE => out.put::<cl_uint>(pipe.packet_bytes),
        CL_PIPE_MAX_PACKETS => out.put::<cl_uint>(pipe.max_packets),
        CL_PIPE_PROPERTIES => out.put_all::<u64>(&memory.properties),
        _ => Err(ApiError::unknown_query(name)),
    }
}
