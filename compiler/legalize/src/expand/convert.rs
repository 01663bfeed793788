//! Recipes for conversions: unsigned ones through signed ones, and half precision through integer arithmetic.

use jetcl_ir::BinaryOp::*;
use jetcl_ir::ConvertOp::{self, *};
use jetcl_ir::{CompareOp, Op, Scalar, Type, Value};

use super::{Expander, sign_bit};

/// The difference between the exponent biases of `f32` and half precision, in the place of an `f32`'s exponent.
const REBIAS: u64 = (127 - 15) << 23;
const F32_INFINITY: u64 = 0x7f80_0000;
const HALF_INFINITY: u64 = 0x7c00;

impl Expander<'_> {
    pub(super) fn expand_convert(&mut self, op: ConvertOp, to: Type, x: Value) -> Option<Value> {
        let has = |signed| self.is_legal(Op::Convert(signed), to, &[x]);
        match op {
            UnsignedToFloat if has(SignedToFloat) => Some(self.unsigned_to_float(to, x)),
            FloatToUnsigned if has(FloatToSigned) => Some(self.float_to_unsigned(to, x)),
            HalfToFloat => Some(self.half_to_float(x)),
            FloatToHalf => Some(self.float_to_half(x)),
            _ => None,
        }
    }

    fn unsigned_to_float(&mut self, to: Type, x: Value) -> Value {
        match self.ty(x).scalar {
            Scalar::I32 if !to.is_vector() => {
                let wide = self.convert(ZeroExtend, Type::I64, x);
                self.convert(SignedToFloat, to, wide)
            }
            Scalar::I32 if to.scalar == Scalar::F64 => {
                let centered = self.binary(Xor, x, sign_bit(Type::I32));
                let centered = self.convert(SignedToFloat, to, centered);
                self.binary(FAdd, centered, 2f64.powi(31))
            }
            Scalar::I32 => {
                let halves = [self.binary(LShr, x, 16), self.binary(And, x, 0xffff)];
                let [high, low] = halves.map(|half| self.convert(SignedToFloat, to, half));
                let high = self.binary(FMul, high, 65536.0);
                self.binary(FAdd, high, low)
            }
            _ => {
                // The bit that halving drops still has its say in the rounding.
                let (half, odd) = (self.binary(LShr, x, 1), self.binary(And, x, 1));
                let (half, is_large) = (self.binary(Or, half, odd), self.compare(CompareOp::SLt, x, 0));
                let small = self.select(is_large, half, x);
                let small = self.convert(SignedToFloat, to, small);
                let doubled = self.binary(FAdd, small, small);
                self.select(is_large, doubled, small)
            }
        }
    }

    fn float_to_unsigned(&mut self, to: Type, x: Value) -> Value {
        let half_range = sign_bit(to) as f64;
        let (is_small, reduced) = (self.compare(CompareOp::FLt, x, half_range), self.binary(FSub, x, half_range));
        let [small, large] = [x, reduced].map(|x| self.convert(FloatToSigned, to, x));
        let large = self.binary(Xor, large, sign_bit(to));
        let result = self.select(is_small, small, large);
        let minus_one = self.float(self.ty(x), -1.0);
        let above = self.compare(CompareOp::FLt, minus_one, x);
        let below = self.compare(CompareOp::FLt, x, 2.0 * half_range);
        let fits = self.binary(And, above, below);
        self.select(fits, result, u64::MAX)
    }

    fn half_to_float(&mut self, x: Value) -> Value {
        let size = self.binary(And, x, 0x7fff);
        let moved = self.binary(Shl, size, 13);
        let (normal, special) = (self.binary(Add, moved, REBIAS), self.binary(Or, moved, F32_INFINITY));
        let units = self.convert(SignedToFloat, Type::F32, size);
        let denormal = self.binary(FMul, units, 2f64.powi(-24));
        let denormal = self.convert(Bitcast, Type::I32, denormal);
        let [is_denormal, is_finite] = [0x400, HALF_INFINITY].map(|limit| self.compare(CompareOp::SLt, size, limit));
        let finite = self.select(is_denormal, denormal, normal);
        let size = self.select(is_finite, finite, special);
        let sign = self.binary(And, x, 0x8000);
        let sign = self.binary(Shl, sign, 16);
        let bits = self.binary(Or, size, sign);
        self.convert(Bitcast, Type::F32, bits)
    }

    fn float_to_half(&mut self, x: Value) -> Value {
        let bits = self.convert(Bitcast, Type::I32, x);
        let size = self.binary(And, bits, 0x7fff_ffff);

        // Adding a half leaves a denormal's units, rounded, in the low bits.
        let magnitude = self.convert(Bitcast, Type::F32, size);
        let aligned = self.binary(FAdd, magnitude, 0.5);
        let aligned = self.convert(Bitcast, Type::I32, aligned);
        let denormal = self.binary(And, aligned, 0x7ff);

        let kept = self.binary(LShr, size, 13);
        let odd = self.binary(And, kept, 1);
        let rounded = self.binary(Add, size, 0xfff_u64.wrapping_sub(REBIAS));
        let rounded = self.binary(Add, rounded, odd);
        let normal = self.binary(LShr, rounded, 13);
        let normal = self.binary(SMin, normal, HALF_INFINITY);

        let is_denormal = self.compare(CompareOp::SLt, size, REBIAS + (1 << 23));
        let is_number = self.compare(CompareOp::SLt, size, F32_INFINITY + 1);
        let number = self.select(is_denormal, denormal, normal);
        let size = self.select(is_number, number, HALF_INFINITY | 0x200);
        let sign = self.binary(LShr, bits, 16);
        let sign = self.binary(And, sign, 0x8000);
        self.binary(Or, size, sign)
    }
}
