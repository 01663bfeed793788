//! Adds up what a kernel does, weighting each instruction by how often the sample launch runs it.

use jetcl_ir::{AtomicOp, BinaryOp, EntityRef, Function, Label, Loc, Module, Op, Query, Space, Value};
use jetcl_passes::{memory, next_values};

use super::{GATHER, Profile, Remark, SCALAR};
use crate::addresses::object_size;
use crate::sample::Probe;
use crate::shapes::Shapes;
use crate::steps::{STILL, Step, Steps};
use crate::strips::{Walk, is_far_apart};
use crate::{Sample, tallies};

/// The cost of an atomic or a call, in simple instructions.
const ONE_BY_ONE: f64 = 4.0;
/// How much longer a vector stays in a loop than its average lane, where memory decides.
const DIVERGENCE: f64 = 2.0;
const UNKNOWN_ITERATIONS: f64 = 16.0;

struct Weigher<'a> {
    func: &'a Function,
    module: &'a Module,
    shapes: Shapes,
    steps: Steps,
    probe: Probe<'a>,
    /// Whether a value comes straight from reading what another work-item has to change.
    is_awaited: Vec<bool>,
    profile: Profile,
}

impl Profile {
    pub fn of(func: &Function, module: &Module, sample: &Sample<'_>) -> Profile {
        let mut profile = Profile::with_shapes(func, module, sample, Shapes::of(func));
        for dimension in (0..3).filter(|&dimension| {
            sample.global[dimension] > 1 && profile.divergent_work > 0.0 && sample.global[1] * sample.global[2] > 1
        }) {
            let row = Profile::with_shapes(
                func,
                module,
                sample,
                Shapes::along(func, [0, 1, 2].map(|other| other == dimension)),
            );
            profile.rows[dimension] = (row.divergent_work < 0.9 * profile.divergent_work).then(|| Box::new(row));
        }
        profile
    }

    /// A call runs lane by lane, but a lock that it takes may be let go outside it.
    pub fn add_callee(&mut self, callee: &Function, module: &Module, sample: &Sample<'_>) {
        self.waits |= Profile::with_shapes(callee, module, sample, Shapes::of(callee)).waits;
    }

    fn with_shapes(func: &Function, module: &Module, sample: &Sample<'_>, shapes: Shapes) -> Profile {
        let [probe, ..] = sample.probes(func);
        let (steps, is_awaited) = (Steps::of(func, &shapes), vec![false; func.insts.len()]);
        let mut weigher = Weigher { func, module, shapes, steps, probe, is_awaited, profile: Profile::default() };
        weigher.weigh(Label::BODY, 1.0, 1.0, false);
        weigher.profile.pressure = pressure(func, &weigher.shapes);
        weigher.profile.tally_bytes = tallies::find(func, &weigher.shapes).iter().map(|tally| tally.bytes).sum();
        weigher.profile
    }
}

/// Counts in program order, so a value that is live round a loop counts only up to its last use. Addresses are left
/// out, as they are mostly scalars.
fn pressure(func: &Function, shapes: &Shapes) -> usize {
    let (mut lives, mut position) = (vec![(0, 0); func.insts.len()], 0);
    func.walk(Label::BODY, &mut |value, inst| {
        position += 1;
        if shapes.varies(value) && !inst.ty.is_bool() && !matches!(inst.op, Op::PtrAdd | Op::PtrIndex(_)) {
            lives[value.index()] = (position, position);
        }
        for arg in &inst.args {
            lives[arg.index()].1 = position;
        }
    });
    let mut changes = vec![0isize; position + 1];
    for (start, end) in lives.into_iter().filter(|&(start, _)| start != 0) {
        changes[start] += 1;
        changes[end] -= 1;
    }
    changes.into_iter().scan(0, |live, change| Some(std::mem::replace(live, *live + change))).max().unwrap_or(0)
        as usize
}

