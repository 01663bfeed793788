//! Replaces each operation that the target lacks by others, which are expanded in turn. An operation with no better
//! recipe is done lane by lane. The parts of a recipe that do not change in a loop are placed before it.

mod convert;
mod exponents;
mod integer;
mod lanes;
mod memory;

use jetcl_ir::{
    Args, BinaryOp, Builder, CompareOp, ConvertOp, Function, Label, Op, SecondaryMap, Space, Type, UnaryOp, Value, eval,
};
use smallvec::SmallVec;

use crate::rebuild::{Rewrite, rebuild};
use crate::{Masks, Target, accessed_type};

/// Gives nothing if there is nothing to do.
pub(crate) fn expand_operations(func: &Function, target: &dyn Target) -> Option<Function> {
    let mut all_legal = true;
    func.walk(Label::BODY, &mut |_, inst| {
        all_legal = all_legal && is_legal(target, func, inst.op, inst.ty, &inst.args)
    });
    if all_legal {
        return None;
    }
    let mut expander = Expander { old: func, new: Builder::like(func), target, values: SecondaryMap::new() };
    rebuild(func, &mut expander);
    Some(expander.new.finish())
}

fn is_legal(target: &dyn Target, func: &Function, op: Op, ty: Type, args: &[Value]) -> bool {
    let is_scalar_access = || !accessed_type(func, op, ty, args).is_vector();
    let is_mask = ty.is_bool() && ty.is_vector();
    let no_target_has = match op {
        Op::Binary(BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem) => true,
        Op::PtrIndex(_) | Op::Clock | Op::Atomic(_, Space::Local | Space::Private) => true,
        Op::Splat | Op::Extract(_) | Op::Insert(_) => ty.is_bool(),
        Op::Select => is_mask || func.ty(args[0]).lanes != ty.lanes,
        Op::Shuffle => !ty.is_vector(),
        Op::MaskToBits => !func.ty(args[0]).is_vector(),
        Op::BitsToMask => !is_mask || target.masks() == Masks::Lanes,
        Op::Load(_) | Op::Store(_) | Op::Atomic(..) => op.mask_position() < Some(args.len()) && is_scalar_access(),
        Op::Gather(..) | Op::Scatter(..) => is_scalar_access(),
        _ => false,
    };
    !no_target_has && target.supports(func, op, ty, args)
}

struct Expander<'a> {
    old: &'a Function,
    new: Builder,
    target: &'a dyn Target,
    values: SecondaryMap<Value, Option<Value>>,
}

impl Rewrite for Expander<'_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.new
    }

    fn instruction(&mut self, old: Value) {
        let inst = &self.old[old];
        let mut args = Args::new();
        inst.args.iter().for_each(|&arg| self.carry(arg, &mut args));
        self.values[old] = Some(match self.is_legal(inst.op, inst.ty, &args) {
            true => self.new.emit_at(self.new.depth(), inst.op, inst.ty, &args),
            false => self.expand(inst.op, inst.ty, &args),
        });
    }

    fn carry(&mut self, old: Value, carriers: &mut Args) {
        let new = self.values[old].or_else(|| self.new.import_constant(self.old, old));
        self.values[old] = new;
        carriers.push(new.expect("an operand is defined before its use"));
    }

    fn receive(&mut self, old: Value, carriers: &mut dyn Iterator<Item = Value>) {
        self.values[old] = carriers.next();
    }
}

