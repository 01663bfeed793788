//! Command queues, which put commands in order. A command is submitted as soon as it is ready: flushing does nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use opencl_sys as cl;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Error;
use crate::context::Context;
use crate::device::Device;
use crate::event::{Edge, Event, status_of};
use crate::handle::Handle;
use crate::system::now;
use crate::work::{Work, run_alone};

pub struct Queue {
    pub handle: Handle,
    pub context: Arc<Context>,
    pub device: Arc<Device>,
    /// The application's property list.
    pub properties: Vec<u64>,
    flags: AtomicU64,
    pending: Mutex<Pending>,
}

/// The commands that are not done. Every other one is followed by one of these.
#[derive(Default)]
struct Pending {
    /// What all later commands follow: the last barrier, or in an in-order queue the last command.
    barrier: Option<Arc<Event>>,
    /// By address.
    unordered: FxHashMap<usize, Arc<Event>>,
}

/// How the application wants a command enqueued.
pub struct Request<'a> {
    pub command_type: u32,
    pub wait_for: &'a [Arc<Event>],
    pub is_blocking: bool,
    pub wants_event: bool,
}

impl Queue {
    pub fn new(context: Arc<Context>, device: Arc<Device>, flags: u64, properties: Vec<u64>) -> Arc<Queue> {
        let (handle, pending) = Default::default();
        let queue = Arc::new(Queue { handle, context, device, properties, flags: flags.into(), pending });
        queue.context.add_queue(&queue);
        queue
    }

    pub fn flags(&self) -> u64 {
        self.flags.load(Ordering::Relaxed)
    }

    pub fn set_flags(&self, flags: u64) {
        if (flags ^ self.flags()) & cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
            self.finish();
        }
        self.flags.store(flags, Ordering::Relaxed);
    }

    /// Gives the command's event, if it is wanted.
    pub fn enqueue(self: &Arc<Self>, work: impl Work, request: &Request<'_>) -> Result<Option<Arc<Event>>, Error> {
        let is_sync = matches!(request.command_type, cl::CL_COMMAND_MARKER | cl::CL_COMMAND_BARRIER);
        let follows_all = is_sync && request.wait_for.is_empty();
        let can_run_now = self.device.takes_help()
            && work.is_short()
            && request.wait_for.iter().all(|event| event.status() == cl::CL_COMPLETE);

        let mut pending = self.pending.lock();
        let is_blocked = pending.barrier.as_ref().is_some_and(|barrier| !barrier.is_done())
            || follows_all && !pending.unordered.is_empty();
        if can_run_now && !is_blocked {
            // The lock keeps other threads' commands behind this one, which needs no event unless one is wanted.
            let times = (request.wants_event && self.is_profiling()).then(|| [now(), now(), now()]);
            let outcome = run_alone(&work);
            drop(pending);
            let status = status_of(outcome, &self.context);
            return Ok(request.wants_event.then(|| Event::new_done(self.clone(), request.command_type, status, times)));
        }

        let event = Event::new_command(self.clone(), request.command_type, Box::new(work));
        request.wait_for.iter().for_each(|earlier| event.follow(earlier, Edge::Need));
        pending.barrier.iter().for_each(|earlier| event.follow(earlier, Edge::Order));
        if follows_all {
            pending.unordered.drain().for_each(|(_, earlier)| event.follow(&earlier, Edge::Order));
        }
        if self.is_in_order() || request.command_type == cl::CL_COMMAND_BARRIER {
            pending.barrier = Some(event.clone());
        } else {
            pending.unordered.insert(Arc::as_ptr(&event) as usize, event.clone());
        }
        drop(pending);

        event.release();
        if request.is_blocking && event.wait() < 0 {
            return Err(Error::CommandFailed);
        }
        Ok(request.wants_event.then_some(event))
    }

    /// Waits for every command enqueued so far.
    pub fn finish(&self) {
        let pending = self.pending.lock();
        let events: SmallVec<[_; 1]> = pending.barrier.iter().chain(pending.unordered.values()).cloned().collect();
        drop(pending);
        for event in events {
            event.wait();
        }
    }

    /// Whether it is for kernels to enqueue to, not for the host.
    pub fn is_on_device(&self) -> bool {
        self.flags() & cl::CL_QUEUE_ON_DEVICE != 0
    }

    pub(crate) fn is_in_order(&self) -> bool {
        self.flags() & cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
    }

    pub(crate) fn is_profiling(&self) -> bool {
        self.flags() & cl::CL_QUEUE_PROFILING_ENABLE != 0
    }

    /// Forgets a command that is done, which would otherwise keep the queue alive.
    pub(crate) fn retire(&self, event: &Arc<Event>) {
        let mut pending = self.pending.lock();
        if pending.barrier.take_if(|barrier| Arc::ptr_eq(barrier, event)).is_none() {
            pending.unordered.remove(&(Arc::as_ptr(event) as usize));
        }
    }
}
