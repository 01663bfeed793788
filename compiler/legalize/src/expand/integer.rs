//! Recipes for arithmetic and comparisons.

use jetcl_ir::BinaryOp::{self, *};
use jetcl_ir::ConvertOp::*;
use jetcl_ir::{CompareOp, Op, Scalar, Type, UnaryOp, Value};

use super::{Expander, sign_bit};
use crate::is_reduced_count;

/// More than the relative error of two conversions to `f64`, a division and a multiplication.
const RECIPROCAL_MARGIN: f64 = 4.0 * f64::EPSILON;

impl Expander<'_> {
    pub(super) fn expand_unary(&mut self, op: UnaryOp, x: Value) -> Option<Value> {
        let ty = self.ty(x);
        let width = u64::from(ty.lane_bits());
        Some(match op {
            UnaryOp::Abs => {
                let negated = self.negate(x);
                self.binary(SMax, x, negated)
            }
            UnaryOp::SignExtend8 | UnaryOp::SignExtend16 => {
                let count = if op == UnaryOp::SignExtend8 { 24 } else { 16 };
                let high = self.binary(Shl, x, count);
                self.binary(AShr, high, count)
            }
            UnaryOp::Clz => {
                let smeared = (0..width.ilog2()).fold(x, |x, step| {
                    let shifted = self.binary(LShr, x, 1 << step);
                    self.binary(Or, x, shifted)
                });
                let leading = self.unary(UnaryOp::Not, smeared);
                self.unary(UnaryOp::Popcount, leading)
            }
            UnaryOp::Ctz => {
                let (below, flipped) = (self.binary(Sub, x, 1), self.unary(UnaryOp::Not, x));
                let trailing = self.binary(And, below, flipped);
                self.unary(UnaryOp::Popcount, trailing)
            }
            UnaryOp::Popcount => self.popcount(x),
            UnaryOp::Exponent => self.exponent(x),
            UnaryOp::Mantissa => self.mantissa(x),
            _ => return None,
        })
    }

    /// Adds neighbouring fields of 1, 2, 4.. bits.
    fn popcount(&mut self, x: Value) -> Value {
        let total = (0..self.ty(x).lane_bits().ilog2()).fold(x, |x, step| {
            let high = self.binary(LShr, x, 1 << step);
            if step >= 3 {
                return self.binary(Add, x, high);
            }
            let low_fields = u64::MAX / ((1 << (1 << step)) + 1);
            let [low, high] = [x, high].map(|fields| self.binary(And, fields, low_fields));
            self.binary(Add, low, high)
        });
        self.binary(And, total, 0x7f)
    }

    pub(super) fn expand_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let mut least = |compare, low, high| {
            let takes_a = self.compare(compare, low, high);
            Some(self.select(takes_a, a, b))
        };
        match op {
            SMin => least(CompareOp::SLt, a, b),
            SMax => least(CompareOp::SLt, b, a),
            UMin => least(CompareOp::ULt, a, b),
            UMax => least(CompareOp::ULt, b, a),
            FMin => least(CompareOp::FLt, a, b),
            FMax => least(CompareOp::FLt, b, a),
            FScale => Some(self.scale(a, b)),
            SMulHigh | UMulHigh => Some(self.multiply_high(op, a, b)),
            SDiv | UDiv | SRem | URem => self.divide(op, a, b),
            Shl | LShr | AShr => self.shift(op, a, b),
            RotateLeft => {
                let back = self.on_count(b, Self::negate);
                let (left, right) = (self.binary(Shl, a, b), self.binary(LShr, a, back));
                Some(self.binary(Or, left, right))
            }
            _ => None,
        }
    }

    fn negate(&mut self, x: Value) -> Value {
        let zero = self.new.constant(self.ty(x), 0);
        self.binary(Sub, zero, x)
    }

    /// Applies a function to a shift count, and keeps it a splat if it is one.
    fn on_count(&mut self, count: Value, apply: impl Fn(&mut Self, Value) -> Value) -> Value {
        let inst = &self.new.func()[count];
        if inst.op != Op::Splat {
            return apply(self, count);
        }
        let (scalar, lanes) = (inst.args[0], inst.ty.lanes);
        let scalar = apply(self, scalar);
        self.splat(scalar, lanes)
    }

    fn shift(&mut self, op: BinaryOp, x: Value, count: Value) -> Option<Value> {
        let ty = self.ty(x);
        if !is_reduced_count(self.new.func(), count) {
            let count = self.on_count(count, |this, count| this.binary(And, count, u64::from(ty.lane_bits() - 1)));
            return Some(self.binary(op, x, count));
        }
        if op != AShr || !self.is_legal(Op::Binary(LShr), ty, &[x, count]) {
            return None;
        }
        let sign = self.new.constant(ty, sign_bit(ty));
        let [shifted, sign] = [x, sign].map(|x| self.binary(LShr, x, count));
        let flipped = self.binary(Xor, shifted, sign);
        Some(self.binary(Sub, flipped, sign))
    }

    fn multiply_high(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        if self.ty(a).scalar == Scalar::I32 {
            let [a, b] =
                [a, b].map(|x| self.convert(if op == SMulHigh { SignExtend } else { ZeroExtend }, Type::I64, x));
            let product = self.binary(Mul, a, b);
            let high = self.binary(LShr, product, 32);
            return self.convert(Truncate, Type::I32, high);
        }
        let [(a_low, a_high), (b_low, b_high)] = [a, b].map(|x| self.halves(x));
        let [lowest, cross, other_cross, highest] =
            [(a_low, b_low), (a_high, b_low), (a_low, b_high), (a_high, b_high)].map(|(a, b)| self.binary(Mul, a, b));
        let carry = self.binary(LShr, lowest, 32);
        let middle = self.binary(Add, cross, carry);
        let (middle_low, middle_high) = self.halves(middle);
        let middle = self.binary(Add, other_cross, middle_low);
        let carry = self.binary(LShr, middle, 32);
        let mut high = [middle_high, carry].into_iter().fold(highest, |sum, x| self.binary(Add, sum, x));
        if op == SMulHigh {
            for (factor, other) in [(a, b), (b, a)] {
                let is_negative = self.compare(CompareOp::SLt, factor, 0);
                let excess = self.select(is_negative, other, 0);
                high = self.binary(Sub, high, excess);
            }
        }
        high
    }

    fn halves(&mut self, x: Value) -> (Value, Value) {
        (self.binary(And, x, 0xffff_ffff), self.binary(LShr, x, 32))
    }

    fn divide(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let (ty, is_signed) = (self.ty(a), matches!(op, SDiv | SRem));
        let converts = self.is_legal(Op::Convert(UnsignedToFloat), ty.with_scalar(Scalar::F64), &[a]);
        if ty.is_vector() && ty.scalar == Scalar::I64 && !converts {
            return None;
        }
        let is_nonzero = self.compare(CompareOp::Ne, b, 0);
        let mut b = self.select(is_nonzero, b, 1);
        if !ty.is_vector() {
            if is_signed {
                let (least, minus_one) = (self.binary(Xor, a, sign_bit(ty)), self.unary(UnaryOp::Not, b));
                let either_differs = self.binary(Or, least, minus_one);
                let fits = self.compare(CompareOp::Ne, either_differs, 0);
                b = self.select(fits, b, 1);
            }
            return Some(self.new.binary(op, a, b));
        }
        let quotient = match (ty.scalar, is_signed) {
            (Scalar::I32, _) => self.narrow_quotient(a, b, is_signed),
            (_, false) => self.wide_quotient(a, b),
            (_, true) => {
                let [a_size, b_size] = [a, b].map(|x| self.unary(UnaryOp::Abs, x));
                let size = self.wide_quotient(a_size, b_size);
                let (signs, negated) = (self.binary(Xor, a, b), self.negate(size));
                let is_negative = self.compare(CompareOp::SLt, signs, 0);
                self.select(is_negative, negated, size)
            }
        };
        Some(if matches!(op, SDiv | UDiv) { quotient } else { self.remainder(a, b, quotient) })
    }

    fn remainder(&mut self, a: Value, b: Value, quotient: Value) -> Value {
        let product = self.binary(Mul, quotient, b);
        self.binary(Sub, a, product)
    }

    /// A slightly large reciprocal keeps exact quotients whole, and cannot lift any other to the next integer.
    fn narrow_quotient(&mut self, a: Value, b: Value, is_signed: bool) -> Value {
        let (there, back) = if is_signed { (SignedToFloat, FloatToSigned) } else { (UnsignedToFloat, FloatToUnsigned) };
        let [a, b] = [a, b].map(|x| self.convert(there, Type::F64, x));
        let one = self.float(self.ty(a), 1.0 + RECIPROCAL_MARGIN);
        let reciprocal = self.binary(FDiv, one, b);
        let quotient = self.binary(FMul, a, reciprocal);
        self.convert(back, Type::I32, quotient)
    }

    /// A slightly small reciprocal gives the top 49 bits, then the rest from the remainder, short by one at most.
    fn wide_quotient(&mut self, a: Value, b: Value) -> Value {
        let divisor = self.convert(UnsignedToFloat, Type::F64, b);
        let one = self.float(self.ty(divisor), 1.0 - RECIPROCAL_MARGIN);
        let reciprocal = self.binary(FDiv, one, divisor);
        let mut rest = a;
        let [coarse, fine] = [(); 2].map(|()| {
            let dividend = self.convert(UnsignedToFloat, Type::F64, rest);
            let estimate = self.binary(FMul, dividend, reciprocal);
            let estimate = self.convert(FloatToUnsigned, Type::I64, estimate);
            rest = self.remainder(rest, b, estimate);
            estimate
        });
        let quotient = self.binary(Add, coarse, fine);
        let (is_short, next) = (self.compare(CompareOp::ULe, b, rest), self.binary(Add, quotient, 1));
        self.select(is_short, next, quotient)
    }

    /// Reduces integer comparisons to `Eq` and `SLt`.
    pub(super) fn expand_compare(&mut self, op: CompareOp, a: Value, b: Value) -> Option<Value> {
        let opposite = match op {
            CompareOp::Ne => self.compare(CompareOp::Eq, a, b),
            CompareOp::SLe => self.compare(CompareOp::SLt, b, a),
            CompareOp::ULe => self.compare(CompareOp::ULt, b, a),
            CompareOp::ULt => {
                let [a, b] = [a, b].map(|x| self.binary(Xor, x, sign_bit(self.ty(x))));
                return Some(self.compare(CompareOp::SLt, a, b));
            }
            _ => return None,
        };
        Some(self.unary(UnaryOp::Not, opposite))
    }
}