impl Expander<'_> {
    fn is_legal(&self, op: Op, ty: Type, args: &[Value]) -> bool {
        is_legal(self.target, self.new.func(), op, ty, args)
    }

    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        match self.folded(op, ty, args) {
            Some(constant) => constant,
            None if self.is_legal(op, ty, args) => self.new.emit(op, ty, args),
            None => self.expand(op, ty, args),
        }
    }

    /// The result of a lane-wise operation on constants, which recipes often meet.
    fn folded(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let func = self.new.func();
        let operand = func.ty(*args.last()?);
        let args: SmallVec<[_; 3]> = args.iter().map(|&arg| func.constant_lanes(arg)).collect::<Option<_>>()?;
        let lane = |lane: usize| {
            let bits: SmallVec<[u64; 3]> = args.iter().map(|lanes| lanes[lane % lanes.len()]).collect();
            eval::lane(op, operand, ty, &bits)
        };
        let lanes: SmallVec<[u64; 16]> = (0..ty.lanes.into()).map(lane).collect::<Option<_>>()?;
        Some(self.new.constant_lanes(ty, &lanes))
    }

    fn expand(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let recipe = match op {
            Op::Unary(op) => self.expand_unary(op, args[0]),
            Op::Binary(op) => self.expand_binary(op, args[0], args[1]),
            Op::Compare(op) => self.expand_compare(op, args[0], args[1]),
            Op::Convert(op) => self.expand_convert(op, ty, args[0]),
            Op::PtrIndex(scale) => Some(self.indexed(args[0], args[1], scale.into())),
            Op::Load(_) | Op::Store(_) | Op::Gather(..) | Op::Scatter(..) | Op::Atomic(..) => {
                Some(self.expand_access(op, ty, args))
            }
            Op::Clock => Some(self.clock()),
            _ => self.expand_lane_operation(op, ty, args),
        };
        recipe.unwrap_or_else(|| self.lane_by_lane(op, ty, args))
    }

    fn clock(&mut self) -> Value {
        extern "C" fn nanoseconds() -> u64 {
            static START: std::sync::LazyLock<std::time::Instant> = std::sync::LazyLock::new(std::time::Instant::now);
            START.elapsed().as_nanos() as u64
        }
        let address = self.new.constant(Type::I64, nanoseconds as *const () as u64);
        self.emit(Op::CallHost, Type::I64, &[address])
    }

    fn ty(&self, value: Value) -> Type {
        self.new.ty(value)
    }

    fn float(&mut self, ty: Type, value: f64) -> Value {
        self.new.constant(ty, eval::float_bits(ty, value))
    }

    fn unary(&mut self, op: UnaryOp, x: Value) -> Value {
        self.emit(Op::Unary(op), self.ty(x), &[x])
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: impl Operand) -> Value {
        let b = b.beside(a, self);
        self.emit(Op::Binary(op), self.ty(a), &[a, b])
    }

    fn compare(&mut self, op: CompareOp, a: Value, b: impl Operand) -> Value {
        let b = b.beside(a, self);
        self.emit(Op::Compare(op), self.ty(a).mask(), &[a, b])
    }

    /// Converts to the lane type of `to`.
    fn convert(&mut self, op: ConvertOp, to: Type, x: Value) -> Value {
        self.emit(Op::Convert(op), self.ty(x).with_scalar(to.scalar), &[x])
    }

    fn select(&mut self, condition: Value, if_true: Value, if_false: impl Operand) -> Value {
        let if_false = if_false.beside(if_true, self);
        self.emit(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    fn splat(&mut self, x: Value, lanes: u8) -> Value {
        let ty = self.ty(x).with_lanes(lanes);
        match self.new.func().constant(x) {
            Some(bits) => self.new.constant(ty, bits),
            None if lanes == 1 => x,
            None => self.emit(Op::Splat, ty, &[x]),
        }
    }
}

/// A value, or a number that takes the type of the value beside it.
trait Operand {
    fn beside(self, other: Value, expander: &mut Expander<'_>) -> Value;
}

impl Operand for Value {
    fn beside(self, _: Value, _: &mut Expander<'_>) -> Value {
        self
    }
}

impl Operand for u64 {
    fn beside(self, other: Value, expander: &mut Expander<'_>) -> Value {
        expander.new.constant(expander.ty(other), self)
    }
}

impl Operand for f64 {
    fn beside(self, other: Value, expander: &mut Expander<'_>) -> Value {
        expander.float(expander.ty(other), self)
    }
}

fn sign_bit(ty: Type) -> u64 {
    1 << (ty.lane_bits() - 1)
}
