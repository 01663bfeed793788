//! What a command does, in a form that any number of threads can share.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::Error;
use crate::event::Event;
use crate::system::now;
use crate::trace;

/// Handing work to another thread and waiting for it takes a few microseconds, or tens if that thread sleeps.
const LONGEST_SHORT: Duration = Duration::from_micros(10);

/// Why a command failed, for the user to read.
#[derive(Debug)]
pub struct Failure(pub String);

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure(error.to_string())
    }
}

/// A number of units that may run in any order on any threads. It holds the objects that it touches.
pub trait Work: Send + Sync + 'static {
    /// What a trace calls it.
    fn name(&self) -> &str;

    /// Called when a command that had to wait is about to start.
    fn refresh(&mut self) {}

    fn units(&self) -> u64 {
        1
    }

    /// The time that all units take on one thread. Absent if unknown, or if the work may wait for the host.
    fn expected_time(&self) -> Option<Duration> {
        None
    }

    /// Whether it is best done on the spot, along with whatever `finish` gives.
    fn is_short(&self) -> bool {
        is_short_stage(self)
    }

    /// What must be complete before it runs. Only a later stage can have any, and then its time is unknown.
    fn awaits(&self) -> &[Arc<Event>] {
        &[]
    }

    /// Runs the units that `next` gives, until it has no more.
    fn run(&self, next: &mut dyn FnMut() -> Option<Range<u64>>) -> Result<(), Failure>;

    /// Called once after the last unit, with the threads' total time. May give more work for the same command.
    fn finish(&self, _busy: Duration) -> Result<Option<Box<dyn Work>>, Failure> {
        Ok(None)
    }
}

/// A command that only takes its place in the order, such as a marker or a map, and holds something meanwhile.
pub struct Nothing<T>(pub T);

impl<T: Send + Sync + 'static> Work for Nothing<T> {
    fn name(&self) -> &str {
        "marker"
    }

    fn units(&self) -> u64 {
        0
    }

    fn expected_time(&self) -> Option<Duration> {
        Some(Duration::ZERO)
    }

    fn run(&self, _next: &mut dyn FnMut() -> Option<Range<u64>>) -> Result<(), Failure> {
        Ok(())
    }
}

/// A call into the application, which may do anything.
pub struct Call<F>(Mutex<Option<F>>);

impl<F: FnOnce() + Send + 'static> Call<F> {
    pub fn new(function: F) -> Call<F> {
        Call(Mutex::new(Some(function)))
    }
}

impl<F: FnOnce() + Send + 'static> Work for Call<F> {
    fn name(&self) -> &str {
        "host function"
    }

    fn run(&self, next: &mut dyn FnMut() -> Option<Range<u64>>) -> Result<(), Failure> {
        if let Some(function) = next().and_then(|_| self.0.lock().take()) {
            function();
        }
        Ok(())
    }
}

/// Does the stages of some work on this thread for as long as they are short. Gives the first that is not.
pub(crate) fn run_short_stages(mut rest: Option<Box<dyn Work>>) -> Result<Option<Box<dyn Work>>, Failure> {
    while let Some(stage) = rest.take_if(|stage| is_short_stage(&**stage)) {
        rest = run_stage(&*stage)?;
    }
    Ok(rest)
}

fn is_short_stage(work: &(impl Work + ?Sized)) -> bool {
    work.expected_time().is_some_and(|time| time <= LONGEST_SHORT)
}

/// Does all of some work on this thread.
pub(crate) fn run_alone(work: &(impl Work + ?Sized)) -> Result<(), Failure> {
    catching_panics(|| {
        let mut rest = run_stage(work)?;
        while let Some(stage) = rest {
            rest = run_stage(&*stage)?;
        }
        Ok(())
    })
}

fn run_stage(work: &(impl Work + ?Sized)) -> Result<Option<Box<dyn Work>>, Failure> {
    let start = now();
    let mut all = Some(0..work.units()).filter(|units| !units.is_empty());
    work.run(&mut || all.take())?;
    let busy = Duration::from_nanos(now() - start);
    trace::record("command", || work.name(), start);
    work.finish(busy)
}

/// A bug in the driver fails one command, not the thread that ran it.
pub(crate) fn catching_panics<T>(action: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(action)).unwrap_or_else(|_| Err(Failure("a command met a bug in the driver".into())))
}
