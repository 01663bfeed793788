//! Emits operations on scalars, folding those on constants.

use jetcl_ir::{self as ir, BinaryOp, CompareOp, Op, UnaryOp, Value};
use smallvec::SmallVec;

use super::{Lowering, Values};
use crate::ast::{Arithmetic, Comparison};
use crate::types::{Scalar, Type};

impl<'a> Lowering<'_, '_, 'a> {
    pub(super) fn constant_of(&self, value: Value) -> Option<u64> {
        self.builder.func().constant(value)
    }

    pub(super) fn emit(&mut self, op: Op, ty: ir::Type, args: &[Value]) -> Value {
        let constants: Option<SmallVec<[u64; 3]>> = args.iter().map(|&arg| self.constant_of(arg)).collect();
        if let (Some(constants), Some(&last)) = (constants, args.last())
            && let Some(bits) = ir::eval::lane(op, self.builder.ty(last), ty, &constants)
        {
            return self.builder.constant(ty, bits);
        }
        self.builder.emit(op, ty, args)
    }

    pub(super) fn unary(&mut self, op: UnaryOp, x: Value) -> Value {
        self.emit(Op::Unary(op), self.builder.ty(x), &[x])
    }

    pub(super) fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.emit(Op::Binary(op), self.builder.ty(a), &[a, b])
    }

    pub(super) fn with_constant(&mut self, op: BinaryOp, a: Value, bits: u64) -> Value {
        let b = self.builder.constant(self.builder.ty(a), bits);
        self.binary(op, a, b)
    }

    pub(super) fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> Value {
        self.emit(Op::Compare(op), ir::Type::BOOL, &[a, b])
    }

    pub(super) fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Select, self.builder.ty(if_true), &[condition, if_true, if_false])
    }

    pub(super) fn zeros(&mut self, ty: Type<'a>) -> Values {
        ty.leaves().unwrap_or_default().iter().map(|leaf| self.builder.constant(leaf.scalar.register(), 0)).collect()
    }

    /// A condition as a number: these bits, or zero.
    pub(super) fn truth(&mut self, condition: Value, scalar: Scalar, bits: u64) -> Value {
        let [yes, no] = [bits, 0].map(|bits| self.builder.constant(scalar.register(), bits));
        self.select(condition, yes, no)
    }

    pub(super) fn is_nonzero(&mut self, value: Value, scalar: Scalar) -> Value {
        let zero = self.builder.constant(scalar.register(), 0);
        self.comparison(Comparison::Ne, scalar, value, zero)
    }

    pub(super) fn negate(&mut self, value: Value, scalar: Scalar) -> Value {
        match scalar {
            Scalar::Half => self.with_constant(BinaryOp::Xor, value, 0x8000),
            Scalar::Float | Scalar::Double => self.unary(UnaryOp::FNeg, value),
            _ => {
                let zero = self.builder.constant(scalar.register(), 0);
                self.arithmetic(Arithmetic::Sub, scalar, zero, value)
            }
        }
    }

    pub(super) fn arithmetic(&mut self, operator: Arithmetic, scalar: Scalar, a: Value, mut b: Value) -> Value {
        use Arithmetic::*;
        let pick = |float, signed, unsigned| match scalar {
            _ if scalar.is_float() => float,
            _ if scalar.is_signed() => signed,
            _ => unsigned,
        };
        let op = match operator {
            Add => pick(BinaryOp::FAdd, BinaryOp::Add, BinaryOp::Add),
            Sub => pick(BinaryOp::FSub, BinaryOp::Sub, BinaryOp::Sub),
            Mul | FusibleMul => pick(BinaryOp::FMul, BinaryOp::Mul, BinaryOp::Mul),
            Div => pick(BinaryOp::FDiv, BinaryOp::SDiv, BinaryOp::UDiv),
            Rem if scalar.is_signed() => BinaryOp::SRem,
            Rem => BinaryOp::URem,
            Shl => BinaryOp::Shl,
            Shr if scalar.is_signed() => BinaryOp::AShr,
            Shr => BinaryOp::LShr,
            And => BinaryOp::And,
            Or => BinaryOp::Or,
            Xor => BinaryOp::Xor,
        };
        if matches!(operator, Shl | Shr) && scalar.size() < 4 {
            b = self.with_constant(BinaryOp::And, b, 8 * u64::from(scalar.size()) - 1);
        }
        let [a, b] = [a, b].map(|operand| self.widen_half(operand, scalar));
        let result = self.binary(op, a, b);
        match operator {
            _ if scalar.is_float() => self.narrow_half(result, scalar),
            Rem | Shr | And | Or | Xor => result,
            _ => self.wrap(result, scalar),
        }
    }

    pub(super) fn comparison(&mut self, comparison: Comparison, scalar: Scalar, a: Value, b: Value) -> Value {
        let [equal, unequal, less, at_most] = match scalar {
            _ if scalar.is_float() => [CompareOp::FEq, CompareOp::FNe, CompareOp::FLt, CompareOp::FLe],
            _ if scalar.promoted().is_signed() => [CompareOp::Eq, CompareOp::Ne, CompareOp::SLt, CompareOp::SLe],
            _ => [CompareOp::Eq, CompareOp::Ne, CompareOp::ULt, CompareOp::ULe],
        };
        let [a, b] = [a, b].map(|operand| self.widen_half(operand, scalar));
        match comparison {
            Comparison::Eq => self.compare(equal, a, b),
            Comparison::Ne => self.compare(unequal, a, b),
            Comparison::Lt => self.compare(less, a, b),
            Comparison::Le => self.compare(at_most, a, b),
            Comparison::Gt => self.compare(less, b, a),
            Comparison::Ge => self.compare(at_most, b, a),
        }
    }
}
