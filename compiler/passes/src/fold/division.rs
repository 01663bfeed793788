//! Division by a constant, as a multiplication by its scaled reciprocal (Granlund and Montgomery, 1994).

use jetcl_ir::BinaryOp::{self, *};
use jetcl_ir::{Type, Value};

use super::Folder;

impl Folder {
    pub(super) fn divide_by_constant(&mut self, op: BinaryOp, x: Value, divisor: i64) -> Option<Value> {
        let ty = self.ty(x);
        let divisor = if divisor == 0 { 1 } else { divisor };
        let is_unsigned = matches!(op, UDiv | URem) || divisor > 0 && self.range(x).is_natural();
        let magnitude = if is_unsigned { divisor as u64 & ty.all_ones() } else { divisor.unsigned_abs() };
        let is_remainder = matches!(op, SRem | URem);
        if self.range(x).within(0, divisor.max(0) - 1) {
            return Some(if is_remainder { x } else { self.int(ty, 0) });
        }
        if is_unsigned && is_remainder && magnitude.is_power_of_two() {
            return Some(self.binary_with(And, x, (magnitude - 1) as i64));
        }
        if self.is_extension(x) && is_unsigned && self.range(x).is_natural() && i32::try_from(magnitude).is_ok() {
            let narrow = self.resize(Type::I32, x);
            let result = self.binary_with(op, narrow, divisor);
            return Some(self.resize(ty, result));
        }
        let is_shift = is_unsigned && magnitude.is_power_of_two();
        if !self.expands_division && !is_shift {
            return None;
        }
        let quotient =
            if is_unsigned { self.unsigned_quotient(x, magnitude) } else { self.signed_quotient(x, magnitude) };
        if is_remainder {
            let product = self.binary_with(Mul, quotient, magnitude as i64);
            return Some(self.binary(Sub, x, product));
        }
        Some(if is_unsigned || divisor > 0 { quotient } else { self.binary_with(Mul, quotient, -1) })
    }

    fn unsigned_quotient(&mut self, x: Value, divisor: u64) -> Value {
        let (width, log) = (self.ty(x).lane_bits(), divisor.ilog2());
        if divisor.is_power_of_two() {
            return self.binary_with(LShr, x, log.into());
        }
        let range = self.range(x);
        let largest = u128::from(if range.is_natural() { range.high as u64 } else { self.ty(x).all_ones() });
        let divisor = u128::from(divisor);
        // Rounding the reciprocal up is exact while the error that it adds stays below one part in the scale.
        let reciprocal = |shift: u32| {
            let factor = (1u128 << shift).div_ceil(divisor);
            ((factor * divisor - (1 << shift)) * largest < 1 << shift).then_some(factor)
        };
        if let Some((shift, factor)) = (log..width).find_map(|shift| Some((shift, reciprocal(shift)?)))
            && (factor * largest) >> (width - 1) == 0
        {
            let product = self.binary_with(Mul, x, factor as i64);
            return self.binary_with(LShr, product, shift.into());
        }
        if let Some(factor) = reciprocal(width + log) {
            let high = self.binary_with(UMulHigh, x, factor as i64);
            return self.binary_with(LShr, high, log.into());
        }
        // The factor needs one bit more than the type has, and adding `x` supplies it.
        let factor = (((2u128 << log) - divisor) << width) / divisor + 1;
        let high = self.binary_with(UMulHigh, x, factor as i64);
        let rest = self.binary(Sub, x, high);
        let half = self.binary_with(LShr, rest, 1);
        let sum = self.add(half, high);
        self.binary_with(LShr, sum, log.into())
    }

    fn signed_quotient(&mut self, x: Value, divisor: u64) -> Value {
        let (width, log) = (i64::from(self.ty(x).lane_bits()), i64::from(divisor.ilog2()));
        let sign = self.binary_with(AShr, x, width - 1);
        if divisor.is_power_of_two() {
            let bias = self.binary_with(And, sign, (divisor - 1) as i64);
            let biased = self.add(x, bias);
            return self.binary_with(AShr, biased, log);
        }
        // The factor has its top bit set, so the signed product is short by `x`.
        let factor = (1u128 << (width + log)) / u128::from(divisor) + 1;
        let high = self.binary_with(SMulHigh, x, factor as i64);
        let whole = self.add(high, x);
        let floor = self.binary_with(AShr, whole, log);
        self.binary(Sub, floor, sign)
    }
}
