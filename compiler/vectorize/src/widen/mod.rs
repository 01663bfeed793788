//! Widens code with uniform control flow into vector code, and makes the loops over groups and work-items.
//!
//! A *tile* is the work-items that run in step: several vectors of them, each with its own *copy* of every varying
//! instruction. Copies are emitted side by side, so their chains interleave, and the folder merges what they share.

mod components;
mod forms;
mod guards;
mod loads;
mod serial;
mod stores;
mod sub_groups;
mod tables;
mod tiles;
mod windows;

use jetcl_ir::{Args, Builder, EntityRef, Function, Label, Module, Op, Query, SlotData, Space, Type, Value};
use jetcl_passes::memory;
use jetcl_passes::{Copier, Folder, Rewrite};

use crate::shapes::Shapes;
use crate::steps::Steps;
use crate::{Grid, Plan, Sample};
use components::Components;
use forms::{Form, Forms};
use tiles::{Group, Tile};

/// The bytes before and after every slot and variable that may be read, though never used.
pub const SLACK: u64 = 256;

pub(crate) fn widen(
    func: &Function,
    module: &Module,
    grid: &Grid,
    plan: &Plan,
    sample: &Sample<'_>,
    has_regions: bool,
) -> Function {
    let mut builder = Builder::new(func.name.clone(), &[Type::I64; 4], &[]);
    // Private objects that have to outlive a region exist for every vector of the group.
    let instances = if has_regions { plan.vectors_per_group(grid) } else { plan.copies() as u64 };
    for &data in func.slots.values() {
        let size = if data.space == Space::Private { instance_bytes(data) * instances } else { data.size };
        builder.slot(SlotData { size, ..data });
    }
    let shapes = Shapes::under(func, plan);
    let mut is_used = vec![false; func.insts.len()];
    func.walk(Label::BODY, &mut |_, inst| inst.args.iter().for_each(|arg| is_used[arg.index()] = true));
    let steps = Steps::of(func, &shapes);
    let mut widener = Widener {
        copier: Copier::with_output(func, Folder::for_machine(builder)),
        components: Components::of(func, &steps, plan),
        steps,
        shapes,
        is_used,
        module,
        grid: grid.grouped(plan.grouping),
        plan,
        sample,
        has_regions,
        group: Group::default(),
        tile: Tile::default(),
        forms: Forms::new(func.insts.len(), plan.lanes),
        ahead: vec![0; func.insts.len()],
        following: &[],
        stores: Vec::new(),
    };
    widener.each_group();
    widener.copier.out.finish()
}

fn instance_bytes(data: SlotData) -> u64 {
    data.size.next_multiple_of(data.align.into())
}

struct Widener<'a> {
    copier: Copier<'a>,
    shapes: Shapes,
    steps: Steps,
    components: Components,
    is_used: Vec<bool>,
    module: &'a Module,
    grid: Grid,
    plan: &'a Plan,
    sample: &'a Sample<'a>,
    has_regions: bool,
    group: Group,
    tile: Tile,
    forms: Forms,
    /// The number of the tile in which an instruction was emitted ahead of its turn.
    ahead: Vec<u32>,
    /// The instructions after the current one in its region.
    following: &'a [Value],
    /// Stores to neighbouring elements, held back to be done together.
    stores: Vec<Value>,
}

impl<'a> Rewrite<'a> for Widener<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn region(&mut self, region: &'a [Value]) {
        for (position, &value) in region.iter().enumerate() {
            if self.copier.out.is_reachable() && !self.is_done(value) {
                self.following = &region[position + 1..];
                self.flush_stores_before(value);
                self.copier.locate(value);
                self.inst(value);
            }
        }
    }

    fn inst(&mut self, value: Value) {
        let inst = &self.copier.from[value];
        let varies = self.shapes.varies(value);
        match inst.op {
            Op::EachItem(label) => self.each_item(label),
            Op::Query(query, dimension) => self.query(value, query, dimension),
            Op::SlotAddr(slot) if self.copier.from.slots[slot].space == Space::Private => {
                self.private_slot(value, slot)
            }
            // The work-items that it concerns are in step.
            Op::Barrier | Op::SubGroupBarrier => {}
            Op::Any | Op::Possibly => {
                let answer = self.possibly(value).unwrap_or_else(|| self.any(inst.args[0]));
                self.copier.bind(value, answer);
            }
            _ if !varies => self.copy(value),
            Op::Load(access) => self.load(value, access),
            Op::Store(_) => self.stores.push(value),
            Op::Atomic(..) | Op::Call(_) | Op::Clock => self.one_by_one(value),
            Op::CallResult(_) => unreachable!("results are widened with their call"),
            op if op.is_sub_group_op() => self.define(value, |widener, copy| widener.sub_group_op(value, copy)),
            op => self.define(value, |widener, copy| {
                let args: smallvec::SmallVec<[Form; 3]> =
                    inst.args.iter().map(|&arg| widener.form(arg, copy)).collect();
                widener.forms.apply(&mut widener.copier.out, op, inst.ty, &args)
            }),
        }
    }

    fn outgoing(&mut self, label: Label, jump: Value) -> Args {
        let from = self.copier.from;
        let receivers = if from[jump].op == Op::Break(label) { &from[label].results } else { &from[label].params };
        let mut values = Args::new();
        for (&arg, &receiver) in from[jump].args.iter().zip(receivers) {
            if self.shapes.varies(receiver) {
                values.extend((0..self.tile.copies).map(|copy| self.vector(arg, copy)));
            } else {
                values.push(self.copier.get(arg));
            }
        }
        values
    }

    fn incoming(&mut self, _: Label, receivers: &[Value], values: &[Value]) {
        let mut values = values.iter().copied();
        for &receiver in receivers {
            let mut next = || values.next().expect("`outgoing` passed it");
            if self.shapes.varies(receiver) {
                self.define(receiver, |widener, _| widener.forms.of(&mut widener.copier.out, next()));
            } else {
                self.copier.bind(receiver, next());
            }
        }
    }

    fn alias(&mut self, value: Value, other: Value) {
        if self.shapes.varies(value) {
            self.define(value, |widener, copy| widener.form(other, copy));
        } else {
            let copy = self.copier.get(other);
            self.copier.bind(value, copy);
        }
    }
}

