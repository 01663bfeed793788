//! Lays out the private objects of a vector's work-items.
//!
//! Objects whose addresses are only accessed, compared and passed round are interleaved: each element is followed by the
//! same element of the next lane, so that a uniform index is one vector access. Objects that share pointers share one
//! layout. Any other object is contiguous for each work-item, as whoever gets its address expects.
//!
//! Afterwards a private slot stands for the objects of one vector.

use jetcl_ir::{
    Access, BinaryOp, CompareOp, EntityRef, Function, Label, Op, Query, Slot, SlotData, Space, Type, Value,
};
use jetcl_passes::memory::Locations;
use jetcl_passes::{Copier, Ranges, Rewrite};
use rustc_hash::FxHashMap;

use crate::Plan;
use crate::shapes::Shapes;

/// Choosing among this many rows is still quicker than a gather.
const MOST_CHOSEN_ROWS: u64 = 16;

pub(crate) fn lay_out(func: &Function, plan: &Plan) -> Option<Function> {
    let (mut slots, lanes) = (Vec::new(), plan.lanes);
    func.walk(Label::BODY, &mut |value, inst| {
        if let Op::SlotAddr(slot) = inst.op
            && func.slots[slot].space == Space::Private
        {
            slots.push((slot, value));
        }
    });
    slots.first()?;
    let mut families = Families::of(func, &slots);
    let mut copier = Copier::new(func);
    let (mut places, mut layouts) = (FxHashMap::default(), FxHashMap::<usize, (u64, Option<Slot>)>::default());
    for &(slot, address) in &slots {
        let (family, data) = (families.find(address), func.slots[slot]);
        let align = u64::from(data.align).max(8);
        places.entry(slot).or_insert_with(|| {
            if families.all[family].escapes {
                let size = data.size.max(1).next_multiple_of(data.align.into());
                return Place::Contiguous(copier.out.slot(SlotData { size: size * u64::from(lanes), ..data }), size);
            }
            let (end, _) = layouts.entry(family).or_default();
            let start = end.next_multiple_of(align);
            *end = start + data.size.next_multiple_of(families.all[family].unit.max(1).into());
            Place::Interleaved(start)
        });
    }
    for (size, slot) in layouts.values_mut() {
        *slot = Some(copier.out.slot(SlotData { size: *size * u64::from(lanes), align: 64, space: Space::Private }));
    }
    let layouts = layouts.into_iter().filter_map(|(family, (_, slot))| Some((family, slot?))).collect();
    let mut pass =
        Layout { copier, shapes: Shapes::along(func, plan.tile_dimensions()), families, places, layouts, lanes };
    pass.region(func.body());
    Some(pass.copier.out.finish())
}

#[derive(Clone, Copy)]
enum Place {
    /// In a slot of its own, with this many bytes for each lane.
    Contiguous(Slot, u64),
    /// At this offset in its family's slot.
    Interleaved(u64),
}

/// Values that may hold the same pointer, as a union-find forest.
struct Families {
    parents: Vec<usize>,
    all: Vec<Family>,
}

#[derive(Clone, Copy, Default)]
struct Family {
    escapes: bool,
    is_read: bool,
    /// The widest access, which is the unit of interleaving.
    unit: u8,
}

impl Families {
    fn of(func: &Function, slots: &[(Slot, Value)]) -> Families {
        let count = func.insts.len();
        let mut families = Families { parents: (0..count).collect(), all: vec![Family::default(); count] };
        let mut first = FxHashMap::default();
        slots.iter().for_each(|&(slot, address)| families.join(*first.entry(slot).or_insert(address), address));
        let mut escaping: Vec<Value> = func.insts.keys().filter(|&value| !carries_pointer(func, value)).collect();
        func.walk(Label::BODY, &mut |value, inst| match (inst.op, &inst.args[..]) {
            (Op::PtrAdd | Op::PtrIndex(_), &[pointer, offset]) => {
                families.join(value, pointer);
                escaping.push(offset);
            }
            (Op::Select, &[_, a, b]) => [a, b].into_iter().for_each(|side| families.join(value, side)),
            (Op::Compare(_) | Op::Binary(BinaryOp::Sub), &[a, b]) => families.join(a, b),
            (Op::Load(_) | Op::Store(_), [_, rest @ ..]) => escaping.extend_from_slice(rest),
            (Op::Loop(label) | Op::Continue(label), args) => families.join_all(args, &func[label].params),
            (Op::Break(label), args) => families.join_all(args, &func[label].results),
            (_, args) => escaping.extend_from_slice(args),
        });
        escaping.into_iter().for_each(|value| families.get(value).escapes = true);
        let alignments = alignments(func);
        func.walk(Label::BODY, &mut |_, inst| {
            if let Op::Load(access) | Op::Store(access) = inst.op {
                let family = families.get(inst.args[0]);
                family.unit = family.unit.max(access.bytes);
                family.is_read |= inst.op == Op::Load(access);
                // It could straddle two units.
                family.escapes |= alignments[inst.args[0].index()] < access.bytes.ilog2();
            }
        });
        families
    }

