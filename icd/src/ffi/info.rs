//! The writer that answers every `clGet*Info` query.

use std::ffi::c_void;

use opencl_sys::{CL_INVALID_VALUE, cl_bool};

use super::Out;
use crate::error::{ApiResult, require};

/// The parameters `param_value_size`, `param_value` and `param_value_size_ret`.
pub(crate) struct InfoOut {
    capacity: usize,
    value: *mut u8,
    size: Out<usize>,
}

/// Proof that a query has had its answer.
pub(crate) struct Answered(());

impl InfoOut {
    /// # Safety
    ///
    /// Each pointer is null or can be written, `value` for `capacity` bytes.
    pub(crate) unsafe fn from_c(capacity: usize, value: *mut c_void, size: *mut c_void) -> InfoOut {
        // SAFETY: as above.
        InfoOut { capacity, value: value.cast(), size: unsafe { Out::from_c(size) } }
    }

    /// The size of the application's buffer, if it gave one.
    pub(crate) fn capacity(&self) -> Option<usize> {
        (!self.value.is_null()).then_some(self.capacity)
    }

    pub(crate) fn put<T: Copy>(self, value: T) -> ApiResult<Answered> {
        self.put_all(&[value])
    }

    pub(crate) fn put_bool(self, value: bool) -> ApiResult<Answered> {
        self.put::<cl_bool>(value.into())
    }

    pub(crate) fn put_text(self, text: impl AsRef<[u8]>) -> ApiResult<Answered> {
        self.put_all(&[text.as_ref(), b"\0"].concat())
    }

    pub(crate) fn put_all<T: Copy>(self, values: &[T]) -> ApiResult<Answered> {
        if self.wants(size_of_val(values))? {
            // SAFETY: the buffer is large enough.
            unsafe { self.value.copy_from(values.as_ptr().cast(), size_of_val(values)) };
        }
        Ok(Answered(()))
    }

    /// For an answer that is `count` pointers which the application supplies: copies `bytes` to each that is not null.
    ///
    /// # Safety
    ///
    /// The query is one for which the application must point each at that much memory.
    pub(crate) unsafe fn put_behind_pointers(self, count: usize, bytes: &[u8]) -> ApiResult<Answered> {
        if self.wants(count * size_of::<usize>())? {
            for index in 0..count {
                // SAFETY: the buffer holds `count` pointers, and the caller vouches for what they point at.
                unsafe {
                    let target = self.value.cast::<*mut u8>().add(index).read_unaligned();
                    if !target.is_null() {
                        target.copy_from(bytes.as_ptr(), bytes.len());
                    }
                }
            }
        }
        Ok(Answered(()))
    }

    /// Reports the answer's size, and says whether the answer itself is wanted.
    fn wants(&self, size: usize) -> ApiResult<bool> {
        require(self.capacity().is_none_or(|room| room >= size), CL_INVALID_VALUE, "param_value_size is too small")?;
        self.size.set(size);
        Ok(!self.value.is_null())
    }
}