impl Widener<'_> {
    fn is_done(&self, value: Value) -> bool {
        self.ahead[value.index()] == self.tile.number && self.tile.number != 0
    }

    fn mark_done(&mut self, value: Value) {
        self.ahead[value.index()] = self.tile.number;
    }

    /// Gives a value its form in each copy.
    fn define(&mut self, value: Value, mut form: impl FnMut(&mut Self, usize) -> Form) {
        let forms: smallvec::SmallVec<[Form; 16]> = (0..self.tile.copies).map(|copy| form(self, copy)).collect();
        if self.shapes.varies(value) {
            self.forms.define(value, &forms);
        } else {
            let scalar = self.forms.scalar(&mut self.copier.out, forms[0]);
            self.copier.bind(value, scalar.expect("a uniform value is the same in all lanes"));
        }
    }

    fn form(&mut self, value: Value, copy: usize) -> Form {
        if self.shapes.varies(value) {
            return self.forms.get(value, copy);
        }
        let scalar = self.copier.get(value);
        self.forms.of(&mut self.copier.out, scalar)
    }

    fn vector(&mut self, value: Value, copy: usize) -> Value {
        let form = self.form(value, copy);
        self.forms.vector(&mut self.copier.out, form)
    }

    /// The mask of an access in one copy.
    fn mask(&mut self, access: Value, copy: usize) -> Value {
        match self.copier.from.mask(access) {
            Some(mask) => self.vector(mask, copy),
            None => self.copier.out.int(Type::BOOL.with_lanes(self.plan.lanes), 1),
        }
    }

    fn any(&mut self, condition: Value) -> Value {
        if self.copier.from[condition].op == Op::Query(Query::Active, 0) {
            return self.copier.out.boolean(true);
        }
        let (mut scalars, mut vectors) = (self.copier.out.boolean(false), None);
        for copy in 0..self.tile.copies {
            let (form, out) = (self.form(condition, copy), &mut self.copier.out);
            if let Some(scalar) = self.forms.scalar(out, form) {
                scalars = out.or(scalars, scalar);
            } else {
                let mask = self.forms.vector(out, form);
                vectors = Some(vectors.map_or(mask, |others| out.or(others, mask)));
            }
        }
        let out = &mut self.copier.out;
        vectors.map_or(scalars, |mask| {
            let any = out.any(mask);
            out.or(scalars, any)
        })
    }

    /// Whether two accesses are of one kind, under one mask, at a constant distance.
    fn are_neighbors(&self, a: Value, b: Value) -> bool {
        let from = self.copier.from;
        let base = |access: Value| memory::split_offset(from, from[access].args[0]).0;
        let is_plain = matches!(from[a].op, Op::Load(access) | Op::Store(access) if !access.volatile);
        is_plain
            && !self.components.includes(a)
            && !self.components.includes(b)
            && from[a].op == from[b].op
            && from.mask(a) == from.mask(b)
            && base(a) == base(b)
    }

    /// How far each access is from the first.
    fn distances(&self, accesses: &[Value]) -> Vec<i64> {
        let offset = |access: Value| memory::split_offset(self.copier.from, self.copier.from[access].args[0]).1;
        accesses.iter().map(|&access| offset(access).wrapping_sub(offset(accesses[0]))).collect()
    }

    /// Emits one of two ways to the same values.
    fn either(
        &mut self,
        condition: Value,
        first: impl FnOnce(&mut Self) -> Args,
        second: impl FnOnce(&mut Self) -> Args,
    ) -> Args {
        match self.copier.out.truth(condition) {
            Some(true) => first(self),
            Some(false) => second(self),
            None => {
                let label = self.copier.out.open_if(condition);
                let results = first(self);
                self.copier.out.jump(label, &results);
                self.copier.out.otherwise();
                let results = second(self);
                self.copier.out.jump(label, &results);
                self.copier.out.close()
            }
        }
    }
}
