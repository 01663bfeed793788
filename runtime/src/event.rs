//! Events, which are also the nodes of the graph of commands.
//!
//! A command counts the events that block it, and each of those lists it as a dependent. Completion walks the graph
//! with a work list, so a chain of any length needs no stack. Callbacks run with no lock held.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, AtomicUsize, Ordering};

use opencl_sys as cl;
use parking_lot::{Condvar, Mutex};
use smallvec::{SmallVec, smallvec};

use crate::callbacks;
use crate::context::Context;
use crate::executor::on_worker;
use crate::handle::Handle;
use crate::job::Job;
use crate::queue::Queue;
use crate::system::now;
use crate::work::{Failure, Work, run_alone};

pub type Callback = Box<dyn FnOnce(&Arc<Event>, i32) + Send>;

pub struct Event {
    pub handle: Handle,
    pub command_type: u32,
    owner: Owner,
    /// Falls from `CL_QUEUED` to `CL_COMPLETE`, or below it on failure.
    status: AtomicI32,
    /// When it reached each status from `CL_COMPLETE` up, if its queue profiles.
    times: Option<[AtomicU64; 4]>,
    blockers: AtomicUsize,
    is_doomed: AtomicBool,
    state: Mutex<State>,
    done: Condvar,
}

enum Owner {
    User(Arc<Context>),
    Queue(Arc<Queue>),
}

#[derive(Default)]
struct State {
    /// Present until the command starts.
    work: Option<Box<dyn Work>>,
    dependents: SmallVec<[(Arc<Event>, Edge); 1]>,
    /// Each with the status that it waits for.
    callbacks: Vec<(i32, Callback)>,
    /// Each is told how long the command ran, before anything can see that it is complete.
    timers: Vec<Box<dyn FnOnce(u64) + Send>>,
    is_set_by_user: bool,
}

/// Why one command comes after another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edge {
    /// The queue's order, which goes on after a failure.
    Order,
    /// A wait list, which passes a failure on.
    Need,
}

impl Event {
    pub fn new_user(context: Arc<Context>) -> Arc<Event> {
        Arc::new(Event::new(Owner::User(context), cl::CL_COMMAND_USER, cl::CL_SUBMITTED, None))
    }

    /// A command that is blocked until [`Event::release`].
    pub(crate) fn new_command(queue: Arc<Queue>, command_type: u32, work: Box<dyn Work>) -> Arc<Event> {
        let times = queue.is_profiling().then(|| [now(); 4]);
        let mut event = Event::new(Owner::Queue(queue), command_type, cl::CL_QUEUED, times);
        event.state.get_mut().work = Some(work);
        Arc::new(event)
    }

    /// A command that has already run. `times` says when it was queued, submitted and started, if its queue profiles.
    pub(crate) fn new_done(queue: Arc<Queue>, command_type: u32, status: i32, times: Option<[u64; 3]>) -> Arc<Event> {
        let times = times.map(|[queued, submitted, started]| [now(), started, submitted, queued]);
        Arc::new(Event::new(Owner::Queue(queue), command_type, status, times))
    }

    fn new(owner: Owner, command_type: u32, status: i32, times: Option<[u64; 4]>) -> Event {
        Event {
            handle: Handle::default(),
            command_type,
            owner,
            status: status.into(),
            times: times.map(|times| times.map(AtomicU64::new)),
            blockers: 1.into(),
            is_doomed: false.into(),
            state: Mutex::default(),
            done: Condvar::new(),
        }
    }

    pub fn context(&self) -> &Arc<Context> {
        match &self.owner {
            Owner::User(context) => context,
            Owner::Queue(queue) => &queue.context,
        }
    }

    pub fn queue(&self) -> Option<&Arc<Queue>> {
        match &self.owner {
            Owner::User(_) => None,
            Owner::Queue(queue) => Some(queue),
        }
    }

