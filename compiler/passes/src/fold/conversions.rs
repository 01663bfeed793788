//! Rules for conversions. They keep work in 32 bits where they can, and extend a natural number by its sign.

use jetcl_ir::ConvertOp::{self, *};
use jetcl_ir::{BinaryOp, Op, Type, Value, eval};

use super::Folder;

impl Folder {
    pub(super) fn simplify_convert(&mut self, op: ConvertOp, ty: Type, x: Value) -> Option<Value> {
        if let Some(chosen) = self.through_constant_choice(x, |folder, side| folder.convert(op, ty, side))
            && op != SignExtend
        {
            return Some(chosen);
        }
        let inst = self.inst(x);
        let inner = inst.args.first().copied();
        match (op, inst.op) {
            (Bitcast, Op::Convert(Bitcast)) | (Truncate, Op::Convert(SignExtend | ZeroExtend)) => inner,
            (FloatResize, Op::Convert(FloatResize)) if ty.lane_bits() == 32 => inner,
            (FloatResize, _) if ty.lane_bits() == 32 => self.narrow_float_operation(x),
            (SignedToFloat, Op::Convert(SignExtend)) => Some(self.convert(op, ty, inner?)),
            (SignedToFloat | UnsignedToFloat, Op::Convert(ZeroExtend)) => {
                Some(self.convert(UnsignedToFloat, ty, inner?))
            }
            (UnsignedToFloat, _) => self.range(x).is_natural().then(|| self.convert(SignedToFloat, ty, x)),
            // Two changes of width each cross a vector's lanes.
            (ZeroExtend, Op::Convert(Truncate)) if ty.is_vector() => {
                Some(self.binary_with(BinaryOp::And, inner?, u32::MAX.into()))
            }
            (ZeroExtend, _) => self.range(x).is_natural().then(|| self.convert(SignExtend, ty, x)),
            (Truncate, _) => self.narrow_operands(x),
            _ => None,
        }
    }

    /// Whether a value is an `i64` that is plainly the sign extension of an `i32`.
    pub(super) fn is_extension(&mut self, x: Value) -> bool {
        let (op, ty) = (self.inst(x).op, self.ty(x));
        op == Op::Convert(SignExtend) || op.is_constant() && ty.lane() == Type::I64 && self.range(x).fits_i32()
    }

    /// The `f32` that an `f64` was widened from, or equals.
    pub(super) fn exact_float(&mut self, x: Value) -> Option<Value> {
        let ty = self.ty(x);
        if ty.lane() != Type::F64 {
            return None;
        }
        self.operand(x, Op::Convert(FloatResize)).or_else(|| {
            let value = eval::float(ty, self.func().constant(x)?);
            (f64::from(value as f32) == value).then(|| self.convert(FloatResize, Type::F32, x))
        })
    }

    /// `(float)(x * 0.5)`: one operation on floats rounds the same whether or not it passes through double.
    fn narrow_float_operation(&mut self, x: Value) -> Option<Value> {
        let inst = self.inst(x);
        let (Op::Binary(op), &[a, b]) = (inst.op, &inst.args[..]) else { return None };
        let (a, b) = (self.exact_float(a)?, self.exact_float(b)?);
        Some(self.binary(op, a, b))
    }

    /// The low half of an operation that needs only the low halves of its operands, where those are at hand.
    fn narrow_operands(&mut self, x: Value) -> Option<Value> {
        if !self.narrows_freely(x, 4) {
            return None;
        }
        let Op::Binary(op) = self.inst(x).op else { return None };
        let [a, b] = [0, 1].map(|index| self.resize(Type::I32, self.inst(x).args[index]));
        Some(self.binary(op, a, b))
    }

    fn narrows_freely(&self, x: Value, depth: u32) -> bool {
        use BinaryOp::*;
        let inst = self.inst(x);
        match inst.op {
            Op::Const(_) | Op::ConstLanes(_) | Op::Convert(SignExtend | ZeroExtend) => true,
            _ if depth == 0 => false,
            Op::Binary(Shl) => {
                self.func().constant(inst.args[1]).is_some_and(|count| count < 32)
                    && self.narrows_freely(inst.args[0], depth - 1)
            }
            Op::Binary(Add | Sub | Mul | And | Or | Xor) => {
                inst.args.iter().all(|&arg| self.narrows_freely(arg, depth - 1))
            }
            _ => false,
        }
    }
}
