//! A kernel's variants, and which of them runs a launch.
//!
//! Launches with the same [`Facts`] form a *family*. Within one, launches with the same [`Constants`] share a tuner. Both
//! lists are short: when one fills up, less is assumed from then on, so that no run of launches keeps compiling.

use std::sync::Arc;
use std::time::Instant;

use jetcl_codegen::Backend;
use jetcl_vectorize::Profile;

use crate::Error;
use crate::facts::{Constants, Facts, Job};
use crate::pipeline::{self, Effort, Optimized, Variant, target};
use crate::tuner::{Choice, Recipe, Tuner};

const MOST_EXACT_FAMILIES: usize = 12;
const MOST_TUNERS: usize = 12;
/// A launch runs on one lane, which compiles soonest, if it should take less time than compiling. That is about this many
/// instructions run for each that is compiled, and for `SMALLEST_KERNEL` at least.
const RUNS_PER_COMPILE: f64 = 1_000.0;
const SMALLEST_KERNEL: usize = 50;
const SMALL_LAUNCH_ITEMS: u64 = 4096;

#[derive(Default)]
pub(crate) struct Variants {
    families: Vec<Family>,
}

struct Family {
    facts: Facts,
    /// What a new tuner starts with.
    first: Arc<Variant>,
    tuners: Vec<(Constants, Tuner)>,
    /// The constants that have not held still.
    varying: u64,
    /// The best that a tuner has found.
    recipe: Option<Recipe>,
}

impl Variants {
    pub fn choose(&mut self, job: &Job<'_>) -> Result<Choice, Error> {
        let mut facts = job.facts(false);
        let mut position = self.families.iter().position(|family| family.facts == facts);
        if position.is_none() && self.families.len() >= MOST_EXACT_FAMILIES {
            facts = job.facts(true);
            position = self.families.iter().position(|family| family.facts == facts);
        }
        if position.is_none() {
            let first = first_variant(job, &facts, job.items() <= SMALL_LAUNCH_ITEMS)?;
            self.families.push(Family { facts, first, tuners: Vec::new(), varying: 0, recipe: None });
        }
        let position = position.unwrap_or(self.families.len() - 1);
        self.families[position].choose(job)
    }
}

impl Family {
    fn choose(&mut self, job: &Job<'_>) -> Result<Choice, Error> {
        let is_outgrown =
            |first: &Variant| first.sample_estimate * job.items() as f64 > first.compile_time.as_nanos() as f64;
        if self.first.effort == Effort::Least && is_outgrown(&self.first) {
            self.first = first_variant(job, &self.facts, false)?;
        }
        let position = loop {
            let constants = job.constants(self.varying);
            if let Some(position) = self.tuners.iter().position(|(known, _)| *known == constants) {
                break position;
            } else if self.tuners.len() < MOST_TUNERS {
                self.tuners.push((constants, Tuner::new(self.first.clone())));
            } else {
                self.give_up_a_constant();
            }
        };
        let (constants, tuner) = &mut self.tuners[position];
        tuner.choose(job, &self.facts, constants, &mut self.recipe)
    }

    /// Stops assuming the constant that has taken the most values.
    fn give_up_a_constant(&mut self) {
        let distinct = |index: usize| {
            let mut values: Vec<Option<u64>> = self.tuners.iter().map(|(constants, _)| constants[index]).collect();
            values.sort_unstable();
            values.dedup();
            values.len()
        };
        self.varying |= 1
            << (0..self.tuners[0].0.len()).max_by_key(|&index| distinct(index)).expect("the global size is a constant");
        self.tuners.clear();
    }
}

/// The back end for launches with real work.
pub(crate) fn widest_backend(job: &Job<'_>) -> Backend {
    let supported = || Backend::ALL.into_iter().rfind(|backend| backend.is_supported());
    job.program.settings.backend.or_else(supported).unwrap_or(Backend::Cranelift)
}

fn first_variant(job: &Job<'_>, facts: &Facts, may_be_small: bool) -> Result<Arc<Variant>, Error> {
    let start = Instant::now();
    pipeline::with_room(job, || {
        let (backend, is_forced) = (widest_backend(job), job.program.settings.backend.is_some());
        if may_be_small && !is_forced {
            let kernel = Optimized::new(job, facts, &[], Effort::Least);
            let plan = kernel.profile.scalar_plan(target(backend), &kernel.grid);
            let Profile { size, work, has_unknown_loop, .. } = kernel.profile;
            let is_small =
                !has_unknown_loop && work * job.items() as f64 <= RUNS_PER_COMPILE * size.max(SMALLEST_KERNEL) as f64;
            if let Some(plan) = plan.filter(|_| is_small) {
                return kernel.compile(job, backend, plan, start);
            }
        }
        let (kernel, mut sample) = (Optimized::new(job, facts, &[], Effort::Quick), job.sample());
        // Later launches of the family may be larger, so this one's size is no reason to stay on one lane.
        sample.global[0] = sample.global[0].max(if is_forced || job.items() < 64 { 64 } else { 0 });
        kernel.compile(job, backend, kernel.profile.quick_plan(target(backend), &kernel.grid, &sample), start)
    })
}
