//! Cuts a kernel at its barriers into regions, each an `EachItem`, with the control flow around them run once for the
//! group.
//!
//! A value that outlives its region is kept as one scalar if it is uniform, else recomputed if that is cheap, else
//! stored in a private slot. Where work-items part ways around a barrier, those that have left *wait*: each notes the
//! construct that it left, and sits out the regions until the group gets to that construct's end. So a barrier that only
//! some work-items reach neither hangs nor runs the others.

mod placement;

use jetcl_ir::{Access, Args, CompareOp, EntityRef, Function, Label, Op, Slot, SlotData, Space, Type, Value};
use jetcl_passes::memory::{Location, Locations};
use jetcl_passes::{Copier, Rewrite};
use rustc_hash::FxHashMap;

use crate::shapes::Shapes;
use placement::{Keeping, Placement};

pub(crate) fn has_barriers(func: &Function) -> bool {
    let mut found = false;
    func.walk(Label::BODY, &mut |_, inst| found |= inst.op == Op::Barrier);
    found
}

/// The whole kernel as one region.
pub(crate) fn whole(func: &Function) -> Function {
    let mut copier = Copier::new(func);
    let label = copier.out.open_each_item();
    copier.bind_label(Label::BODY, label);
    copier.region(func.body());
    copier.out.close();
    copier.out.finish()
}

pub(crate) fn split_at_barriers(func: &Function) -> Function {
    let shapes = Shapes::of(func);
    let placement = Placement::of(func, &shapes);
    let mut copier = Copier::new(func);
    let waiting = copier.out.slot(SlotData { size: 4, align: 4, space: Space::Private });
    let running = copier.out.slot(SlotData { size: 4, align: 4, space: Space::Local });
    let (slots, landings, awaited) = (FxHashMap::default(), Vec::new(), Vec::new());
    let mut splitter =
        Splitter { copier, shapes: &shapes, placement, slots, waiting, running, landings, awaited, items: None };
    if func.constructs.keys().any(|label| splitter.placement.is_shared(label) && shapes.diverges(label)) {
        splitter.each_item(false, |splitter| splitter.set(waiting, 0));
    }
    splitter.landing(Label::BODY, |splitter| splitter.group_region(func.body()));
    splitter.copier.out.finish()
}

struct Splitter<'a> {
    copier: Copier<'a>,
    shapes: &'a Shapes,
    placement: Placement,
    slots: FxHashMap<Value, Slot>,
    /// What each work-item waits for: 0 for nothing, else a `code`.
    waiting: Slot,
    /// Whether any work-item got to the end of the last region.
    running: Slot,
    /// Where the group goes when no work-item is running.
    landings: Vec<Label>,
    /// The codes that work-items may be waiting for here.
    awaited: Vec<i64>,
    /// The open `EachItem`.
    items: Option<Label>,
}

/// Names the end of a construct. The next number names the second region of an `if`.
fn code(label: Label) -> i64 {
    2 * label.index() as i64 + 1
}

impl<'a> Rewrite<'a> for Splitter<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    /// An instruction in a region, or one that runs once for the group without jumping.
    fn inst(&mut self, value: Value) {
        let from = self.copier.from;
        from[value].args.iter().for_each(|&arg| _ = self.fetch(arg));
        match from[value].op {
            Op::Break(label) if self.placement.is_shared(label) => {
                self.store_passed(value, &from[label].results);
                self.wait_for(code(label));
            }
            op => {
                self.copy(value);
                let own = [value];
                for &defined in op.construct().map_or(&own[..], |label| &from[label].results) {
                    if self.placement.keeping(defined) == Keeping::Stored && self.copier.out.is_reachable() {
                        let copy = self.copier.get(defined);
                        self.store(defined, copy);
                    }
                }
            }
        }
    }

    fn outgoing(&mut self, label: Label, jump: Value) -> Args {
        let from = self.copier.from;
        if !self.placement.is_shared(label) {
            return self.copier.args(jump);
        }
        let receivers = if from[jump].op == Op::Break(label) { &from[label].results } else { &from[label].params };
        let uniform = from[jump].args.iter().zip(receivers).filter(|(_, receiver)| !self.shapes.varies(**receiver));
        uniform.map(|(&arg, _)| self.copier.get(arg)).collect()
    }

    fn incoming(&mut self, label: Label, receivers: &[Value], values: &[Value]) {
        let is_passed = |receiver: &Value| !self.placement.is_shared(label) || !self.shapes.varies(*receiver);
        let passed: Args = receivers.iter().copied().filter(is_passed).collect();
        self.copier.bind_all(&passed, values);
    }

    fn alias(&mut self, _: Value, _: Value) {}

    fn region(&mut self, region: &'a [Value]) {
        if self.items.is_none() { self.group_region(region) } else { self.item_region(region) }
    }

    /// Regions also write the slots that are made here.
    fn written_in(&mut self, label: Label) -> Locations {
        let mut written = jetcl_passes::memory::written_in(self.copier.from, label);
        if self.items.is_none() {
            written.push(Location::ANYWHERE);
        }
        written
    }
}

