//! Gives each thread its own copy of a small buffer that a kernel only updates by atomics whose results it ignores, as a
//! histogram does. The copy is merged into the buffer after the thread's range of groups, so threads do not fight over
//! cache lines.

use jetcl_ir::{
    Access, AtomicOp, BinaryOp, CompareOp, EntityRef, Function, Label, Op, Slot, SlotData, Space, Type, Value,
};
use jetcl_passes::memory::{self, Location, Locations, Object};
use jetcl_passes::{Copier, Folder, Rewrite};

use crate::shapes::Shapes;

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

/// Nothing may wait for the updates, so a kernel with any other atomic, or a call, has none.
pub(crate) fn find(func: &Function, shapes: &Shapes) -> Vec<Tally> {
    let (mut tallies, mut is_eligible) = (Vec::<Tally>::new(), true);
    let mut is_used = vec![false; func.insts.len()];
    func.walk(Label::BODY, &mut |_, inst| inst.args.iter().for_each(|arg| is_used[arg.index()] = true));
    func.walk(Label::BODY, &mut |value, inst| match inst.op {
        Op::Atomic(_, Space::Local) => {}
        Op::Atomic(op, _) if op.arithmetic().is_some() && !is_used[value.index()] => {
            let root = memory::root(func, inst.args[0]);
            if let Op::Buffer { .. } = func[root].op
                && let Some(bytes) = func.constant(func[root].args[1])
                && shapes.varies(inst.args[0])
                && !tallies.iter().any(|tally| tally.root == root)
            {
                tallies.push(Tally { root, bytes, op, ty: inst.ty });
            }
        }
        Op::Atomic(..) | Op::Call(_) | Op::Fence => is_eligible = false,
        _ => {}
    });
    func.walk(Label::BODY, &mut |_, inst| {
        let space = match inst.op {
            Op::Load(access) | Op::Store(access) => access.space,
            Op::Atomic(_, space) => space,
            _ => return,
        };
        let (root, location) = (memory::root(func, inst.args[0]), Location::of(func, inst.args[0], space));
        tallies.retain(|tally| {
            let is_update =
                root == tally.root && matches!(inst.op, Op::Atomic(op, _) if op == tally.op) && inst.ty == tally.ty;
            let is_aligned =
                jetcl_passes::memory::split_offset(func, inst.args[0]).1 % i64::from(tally.ty.lane_bytes()) == 0;
            let own = Location::of(func, tally.root, Space::Global);
            is_update && is_aligned || !own.may_overlap(location) && own.object != location.object
        });
    });
    tallies.retain(|tally| is_eligible && matches!(func[func[tally.root].args[0]].op, Op::Argument { .. }));
    tallies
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
        let is_its =
            |copy: &&Copy| matches!(inst.op, Op::Atomic(..)) && memory::root(from, inst.args[0]) == copy.tally.root;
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