    fn find(&mut self, value: Value) -> usize {
        let mut index = value.index();
        while self.parents[index] != index {
            self.parents[index] = self.parents[self.parents[index]];
            index = self.parents[index];
        }
        index
    }

    fn get(&mut self, value: Value) -> &mut Family {
        let index = self.find(value);
        &mut self.all[index]
    }

    fn join(&mut self, a: Value, b: Value) {
        let (a, b) = (self.find(a), self.find(b));
        self.parents[a] = b;
    }

    fn join_all(&mut self, values: &[Value], others: &[Value]) {
        values.iter().zip(others).for_each(|(&a, &b)| self.join(a, b));
    }
}

fn carries_pointer(func: &Function, value: Value) -> bool {
    match func[value].op {
        Op::SlotAddr(slot) => func.slots[slot].space == Space::Private,
        op => matches!(op, Op::PtrAdd | Op::PtrIndex(_) | Op::Select | Op::Param(_) | Op::Result(_)),
    }
}

/// How many low bits are zero in each value, counting a slot's address as 0. Sums are followed round loops.
fn alignments(func: &Function) -> Vec<u32> {
    const ENOUGH: u32 = 3;
    let ranges = Ranges::of(func);
    let follows = |op: Op| matches!(op, Op::SlotAddr(_) | Op::Param(_) | Op::Result(_));
    let initial = |(value, inst): (Value, &jetcl_ir::Inst)| {
        if follows(inst.op) { ENOUGH } else { ranges.get(value).zeros.min(ENOUGH) }
    };
    let mut zeros: Vec<u32> = func.insts.iter().map(initial).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        func.walk(Label::BODY, &mut |value, inst| {
            let arg = |index: usize| zeros[inst.args[index].index()];
            let receivers = match inst.op {
                Op::Loop(label) | Op::Continue(label) => &func[label].params,
                Op::Break(label) => &func[label].results,
                op => {
                    zeros[value.index()] = match op {
                        Op::PtrAdd | Op::Binary(BinaryOp::Add | BinaryOp::Sub) => arg(0).min(arg(1)),
                        Op::PtrIndex(scale) => arg(0).min(arg(1) + scale.trailing_zeros()),
                        Op::Select => arg(1).min(arg(2)),
                        Op::Convert(jetcl_ir::ConvertOp::Truncate) => arg(0),
                        _ => zeros[value.index()],
                    };
                    return;
                }
            };
            for (arg, receiver) in inst.args.iter().zip(receivers) {
                changed |= zeros[arg.index()] < zeros[receiver.index()];
                zeros[receiver.index()] = zeros[receiver.index()].min(zeros[arg.index()]);
            }
        });
    }
    zeros
}

struct Layout<'a> {
    copier: Copier<'a>,
    shapes: Shapes,
    families: Families,
    places: FxHashMap<Slot, Place>,
    layouts: FxHashMap<usize, Slot>,
    lanes: u8,
}

