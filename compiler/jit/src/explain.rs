//! Tells how a kernel would be compiled for a large launch, and why.

use std::fmt::Write;
use std::sync::Arc;

use jetcl_ir::{ArgKind, Label, Op, Query};
use jetcl_vectorize::{Plan, Remark};

use crate::facts::Job;
use crate::pipeline::{self, Effort, Optimized, target};
use crate::variants::widest_backend;
use crate::{Error, Extent, Launch, NdRange, Program};

/// What the integer arguments are taken to be when loops are weighed.
const TYPICAL_INTEGER: u64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// The lanes and interleaving, and what slows each source line.
    Summary,
    /// The IR that the back end gets.
    Ir,
    /// What the back end makes of it: assembly, or Cranelift's IR.
    Code,
}

impl Program {
    /// Supposes buffers that do not overlap, and images whose descriptors start with `image_format`.
    pub fn explain(self: &Arc<Self>, kernel: usize, view: View, image_format: u64) -> Result<String, Error> {
        let (declared, outline) = (&self.module().kernels[kernel], &self.state(kernel).outline);
        let (mut arguments, mut extents) = (vec![0; declared.argument_bytes as usize], Vec::new());
        let mut set = |offset: u32, bytes: u8, value: u64| {
            arguments[offset as usize..][..bytes.into()].copy_from_slice(&value.to_le_bytes()[..bytes.into()])
        };
        outline.integers.iter().for_each(|&(offset, bytes)| set(offset, bytes, TYPICAL_INTEGER));
        for (arg, index) in declared.args.iter().zip(0..) {
            let (start, format) =
                ((index as usize + 1) << 30, if let ArgKind::Image(_) = arg.kind { image_format } else { 0 });
            match arg.kind {
                ArgKind::Pointer(_) | ArgKind::Image(_) => {
                    extents.push(Extent { arg: index, bytes: start..start + (1 << 26), format })
                }
                ArgKind::Local => set(arg.offset, 8, TYPICAL_INTEGER),
                _ => {}
            }
        }
        let launch = |dimensions: usize| {
            let global: [u64; 3] = [[1 << 20, 1, 1], [1024, 1024, 1], [128; 3]][dimensions - 1];
            let usual = [[256, 1, 1], [16, 16, 1], [16, 4, 4]][dimensions - 1];
            let local = declared.required_group_size.map_or(usual, |size| size.map(u64::from));
            let global = [0, 1, 2].map(|axis| global[axis].next_multiple_of(local[axis]));
            let range = NdRange { dimensions: dimensions as u32, offset: [0; 3], global, local: Some(local) };
            Launch { range, arguments: &arguments, extents: &extents, reaches_other_memory: false, services: 0 }
        };
        let optimize = |job: &Job<'_>| Optimized::new(job, &job.facts(false), &[], Effort::Tuned);
        let widest = launch(3);
        let job = self.job(kernel, &widest);
        let used = pipeline::with_room(&job, || Ok(dimensions_used(&optimize(&job))))?;
        let required = declared.required_group_size.and_then(|size| size.iter().rposition(|&size| size > 1));
        let launch = launch(used.max(required.unwrap_or(0) + 1));
        let job = self.job(kernel, &launch);
        pipeline::with_room(&job, || describe(&job, &optimize(&job), view))
    }
}

fn dimensions_used(optimized: &Optimized) -> usize {
    let mut highest = 0;
    optimized.kernel.walk(Label::BODY, &mut |_, inst| {
        if let Op::Query(Query::GlobalId | Query::LocalId | Query::GroupId, dimension) = inst.op {
            highest = highest.max(dimension);
        }
    });
    usize::from(highest) + 1
}

fn describe(job: &Job<'_>, optimized: &Optimized, view: View) -> Result<String, Error> {
    let backend = widest_backend(job);
    let plan = optimized.profile.best_plan(target(backend), &optimized.grid, &job.sample());
    let functions = optimized.lower(job, &plan)?.functions;
    Ok(match view {
        View::Ir => functions.iter().map(ToString::to_string).collect(),
        View::Code => jetcl_codegen::listing(backend, &functions)?,
        View::Summary => format!("{} on {}: {}", job.kernel.name, backend.name(), summary(job, optimized, &plan)),
    })
}

fn summary(job: &Job<'_>, optimized: &Optimized, plan: &Plan) -> String {
    let dimensions = job.launch.range.dimensions as usize;
    let mut text = format!("{plan}\n");
    if job.outline.observes_group {
        let sizes: Vec<String> = job.local[..dimensions].iter().map(u64::to_string).collect();
        let _ = writeln!(text, "  supposing groups of {}", sizes.join(" x "));
    }
    if plan.lanes == 1 {
        text.push_str("  vectors would be no faster, for the reasons below\n");
    }
    for (loc, remark) in optimized.profile.remarks(plan) {
        let reason = match remark {
            Remark::UnknownStride => {
                "gather or scatter: the stride between work-items is an argument, until a tuned variant takes it as constant"
            }
            Remark::IrregularAddress => {
                "gather or scatter: the address does not step evenly with the id, and is tested at run time"
            }
            Remark::ScatteredAddress => "gather or scatter: the address comes from memory or from a branch",
            Remark::DivergentLoop => "divergent loop: each vector runs until its last work-item leaves",
            Remark::OneByOne => "lane by lane: an atomic on differing addresses, or a call that is not inlined",
            Remark::WaitsForOthers => {
                "one lane: the loop waits for another work-item, which must be able to run meanwhile"
            }
        };
        let file = job.program.module().files.get(loc.file as usize).map_or("", String::as_str);
        let _ = writeln!(text, "  {file}:{}: {reason}", loc.line);
    }
    text
}
