//! The steps from a linked kernel to a variant's code.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jetcl_codegen::{Backend, Executable};
use jetcl_ir::{FuncId, Function, Label, Op, Space};
use jetcl_passes::trace::{detail, note, step};
use jetcl_passes::{
    Inlined, LoopBudget, add_relative_counters, hold_cells_across_loops, optimize_loops, promote_slots,
};
use jetcl_vectorize::{Grid, Plan, Profile, Sample, Target};

use crate::Error;
use crate::check::{Instrumenter, Site};
use crate::facts::{Facts, Job};
use crate::lower::{Lowered, lower};
use crate::specialize::Specializer;

const LARGEST_SCRATCH: u64 = 1 << 34;

/// How much code a variant may grow to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effort {
    /// For a launch that takes less time than compiling.
    Least,
    Quick,
    /// Unrolls short loops and those that keep arrays out of registers.
    Tuned,
    Unrolled,
}

/// A kernel as optimised work-item code, from which variants with different plans can be made.
pub(crate) struct Optimized {
    pub effort: Effort,
    /// The global size that it runs over in place of the launch's, if it has been laid out in rows.
    pub rows: Option<[u64; 3]>,
    pub grid: Grid,
    pub profile: Profile,
    pub kernel: Function,
    callees: Vec<(FuncId, Function)>,
    sites: Arc<[Site]>,
}

/// A kernel's code for launches with certain facts.
pub(crate) struct Variant {
    pub executable: Executable,
    pub plan: Plan,
    pub effort: Effort,
    pub rows: Option<[u64; 3]>,
    pub scratch_bytes: usize,
    /// The cost model's time for a work-item, in nanoseconds, unless that depends on the arguments.
    pub estimate: Option<f64>,
    /// The same for the launch that it was made for.
    pub sample_estimate: f64,
    pub compile_time: Duration,
    pub sites: Arc<[Site]>,
}

impl Effort {
    fn inlining_budget(self) -> usize {
        match self {
            Effort::Least => 1_500,
            Effort::Quick => 40_000,
            Effort::Tuned | Effort::Unrolled => 200_000,
        }
    }

    fn loop_budget(self) -> LoopBudget {
        match self {
            Effort::Least => LoopBudget { plain: 0, over_array: 0, with_barrier: 0, total: 0 },
            Effort::Quick => LoopBudget { plain: 40, over_array: 160, with_barrier: 0, total: 2_000 },
            Effort::Tuned => LoopBudget { plain: 180, over_array: 2_500, with_barrier: 900, total: 20_000 },
            Effort::Unrolled => LoopBudget { plain: 1_200, over_array: 8_000, with_barrier: 1_200, total: 40_000 },
        }
    }
}

pub(crate) fn target(backend: Backend) -> Target {
    match backend {
        Backend::Cranelift => Target { lanes: 4, registers: 16, permutes: false },
        Backend::Avx2 => Target { lanes: 8, registers: 16, permutes: true },
        Backend::Avx512 => Target { lanes: 16, registers: 32, permutes: true },
    }
}

/// Runs the compiler on a stack of its own.
pub(crate) fn with_room<T>(job: &Job<'_>, compile: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let (mut compile, mut outcome) = (Some(compile), None);
    (job.program.settings.on_large_stack)(&mut || outcome = compile.take().map(|compile| compile()));
    outcome.unwrap_or_else(|| Err(Error::TooLarge("there is no memory for the compiler's stack".into())))
}

impl Optimized {
    pub fn new(job: &Job<'_>, facts: &Facts, constants: &[Option<u64>], effort: Effort) -> Optimized {
        let (library, mut grid) = (&job.program.library, facts.grid);
        if let [.., Some(x), Some(y), Some(z)] = *constants {
            grid.global = Some([x, y, z]);
        }
        let (mut specializer, mut pending) = (Specializer::new(job, facts, &grid, constants), Vec::new());
        // A check knows an access's object only where it is inlined.
        let budget = if job.program.settings.checked { Effort::Quick } else { effort }.inlining_budget();
        let kernel = step("inline", || {
            let substitute = &mut |out: &mut _, op, ty, args: &[_]| specializer.substitute(out, op, ty, args);
            let Inlined { func, callees } = library.inline_kernel(job.kernel.entry, budget, substitute);
            pending = callees;
            func
        });
        let mut callees: Vec<(FuncId, Function)> = Vec::new();
        while let Some(id) = pending.pop() {
            if !callees.iter().any(|(known, _)| *known == id) {
                // Each is compiled once, so that code grows no faster than the source.
                let inlined = library.inline_callee(id, 0);
                pending.extend(inlined.callees);
                callees.push((id, optimize(inlined.func, effort)));
            }
        }
        let mut kernel = optimize(kernel, effort);
        let mut instrumenter = Instrumenter { job, grid: &grid, specializer: &specializer, sites: Vec::new() };
        if job.program.settings.checked {
            kernel = step("check", || instrumenter.instrument(&kernel, None));
            for (id, func) in &mut callees {
                *func = instrumenter.instrument(func, Some(library.module.functions[*id].param_types.len()));
            }
        }
        let (kernel, sites) = (jetcl_vectorize::prepare(kernel, &library.module), instrumenter.sites.into());
        Optimized { effort, rows: None, grid, profile: Profile::default(), kernel, callees, sites }.weighed(job)
    }

