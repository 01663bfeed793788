//! Finds the fastest variant for launches that are alike, by timing candidates on them.
//!
//! It starts from the cost model's guess and tries the neighbours of the best so far. It goes on only while the kernel
//! has run for several times as long as compiling and slower candidates have taken, so tuning never costs more than a share of the run.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use jetcl_passes::trace::note;
use jetcl_vectorize::Plan;

use crate::Error;
use crate::facts::{Facts, Job};
use crate::pipeline::{self, Effort, Optimized, Variant, target};
use crate::variants::widest_backend;

/// How many times the time spent on tuning a kernel must have run, for each two threads, before more is spent.
const PATIENCE: u64 = 4;
/// The first guess is seldom far from the best, so only kernels that have run this many nanoseconds try others.
const SEARCH_AFTER: u64 = 60_000_000;
/// A first launch that is expected to take more nanoseconds than this starts on the cost model's guess.
const LONG_LAUNCH: f64 = 2e7;
/// Fewer nanoseconds than this do not repay a thread's joining.
const LEAST_SHARE: f64 = 4e3;
const MOST_TRIALS: usize = 12;
/// A candidate must take less than this share of the best's time, which is about the noise in timing.
const CLEAR_GAIN: f64 = 0.97;

/// `JETCL_TUNE=SEED` tries another candidate at every launch and keeps it, so that tests reach them all.
static TEST_SEED: LazyLock<Option<u64>> =
    LazyLock::new(|| std::env::var("JETCL_TUNE").ok().map(|seed| seed.parse().unwrap_or(0)));

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Recipe {
    effort: Effort,
    in_rows: bool,
    plan: Plan,
}

/// A variant, and the record of its launches for one tuner.
pub(crate) struct Timed {
    pub variant: Arc<Variant>,
    launches: AtomicU64,
    nanoseconds: AtomicU64,
    /// The bits of the least time that a work-item has taken, which order like the time.
    best: AtomicU64,
    /// The same, by the clock on the wall. It is less by as many threads as its launches can keep busy.
    best_pace: AtomicU64,
    /// Whether the search has ended with it.
    is_final: AtomicBool,
}

pub(crate) type Choice = Arc<Timed>;

pub(crate) struct Tuner {
    best: Choice,
    trial: Option<Choice>,
    /// Absent once the search has ended.
    search: Option<Box<Search>>,
}

#[derive(Default)]
struct Search {
    /// The time that variants no longer held have run.
    earlier_nanoseconds: u64,
    /// The time that compiling and slower candidates have taken.
    cost_nanoseconds: u64,
    /// What the next candidate is expected to take to compile.
    next_nanoseconds: u64,
    /// For each effort, the kernel as it is and laid out in rows.
    kernels: Vec<(Optimized, Option<Optimized>)>,
    tried: Vec<Recipe>,
}

impl Timed {
    fn new(variant: Arc<Variant>) -> Choice {
        Arc::new(Timed {
            variant,
            launches: 0.into(),
            nanoseconds: 0.into(),
            best: f64::INFINITY.to_bits().into(),
            best_pace: f64::INFINITY.to_bits().into(),
            is_final: false.into(),
        })
    }

    /// `threads` is how many could have shared the launch.
    pub fn record(&self, busy: Duration, items: u64, threads: u64) {
        // A lost update only delays tuning, and plain stores keep short launches short.
        let add = |counter: &AtomicU64, amount: u64| counter.store(counter.load(Relaxed) + amount, Relaxed);
        add(&self.launches, 1);
        add(&self.nanoseconds, busy.as_nanos() as u64);
        let busy = busy.as_nanos() as f64;
        for (best, time) in [(&self.best, busy), (&self.best_pace, (busy / threads as f64).max(busy.min(LEAST_SHARE)))]
        {
            best.store(best.load(Relaxed).min((time / items as f64).to_bits()), Relaxed);
        }
    }

    pub fn launches(&self) -> u64 {
        self.launches.load(Relaxed)
    }

    /// Whether the tuner has learned anything since it had seen some number of launches.
    pub fn has_news(&self, launches_before: u64) -> bool {
        !self.is_final.load(Relaxed) && self.launches() != launches_before
    }

    /// The least time that a work-item has taken, in nanoseconds.
    pub fn item_time(&self) -> f64 {
        f64::from_bits(self.best.load(Relaxed))
    }

