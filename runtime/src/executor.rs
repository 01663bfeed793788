//! Puts threads to the commands that are ready: workers from a private rayon pool, and threads that are waiting.
//!
//! A worker that runs out of jobs lingers briefly, since waking it takes longer than a small kernel does. The
//! application usually waits for what it enqueues, so one CPU is left to its thread unless the job is long.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};

use crate::event::Event;
use crate::job::Job;
use crate::settings::warn;
use crate::system::{now, threads};

/// How long a thread with nothing to do spins before it sleeps, in nanoseconds.
const LINGER: u64 = 100_000;
/// After this many of them, a spinning thread lets others have its CPU.
const SPIN_WITHOUT_YIELD: u64 = 10_000;
/// Workers take the last CPU too when no thread has helped for this many nanoseconds, or a job is as long.
const PATIENCE: u64 = 1_000_000;
/// Callbacks and native kernels run on workers, and may expect as much stack as a main thread has.
const WORKER_STACK_BYTES: usize = 8 << 20;

pub(crate) struct Executor {
    board: Arc<Board>,
    cpus: Vec<usize>,
    /// Started on first need. Absent if the system refused the threads.
    pool: OnceLock<Option<rayon::ThreadPool>>,
    generation: u64,
    /// What takes its place in the child of a fork.
    successor: OnceLock<Box<Executor>>,
}

/// What the threads share.
struct Board {
    threads: usize,
    state: Mutex<State>,
    /// Changes when a spinning thread should look at the state again.
    news: AtomicU64,
    /// How many unfinished jobs could keep a thread for long.
    long_jobs: AtomicU64,
}

#[derive(Default)]
struct State {
    /// Jobs that could use more threads, and how many.
    ready: VecDeque<(Arc<Job>, usize)>,
    /// Workers that are lingering or on their way.
    idle: usize,
    busy: usize,
    /// Waiting threads that are awake.
    helpers: usize,
    /// When a helper was last here, or the workers were all asleep.
    attended_at: u64,
}

thread_local!(static IS_WORKER: Cell<bool> = const { Cell::new(false) });

pub(crate) fn on_worker() -> bool {
    IS_WORKER.get()
}

impl Executor {
    pub(crate) fn new(threads: usize, cpus: Vec<usize>) -> Executor {
        let board = Arc::new(Board { threads, state: Mutex::default(), news: 0.into(), long_jobs: 0.into() });
        let generation = threads::fork_generation();
        Executor { board, cpus, pool: OnceLock::new(), generation, successor: OnceLock::new() }
    }

    /// The executor of this process, which is another one after a fork.
    pub(crate) fn current(&self) -> &Executor {
        if self.generation == threads::fork_generation() {
            return self;
        }
        self.successor.get_or_init(|| Box::new(Executor::new(self.board.threads, self.cpus.clone()))).current()
    }

    pub(crate) fn submit(&self, job: Job, takes_help: bool) {
        self.board.long_jobs.fetch_add(is_long(&job).into(), Ordering::Relaxed);
        let width = job.width();
        let mut state = self.board.state.lock();
        state.ready.push_back((Arc::new(job), width));
        if state.idle + state.busy == 0 {
            state.attended_at = now();
        }
        let expects_help = takes_help && now() - state.attended_at < PATIENCE;
        self.recruit(state, usize::from(expects_help));
        self.board.news.fetch_add(1, Ordering::Relaxed);
    }

    /// Works on jobs that `event` waits for, until it is done or there has been nothing to do for a while.
    pub(crate) fn help(&self, event: &Event) {
        let board = &*self.board;
        let mut state = board.state.lock();
        state.helpers += 1;
        while !event.is_done() {
            if let Some(job) = state.join(|job| event.waits_for(&job.event)) {
                MutexGuard::unlocked(&mut state, || board.work_on(job));
            } else if state.busy + state.helpers > board.threads || !board.linger(&mut state, || event.is_done()) {
                break;
            }
        }
        state.helpers -= 1;
        state.attended_at = now();
        self.recruit(state, usize::from(event.is_done()));
    }