    /// The same kernel over a range of two dimensions, if it takes a flat id apart.
    pub fn in_rows(&self, job: &Job<'_>) -> Option<Optimized> {
        let (kernel, grid) = jetcl_vectorize::in_rows(&self.kernel, job.program.module(), &self.grid, &self.profile)?;
        let (profile, callees, sites) = (Profile::default(), self.callees.clone(), self.sites.clone());
        Some(Optimized { effort: self.effort, rows: grid.global, grid, profile, kernel, callees, sites }.weighed(job))
    }

    fn weighed(mut self, job: &Job<'_>) -> Optimized {
        let (module, sample) = (job.program.module(), self.sample(job));
        self.profile = Profile::of(&self.kernel, module, &sample);
        self.callees.iter().for_each(|(_, callee)| self.profile.add_callee(callee, module, &sample));
        self
    }

    pub fn sample<'a>(&self, job: &'a Job<'_>) -> Sample<'a> {
        self.rows.map_or(job.sample(), |global| Sample { global, local: [1; 3], ..job.sample() })
    }

    pub fn lower(&self, job: &Job<'_>, plan: &Plan) -> Result<Lowered, Error> {
        let kernel =
            jetcl_vectorize::vectorize(&self.kernel, job.program.module(), &self.grid, plan, &self.sample(job));
        let lowered = lower(job.program, &kernel, &self.callees, plan.target)?;
        if lowered.scratch_bytes > LARGEST_SCRATCH {
            return Err(Error::TooLarge(format!(
                "a work-group needs more than {LARGEST_SCRATCH} bytes of private memory"
            )));
        }
        Ok(lowered)
    }

    /// `start` is when work on the variant began.
    pub fn compile(&self, job: &Job<'_>, backend: Backend, plan: Plan, start: Instant) -> Result<Arc<Variant>, Error> {
        /// A simple vector instruction, on a CPU that runs two or three at once.
        const NANOSECONDS: f64 = 0.15;
        let lowered = self.lower(job, &plan)?;
        let executable = jetcl_codegen::compile(backend, &lowered.functions)?;
        detail(|| format!("code:\n{}", jetcl_codegen::listing(backend, &lowered.functions).unwrap_or_default()));
        let sample_estimate = self.profile.cost(&plan, &self.grid, &self.sample(job)) * NANOSECONDS;
        let is_foreseeable = !has_loops(&self.kernel) && self.callees.iter().all(|(_, func)| !has_loops(func));
        let (estimate, scratch_bytes) = (is_foreseeable.then_some(sample_estimate), lowered.scratch_bytes as usize);
        let (effort, compile_time) = (self.effort, start.elapsed());
        (job.program.settings.on_compiled)(&job.kernel.name, executable.addresses(), compile_time);
        let rows = || self.rows.map(|[width, ..]| format!(", a range in rows of {width}")).unwrap_or_default();
        note(|| format!("{}: compiled in {compile_time:.0?}: {effort:?}{}, {plan}", job.kernel.name, rows()));
        Ok(Arc::new(Variant {
            executable,
            plan,
            effort,
            rows: self.rows,
            scratch_bytes,
            estimate,
            sample_estimate,
            compile_time,
            sites: self.sites.clone(),
        }))
    }
}

/// Unrolling lets arrays be promoted, whose values can make more loops countable.
fn optimize(mut func: Function, effort: Effort) -> Function {
    for round in 0..4 {
        match promote_slots(&func, &[Space::Private]) {
            Some(promoted) => func = step("promote", || promoted),
            None if round > 0 => break,
            None => {}
        }
        if round == 3 || !has_loops(&func) || effort == Effort::Least {
            break;
        }
        if let Some(counted) = add_relative_counters(&func) {
            func = step("counters", || counted);
        }
        func = step("loops", || optimize_loops(&func, effort.loop_budget()));
        if let Some(held) = hold_cells_across_loops(&func) {
            func = step("cells", || held);
        }
    }
    func
}

fn has_loops(func: &Function) -> bool {
    let mut found = false;
    func.walk(Label::BODY, &mut |_, inst| found |= matches!(inst.op, Op::Loop(_)));
    found
}