    fn pace(&self) -> f64 {
        f64::from_bits(self.best_pace.load(Relaxed))
    }

    /// Whether it has run enough to be judged. The launches just after compiling find cold caches, so a close contest,
    /// which also costs little, goes on for longer.
    fn is_measured(&self, rival: &Timed) -> bool {
        let (launches, nanoseconds) = (self.launches(), self.nanoseconds.load(Relaxed));
        let is_close = (CLEAR_GAIN..1.8).contains(&(self.pace() / rival.pace()));
        let (least, most) = if is_close { (8, 64) } else { (3, 16) };
        launches >= most || launches >= least && nanoseconds > least * 100_000 || nanoseconds > least * 8_000_000
    }

    fn recipe(&self) -> Recipe {
        Recipe { effort: self.variant.effort, in_rows: self.variant.rows.is_some(), plan: self.variant.plan }
    }
}

impl Tuner {
    pub fn new(first: Arc<Variant>) -> Tuner {
        let search = Search { next_nanoseconds: 2 * first.compile_time.as_nanos() as u64, ..Search::default() };
        Tuner { best: Timed::new(first), trial: None, search: Some(Box::new(search)) }
    }

    /// `hint` is the best recipe that launches with other constants have found.
    pub fn choose(
        &mut self,
        job: &Job<'_>,
        facts: &Facts,
        constants: &[Option<u64>],
        hint: &mut Option<Recipe>,
    ) -> Result<Choice, Error> {
        let Some(search) = &mut self.search else { return Ok(self.best.clone()) };
        if let Some(mut trial) = self.trial.take_if(|trial| trial.is_measured(&self.best) || TEST_SEED.is_some()) {
            note(|| {
                format!(
                    "{}: {:.3} ns against {:.3}: {:?}, {}",
                    job.kernel.name,
                    trial.pace(),
                    self.best.pace(),
                    trial.variant.effort,
                    trial.variant.plan
                )
            });
            if trial.pace() < CLEAR_GAIN * self.best.pace() || TEST_SEED.is_some() {
                *hint = Some(trial.recipe());
                std::mem::swap(&mut self.best, &mut trial);
            } else {
                let lost_share = 1.0 - self.best.pace() / trial.pace();
                search.cost_nanoseconds += (lost_share * trial.nanoseconds.load(Relaxed) as f64) as u64;
            }
            search.earlier_nanoseconds += trial.nanoseconds.load(Relaxed);
        }
        if self.trial.is_none() && search.is_due(&self.best, job) {
            let mut compile =
                || pipeline::with_room(job, || search.next_candidate(job, facts, constants, &self.best, *hint));
            // The launch has a variant already, so a candidate that cannot be made only ends the search.
            let candidate = match *TEST_SEED {
                Some(_) => compile()?,
                None => catch_unwind(AssertUnwindSafe(compile)).ok().and_then(Result::ok).flatten(),
            };
            match candidate {
                Some(variant) => self.trial = Some(Timed::new(variant)),
                None => {
                    self.best.is_final.store(true, Relaxed);
                    self.search = None;
                }
            }
        }
        Ok(self.trial.as_ref().unwrap_or(&self.best).clone())
    }
}

impl Search {
    fn is_due(&self, best: &Timed, job: &Job<'_>) -> bool {
        let spent = self.earlier_nanoseconds + best.nanoseconds.load(Relaxed);
        // After the first guess, a candidate may well cost a launch.
        let risk = if self.tried.is_empty() { 0.0 } else { best.item_time() * job.items() as f64 };
        // The other threads wait while one compiles.
        let patience = PATIENCE * (job.program.settings.threads as u64 / 2).max(1);
        let cost = patience.saturating_mul((self.cost_nanoseconds + self.next_nanoseconds).saturating_add(risk as u64));
        let is_long =
            self.tried.is_empty() && best.variant.sample_estimate * job.items() as f64 > LONG_LAUNCH.max(cost as f64);
        spent > cost.max(if self.tried.is_empty() { 0 } else { SEARCH_AFTER }) || is_long || TEST_SEED.is_some()
    }