    pub fn status(&self) -> i32 {
        self.status.load(Ordering::Acquire)
    }

    pub fn is_done(&self) -> bool {
        self.status() <= cl::CL_COMPLETE
    }

    /// When it reached a status, once it has completed on a queue that profiles.
    pub fn time_of(&self, status: i32) -> Option<u64> {
        let times = self.times.as_ref().filter(|_| self.status() == cl::CL_COMPLETE)?;
        Some(times[status as usize].load(Ordering::Relaxed))
    }

    /// Gives the final status, helping with the work meanwhile.
    pub fn wait(&self) -> i32 {
        if !self.is_done() {
            callbacks::call_deferred();
        }
        if let Some(queue) = self.queue().filter(|queue| !self.is_done() && queue.device.takes_help()) {
            queue.device.executor().help(self);
        }
        if !self.is_done() {
            self.done.wait_while(&mut self.state.lock(), |_| !self.is_done());
        }
        self.status()
    }

    /// Calls back when the event reaches or passes a status, which may be at once.
    pub fn on_status(self: &Arc<Self>, awaited: i32, callback: Callback) {
        let mut state = self.state.lock();
        let status = self.status();
        if status > awaited {
            state.callbacks.push((awaited, callback));
        } else {
            drop(state);
            self.call_back(vec![(awaited, callback)], status);
        }
    }

    /// Calls `timer` with the nanoseconds that the command ran for, under the event's lock, if its queue profiles.
    pub(crate) fn on_duration(&self, timer: impl FnOnce(u64) + Send + 'static) {
        let mut state = self.state.lock();
        state.timers.push(Box::new(timer));
        if self.is_done() {
            self.tell_timers(&mut state);
        }
    }

    fn tell_timers(&self, state: &mut State) {
        if let Some([end, start, ..]) = &self.times {
            state.timers.drain(..).for_each(|timer| timer(end.load(Ordering::Relaxed) - start.load(Ordering::Relaxed)));
        }
    }

    /// Ends a user event. Gives false if it has been ended before.
    pub fn set_by_user(self: &Arc<Self>, status: i32) -> bool {
        let is_first = !std::mem::replace(&mut self.state.lock().is_set_by_user, true);
        if is_first {
            self.clone().settle(status);
        }
        is_first
    }

    /// Whether this event is still to complete, and cannot before `other` has.
    pub(crate) fn waits_for(&self, other: &Event) -> bool {
        let same_queue = |queue: &Arc<Queue>| other.queue().is_some_and(|other| Arc::ptr_eq(queue, other));
        let follows = self.queue().is_some_and(|queue| same_queue(queue) && queue.is_in_order());
        std::ptr::eq(self, other) || follows && !self.is_done()
    }

    /// Blocks this command, which has not been released, until `earlier` is done.
    pub(crate) fn follow(self: &Arc<Self>, earlier: &Event, edge: Edge) {
        let mut state = earlier.state.lock();
        if earlier.is_done() {
            self.inherit(earlier.status(), edge);
        } else {
            self.blockers.fetch_add(1, Ordering::Relaxed);
            state.dependents.push((self.clone(), edge));
        }
    }

    /// Lets a command start once the events that it follows are done.
    pub(crate) fn release(self: &Arc<Self>) {
        if let Some(status) = self.unblock() {
            self.clone().settle(status);
        }
    }

    /// Gives a running command its next stage.
    pub(crate) fn go_on(self: &Arc<Self>, stage: Box<dyn Work>) {
        self.blockers.store(1, Ordering::Relaxed);
        stage.awaits().iter().for_each(|earlier| self.follow(earlier, Edge::Need));
        self.state.lock().work = Some(stage);
        self.release();
    }

    fn submit(self: &Arc<Self>, work: Box<dyn Work>) {
        let device = &self.queue().expect("only commands have work").device;
        device.executor().submit(Job::new(self.clone(), work, device.compute_units), device.takes_help());
    }

