//! A running command, whose units are dealt out to the threads that join it.
//!
//! The units are split into a share per thread. A thread starts on the share that it had last time, as that part of
//! the data may still be in its cache, and then steals from the others. The last thread to let go finishes the job.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;

use crate::event::Event;
use crate::system::{now, thread_time};
use crate::trace;
use crate::work::{Failure, Work, catching_panics, run_short_stages};

/// Less than this does not repay a thread's joining.
const LEAST_SHARE: Duration = Duration::from_micros(4);
/// Taking a chunk costs some tens of nanoseconds.
const LEAST_CHUNK: Duration = Duration::from_micros(2);
/// A chunk is this fraction of what is left of its share, so that threads end together.
const CHUNKS_IN_REST: u64 = 8;
/// A job longer than this is timed by the CPU time of its threads.
const LIKELY_PREEMPTED: Duration = Duration::from_micros(200);
/// The most chunks in a share, however uneven its units may be.
const MOST_CHUNKS: u64 = 512;

pub(crate) struct Job {
    pub(crate) event: Arc<Event>,
    pub(crate) expected_time: Option<Duration>,
    work: Box<dyn Work>,
    shares: Box<[Share]>,
    least_chunk: u64,
    busy_nanoseconds: AtomicU64,
    failure: Mutex<Option<Failure>>,
}

/// Aligned so that no two cursors share a pair of cache lines.
#[repr(align(128))]
struct Share {
    next: AtomicU64,
    end: u64,
    has_owner: AtomicBool,
}

thread_local!(static LAST_SHARE: Cell<usize> = const { Cell::new(0) });

impl Job {
    pub(crate) fn new(event: Arc<Event>, work: Box<dyn Work>, threads: usize) -> Job {
        let (units, expected_time) = (work.units(), work.expected_time());
        let pieces = |piece: Duration| expected_time.map_or(u64::MAX, |time| time.div_duration_f32(piece) as u64);
        let width = units.min(threads as u64).min(pieces(LEAST_SHARE)).max(1);
        let least_chunk = (units / pieces(LEAST_CHUNK).clamp(1, width * MOST_CHUNKS)).max(1);
        let bound = |index: u64| (u128::from(units) * u128::from(index) / u128::from(width)) as u64;
        let share = |index| Share { next: bound(index).into(), end: bound(index + 1), has_owner: false.into() };
        let shares = (0..width).map(share).collect();
        Job { event, expected_time, work, shares, least_chunk, busy_nanoseconds: 0.into(), failure: None.into() }
    }

    /// How many threads it can use.
    pub(crate) fn width(&self) -> usize {
        self.shares.len()
    }

    /// Runs units until every one has been taken by some thread.
    pub(crate) fn take_part(&self) {
        self.event.note_running();
        let start = now();
        // Time lost to other processes would mislead the choice of variants.
        let clock = if self.expected_time.is_none_or(|time| time > LIKELY_PREEMPTED) { thread_time } else { now };
        let clock_at_start = clock();
        let own = self.claim_share();
        let mut order = self.shares[own..].iter().chain(&self.shares[..own]).peekable();
        let mut next = || loop {
            match order.peek()?.take_chunk(self.least_chunk) {
                Some(chunk) => return Some(chunk),
                None => order.next(),
            };
        };
        if let Err(failure) = catching_panics(|| self.work.run(&mut next)) {
            self.shares.iter().for_each(|share| share.next.store(share.end, Ordering::Relaxed));
            self.failure.lock().get_or_insert(failure);
        }
        self.busy_nanoseconds.fetch_add(clock() - clock_at_start, Ordering::Relaxed);
        trace::record("command", || self.work.name(), start);
    }

    /// Completes the command or starts its next stage.
    pub(crate) fn finish(self) {
        let busy = Duration::from_nanos(self.busy_nanoseconds.into_inner());
        let outcome = self
            .failure
            .into_inner()
            .map_or_else(|| catching_panics(|| run_short_stages(self.work.finish(busy)?)), Err);
        // The command's objects are let go before anyone can see that it is complete.
        drop(self.work);
        match outcome {
            Ok(Some(stage)) => self.event.go_on(stage),
            outcome => self.event.conclude(outcome.map(drop)),
        }
    }

    fn claim_share(&self) -> usize {
        let preferred = LAST_SHARE.get() % self.width();
        let mut candidates = (preferred..self.width()).chain(0..preferred);
        let free = candidates.find(|&index| !self.shares[index].has_owner.swap(true, Ordering::Relaxed));
        let index = free.unwrap_or(preferred);
        if self.width() > 1 {
            LAST_SHARE.set(index);
        }
        index
    }
}

impl Share {
    fn take_chunk(&self, least: u64) -> Option<Range<u64>> {
        let end_from = |start: u64| start + ((self.end - start) / CHUNKS_IN_REST).max(least).min(self.end - start);
        let advance = |start| (start < self.end).then(|| end_from(start));
        let start = self.next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance).ok()?;
        Some(start..end_from(start))
    }
}
