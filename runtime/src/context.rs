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
    /// The default queues on devices, the latest last.
    default_queues: Mutex<Vec<Weak<Queue>>>,
}

impl Context {
    pub fn new(
        devices: Vec<Arc<Device>>,
        properties: Vec<isize>,
        backend: Option<Backend>,
        listener: Option<Listener>,
    ) -> Arc<Context> {
        let (destructors, handle, shared_memory, queues, default_queues) = Default::default();
        let backend = backend.or(SETTINGS.backend);
        Arc::new(Context {
            destructors,
            handle,
            devices,
            properties,
            shared_memory,
            backend,
            listener,
            queues,
            default_queues,
        })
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
        append(&mut self.queues.lock(), queue);
    }

    /// The queue that kernels on a device get from `get_default_queue`.
    pub fn default_queue(&self, device: &Device) -> Option<Arc<Queue>> {
        let queues = self.default_queues.lock().clone();
        queues.iter().rev().filter_map(Weak::upgrade).find(|queue| std::ptr::eq(&*queue.device, device))
    }

    pub fn set_default_queue(&self, queue: &Arc<Queue>) {
        append(&mut self.default_queues.lock(), queue);
    }

    /// Tells the user and the application that a command failed. No lock may be held.
    pub(crate) fn report(&self, message: &str) {
        warn(message);
        if let Some(listener) = &self.listener {
            listener(message);
        }
    }
}

fn append(queues: &mut Vec<Weak<Queue>>, queue: &Arc<Queue>) {
    queues.retain(|other| other.strong_count() > 0 && other.as_ptr() != Arc::as_ptr(queue));
    queues.push(Arc::downgrade(queue));
}
