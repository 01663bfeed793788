//! Contexts.

use std::sync::{Arc, Weak};

use jetcl_jit::Backend;
use parking_lot::Mutex;

use crate::device::Device;
use crate::handle::{Destructors, Handle};
use crate::queue::Queue;
use crate::settings::{SETTINGS, warn};
use crate::shared::SharedMemory;

pub type Listener = Box<dyn Fn(&str) + Send + Sync>;

pub struct Context {
    pub destructors: Destructors,
    pub handle: Handle,
    pub devices: Vec<Arc<Device>>,
    /// The application's property list.
    pub properties: Vec<isize>,
    pub shared_memory: SharedMemory,
    /// The back end for every launch, if the application or the user has named one.
    pub backend: Option<Backend>,
    listener: Option<Listener>,
    queues: Mutex<Vec<Weak<Queue>>>,
}

impl Context {
    pub fn new(
        devices: Vec<Arc<Device>>,
        properties: Vec<isize>,
        backend: Option<Backend>,
        listener: Option<Listener>,
    ) -> Arc<Context> {
        let (destructors, handle, shared_memory, queues) = Default::default();
        let backend = backend.or(SETTINGS.backend);
        Arc::new(Context { destructors, handle, devices, properties, shared_memory, backend, listener, queues })
    }

    /// Whether a device is one of the context's, or a part of one.
    pub fn has_device(&self, device: &Device) -> bool {
        self.devices.iter().any(|own| device.is_within(own))
    }

    /// Waits for every command enqueued so far, in any queue.
    pub fn finish(&self) {
        let queues = self.queues.lock().clone();
        queues.iter().filter_map(Weak::upgrade).for_each(|queue| queue.finish());
    }

    pub(crate) fn add_queue(&self, queue: &Arc<Queue>) {
        let mut queues = self.queues.lock();
        queues.retain(|queue| queue.strong_count() > 0);
        queues.push(Arc::downgrade(queue));
    }

    /// Tells the user and the application that a command failed. No lock may be held.
    pub(crate) fn report(&self, message: &str) {
        warn(message);
        if let Some(listener) = &self.listener {
            listener(message);
        }
    }
}
