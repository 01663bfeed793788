//! Conversions between scalars, and reinterpretation.

use jetcl_ir::{self as ir, BinaryOp, CompareOp, ConvertOp, Op, UnaryOp, Value};

use super::{Lowering, Values};
use crate::types::{Scalar, Type};

impl<'a> Lowering<'_, '_, 'a> {
    pub(super) fn convert(&mut self, values: Values, from: Type<'a>, to: Type<'a>) -> Values {
        let mut values: Values =
            values.iter().map(|&value| self.convert_scalar(value, from.scalar(), to.scalar())).collect();
        if to.is_vector() && !from.is_vector() {
            // A true `bool` sets every bit of an integer vector.
            if from.scalar() == Scalar::Bool && !to.scalar().is_float() {
                values[0] = self.negate(values[0], to.scalar());
            }
            values.resize(to.lanes().into(), values[0]);
        }
        values
    }

    /// Cuts a result down to a narrow type, and extends it again as that type's sign says.
    pub(super) fn wrap(&mut self, value: Value, scalar: Scalar) -> Value {
        match scalar {
            Scalar::Char => self.unary(UnaryOp::SignExtend8, value),
            Scalar::Short => self.unary(UnaryOp::SignExtend16, value),
            Scalar::UChar => self.with_constant(BinaryOp::And, value, 0xff),
            Scalar::UShort | Scalar::Half => self.with_constant(BinaryOp::And, value, 0xffff),
            _ => value,
        }
    }

    /// A `half` is computed on as a `float`, which is exact enough for one rounding.
    pub(super) fn widen_half(&mut self, value: Value, scalar: Scalar) -> Value {
        if scalar == Scalar::Half { self.change(ConvertOp::HalfToFloat, ir::Type::F32, value) } else { value }
    }

    pub(super) fn narrow_half(&mut self, value: Value, scalar: Scalar) -> Value {
        if scalar == Scalar::Half { self.change(ConvertOp::FloatToHalf, ir::Type::I32, value) } else { value }
    }

    pub(super) fn reinterpret(&mut self, values: &[Value], from: Type<'a>, to: Type<'a>) -> Values {
        let (from_scalar, to_scalar) = (from.scalar(), to.scalar());
        let (from_bits, to_bits) = (8 * u64::from(from_scalar.size()), 8 * u64::from(to_scalar.size()));
        let [source, target] = [from_scalar, to_scalar].map(|scalar| Scalar::integer(scalar.size(), false));
        let mut pieces: Values = values.iter().map(|&value| self.with_bits_of(value, from_scalar, source)).collect();
        pieces.resize(from.lanes().next_power_of_two().into(), self.builder.constant(source.register(), 0));
        let component = |lane: u64| {
            let first = (lane * to_bits / from_bits) as usize;
            let bits = if from_bits >= to_bits {
                let shifted = self.shifted(BinaryOp::LShr, pieces[first], lane * to_bits % from_bits);
                self.convert_scalar(shifted, source, target)
            } else {
                let lowest = self.convert_scalar(pieces[first], source, target);
                (1..to_bits / from_bits).fold(lowest, |merged, index| {
                    let piece = self.convert_scalar(pieces[first + index as usize], source, target);
                    let piece = self.shifted(BinaryOp::Shl, piece, index * from_bits);
                    self.binary(BinaryOp::Or, merged, piece)
                })
            };
            self.with_bits_of(bits, target, to_scalar)
        };
        (0..to.lanes().into()).map(component).collect()
    }

    fn convert_scalar(&mut self, value: Value, from: Scalar, to: Scalar) -> Value {
        match (from.is_float(), to.is_float()) {
            _ if from == to => value,
            _ if to == Scalar::Bool => {
                let is_true = self.is_nonzero(value, from);
                self.truth(is_true, Scalar::Int, 1)
            }
            (false, false) => {
                let value = match (from.size(), to.size()) {
                    (..8, 8) if from.is_signed() => self.change(ConvertOp::SignExtend, ir::Type::I64, value),
                    (..8, 8) => self.change(ConvertOp::ZeroExtend, ir::Type::I64, value),
                    (8, ..8) => self.change(ConvertOp::Truncate, ir::Type::I32, value),
                    _ => value,
                };
                let fits = from == Scalar::Bool || (from.size() < to.size() && (to.is_signed() || !from.is_signed()));
                if fits { value } else { self.wrap(value, to) }
            }
            // An integer that a `float` cannot hold exactly is too large for a `half` anyway.
            (false, true) => {
                let op =
                    if from.promoted().is_signed() { ConvertOp::SignedToFloat } else { ConvertOp::UnsignedToFloat };
                let float = self.change(op, to.max(Scalar::Float).register(), value);
                self.narrow_half(float, to)
            }
            (true, false) => {
                let op = if to.promoted().is_signed() { ConvertOp::FloatToSigned } else { ConvertOp::FloatToUnsigned };
                let float = self.widen_half(value, from);
                let integer = self.change(op, to.register(), float);
                self.wrap(integer, to)
            }
            (true, true) => {
                let float = match (from, to) {
                    (Scalar::Double, Scalar::Half) => self.rounded_to_odd(value),
                    _ => self.widen_half(value, from),
                };
                let wanted = to.max(Scalar::Float).register();
                let float = if self.builder.ty(float) == wanted {
                    float
                } else {
                    self.change(ConvertOp::FloatResize, wanted, float)
                };
                self.narrow_half(float, to)
            }
        }
    }

    /// A `double` as a `float` whose last bit is set if any was lost, so that rounding it again is like rounding once.
    fn rounded_to_odd(&mut self, double: Value) -> Value {
        let nearest = self.change(ConvertOp::FloatResize, ir::Type::F32, double);
        let back = self.change(ConvertOp::FloatResize, ir::Type::F64, nearest);
        let [magnitude, rounded] = [double, back].map(|value| self.unary(UnaryOp::FAbs, value));
        let (went_up, is_inexact) =
            (self.compare(CompareOp::FLt, magnitude, rounded), self.compare(CompareOp::FNe, double, back));
        let [excess, sticky] = [went_up, is_inexact].map(|condition| self.truth(condition, Scalar::Int, 1));
        let bits = self.change(ConvertOp::Bitcast, ir::Type::I32, nearest);
        let truncated = self.binary(BinaryOp::Sub, bits, excess);
        let odd = self.binary(BinaryOp::Or, truncated, sticky);
        self.change(ConvertOp::Bitcast, ir::Type::F32, odd)
    }

    /// Reinterprets between scalars of one size.
    fn with_bits_of(&mut self, value: Value, from: Scalar, to: Scalar) -> Value {
        match (from.register() == to.register(), from.is_signed() == to.is_signed()) {
            (false, _) => self.change(ConvertOp::Bitcast, to.register(), value),
            (true, false) => self.wrap(value, to),
            (true, true) => value,
        }
    }

    fn shifted(&mut self, op: BinaryOp, value: Value, count: u64) -> Value {
        if count == 0 { value } else { self.with_constant(op, value, count) }
    }

    fn change(&mut self, op: ConvertOp, to: ir::Type, value: Value) -> Value {
        self.emit(Op::Convert(op), to, &[value])
    }
}