    pub(crate) fn note_running(self: &Arc<Self>) {
        self.advance(cl::CL_RUNNING);
    }

    pub(crate) fn conclude(self: Arc<Self>, outcome: Result<(), Failure>) {
        let status = status_of(outcome, self.context());
        self.settle(status);
    }

    fn inherit(&self, status: i32, edge: Edge) {
        if status < 0 && edge == Edge::Need {
            self.is_doomed.store(true, Ordering::Relaxed);
        }
    }

    /// Removes a blocker, and starts the command if that was the last. Gives the final status if it is then over.
    fn unblock(self: &Arc<Self>) -> Option<i32> {
        if self.blockers.fetch_sub(1, Ordering::AcqRel) != 1 {
            return None;
        }
        let mut work = self.state.lock().work.take().expect("a command starts once");
        if self.is_doomed.load(Ordering::Relaxed) {
            return Some(cl::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        }
        // The work is still fit to run if this meets a bug in the compiler.
        let _ = std::panic::catch_unwind(AssertUnwindSafe(|| work.refresh()));
        self.advance(cl::CL_SUBMITTED);
        let may_run_here = work.units() == 0 || on_worker() && self.queue().is_some_and(|q| q.device.takes_help());
        if may_run_here && work.is_short() {
            self.note_running();
            return Some(status_of(run_alone(&*work), self.context()));
        }
        self.submit(work);
        None
    }

    /// Ends the event, and every command that this lets end at once.
    fn settle(self: Arc<Self>, status: i32) {
        let mut ended: SmallVec<[_; 4]> = smallvec![(self, status)];
        while let Some((event, status)) = ended.pop() {
            event.stamp(cl::CL_COMPLETE);
            let mut state = event.state.lock();
            event.tell_timers(&mut state);
            event.status.store(status, Ordering::Release);
            let (dependents, callbacks) = (std::mem::take(&mut state.dependents), std::mem::take(&mut state.callbacks));
            drop(state);
            event.done.notify_all();
            if let Some(queue) = event.queue() {
                queue.retire(&event);
            }
            for (dependent, edge) in dependents {
                dependent.inherit(status, edge);
                ended.extend(dependent.unblock().map(|status| (dependent, status)));
            }
            event.call_back(callbacks, status);
        }
    }

    /// Moves on to a status short of completion, unless it is there already.
    fn advance(self: &Arc<Self>, status: i32) {
        if self.status() <= status {
            return;
        }
        let mut state = self.state.lock();
        if self.status.fetch_min(status, Ordering::Release) > status {
            self.stamp(status);
            let due = state.callbacks.extract_if(.., |(awaited, _)| *awaited >= status).collect();
            drop(state);
            self.call_back(due, status);
        }
    }

    fn call_back(self: &Arc<Self>, callbacks: Vec<(i32, Callback)>, status: i32) {
        for (awaited, callback) in callbacks {
            let event = self.clone();
            callbacks::call(move || callback(&event, if status < 0 { status } else { awaited }));
        }
    }

    fn stamp(&self, status: i32) {
        if let Some(times) = &self.times {
            times[status as usize].store(now(), Ordering::Relaxed);
        }
    }
}

impl Drop for Event {
    /// Nothing can end it now, so any dependents fail instead of hanging.
    fn drop(&mut self) {
        for (dependent, _) in std::mem::take(&mut self.state.get_mut().dependents) {
            dependent.is_doomed.store(true, Ordering::Relaxed);
            dependent.release();
        }
    }
}

/// The status that a command ends with. A failure is reported, so no lock may be held.
pub(crate) fn status_of(outcome: Result<(), Failure>, context: &Context) -> i32 {
    match outcome {
        Ok(()) => cl::CL_COMPLETE,
        Err(Failure(message)) => {
            context.report(&message);
            cl::CL_OUT_OF_RESOURCES
        }
    }
}
