//! Decides what runs once for the group and what for each work-item, and how values outlive their regions.

use jetcl_ir::{EntityRef, Function, Label, Op, Value};
use jetcl_passes::memory::{self, Location};

use crate::shapes::Shapes;

/// An integer that takes more instructions than this to recompute from the ids is stored.
const MOST_RECOMPUTED: u32 = 16;

pub(super) struct Placement {
    shared: Vec<bool>,
    /// The region that defines each value; 0 for the group.
    homes: Vec<u32>,
    keepings: Vec<Keeping>,
    /// The cost of recomputing each value.
    costs: Vec<u32>,
    regions: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keeping {
    Unneeded,
    Recomputed,
    Stored,
}

impl Placement {
    pub fn of(func: &Function, shapes: &Shapes) -> Placement {
        let count = func.insts.len();
        let (shared, keepings) = (vec![false; func.constructs.len()], vec![Keeping::Unneeded; count]);
        let mut placement = Placement { shared, homes: vec![0; count], keepings, costs: vec![0; count], regions: 0 };
        placement.find_barriers(func, Label::BODY);
        placement.place(func, shapes, Label::BODY);
        placement
    }

    /// Whether the group goes through a construct as one.
    pub fn is_shared(&self, label: Label) -> bool {
        self.shared[label.index()]
    }

    /// Whether an instruction of a shared construct ends a region.
    pub fn is_boundary(&self, func: &Function, value: Value) -> bool {
        let op = func[value].op;
        op == Op::Barrier || op.is_terminator() || op.construct().is_some_and(|label| self.is_shared(label))
    }

    pub fn runs_once(&self, value: Value) -> bool {
        self.homes[value.index()] == 0
    }

    pub fn keeping(&self, value: Value) -> Keeping {
        self.keepings[value.index()]
    }

    fn find_barriers(&mut self, func: &Function, label: Label) -> bool {
        for value in func[label].insts() {
            let op = func[value].op;
            self.shared[label.index()] |=
                op == Op::Barrier || op.construct().is_some_and(|inner| self.find_barriers(func, inner));
        }
        self.is_shared(label)
    }

    /// Whether a construct holds a jump that the whole group takes out of it.
    fn steers_group(func: &Function, shapes: &Shapes, label: Label) -> bool {
        let mut found = false;
        if shapes.is_left_early(label) {
            func.walk(label, &mut |_, inst| {
                found |= matches!(inst.op, Op::Break(target) if target < label && !shapes.diverges(target))
            });
        }
        found
    }

    fn place(&mut self, func: &Function, shapes: &Shapes, label: Label) {
        for &value in func[label].params.iter().chain(&func[label].results).filter(|&&value| shapes.varies(value)) {
            (self.keepings[value.index()], self.costs[value.index()]) = (Keeping::Stored, u32::MAX);
        }
        // What the current region has written. Losing work-items counts as writing everything.
        let mut written: Vec<Location> = Vec::new();
        let mut loses_items = false;
        self.regions += 1;
        for value in func[label].insts() {
            let (inst, inner) = (&func[value], func[value].op.construct());
            if let Some(inner) = inner {
                self.shared[inner.index()] |= Self::steers_group(func, shapes, inner);
            }
            if self.is_boundary(func, value) {
                self.use_at_boundary(func, shapes, value);
                inner.iter().for_each(|&inner| self.place(func, shapes, inner));
                (written, loses_items) = (Vec::new(), false);
                self.regions += 1;
                continue;
            }
            let is_safe_load = matches!(inst.op, Op::Load(access) if !access.volatile && !loses_items)
                && memory::read_by(func, inst).is_some_and(|read| !written.iter().any(|write| write.may_overlap(read)));
            let is_ready = inst.args.iter().all(|arg| self.homes[arg.index()] != self.regions);
            if !shapes.varies(value) && is_ready && (inst.op.is_pure() || is_safe_load) {
                inst.args.iter().for_each(|&arg| self.keep(func, shapes, arg));
                continue;
            }
            self.place_in_region(func, shapes, value);
            let mut writes = memory::written_by(func, inst.op, &inst.args);
            if let Some(inner) = inner {
                func.walk(inner, &mut |value, _| self.place_in_region(func, shapes, value));
                writes = memory::written_in(func, inner);
                loses_items |= shapes.loses_items(inner);
            }
            writes.retain(|write| !written.contains(write));
            written.extend(writes);
        }
    }

    fn place_in_region(&mut self, func: &Function, shapes: &Shapes, value: Value) {
        let inst = &func[value];
        for &arg in &inst.args {
            if self.homes[arg.index()] != self.regions {
                self.keep(func, shapes, arg);
            }
        }
        let operands = inst.args.iter().filter(|&&arg| shapes.varies(arg)).map(|arg| self.costs[arg.index()]);
        let is_cheap = inst.op.is_pure() && !inst.ty.is_float();
        self.costs[value.index()] = if is_cheap { operands.fold(1, u32::saturating_add) } else { u32::MAX };
        self.homes[value.index()] = self.regions;
        if let Some(inner) = inst.op.construct() {
            for defined in func[inner].params.iter().chain(&func[inner].results) {
                (self.homes[defined.index()], self.costs[defined.index()]) = (self.regions, u32::MAX);
            }
        }
    }

    /// The work-items pass varying values on at the end of their region; the group needs the rest after it.
    fn use_at_boundary(&mut self, func: &Function, shapes: &Shapes, value: Value) {
        let inst = &func[value];
        for &arg in &inst.args {
            if self.homes[arg.index()] != self.regions || !shapes.varies(arg) || matches!(inst.op, Op::If(_)) {
                self.keep(func, shapes, arg);
            }
        }
    }

    /// Makes a value available after its region.
    fn keep(&mut self, func: &Function, shapes: &Shapes, value: Value) {
        if self.runs_once(value) || self.keeping(value) != Keeping::Unneeded {
            return;
        }
        // A stored pointer would no longer show its object.
        let is_address = matches!(func[value].op, Op::PtrAdd | Op::PtrIndex(_));
        if shapes.varies(value) && (is_address || self.costs[value.index()] <= MOST_RECOMPUTED) {
            self.keepings[value.index()] = Keeping::Recomputed;
            func[value].args.iter().for_each(|&arg| self.keep(func, shapes, arg));
        } else {
            self.keepings[value.index()] = Keeping::Stored;
        }
    }
}
