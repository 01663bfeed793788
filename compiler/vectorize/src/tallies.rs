//! Gives each thread its own copy of a small buffer that a kernel only updates by atomics whose results it ignores, as a
//! histogram does. The copy is merged into the buffer after the thread's range of groups, so threads do not fight over
//! cache lines.

use jetcl_ir::{
    Access, AtomicOp, BinaryOp, CompareOp, EntityRef, Function, Label, Op, Slot, SlotData, Space, Type, Value,
};
use jetcl_passes::memory::{self, Location, Locations, Object};
use jetcl_passes::{Copier, Folder, Ranges, Rewrite};

use crate::shapes::Shapes;

const MOST_UPDATES: usize = 32;

/// A buffer that can be tallied apart.
#[derive(Clone, Copy)]
pub(crate) struct Tally {
    /// Its `Op::Buffer`, in the kernel.
    root: Value,
    pub bytes: u64,
    op: AtomicOp,
    ty: Type,
}

/// A tally's copy in a function, and how to find its buffer again.
pub(crate) struct Copy {
    tally: Tally,
    slot: Slot,
    address: Op,
}

/// Nothing may wait for the updates, so a kernel with any other atomic, or a call, has none. Different operations on one
/// buffer each get a copy, if they are on different fields.
pub(crate) fn find(func: &Function, shapes: &Shapes) -> Vec<Tally> {
    let (mut tallies, mut updates, mut is_eligible) = (Vec::<Tally>::new(), Vec::new(), true);
    let mut is_used = vec![false; func.insts.len()];
    func.walk(Label::BODY, &mut |_, inst| inst.args.iter().for_each(|arg| is_used[arg.index()] = true));
    func.walk(Label::BODY, &mut |value, inst| match inst.op {
        Op::Atomic(_, Space::Local) => {}
        Op::Atomic(op, _) if op.arithmetic().is_some() && !is_used[value.index()] && updates.len() < MOST_UPDATES => {
            updates.push((value, op))
        }
        Op::Atomic(..) | Op::Call(_) | Op::Fence => is_eligible = false,
        _ => {}
    });
    for &(update, op) in updates.iter().filter(|_| is_eligible) {
        let (address, ty) = (func[update].args[0], func.ty(update));
        let root = memory::root(func, address);
        if let Op::Buffer { .. } = func[root].op
            && let (Op::Argument { .. }, Some(bytes)) = (func[func[root].args[0]].op, func.constant(func[root].args[1]))
            && !tallies.iter().any(|tally| tally.takes(func, update))
            && updates.iter().any(|&(other, _)| {
                memory::root(func, func[other].args[0]) == root && shapes.varies(func[other].args[0])
            })
        {
            tallies.push(Tally { root, bytes, op, ty });
        }
    }
    func.walk(Label::BODY, &mut |value, inst| {
        let space = match inst.op {
            Op::Load(access) | Op::Store(access) => access.space,
            Op::Atomic(_, space) => space,
            _ => return,
        };
        tallies.retain(|tally| {
            let (own, location) =
                (Location::of(func, tally.root, Space::Global), Location::of(func, inst.args[0], space));
            let is_own = |&&(update, _): &&(Value, AtomicOp)| tally.takes(func, update);
            tally.takes(func, value)
                || !own.may_overlap(location) && own.object != location.object
                || matches!(inst.op, Op::Atomic(..))
                    && updates.iter().filter(is_own).all(|&(update, _)| are_different_fields(func, update, value))
        });
    });
    tallies
}

/// Whether two atomics are at a fixed distance in records of one size, in the same array.
fn are_different_fields(func: &Function, a: Value, b: Value) -> bool {
    let [(record, first), (other, second)] = [a, b].map(|atomic| memory::split_offset(func, func[atomic].args[0]));
    let Op::PtrIndex(scale) = func[record].op else { return false };
    let index = &func[func[record].args[1]];
    let factor = match (index.op, index.args.get(1).and_then(|&factor| func.constant(factor))) {
        (Op::Binary(BinaryOp::Shl), Some(count)) => 1 << count,
        // Wrapping would break the spacing of any other multiple.
        (Op::Binary(BinaryOp::Mul), Some(factor)) if Ranges::of(func).get(func[record].args[1]).is_natural() => {
            factor as i64
        }
        _ => 1,
    };
    let (size, bytes) = (factor * i64::from(scale), i64::from(func.ty(a).lane_bytes().max(func.ty(b).lane_bytes())));
    record == other && (bytes..=size - bytes).contains(&(first - second).rem_euclid(size))
}

