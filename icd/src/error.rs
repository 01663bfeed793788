//! Refusals: an error code, with the reason that `JETCL_LOG=1` prints.

use std::borrow::Cow;

use jetcl_runtime::Error;
use jetcl_runtime::launch::RangeError;
use opencl_sys::*;

pub(crate) type ApiResult<T> = Result<T, ApiError>;

pub(crate) struct ApiError {
    pub(crate) code: cl_int,
    pub(crate) reason: Cow<'static, str>,
}

impl ApiError {
    pub(crate) fn new(code: cl_int, reason: impl Into<Cow<'static, str>>) -> ApiError {
        ApiError { code, reason: reason.into() }
    }

    pub(crate) fn unknown_query(name: cl_uint) -> ApiError {
        ApiError::new(CL_INVALID_VALUE, format!("{name:#x} is not one of its queries"))
    }
}

pub(crate) fn require(holds: bool, code: cl_int, otherwise: &'static str) -> ApiResult<()> {
    if holds { Ok(()) } else { Err(ApiError::new(code, otherwise)) }
}

pub(crate) trait OrRefuse<T> {
    fn or_refuse(self, code: cl_int, reason: &'static str) -> ApiResult<T>;
}

impl<T> OrRefuse<T> for Option<T> {
    fn or_refuse(self, code: cl_int, reason: &'static str) -> ApiResult<T> {
        self.ok_or_else(|| ApiError::new(code, reason))
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> ApiError {
        let code = match error {
            Error::OutOfMemory(_) => CL_MEM_OBJECT_ALLOCATION_FAILURE,
            Error::OutOfResources(_) => CL_OUT_OF_RESOURCES,
            Error::ArgumentUnset(_) => CL_INVALID_KERNEL_ARGS,
            Error::ArgumentReleased(_) => CL_INVALID_MEM_OBJECT,
            Error::BadRange(RangeError::Offset) => CL_INVALID_GLOBAL_OFFSET,
            Error::BadRange(RangeError::GlobalSize) => CL_INVALID_GLOBAL_WORK_SIZE,
            Error::BadRange(RangeError::LocalSize) => CL_INVALID_WORK_ITEM_SIZE,
            Error::BadRange(RangeError::Group(_)) => CL_INVALID_WORK_GROUP_SIZE,
            Error::ProgramInUse => CL_INVALID_OPERATION,
            Error::BuildFailed(_) => CL_BUILD_PROGRAM_FAILURE,
            Error::BadOptions(_) => CL_INVALID_BUILD_OPTIONS,
            Error::CommandFailed => CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        };
        ApiError::new(code, error.to_string())
    }
}
