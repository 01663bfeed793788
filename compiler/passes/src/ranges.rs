//! Bounds on integers, from their operands' bounds alone. They hold in every lane and on every path, so also in lanes
//! that are masked off.

use jetcl_ir::{BinaryOp, ConvertOp, EntityRef, Function, Inst, Op, Type, UnaryOp, Value};

/// The bounds of a value read as signed, and how many of its low bits are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i64,
    pub high: i64,
    pub zeros: u32,
}

/// The range of each value of a function.
#[derive(Default)]
pub struct Ranges(Vec<Range>);

impl Range {
    pub fn full(ty: Type) -> Range {
        let high = (ty.all_ones() >> 1) as i64;
        Range { low: -high - 1, high, zeros: 0 }
    }

    pub fn exactly(value: i64) -> Range {
        Range { low: value, high: value, zeros: value.trailing_zeros() }
    }

    pub fn is_natural(self) -> bool {
        self.low >= 0
    }

    pub fn fits_i32(self) -> bool {
        self.within(i32::MIN.into(), i32::MAX.into())
    }

    pub fn within(self, low: i64, high: i64) -> bool {
        low <= self.low && self.high <= high
    }

    /// The bits that can be set.
    pub fn possible_bits(self) -> u64 {
        let top =
            if self.is_natural() { u64::MAX.checked_shr(self.high.leading_zeros()).unwrap_or(0) } else { u64::MAX };
        top & u64::MAX.checked_shl(self.zeros).unwrap_or(0)
    }

    fn union(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high), zeros: self.zeros.min(other.zeros) }
    }

    /// These bounds, unless they show that the type can wrap.
    fn bounded(ty: Type, low: i128, high: i128, zeros: u32) -> Range {
        let full = Range { zeros: zeros.min(64), ..Range::full(ty) };
        if low < full.low.into() || high > full.high.into() {
            full
        } else {
            Range { low: low as i64, high: high as i64, ..full }
        }
    }
}

impl Ranges {
    pub fn of(func: &Function) -> Ranges {
        let mut ranges = Ranges(Vec::with_capacity(func.insts.len()));
        ranges.extend(func);
        ranges
    }

    /// Covers the values that a growing function has gained. An operand is always older than its user.
    pub fn extend(&mut self, func: &Function) {
        for inst in &func.insts.as_values_slice()[self.0.len()..] {
            let range = if inst.ty.is_int() { self.derive(func, inst) } else { None };
            self.0.push(range.unwrap_or_else(|| Range::full(inst.ty)));
        }
    }

    pub fn get(&self, value: Value) -> Range {
        self.0[value.index()]
    }

    pub(crate) fn set(&mut self, value: Value, range: Range) {
        self.0[value.index()] = range;
    }

    fn derive(&self, func: &Function, inst: &Inst) -> Option<Range> {
        let arg = |index: usize| self.get(inst.args[index]);
        let between = |low, high| Some(Range { low, high, zeros: 0 });
        let narrow = |bytes: u8| between(0, (1 << (8 * bytes.min(4))) - 1).filter(|_| bytes < inst.ty.lane_bytes());
        match inst.op {
            Op::Const(bits) => Some(Range::exactly(inst.ty.signed(bits))),
            Op::ConstLanes(list) => {
                func.lane_lists[list].iter().map(|&bits| Range::exactly(inst.ty.signed(bits))).reduce(Range::union)
            }
            Op::Binary(op) => binary(op, inst.ty, arg(0), arg(1)),
            Op::Unary(UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount) => between(0, inst.ty.lane_bits().into()),
            Op::Unary(UnaryOp::SignExtend8) => between(i8::MIN.into(), i8::MAX.into()),
            Op::Unary(UnaryOp::SignExtend16) => between(i16::MIN.into(), i16::MAX.into()),
            Op::Unary(UnaryOp::Abs) if arg(0).low > Range::full(inst.ty).low => {
                between(0, arg(0).high.max(-arg(0).low))
            }
            Op::Convert(ConvertOp::ZeroExtend) if !arg(0).is_natural() => {
                Some(Range { low: 0, high: u32::MAX.into(), ..arg(0) })
            }
            Op::Convert(ConvertOp::SignExtend | ConvertOp::ZeroExtend) | Op::Splat | Op::Extract(_) => Some(arg(0)),
            Op::Convert(ConvertOp::Truncate) => {
                Some(Range::bounded(inst.ty, arg(0).low.into(), arg(0).high.into(), arg(0).zeros))
            }
            Op::Convert(ConvertOp::FloatToHalf) | Op::MaskToBits | Op::SubGroupBallot => narrow(2),
            Op::Select => Some(arg(1).union(arg(2))),
            Op::Shuffle => Some(arg(0).union(arg(1))),
            Op::Load(access) | Op::Gather(access, _) => narrow(access.bytes),
            Op::Argument { bytes, .. } => narrow(bytes),
            Op::Query(..) if !inst.args.is_empty() => between(0, arg(0).high - 1),
            _ => None,
        }
    }
}

