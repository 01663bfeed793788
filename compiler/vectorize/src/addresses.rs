//! Rewrites addresses in small objects as `object + scale * index + constant`, with a 32-bit index.
//!
//! An access that stays inside an object of under 2 GiB is at an offset that its low 32 bits determine. So the index can
//! be computed modulo 2^32, where extensions vanish and sums regroup freely, whatever wraps on the way. That makes
//! strides visible, lets neighbours share one index, and halves the width of gathers. An offset with a large 64-bit
//! part is left alone, so that a wild access still faults.
//!
//! Accesses also get the address space of their object, and buffers that nothing writes become `constant`.

use jetcl_ir::{Access, BinaryOp, ConvertOp, Function, Label, Module, Op, Space, Type, Value};
use jetcl_passes::memory::{self, Location};
use jetcl_passes::{Copier, Rewrite};
use smallvec::SmallVec;

use crate::shapes::Shapes;

/// Leaves the index room to start before or after the object.
pub(crate) const LARGEST_DISPLACEMENT: i64 = 1 << 27;
const LARGEST_SCALE: u32 = 8;
const MOST_EXPANSIONS: usize = 40;

pub(crate) fn narrow_addresses(func: &Function, module: &Module) -> Function {
    let mut written: Vec<Location> = Vec::new();
    func.walk(Label::BODY, &mut |_, inst| {
        if !matches!(inst.op, Op::Barrier | Op::SubGroupBarrier) {
            let op = with_space(inst.op, inst.args.first().and_then(|&address| object_space(func, module, address)));
            let new = memory::written_by(func, op, &inst.args).into_iter().filter(|new| new.space != Space::Private);
            for location in new {
                if !written.contains(&location) {
                    written.push(location);
                }
            }
        }
    });
    let mut narrower = Narrower { copier: Copier::new(func), module, shapes: Shapes::of(func), written };
    narrower.region(func.body());
    narrower.copier.out.finish()
}

/// The size of the object that a pointer is the start of, if that is a constant.
pub(crate) fn object_size(func: &Function, module: &Module, root: Value) -> Option<u64> {
    match func[root].op {
        Op::SlotAddr(slot) => Some(func.slots[slot].size),
        Op::GlobalAddr(global) => Some(module.globals[global].size),
        Op::Buffer { .. } => func.constant(func[root].args[1]),
        _ => None,
    }
}

fn object_space(func: &Function, module: &Module, address: Value) -> Option<Space> {
    match func[memory::root(func, address)].op {
        Op::SlotAddr(slot) => Some(func.slots[slot].space),
        Op::GlobalAddr(global) => Some(module.globals[global].space),
        Op::Buffer { .. } => Some(Space::Global),
        _ => None,
    }
}

/// An access with its generic address space replaced.
fn with_space(op: Op, space: Option<Space>) -> Op {
    match (op, space) {
        (Op::Load(access @ Access { space: Space::Generic, .. }), Some(space)) => Op::Load(Access { space, ..access }),
        (Op::Store(access @ Access { space: Space::Generic, .. }), Some(space)) => {
            Op::Store(Access { space, ..access })
        }
        (Op::Atomic(op, Space::Generic), Some(space)) => Op::Atomic(op, space),
        _ => op,
    }
}

struct Narrower<'a> {
    copier: Copier<'a>,
    module: &'a Module,
    shapes: Shapes,
    written: Vec<Location>,
}

/// An offset in bytes, as a constant and multiples of other values.
struct Sum {
    terms: SmallVec<[(Value, i64); 6]>,
    constant: i64,
    /// Divides every 64-bit factor, so that wrapping in 32 bits changes the sum by multiples of `scale << 32`.
    scale: u32,
    expansions: usize,
}

impl<'a> Rewrite<'a> for Narrower<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn inst(&mut self, value: Value) {
        let (from, inst) = (self.copier.from, &self.copier.from[value]);
        if !matches!(inst.op, Op::Load(_) | Op::Store(_) | Op::Atomic(..)) {
            return self.copy(value);
        }
        let mut op = with_space(inst.op, object_space(from, self.module, inst.args[0]));
        if let Op::Load(access @ Access { space: Space::Global, volatile: false, .. }) = &mut op {
            let location = Location::of(from, inst.args[0], Space::Global);
            if !self.written.iter().any(|write| write.may_overlap(location)) {
                access.space = Space::Constant;
            }
        }
        let mut args = self.copier.args(value);
        args[0] = self.narrow(inst.args[0]).unwrap_or(args[0]);
        let copy = self.copier.out.emit(op, inst.ty, &args);
        self.copier.bind(value, copy);
    }
}

