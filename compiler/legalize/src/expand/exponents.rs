//! Recipes for taking floats apart and scaling them. A whole number goes between a float and its bits by adding a power
//! of two that leaves it in the low bits, as not every target converts 64-bit lanes.

use jetcl_ir::BinaryOp::*;
use jetcl_ir::ConvertOp::Bitcast;
use jetcl_ir::{CompareOp, Scalar, Type, UnaryOp, Value, eval};

use super::Expander;

/// The bits of a float's fraction, and the bias of its exponent.
fn layout(ty: Type) -> (u64, f64) {
    if ty.scalar == Scalar::F32 { (23, 127.0) } else { (52, 1023.0) }
}

impl Expander<'_> {
    /// The bits of a number's magnitude, scaled up if it is denormal, and whether it is.
    fn normalized(&mut self, x: Value) -> (Value, Value) {
        let ty = self.ty(x);
        let ((fraction_bits, bias), size) = (layout(ty), self.unary(UnaryOp::FAbs, x));
        let is_denormal = self.compare(CompareOp::FLt, size, (1.0 - bias).exp2());
        let scaled = self.binary(FMul, size, (1_u64 << fraction_bits) as f64);
        let normal = self.select(is_denormal, scaled, size);
        (self.convert(Bitcast, ty.as_int(), normal), is_denormal)
    }

    pub(super) fn exponent(&mut self, x: Value) -> Value {
        let ty = self.ty(x);
        let ((fraction_bits, bias), (bits, is_denormal)) = (layout(ty), self.normalized(x));
        let (field, carrier) = (self.binary(LShr, bits, fraction_bits), (1_u64 << fraction_bits) as f64);
        let carried = self.binary(Or, field, eval::float_bits(ty, carrier));
        let carried = self.convert(Bitcast, ty, carried);
        let scaled_offset = self.float(ty, carrier + bias + fraction_bits as f64);
        let offset = self.select(is_denormal, scaled_offset, carrier + bias);
        let (exponent, size) = (self.binary(FSub, carried, offset), self.unary(UnaryOp::FAbs, x));
        let is_finite = self.compare(CompareOp::FLt, size, f64::INFINITY);
        let (is_nonzero, exponent) = (self.compare(CompareOp::FNe, x, 0.0), self.select(is_finite, exponent, size));
        self.select(is_nonzero, exponent, f64::NEG_INFINITY)
    }

    /// The fractions of zero and infinity are those of 1 already.
    pub(super) fn mantissa(&mut self, x: Value) -> Value {
        let ty = self.ty(x);
        let ((fraction_bits, _), (bits, _)) = (layout(ty), self.normalized(x));
        let least = eval::float_bits(ty, 0.75);
        let above_least = self.binary(Sub, bits, least);
        let above_least = self.binary(And, above_least, (1 << fraction_bits) - 1);
        let bits = self.binary(Add, above_least, least);
        let (mantissa, zero) = (self.convert(Bitcast, ty, bits), self.float(ty, 0.0));
        let has_one = self.compare(CompareOp::FLe, zero, x);
        self.select(has_one, mantissa, f64::NAN)
    }

    /// Multiplies by two powers, each about half of the whole.
    pub(super) fn scale(&mut self, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        let (fraction_bits, bias) = layout(ty);
        let carrier = 1.5 * (1_u64 << fraction_bits) as f64 + bias;
        let half = self.binary(FMul, b, 0.5);
        let first = self.binary(FAdd, half, carrier);
        let whole = self.binary(FAdd, b, carrier);
        let [first, whole] = [first, whole].map(|carried| {
            let bits = self.convert(Bitcast, ty.as_int(), carried);
            self.binary(Shl, bits, fraction_bits)
        });
        let second = self.binary(Sub, whole, first);
        let second = self.binary(Add, second, eval::float_bits(ty, 1.0));
        [first, second].into_iter().fold(a, |product, power| {
            let power = self.convert(Bitcast, ty, power);
            self.binary(FMul, product, power)
        })
    }
}
