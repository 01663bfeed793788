//! Pipes.

use jetcl_runtime::context::Context;
use jetcl_runtime::memory::Memory;
use opencl_sys::*;

use crate::error::{ApiError, ApiResult};
use crate::ffi::{Answered, Id, InfoOut, entry_point};

#[entry_point(clCreatePipe)]
fn create_pipe(context: Id<Context>, _flags: u64, _packet: u32, _packets: u32, _list: usize) -> ApiResult<usize> {
    context.get()?;
    Err(ApiError::new(CL_INVALID_OPERATION, "the device has no pipes"))
}

#[entry_point(clGetPipeInfo)]
fn get_pipe_info(_pipe: Id<Memory>, _name: cl_pipe_info, _out: InfoOut) -> ApiResult<Answered> {
    Err(ApiError::new(CL_INVALID_MEM_OBJECT, "that memory object is not a pipe"))
}