impl Tally {
    fn takes(&self, func: &Function, value: Value) -> bool {
        let inst = &func[value];
        matches!(inst.op, Op::Atomic(op, _) if op == self.op)
            && inst.ty == self.ty
            && memory::root(func, inst.args[0]) == self.root
    }
}

/// Sends the updates to the copies.
pub(crate) fn redirect(func: &Function, tallies: &[Tally]) -> (Function, Vec<Copy>) {
    let mut copier = Copier::new(func);
    // The last element takes whatever lands outside the buffer.
    let copy = |&tally: &Tally| {
        let slot = copier.out.slot(SlotData { size: tally.bytes + 16, align: 64, space: Space::Local });
        Copy { tally, slot, address: func[func[tally.root].args[0]].op }
    };
    let copies: Vec<Copy> = tallies.iter().map(copy).collect();
    let mut redirector = Redirector { copier, copies: &copies };
    redirector.region(func.body());
    (redirector.copier.out.finish(), copies)
}

/// Clears the copies before a widened function, and merges them after it.
pub(crate) fn surround(func: &Function, copies: &[Copy]) -> Function {
    let mut copier = Copier::new(func);
    for copy in copies {
        copy.each_element(&mut copier.out, |out, access, element, _, identity| out.store(access, element, identity));
    }
    copier.copy_as_block(Label::BODY, func.body());
    for copy in copies {
        copy.each_element(&mut copier.out, |out, access, element, offset, identity| {
            let total = out.load(access, copy.tally.ty, element);
            let has_changed = out.compare(CompareOp::Ne, total, identity);
            out.when(has_changed, |out| {
                let buffer = out.emit(copy.address, Type::I64, &[]);
                let address = out.index(buffer, offset, 1);
                out.emit(Op::Atomic(copy.tally.op, Space::Global), copy.tally.ty, &[address, total]);
            });
        });
    }
    copier.out.finish()
}

/// The operand that an atomic leaves its object unchanged by.
pub(crate) fn identity(op: AtomicOp, ty: Type) -> i64 {
    let largest = (ty.all_ones() >> 1) as i64;
    match op {
        AtomicOp::And | AtomicOp::UMin => -1,
        AtomicOp::SMin => largest,
        AtomicOp::SMax => !largest,
        _ => 0,
    }
}

impl Copy {
    /// `body` gets how to access an element, its address, its offset and the identity.
    fn each_element(&self, out: &mut Folder, body: impl FnOnce(&mut Folder, Access, Value, Value, Value)) {
        let Tally { bytes, op, ty, .. } = self.tally;
        let (zero, identity, start) =
            (out.int(Type::I32, 0), out.int(ty, identity(op, ty)), out.slot_address(self.slot));
        let (label, offset) = out.open_loop(&[zero], &[Location::ANYWHERE]);
        let next = out.binary_with(BinaryOp::Add, offset[0], ty.lane_bytes().into());
        let fits = out.compare_with(CompareOp::ULe, next, bytes as i64);
        out.jump_unless(fits, label, &[]);
        let element = out.index(start, offset[0], 1);
        body(out, Access::new(Space::Local, ty.lane_bytes()), element, offset[0], identity);
        out.repeat(&[next]);
        out.close();
    }
}

struct Redirector<'a> {
    copier: Copier<'a>,
    copies: &'a [Copy],
}

impl<'a> Rewrite<'a> for Redirector<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn inst(&mut self, value: Value) {
        let (from, inst) = (self.copier.from, &self.copier.from[value]);
        let is_its = |copy: &&Copy| copy.tally.takes(from, value);
        let Some(Copy { tally, slot, .. }) = self.copies.iter().find(is_its) else { return self.copy(value) };
        let (args, out) = (self.copier.args(value), &mut self.copier.out);
        let offset = out.offset_in_object(args[0]);
        let offset = out.resize(Type::I32, offset);
        let (offset, start) = (out.binary_with(BinaryOp::UMin, offset, tally.bytes as i64), out.slot_address(*slot));
        let address = out.index(start, offset, 1);
        out.emit(Op::Atomic(tally.op, Space::Local), inst.ty, &[address, args[1]]);
    }

    fn written_in(&mut self, label: Label) -> Locations {
        let mut written = memory::written_in(self.copier.from, label);
        written
            .extend(self.copies.iter().map(|copy| Location { object: Object::Slot(copy.slot), space: Space::Local }));
        written
    }
}
