//! Handles. One points at the `Handle` inside a runtime object, and is valid while anything holds that object.
//!
//! Each of the application's references is one of the `Arc`'s too, and is also counted apart for the queries.

use std::marker::PhantomData;
use std::mem::{ManuallyDrop, offset_of};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jetcl_runtime::handle::Handle;
use jetcl_runtime::{command_buffer, context, device, event, kernel, memory, program, queue, sampler};
use opencl_sys::*;

use crate::dispatch;
use crate::error::{ApiError, ApiResult, require};

/// A type that applications hold handles to.
///
/// # Safety
///
/// `HANDLE_OFFSET` is that of a `Handle` in it, and no other type has its `INVALID`.
pub(crate) unsafe trait Object: Sized {
    /// The code for a bad handle, which also tags good ones.
    const INVALID: cl_int;
    const NAME: &str;
    const HANDLE_OFFSET: usize;

    fn handle(&self) -> &Handle;

    fn app_refs(&self) -> cl_uint {
        self.handle().app_refs.load(Relaxed)
    }
}

macro_rules! objects {
    ($($object:ty: $invalid:expr, $name:literal;)*) => {$(
        // SAFETY: `handle` below shows the field's type, and the list has each code once.
        unsafe impl Object for $object {
            const INVALID: cl_int = $invalid;
            const NAME: &str = $name;
            const HANDLE_OFFSET: usize = offset_of!($object, handle);

            fn handle(&self) -> &Handle {
                &self.handle
            }
        }
    )*};
}

objects! {
    crate::platform::Platform: CL_INVALID_PLATFORM, "platform";
    device::Device: CL_INVALID_DEVICE, "device";
    context::Context: CL_INVALID_CONTEXT, "context";
    queue::Queue: CL_INVALID_COMMAND_QUEUE, "command queue";
    memory::Memory: CL_INVALID_MEM_OBJECT, "memory object";
    sampler::Sampler: CL_INVALID_SAMPLER, "sampler";
    program::Program: CL_INVALID_PROGRAM, "program";
    kernel::Kernel: CL_INVALID_KERNEL, "kernel";
    event::Event: CL_INVALID_EVENT, "event";
    command_buffer::CommandBuffer: CL_INVALID_COMMAND_BUFFER_KHR, "command buffer";
    command_buffer::RecordedLaunch: CL_INVALID_MUTABLE_COMMAND_KHR, "mutable command";
}

/// A handle as C has it: null, or the address of some driver's object, not yet known to be a `T`.
#[repr(transparent)]
pub(crate) struct Id<T>(usize, PhantomData<fn() -> T>);

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T: Object> Id<T> {
    pub(crate) const NULL: Id<T> = Id(0, PhantomData);

    /// Hands a reference to the application.
    pub(crate) fn give(object: Arc<T>) -> Id<T> {
        object.handle().app_refs.fetch_add(1, Relaxed);
        id_of(&ManuallyDrop::new(object))
    }

    /// # Safety
    ///
    /// The application passed it as a handle.
    pub(crate) unsafe fn from_c(handle: *mut std::ffi::c_void) -> Id<T> {
        Id(handle as usize, PhantomData)
    }

    pub(crate) fn address(self) -> usize {
        self.0
    }

    pub(crate) fn is_null(self) -> bool {
        self.0 == 0
    }

    /// The object, borrowed for the length of the call.
    pub(crate) fn get(self) -> ApiResult<ManuallyDrop<Arc<T>>> {
        // No object lives in the first pages, where a number passed by mistake would point.
        let is_address = self.0 >= 1 << 16 && self.0.is_multiple_of(align_of::<Handle>());
        let handle = self.0 as *const Handle;
        // SAFETY: every driver's objects start with a dispatch pointer, and only ours have ours, and so a tag.
        let is_ours = is_address
            && unsafe {
                (*handle).dispatch.load(Relaxed) == dispatch::table() && (*handle).kind.load(Relaxed) == tag::<T>()
            };
        if !is_ours {
            return Err(ApiError::new(T::INVALID, format!("{:#x} is not a valid {}", self.0, T::NAME)));
        }
        // SAFETY: `id_of` tagged the object, so it is a `T` in an `Arc`. The application keeps it alive for the call.
        Ok(ManuallyDrop::new(unsafe { Arc::from_raw((self.0 - T::HANDLE_OFFSET) as *const T) }))
    }

    /// A reference of the driver's own.
    pub(crate) fn share(self) -> ApiResult<Arc<T>> {
        Ok(Arc::clone(&*self.get()?))
    }

    pub(crate) fn retain(self) -> ApiResult<()> {
        Id::give(self.share()?);
        Ok(())
    }

    pub(crate) fn release(self) -> ApiResult<()> {
        let object = self.get()?;
        let held = object.handle().app_refs.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1));
        require(held.is_ok(), T::INVALID, "the application holds no reference to release")?;
        drop(ManuallyDrop::into_inner(object));
        Ok(())
    }
}

/// The handle of an object, with no new reference.
pub(crate) fn id_of<T: Object>(object: &Arc<T>) -> Id<T> {
    if object.handle().kind.load(Relaxed) == 0 {
        initialize(&**object);
    }
    Id(Arc::as_ptr(object) as usize + T::HANDLE_OFFSET, PhantomData)
}

/// Fills in the words that the loader and [`Id::get`] read.
pub(crate) fn initialize<T: Object>(object: &T) {
    let handle = object.handle();
    handle.dispatch.store(dispatch::table(), Relaxed);
    handle.dispatch_data.store(dispatch::LOADER_DATA.load(Relaxed), Relaxed);
    handle.kind.store(tag::<T>(), Relaxed);
}

fn tag<T: Object>() -> u32 {
    T::INVALID as u32 ^ u32::from_le_bytes(*b"JtCL")
}