impl Splitter<'_> {
    fn item_region(&mut self, insts: &[Value]) {
        for &value in insts {
            if self.copier.out.is_reachable() {
                self.copier.locate(value);
                self.inst(value);
            }
        }
    }

    fn group_region(&mut self, region: &[Value]) {
        let (from, mut start) = (self.copier.from, 0);
        for (end, &boundary) in region.iter().enumerate() {
            if self.placement.is_boundary(from, boundary) && self.copier.out.is_reachable() {
                self.segment(&region[start..end], boundary);
                self.boundary(boundary);
                start = end + 1;
            }
        }
    }

    /// The instructions between two boundaries, and the work-items' part in the second.
    fn segment(&mut self, insts: &[Value], boundary: Value) {
        let from = self.copier.from;
        let (once, each): (Vec<Value>, Vec<Value>) = insts.iter().partition(|&&value| self.placement.runs_once(value));
        self.item_region(&once);
        let op = from[boundary].op;
        let receivers: &[Value] = match op {
            Op::Break(label) => &from[label].results,
            Op::Loop(label) | Op::Continue(label) => &from[label].params,
            _ => &[],
        };
        let leaves = matches!(op, Op::Break(label) if self.shapes.diverges(label));
        let loses_items =
            each.iter().filter_map(|&value| from[value].op.construct()).any(|label| self.shapes.loses_items(label));
        if !each.is_empty() || leaves || receivers.iter().any(|&receiver| self.shapes.varies(receiver)) {
            self.each_item(loses_items && !leaves, |splitter| {
                splitter.item_region(&each);
                if splitter.copier.out.is_reachable() {
                    if leaves { splitter.inst(boundary) } else { splitter.store_passed(boundary, receivers) }
                }
            });
        }
        let defined = |&value: &Value| {
            from[value].op.construct().map_or_else(|| smallvec::smallvec![value], |label| from[label].results.clone())
        };
        for value in each.iter().flat_map(defined) {
            if self.placement.keeping(value) == Keeping::Stored && !self.shapes.varies(value) {
                self.reload(value);
            }
        }
    }

    fn boundary(&mut self, value: Value) {
        let from = self.copier.from;
        match from[value].op {
            _ if !self.copier.out.is_reachable() => {}
            Op::Barrier => {}
            Op::Break(label) if self.shapes.diverges(label) => self.land(),
            Op::Unreachable => self.land(),
            Op::If(label) if self.shapes.varies(from[value].args[0]) => self.landing(label, |splitter| {
                splitter.landings.push(splitter.copier.out.open_block());
                splitter.each_item(true, |splitter| {
                    let condition = splitter.fetch(from[value].args[0]);
                    let opposite = splitter.copier.out.not(condition);
                    splitter.copier.out.open_if(opposite);
                    splitter.wait_for(code(label) + 1);
                    splitter.copier.out.close();
                });
                splitter.group_region(&from[label].body);
                splitter.landings.pop();
                splitter.copier.out.close();
                splitter.resume(code(label) + 1, true);
                splitter.group_region(&from[label].otherwise);
            }),
            Op::Block(label) | Op::If(label) | Op::Loop(label) => {
                if from[value].op == Op::Loop(label) {
                    self.await_later_iterations(label);
                }
                self.landing(label, |splitter| splitter.copy(value));
            }
            _ => self.copy(value),
        }
    }

    /// Work-items that leave late in one iteration are waiting from the start of the next.
    fn await_later_iterations(&mut self, label: Label) {
        self.copier.from.walk(label, &mut |_, inst| match inst.op {
            Op::Break(target) if target <= label && self.shapes.diverges(target) => self.awaited.push(code(target)),
            _ => {}
        });
    }

    /// Emits a construct. If it is divergent, the work-items that wait for it go on after it.
    fn landing(&mut self, label: Label, body: impl FnOnce(&mut Self)) {
        if !self.shapes.diverges(label) {
            return body(self);
        }
        self.landings.push(self.copier.out.open_block());
        body(self);
        self.landings.pop();
        self.copier.out.close();
        if label != Label::BODY {
            self.resume(code(label), self.shapes.loses_items(label));
        }
    }

    fn land(&mut self) {
        self.copier.out.jump(self.landings.last().copied().unwrap_or(Label::BODY), &[]);
    }

    fn resume(&mut self, code: i64, may_be_none: bool) {
        self.awaited.retain(|&other| other != code);
        let awaited = std::mem::take(&mut self.awaited);
        self.each_item(may_be_none, |splitter| {
            splitter.skip_unless_waiting_for(code);
            splitter.set(splitter.waiting, 0);
        });
        self.awaited = awaited;
    }

    /// Emits a region for the running work-items. If none may get to its end, the group lands when none does.
    fn each_item(&mut self, may_lose_all: bool, body: impl FnOnce(&mut Self)) {
        if may_lose_all {
            self.set(self.running, 0);
        }
        self.items = Some(self.copier.out.open_each_item());
        if !self.awaited.is_empty() {
            self.skip_unless_waiting_for(0);
        }
        body(self);
        if may_lose_all {
            self.set(self.running, 1);
        }
        self.copier.out.close();
        self.items = None;
        if may_lose_all {
            let none_runs = self.holds(self.running, CompareOp::Eq, 0);
            self.copier.out.jump_if(none_runs, self.landings.last().copied().unwrap_or(Label::BODY), &[]);
        }
    }

    fn skip_unless_waiting_for(&mut self, code: i64) {
        let is_other = self.holds(self.waiting, CompareOp::Ne, code);
        self.copier.out.jump_if(is_other, self.items.expect("in a region"), &[]);
    }

    fn wait_for(&mut self, code: i64) {
        self.set(self.waiting, code);
        self.copier.out.jump(self.items.expect("in a region"), &[]);
        if !self.awaited.contains(&code) {
            self.awaited.push(code);
        }
    }

    fn set(&mut self, slot: Slot, number: i64) {
        let (access, address) = self.access(slot);
        let number = self.copier.out.int(Type::I32, number);
        self.copier.out.store(access, address, number);
    }

    fn holds(&mut self, slot: Slot, op: CompareOp, number: i64) -> Value {
        let (access, address) = self.access(slot);
        let held = self.copier.out.load(access, Type::I32, address);
        self.copier.out.compare_with(op, held, number)
    }

    fn access(&mut self, slot: Slot) -> (Access, Value) {
        let data = self.copier.out.func().slots[slot];
        (Access::new(data.space, data.size as u8), self.copier.out.slot_address(slot))
    }

    /// The slot that keeps a value, and the type that it has there.
    fn home(&mut self, value: Value) -> (Access, Value, Type) {
        let ty = Some(self.copier.from.ty(value)).filter(|ty| !ty.is_bool()).unwrap_or(Type::I32);
        let space = if self.shapes.varies(value) { Space::Private } else { Space::Local };
        let data = SlotData { size: ty.lane_bytes().into(), align: ty.lane_bytes().into(), space };
        let slot = *self.slots.entry(value).or_insert_with(|| self.copier.out.slot(data));
        let (access, address) = self.access(slot);
        (access, address, ty)
    }

    fn store(&mut self, value: Value, mut copy: Value) {
        let ((access, address, _), out) = (self.home(value), &mut self.copier.out);
        if out.ty(copy).is_bool() {
            copy = out.truth_to_number(copy);
        }
        out.store(access, address, copy);
    }

    /// Stores what a jump passes to varying receivers, after reading all of it, as one may be another's old value.
    fn store_passed(&mut self, jump: Value, receivers: &[Value]) {
        let passed =
            self.copier.from[jump].args.iter().zip(receivers).filter(|(_, receiver)| self.shapes.varies(**receiver));
        let passed: Vec<(Value, Value)> = passed.map(|(&arg, &receiver)| (arg, receiver)).collect();
        let copies: Args = passed.iter().map(|&(arg, _)| self.fetch(arg)).collect();
        passed.into_iter().zip(copies).for_each(|((_, receiver), copy)| self.store(receiver, copy));
    }

    fn reload(&mut self, value: Value) -> Value {
        let ((access, address, ty), from) = (self.home(value), self.copier.from);
        let out = &mut self.copier.out;
        let stored = out.load(access, ty, address);
        let copy = if from.ty(value).is_bool() { out.compare_with(CompareOp::Ne, stored, 0) } else { stored };
        self.copier.bind(value, copy);
        copy
    }

    /// A value's copy, brought into this region if it was made in another.
    fn fetch(&mut self, value: Value) -> Value {
        let keeping = self.placement.keeping(value);
        let copy = self.copier.copied(value).filter(|&copy| self.copier.out.builder.is_visible(copy));
        match (copy, keeping) {
            // An earlier copy may have been simplified by the condition of a branch that this use is not in.
            (_, Keeping::Recomputed) => {
                self.copier.from[value].args.iter().for_each(|&arg| _ = self.fetch(arg));
                self.copier.copy(value)
            }
            (Some(copy), _) => copy,
            (None, Keeping::Stored) => self.reload(value),
            (None, Keeping::Unneeded) => self.copier.get(value),
        }
    }
}