impl Weigher<'_> {
    /// `runs` is how often a work-item runs the construct, and `slowdown` how much more often its vector does.
    fn weigh(&mut self, label: Label, runs: f64, slowdown: f64, in_divergent_loop: bool) {
        let (func, walk) = (self.func, Walk::of(self.func, &self.shapes, label));
        self.profile.has_walks |= walk.as_ref().is_some_and(|walk| !walk.accesses.is_empty());
        for value in func[label].insts() {
            let (inst, varies) = (&func[value], self.shapes.varies(value));
            let profile = &mut self.profile;
            profile.size += 1;
            profile.work += runs;
            profile.vector_work += runs * slowdown * if varies { 1.0 } else { SCALAR };
            profile.double_work +=
                if varies && inst.ty.lane_bits() == 64 && !matches!(inst.op, Op::PtrAdd | Op::PtrIndex(_)) {
                    runs * slowdown
                } else {
                    0.0
                };
            profile.divergent_work += if in_divergent_loop { runs } else { 0.0 };
            self.note_needs(value);
            match inst.op {
                Op::Loop(inner) => {
                    let (iterations, is_even) = self.iterations(inner, value);
                    let (runs, is_uneven) = (runs * iterations, self.shapes.diverges(inner) && !is_even);
                    let carried = func[inner].params.iter().filter(|&&param| self.shapes.varies(param)).count();
                    if carried > 0 && runs > self.profile.carried.1 {
                        self.profile.carried = (carried, runs);
                    }
                    self.profile.remarks.extend(is_uneven.then_some((inst.loc, None, Remark::DivergentLoop)));
                    self.weigh(
                        inner,
                        runs,
                        if is_uneven { slowdown.max(DIVERGENCE) } else { slowdown },
                        in_divergent_loop || is_uneven,
                    );
                    self.note_waiting(inner);
                }
                Op::If(inner) | Op::Block(inner) => self.weigh(inner, runs, slowdown, in_divergent_loop),
                Op::Load(access) | Op::Store(access) if self.shapes.varies(inst.args[0]) => self.weigh_access(
                    value,
                    access,
                    runs * slowdown,
                    walk.as_ref().is_some_and(|walk| walk.accesses.contains_key(&value)),
                ),
                Op::Atomic(op, _) if op.arithmetic().is_some() && !self.shapes.varies(inst.args[0]) => {}
                Op::Atomic(..) | Op::Call(_) => {
                    let is_rare = matches!(inst.op, Op::Call(_)) && label != Label::BODY && inst.loc != Loc::NONE;
                    let cost = if is_rare { 0.1 } else { ONE_BY_ONE } * runs;
                    self.profile.work += cost;
                    // Of lanes that retry on one address, only one succeeds in each round.
                    let rounds = if self.is_retry(value) && !self.shapes.varies(inst.args[0]) { 8.0 } else { 1.2 };
                    self.profile.lane_work.iter_mut().for_each(|work| *work += cost * SCALAR * rounds);
                    self.profile.remarks.push((inst.loc, None, Remark::OneByOne));
                }
                _ => {}
            }
        }
    }

    fn note_needs(&mut self, value: Value) {
        let (func, profile) = (self.func, &mut self.profile);
        match func[value].op {
            Op::Query(query, _) => {
                use Query::*;
                profile.asks_for_group |=
                    matches!(query, LocalId | GroupId | LocalSize | EnqueuedLocalSize | NumGroups);
            }
            Op::SlotAddr(slot) if func.slots[slot].space == Space::Private => {
                profile.private_bytes = profile.private_bytes.max(func.slots[slot].size)
            }
            Op::Load(access) | Op::Store(access) => profile.needs_group |= access.space == Space::Local,
            Op::SlotAddr(_) | Op::Atomic(_, Space::Local) => profile.needs_group = true,
            Op::Barrier => (profile.needs_group, profile.has_barriers) = (true, true),
            op if op.is_sub_group_op() => (profile.needs_group, profile.has_sub_groups) = (true, true),
            _ => {}
        }
    }

    fn weigh_access(&mut self, value: Value, access: jetcl_ir::Access, runs: f64, walks: bool) {
        let (inst, bytes) = (&self.func[value], i64::from(access.bytes));
        let (base, offset) = memory::split_offset(self.func, inst.args[0]);
        let size = object_size(self.func, self.module, memory::root(self.func, base));
        let is_private = access.space == Space::Private;
        let is_table = size.is_some_and(|size| {
            if is_private { size <= 16 * bytes as u64 } else { size <= 1024 && inst.op == Op::Load(access) }
        });
        for axis in 0..3 {
            let step = if is_private { self.index_step(base, axis) } else { self.steps.get(base, axis) };
            let (cost, remark) = match step {
                _ if is_table && step > Step::Fixed(i64::MAX) => (GATHER / 4.0, None),
                Step::Fixed(step) if step == 0 || step == bytes => (0.0, None),
                Step::Fixed(step) => {
                    ((step.unsigned_abs() as f64 / bytes as f64).log2().clamp(1.0, 8.0) * GATHER / 8.0, None)
                }
                Step::Mostly(_) => (GATHER / 3.0, None),
                Step::Even => (GATHER, Some(Remark::UnknownStride)),
                Step::Smooth => (GATHER * 0.8, Some(Remark::IrregularAddress)),
                Step::Scattered => (GATHER, Some(Remark::ScatteredAddress)),
            };
            let is_load = inst.op == Op::Load(access);
            // The later parts of a struct or short vector come nearly free with the first.
            let share = if (1..64).contains(&offset) {
                0.3
            } else if is_load {
                1.0
            } else {
                1.5
            };
            self.profile.lane_work[axis] += runs * cost * share;
            self.profile.strip_savings[axis] +=
                if walks && is_far_apart(step) { 0.7 * runs * cost * share } else { 0.0 };
            self.profile.remarks.extend(remark.map(|remark| (inst.loc, Some(axis), remark)));
            let is_stencil = offset.unsigned_abs() >= 256 || matches!(step, Step::Mostly(_));
            self.profile.shared_loads[axis] +=
                if is_load && (step == Step::Fixed(0) || is_stencil) { runs } else { 0.0 };
        }
    }

    /// Private objects are interleaved, so only an index that varies keeps an access from being one vector.
    fn index_step(&self, address: Value, axis: usize) -> Step {
        let inst = &self.func[address];
        match inst.op {
            Op::PtrAdd | Op::PtrIndex(_) if self.steps.get(inst.args[1], axis) != STILL => Step::Scattered,
            Op::PtrAdd | Op::PtrIndex(_) => self.index_step(inst.args[0], axis),
            _ => STILL,
        }
    }

    /// Estimates a loop's iterations from a counter that an exit compares, and tells whether it has such an exit.
    fn iterations(&mut self, label: Label, head: Value) -> (f64, bool) {
        let (func, params) = (self.func, &self.func[label].params);
        let tests = func[label].body.iter().filter_map(|&value| jetcl_passes::Exit::of(func, value, label));
        let test =
            tests.map(|exit| &func[exit.condition]).find(|test| matches!(test.op, Op::Compare(op) if !op.is_float()));
        let mut values: Vec<Option<u64>> = func[head].args.iter().map(|&initial| self.probe.get(initial)).collect();
        let mut gaps = Vec::new();
        for mut probe in [self.probe.clone(), self.probe.clone()] {
            params.iter().zip(&values).for_each(|(&param, &bits)| probe.suppose(param, bits));
            let mut side = |value: Value| Some(func.ty(value).signed(probe.get(value)?) as f64);
            gaps.extend(test.and_then(|test| Some(side(test.args[0])? - side(test.args[1])?)));
            values = next_values(func, label).unwrap_or_default().iter().map(|&next| probe.get(next)).collect();
        }
        match (&gaps[..], test) {
            (&[first, second], Some(test)) if first != second => (
                (first / (first - second)).abs() + 1.0,
                test.args.iter().all(|&side| self.steps.is_mostly_affine(side)),
            ),
            _ => {
                self.profile.has_unknown_loop = true;
                (
                    if func[label].body.iter().any(|&value| self.is_retry(value)) { 2.0 } else { UNKNOWN_ITERATIONS },
                    false,
                )
            }
        }
    }

    /// Whether a value is what a compare-exchange found, where it expected what had just been read.
    fn is_retry(&self, value: Value) -> bool {
        let unconverted = |value: Value| {
            let inst = &self.func[value];
            if let Op::Convert(_) = inst.op { &self.func[inst.args[0]] } else { inst }
        };
        let inst = unconverted(value);
        matches!(inst.op, Op::Atomic(AtomicOp::CompareExchange, _))
            && matches!(unconverted(inst.args[1]).op, Op::Load(_) | Op::Atomic(..) | Op::Param(_))
    }

    /// Finds whether a loop branches on memory that another work-item has to change, as a spin lock does. In step with
    /// that work-item it would never end. Counting and compare-exchange retries always let some lane on.
    fn note_waiting(&mut self, label: Label) {
        let func = self.func;
        func.walk(label, &mut |value, inst| {
            let constant = |index: usize| func.constant(inst.args[index]);
            self.is_awaited[value.index()] = match inst.op {
                Op::Atomic(AtomicOp::CompareExchange, _) => !self.is_retry(value),
                Op::Atomic(op, _) if op.arithmetic() == Some(BinaryOp::Add) => constant(1) == Some(0),
                Op::Atomic(..) => true,
                Op::Load(access) => access.volatile,
                Op::Compare(_) if inst.args.iter().any(|&side| self.is_retry(side)) => false,
                op => {
                    (op.is_pure() || matches!(op, Op::If(_)))
                        && inst.args.iter().any(|arg| self.is_awaited[arg.index()])
                }
            };
            if matches!(inst.op, Op::If(inner) if self.is_awaited[value.index()] && self.shapes.is_left_early(inner)) {
                self.profile.waits = true;
                self.profile.remarks.push((inst.loc, None, Remark::WaitsForOthers));
            }
        });
    }
}