impl Layout<'_> {
    fn lane(&mut self) -> Value {
        let limit = self.copier.out.int(Type::I32, self.lanes.into());
        self.copier.out.emit(Op::Query(Query::Lane, 0), Type::I32, &[limit])
    }

    /// An interleaved pointer's offset in one work-item's objects, which is what its copy holds.
    fn offset(&mut self, pointer: Value) -> Value {
        let inst = &self.copier.from[pointer];
        let scale = match inst.op {
            Op::PtrAdd => 1,
            Op::PtrIndex(scale) => scale,
            _ => {
                let copy = self.copier.get(pointer);
                return self.copier.out.resize(Type::I32, copy);
            }
        };
        let (start, step) = (self.offset(inst.args[0]), self.copier.get(inst.args[1]));
        let out = &mut self.copier.out;
        let step = out.resize(Type::I32, step);
        let bytes = out.binary_with(BinaryOp::Mul, step, scale.into());
        out.add(start, bytes)
    }

    /// Turns an access of a few rows at an index that varies into an access of each row, and a choice.
    fn choose_row(&mut self, value: Value, slot: Slot, unit: u8) -> Option<()> {
        let (from, row_bytes) = (self.copier.from, u64::from(unit) * u64::from(self.lanes));
        let (inst, rows) = (&from[value], self.copier.out.func().slots[slot].size / row_bytes);
        let steps = std::iter::successors(Some(&from[inst.args[0]]), |step| Some(&from[*step.args.first()?]));
        let varies = steps
            .take_while(|step| matches!(step.op, Op::PtrAdd | Op::PtrIndex(_)))
            .any(|step| self.shapes.varies(step.args[1]));
        if !varies || rows > MOST_CHOSEN_ROWS {
            return None;
        }
        let (offset, lane, stored) =
            (self.offset(inst.args[0]), self.lane(), inst.args.get(1).map(|&stored| self.copier.get(stored)));
        let (out, access) = (&mut self.copier.out, Access::new(Space::Private, unit));
        let (start, ty) = (out.slot_address(slot), stored.map_or(inst.ty, |stored| out.ty(stored)));
        let (column, mut loaded) = (out.index(start, lane, unit.into()), out.int(ty, 0));
        for row in 0..rows {
            let (address, is_chosen) = (
                out.offset(column, (row * row_bytes) as i64),
                out.compare_with(CompareOp::Eq, offset, (row * u64::from(unit)) as i64),
            );
            let held = out.load(access, ty, address);
            if let Some(stored) = stored {
                let kept = out.select(is_chosen, stored, held);
                out.store(access, address, kept);
            } else {
                loaded = out.select(is_chosen, held, loaded);
            }
        }
        self.copier.bind(value, loaded);
        Some(())
    }

    fn interleaved_address(&mut self, pointer: Value, slot: Slot, unit: u8) -> Value {
        let (base, constant) = jetcl_passes::memory::split_offset(self.copier.from, pointer);
        let (unit, lanes) = (i64::from(unit), i64::from(self.lanes));
        let (offset, lane) = (self.offset(base), self.lane());
        let out = &mut self.copier.out;
        let offset = out.binary_with(BinaryOp::Add, offset, constant.rem_euclid(unit));
        let (whole, part) =
            (out.binary_with(BinaryOp::And, offset, -unit), out.binary_with(BinaryOp::And, offset, unit - 1));
        let (row, column) = (out.binary_with(BinaryOp::Mul, whole, lanes), out.binary_with(BinaryOp::Mul, lane, unit));
        let index = out.add(row, part);
        let (index, start) = (out.add(index, column), out.slot_address(slot));
        let address = out.index(start, index, 1);
        out.offset(address, constant.div_euclid(unit).wrapping_mul(unit * lanes))
    }
}

impl<'a> Rewrite<'a> for Layout<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn inst(&mut self, value: Value) {
        let inst = &self.copier.from[value];
        let copy = match inst.op {
            Op::SlotAddr(slot) => match self.places.get(&slot) {
                Some(&Place::Interleaved(offset)) => self.copier.out.int(Type::I64, offset as i64),
                Some(&Place::Contiguous(slot, size)) => {
                    let (start, lane) = (self.copier.out.slot_address(slot), self.lane());
                    self.copier.out.index(start, lane, size as u32)
                }
                None => return self.copy(value),
            },
            Op::Load(access) | Op::Store(access) => {
                let family = self.families.find(inst.args[0]);
                let Some(&slot) = self.layouts.get(&family) else { return self.copy(value) };
                let Family { is_read, unit, .. } = self.families.all[family];
                if !is_read {
                    return;
                }
                if access.bytes == unit && self.choose_row(value, slot, unit).is_some() {
                    return;
                }
                let mut args = self.copier.args(value);
                args[0] = self.interleaved_address(inst.args[0], slot, unit);
                let access = Access::new(Space::Private, access.bytes);
                self.copier.out.emit(
                    if inst.ty == Type::VOID { Op::Store(access) } else { Op::Load(access) },
                    inst.ty,
                    &args,
                )
            }
            _ => return self.copy(value),
        };
        self.copier.bind(value, copy);
    }

    /// The objects have moved to other slots.
    fn written_in(&mut self, label: Label) -> Locations {
        let mut written = jetcl_passes::memory::written_in(self.copier.from, label);
        written.push(jetcl_passes::memory::Location::anywhere_in(Space::Private));
        written
    }
}
