//! A launch that is ready to run.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use jetcl_vectorize::Grouping;
use smallvec::SmallVec;

use crate::block::{self, Block};
use crate::check::Checker;
use crate::facts::Job;
use crate::tuner::Choice;
use crate::{Extent, Launch, NdRange, Program};

/// A launch as a number of units that may run in any order on any threads.
pub struct Dispatch {
    program: Arc<Program>,
    kernel: usize,
    range: NdRange,
    extents: SmallVec<[Extent; 4]>,
    reaches_other_memory: bool,
    choice: Choice,
    block: Block,
    units: u64,
    items: u64,
    /// How many launches of the variant had ended when it was chosen.
    launches_before: u64,
    checker: Option<Box<Checker>>,
}

type Entry = unsafe extern "C" fn(block: *const u64, scratch: *mut u8, first: u64, end: u64);

impl Dispatch {
    pub(crate) fn new(job: &Job<'_>, choice: Choice) -> Dispatch {
        /// A span is long enough to hide the cost of starting it, if that leaves each thread this many to balance.
        const SPANS_PER_THREAD: u64 = 32;
        const LONGEST_SPAN: u64 = 4096;
        const SHORTEST_NANOSECONDS: f64 = 200.0;
        let (variant, items) = (&choice.variant, job.items());
        let global = variant.rows.unwrap_or(job.launch.range.global);
        let local = match variant.plan.grouping {
            Grouping::Spans => {
                let share = items / (SPANS_PER_THREAD * job.program.settings.threads as u64);
                let least = variant.estimate.map_or(0, |estimate| (SHORTEST_NANOSECONDS / estimate) as u64);
                variant.plan.span(global, share.max(least).min(LONGEST_SPAN))
            }
            _ => job.local,
        };
        let checker = job.program.settings.checked.then(|| Checker::new(job, variant.sites.clone()));
        let (block, units) = block::fill(
            job,
            global,
            local,
            checker.as_deref().map_or(0, |checker| std::ptr::from_ref(checker).expose_provenance()),
        );
        Dispatch {
            program: job.program.clone(),
            kernel: job.index,
            range: job.launch.range,
            extents: job.launch.extents.into(),
            reaches_other_memory: job.launch.reaches_other_memory,
            launches_before: choice.launches(),
            choice,
            block,
            units,
            items,
            checker,
        }
    }

    /// Picks the variant again if other launches have ended meanwhile, as they do while this one waits in a long queue.
    pub fn reconsider(&mut self) {
        if self.choice.has_news(self.launches_before) {
            let (arguments, services) = (block::arguments(&self.block), block::services(&self.block));
            let launch = Launch {
                range: self.range,
                arguments: &arguments,
                extents: &self.extents,
                reaches_other_memory: self.reaches_other_memory,
                services,
            };
            // The present variant serves if no other can be made.
            if let Ok(dispatch) = self.program.prepare(self.kernel, &launch) {
                *self = dispatch;
            }
        }
    }

    /// What checked mode has found wrong.
    pub fn failure(&self) -> Option<&str> {
        self.checker.as_ref()?.failure()
    }

    pub fn units(&self) -> u64 {
        self.units
    }

    /// The size of the memory that each thread passes to `run`.
    pub fn scratch_bytes(&self) -> usize {
        self.choice.variant.scratch_bytes
    }

    /// The stack that `run` needs, host functions aside.
    pub fn stack_bytes(&self) -> usize {
        self.choice.variant.executable.stack_bytes
    }

    /// The time that all units should take on one thread, if it can be foreseen.
    pub fn expected_time(&self) -> Option<Duration> {
        let measured = Some(self.choice.item_time()).filter(|time| time.is_finite());
        Some(Duration::from_nanos((measured.or(self.choice.variant.estimate)? * self.items as f64) as u64))
    }

    /// Runs some of the units.
    ///
    /// # Safety
    ///
    /// `scratch` is aligned to 4096 bytes, has `scratch_bytes` and is this call's alone. The arguments are valid for
    /// the kernel, and the floating-point control state is the default.
    pub unsafe fn run(&self, units: Range<u64>, scratch: *mut u8) {
        if !units.is_empty() {
            // SAFETY: the vectoriser gives a variant's first function this signature, the variant's facts were checked
            // against this block, and the caller vouches for the rest.
            unsafe {
                let entry = std::mem::transmute::<usize, Entry>(self.choice.variant.executable.entry);
                entry(self.block.as_ptr(), scratch, units.start, units.end);
            }
        }
    }

    /// Reports the time that the units took, summed over the threads, which guides later choices of variant.
    pub fn finished(&self, busy: Duration) {
        self.choice.record(busy, self.items, self.units.min(self.program.settings.threads as u64));
    }

    /// The file and line of the instruction at an address, if it is in this launch's code.
    pub fn locate(&self, address: usize) -> Option<(&str, u32)> {
        let loc = self.choice.variant.executable.locate(address).filter(|loc| loc.line != 0)?;
        Some((self.program.module().files.get(loc.file as usize)?, loc.line))
    }
}
