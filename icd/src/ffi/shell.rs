//! Turns what an entry point's function gives into what C expects. No panic gets past it.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use jetcl_runtime::settings::{SETTINGS, warn};
use opencl_sys::{CL_OUT_OF_HOST_MEMORY, CL_SUCCESS, cl_int};

use super::{Id, Object, Out};
use crate::error::{ApiError, ApiResult};

/// What an entry point returns as a pointer.
pub(crate) trait Returned {
    /// The pointer, and an error if there is one all the same.
    fn into_c(self) -> (usize, ApiResult<()>);
}

impl Returned for usize {
    fn into_c(self) -> (usize, ApiResult<()>) {
        (self, Ok(()))
    }
}

impl<T: Object> Returned for Arc<T> {
    fn into_c(self) -> (usize, ApiResult<()>) {
        (self, Ok(())).into_c()
    }
}

impl<T: Object> Returned for (Arc<T>, ApiResult<()>) {
    fn into_c(self) -> (usize, ApiResult<()>) {
        (Id::give(self.0).address(), self.1)
    }
}

pub(crate) fn giving_code<T>(name: &str, function: impl FnOnce() -> ApiResult<T>) -> cl_int {
    match catch_unwind(AssertUnwindSafe(function)) {
        Ok(Ok(_)) => CL_SUCCESS,
        Ok(Err(error)) => refuse(name, error),
        Err(_) => refuse(name, ApiError::new(CL_OUT_OF_HOST_MEMORY, "the call met a bug in the driver")),
    }
}

pub(crate) fn giving_pointer<T: Returned>(
    name: &str,
    function: impl FnOnce() -> ApiResult<T>,
    errcode: Out<cl_int>,
) -> *mut c_void {
    let mut pointer = 0;
    errcode.set(giving_code(name, || {
        let outcome;
        (pointer, outcome) = function()?.into_c();
        outcome
    }));
    pointer as *mut c_void
}

#[cold]
fn refuse(name: &str, error: ApiError) -> cl_int {
    if SETTINGS.log {
        warn(format_args!("{name} gives {}: {}", error.code, error.reason));
    }
    error.code
}