/// The range of an operation's result, where more is known than its type.
pub fn binary(op: BinaryOp, ty: Type, a: Range, b: Range) -> Option<Range> {
    let [a_low, a_high, b_low, b_high] = [a.low, a.high, b.low, b.high].map(i128::from);
    let common_zeros = a.zeros.min(b.zeros);
    let count = (b.low == b.high).then(|| b.low as u32 % ty.lane_bits());
    let natural = a.is_natural() && b.is_natural();
    let unsigned_high = if a.is_natural() { a_high } else { ty.all_ones().into() };
    let (low, high, zeros) = match op {
        BinaryOp::Add => (a_low + b_low, a_high + b_high, common_zeros),
        BinaryOp::Sub => (a_low - b_high, a_high - b_low, common_zeros),
        BinaryOp::Mul => {
            let corners = [a_low * b_low, a_low * b_high, a_high * b_low, a_high * b_high];
            (corners.into_iter().min()?, corners.into_iter().max()?, a.zeros + b.zeros)
        }
        BinaryOp::Shl => (a_low << count?, a_high << count?, a.zeros + count?),
        BinaryOp::AShr if count.is_none() => (a_low.min(0), a_high.max(0), 0),
        BinaryOp::AShr => (a_low >> count?, a_high >> count?, a.zeros.saturating_sub(count?)),
        BinaryOp::LShr if a.is_natural() && count.is_some() => return binary(BinaryOp::AShr, ty, a, b),
        BinaryOp::LShr => (0, unsigned_high >> count.unwrap_or(0), 0),
        BinaryOp::And => {
            let high = [a, b].into_iter().filter(|side| side.is_natural()).map(|side| i128::from(side.high)).min();
            (0, high.unwrap_or(i128::MAX), a.zeros.max(b.zeros))
        }
        BinaryOp::Or | BinaryOp::Xor => (0, (a.possible_bits() | b.possible_bits()).into(), common_zeros),
        BinaryOp::UMulHigh if b.is_natural() => (0, (unsigned_high * b_high) >> ty.lane_bits(), 0),
        BinaryOp::UDiv if b.low > 0 => (0, unsigned_high / b_low, 0),
        BinaryOp::UDiv => (0, unsigned_high, 0),
        BinaryOp::SDiv if natural => (0, a_high / b_low.max(1), 0),
        BinaryOp::SDiv if b.low > 0 => (a_low.min(0) / b_low, a_high.max(0) / b_low, 0),
        BinaryOp::SRem if b.low > 0 => (a_low.clamp(1 - b_high, 0), a_high.clamp(0, b_high - 1), 0),
        BinaryOp::URem if b.is_natural() => (0, unsigned_high.min((b_high - 1).max(0)), 0),
        BinaryOp::URem | BinaryOp::SRem if a.is_natural() => (0, a_high, 0),
        BinaryOp::SMin => (a_low.min(b_low), a_high.min(b_high), common_zeros),
        BinaryOp::SMax => (a_low.max(b_low), a_high.max(b_high), common_zeros),
        BinaryOp::UMin if b.is_natural() => (0, unsigned_high.min(b_high), common_zeros),
        BinaryOp::UMax if natural => return binary(BinaryOp::SMax, ty, a, b),
        _ => return None,
    };
    Some(Range::bounded(ty, low, high, zeros))
}
