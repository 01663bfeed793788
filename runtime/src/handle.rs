//! What every object carries for the sake of the application: its handle and its destructor callbacks.

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use parking_lot::Mutex;

/// The words that an application's handle points at. They belong to the API layer, and are never read here.
#[repr(C)]
#[derive(Default)]
pub struct Handle {
    pub dispatch: AtomicUsize,
    pub dispatch_data: AtomicUsize,
    pub kind: AtomicU32,
    pub app_refs: AtomicU32,
}

impl Drop for Handle {
    /// Most uses of a freed object are then refused, until its memory is reused.
    fn drop(&mut self) {
        self.kind.store(0, Ordering::Release);
    }
}

/// Calls what was added to it when it is dropped, last first.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    pub fn add(&self, callback: impl FnOnce() + Send + 'static) {
        self.0.lock().push(Box::new(callback));
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(|callback| callback());
    }
}