    /// Wakes workers for the ready jobs, leaving `spare` CPUs to the application's threads unless a job is long.
    fn recruit(&self, mut state: MutexGuard<'_, State>, spare: usize) {
        let threads = self.board.threads;
        let spare = if self.board.long_jobs.load(Ordering::Relaxed) > 0 { 0 } else { spare };
        let wanted: usize = state.ready.iter().take(threads).map(|(_, room)| room).sum();
        let allowed = threads.saturating_sub(state.helpers.max(spare)).max(1);
        let count = wanted.saturating_sub(state.idle).min(allowed.saturating_sub(state.idle + state.busy));
        state.idle += count;
        drop(state);
        for _ in 0..count {
            let board = self.board.clone();
            match self.pool.get_or_init(|| self.start_pool()) {
                Some(pool) => pool.spawn(move || board.serve()),
                None => board.serve(),
            }
        }
    }

    fn start_pool(&self) -> Option<rayon::ThreadPool> {
        let cpus = self.cpus.clone();
        let builder = rayon::ThreadPoolBuilder::new()
            .num_threads(self.board.threads)
            .stack_size(WORKER_STACK_BYTES)
            .thread_name(|index| format!("jetcl-{index}"))
            .panic_handler(drop)
            .start_handler(move |_| {
                IS_WORKER.set(true);
                threads::become_worker(&cpus);
            });
        let refused = |error: &_| warn(format_args!("commands run on the calling thread, as no other starts: {error}"));
        builder.build().inspect_err(refused).ok()
    }
}

impl Drop for Executor {
    fn drop(&mut self) {
        if self.generation != threads::fork_generation() {
            // Stopping the pool would take locks that its lost threads may hold.
            std::mem::forget(self.pool.take());
        }
    }
}

impl Board {
    /// A worker's loop. It has been counted as idle.
    fn serve(&self) {
        let mut state = self.state.lock();
        let mut is_patient = true;
        loop {
            if let Some(job) = state.join(|_| true) {
                (state.idle, state.busy) = (state.idle - 1, state.busy + 1);
                MutexGuard::unlocked(&mut state, || self.work_on(job));
                (state.idle, state.busy) = (state.idle + 1, state.busy - 1);
                is_patient = true;
                continue;
            }
            // When all is done, the application's thread is about to need a CPU.
            let others = state.helpers.max(usize::from(state.busy == 0));
            if !is_patient || state.idle + state.busy + others > self.threads {
                break;
            }
            is_patient = self.linger(&mut state, || false);
        }
        state.idle -= 1;
    }

    fn work_on(&self, job: Arc<Job>) {
        job.take_part();
        if job.width() > 1 {
            let mut state = self.state.lock();
            if let Some(index) = state.ready.iter().position(|(ready, _)| Arc::ptr_eq(ready, &job)) {
                state.ready.remove(index);
            }
        }
        if let Some(job) = Arc::into_inner(job) {
            self.long_jobs.fetch_sub(is_long(&job).into(), Ordering::Relaxed);
            job.finish();
        }
    }

    /// Spins, unlocked, until there is news or `is_done`. Gives false if neither came in time.
    fn linger(&self, state: &mut MutexGuard<'_, State>, is_done: impl Fn() -> bool) -> bool {
        let (seen, start) = (self.news.load(Ordering::Relaxed), now());
        MutexGuard::unlocked(state, || {
            while self.news.load(Ordering::Relaxed) == seen && !is_done() {
                match now() - start {
                    ..SPIN_WITHOUT_YIELD => std::hint::spin_loop(),
                    SPIN_WITHOUT_YIELD..LINGER => std::thread::yield_now(),
                    _ => return false,
                }
            }
            true
        })
    }
}

impl State {
    /// Takes a place in the oldest job that suits.
    fn join(&mut self, suits: impl Fn(&Job) -> bool) -> Option<Arc<Job>> {
        // A waiting thread does not search a long list: the workers will get there.
        let index = self.ready.iter().take(16).position(|(job, _)| suits(job))?;
        let (job, room) = &mut self.ready[index];
        *room -= 1;
        if *room > 0 { Some(job.clone()) } else { self.ready.remove(index).map(|(job, _)| job) }
    }
}

fn is_long(job: &Job) -> bool {
    job.expected_time.is_none_or(|time| time > Duration::from_nanos(PATIENCE))
}