    fn next_candidate(
        &mut self,
        job: &Job<'_>,
        facts: &Facts,
        constants: &[Option<u64>],
        best: &Timed,
        hint: Option<Recipe>,
    ) -> Result<Option<Arc<Variant>>, Error> {
        let start = Instant::now();
        let recipe =
            if self.tried.len() < MOST_TRIALS { self.next_recipe(job, facts, constants, best, hint) } else { None };
        let Some(recipe) = recipe else { return Ok(None) };
        self.tried.push(recipe);
        let variant = self.kernel(job, facts, constants, recipe.effort, recipe.in_rows).compile(
            job,
            widest_backend(job),
            recipe.plan,
            start,
        )?;
        self.next_nanoseconds = variant.compile_time.as_nanos() as u64;
        self.cost_nanoseconds += self.next_nanoseconds;
        Ok(Some(variant))
    }

    fn next_recipe(
        &mut self,
        job: &Job<'_>,
        facts: &Facts,
        constants: &[Option<u64>],
        best: &Timed,
        hint: Option<Recipe>,
    ) -> Option<Recipe> {
        if self.tried.is_empty() {
            // Another launch's plan may not suit this one's shape, but how far it unrolled will.
            let (effort, in_rows) = hint.map_or((Effort::Tuned, true), |hint| (hint.effort, hint.in_rows));
            return Some(guess(job, self.kernel(job, facts, constants, effort, in_rows)));
        }
        // If the first variant is still the best, its plan may gain from constants and speculation.
        let plan = Plan { speculates: true, ..best.variant.plan };
        let promoted = Recipe { effort: self.tried[0].effort, in_rows: false, plan };
        let center = if self.tried.contains(&best.recipe()) { best.recipe() } else { promoted };
        let kernel = self.kernel(job, facts, constants, center.effort, center.in_rows);
        let (size, neighbors) =
            (kernel.profile.size, kernel.profile.neighbors(&center.plan, &kernel.grid, &kernel.sample(job)));
        let mut recipes: Vec<Recipe> = neighbors.into_iter().map(|plan| Recipe { plan, ..center }).collect();
        if center.in_rows {
            recipes.insert(recipes.len().min(2), guess(job, self.kernel(job, facts, constants, center.effort, false)));
        }
        for effort in
            [Effort::Quick, Effort::Tuned, Effort::Unrolled].into_iter().filter(|&effort| effort != center.effort)
        {
            let other = self.kernel(job, facts, constants, effort, center.in_rows);
            if other.profile.size != size {
                recipes.insert(if effort == Effort::Quick { recipes.len().min(2) } else { 0 }, guess(job, other));
            }
        }
        recipes.insert(0, center);
        recipes.retain(|recipe| !self.tried.contains(recipe));
        let position = TEST_SEED
            .map_or(0, |seed| (seed as usize).wrapping_add(7 * self.tried.len() + size) % recipes.len().max(1));
        recipes.get(position).copied()
    }

    /// It is laid out in rows if that is wanted and can be done.
    fn kernel(
        &mut self,
        job: &Job<'_>,
        facts: &Facts,
        constants: &[Option<u64>],
        effort: Effort,
        in_rows: bool,
    ) -> &Optimized {
        let position = self.kernels.iter().position(|(flat, _)| flat.effort == effort).unwrap_or_else(|| {
            let flat = Optimized::new(job, facts, constants, effort);
            let rows = flat.in_rows(job);
            self.kernels.push((flat, rows));
            self.kernels.len() - 1
        });
        let (flat, rows) = &self.kernels[position];
        rows.as_ref().filter(|_| in_rows).unwrap_or(flat)
    }
}

/// The cost model's choice.
fn guess(job: &Job<'_>, kernel: &Optimized) -> Recipe {
    let (Optimized { profile, grid, .. }, target, sample) = (kernel, target(widest_backend(job)), kernel.sample(job));
    // The search would seldom get to one lane within a test's few launches.
    let tests_one_lane = TEST_SEED.is_some_and(|seed| (seed as usize).wrapping_add(profile.size).is_multiple_of(4));
    let scalar = tests_one_lane.then(|| profile.best_scalar_plan(target, grid, &sample)).flatten();
    let plan = scalar.unwrap_or_else(|| profile.best_plan(target, grid, &sample));
    Recipe { effort: kernel.effort, in_rows: kernel.rows.is_some(), plan }
}