impl Narrower<'_> {
    fn narrow(&mut self, address: Value) -> Option<Value> {
        let from = self.copier.from;
        let root = memory::root(from, address);
        let is_small = matches!(from[root].op, Op::Buffer { small: true, .. })
            || object_size(from, self.module, root).is_some_and(|size| size < Op::SMALL_OBJECT);
        if !is_small {
            return None;
        }
        let mut sum = Sum { terms: SmallVec::new(), constant: 0, scale: LARGEST_SCALE, expansions: 0 };
        let mut pointer = address;
        while pointer != root {
            let step = &from[pointer];
            let factor = if let Op::PtrIndex(scale) = step.op { scale.into() } else { 1 };
            sum.note_wide_factor(factor, step.op != Op::PtrAdd);
            sum.expand(from, step.args[1], factor)?;
            pointer = step.args[0];
        }
        let has_wide_term = sum.terms.iter().any(|&(term, _)| from.ty(term) == Type::I64);
        (!has_wide_term || self.shapes.varies(address)).then(|| self.emit(root, &sum))
    }

    fn emit(&mut self, root: Value, sum: &Sum) -> Value {
        let scale = i64::from(sum.scale);
        let unused_bits = 32 - sum.scale.ilog2();
        let constant = sum.constant << unused_bits >> unused_bits;
        let displacement = if constant.abs() < LARGEST_DISPLACEMENT { constant } else { constant % scale };
        let mut terms: SmallVec<[(u32, bool, Value); 6]> = SmallVec::new();
        for &(term, factor) in &sum.terms {
            let copy = self.copier.get(term);
            let out = &mut self.copier.out;
            let narrow = out.resize(Type::I32, copy);
            terms.push((
                out.builder.depth_of(narrow),
                self.shapes.varies(term),
                out.binary_with(BinaryOp::Mul, narrow, factor / scale),
            ));
        }
        // What changes least comes first, so that its part of the sum is hoisted or stays scalar.
        terms.sort_unstable();
        let (root, out) = (self.copier.get(root), &mut self.copier.out);
        let start = out.int(Type::I32, (constant - displacement) / scale);
        let index = terms.iter().fold(start, |index, &(_, _, term)| out.add(index, term));
        let element = out.index(root, index, sum.scale);
        out.offset(element, displacement)
    }
}

impl Sum {
    fn note_wide_factor(&mut self, factor: i64, applies: bool) {
        if applies {
            self.scale = self.scale.min(1 << factor.trailing_zeros().min(8));
        }
    }

    /// Adds a multiple of a value. Gives up on whatever may be a wild offset.
    fn expand(&mut self, func: &Function, value: Value, factor: i64) -> Option<()> {
        let inst = &func[value];
        let is_wide = inst.ty == Type::I64;
        if is_wide && i32::try_from(factor).is_err() {
            return None;
        }
        self.expansions += 1;
        let constant = |index: usize| func.constant(inst.args[index]).map(|bits| inst.ty.signed(bits));
        match inst.op {
            Op::Const(bits) if is_wide && i32::try_from(bits as i64).is_err() => return None,
            Op::Const(bits) => self.constant = self.constant.wrapping_add(factor.wrapping_mul(inst.ty.signed(bits))),
            Op::Convert(ConvertOp::SignExtend | ConvertOp::ZeroExtend) => {
                self.note_wide_factor(factor, true);
                self.expand(func, inst.args[0], factor)?;
            }
            _ if self.expansions > MOST_EXPANSIONS => self.add_term(func, value, factor)?,
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)) => {
                self.expand(func, inst.args[0], factor)?;
                self.expand(func, inst.args[1], if op == BinaryOp::Add { factor } else { factor.wrapping_neg() })?;
            }
            Op::Binary(op @ (BinaryOp::Mul | BinaryOp::Shl)) if constant(1).is_some() => {
                let more = if op == BinaryOp::Mul { constant(1)? } else { 1 << constant(1)? };
                let product = if is_wide { factor.checked_mul(more)? } else { factor.wrapping_mul(more) };
                self.expand(func, inst.args[0], product)?;
            }
            _ => self.add_term(func, value, factor)?,
        }
        Some(())
    }

    fn add_term(&mut self, func: &Function, value: Value, factor: i64) -> Option<()> {
        let is_input =
            |&value: &Value| func.ty(value) == Type::I64 && matches!(func[value].op, Op::Argument { .. } | Op::Load(_));
        let is_large = |&value: &Value| func.constant(value).is_some_and(|bits| i32::try_from(bits as i64).is_err());
        let is_wide = func.ty(value) == Type::I64;
        if is_wide && (is_input(&value) || func[value].args.iter().any(|arg| is_input(arg) || is_large(arg))) {
            return None;
        }
        self.note_wide_factor(factor, is_wide);
        match self.terms.iter_mut().find(|term| term.0 == value) {
            Some(term) => term.1 = term.1.wrapping_add(factor),
            None => self.terms.push((value, factor)),
        }
        Some(())
    }
}
