//! The dispatch table's entries for sharing with graphics APIs, which a loader calls without asking for the extension.

use opencl_sys::*;

use crate::error::{ApiError, ApiResult};
use crate::ffi::entry_point;

/// Serves every entry that returns an error code, whatever its parameters.
pub(crate) extern "C" fn refuse() -> cl_int {
    CL_INVALID_OPERATION
}

fn no_sharing() -> ApiResult<usize> {
    Err(ApiError::new(CL_INVALID_CONTEXT, "no context shares objects with a graphics API"))
}

#[entry_point(clCreateFromGLBuffer)]
fn create_from_gl_buffer(_context: usize, _flags: u64, _buffer: u32) -> ApiResult<usize> {
    no_sharing()
}

#[entry_point(clCreateFromGLRenderbuffer)]
fn create_from_gl_renderbuffer(_context: usize, _flags: u64, _buffer: u32) -> ApiResult<usize> {
    no_sharing()
}

#[entry_point(clCreateFromGLTexture)]
fn create_from_gl_texture(_context: usize, _flags: u64, _target: u32, _level: i32, _texture: u32) -> ApiResult<usize> {
    no_sharing()
}

#[entry_point(clCreateEventFromGLsyncKHR)]
fn create_event_from_gl_sync(_context: usize, _sync: usize) -> ApiResult<usize> {
    no_sharing()
}

#[entry_point(clCreateFromEGLImageKHR)]
fn create_from_egl_image(
    _context: usize,
    _display: usize,
    _image: usize,
    _flags: u64,
    _list: usize,
) -> ApiResult<usize> {
    no_sharing()
}

#[entry_point(clCreateEventFromEGLSyncKHR)]
fn create_event_from_egl_sync(_context: usize, _sync: usize, _display: usize) -> ApiResult<usize> {
    no_sharing()
}
