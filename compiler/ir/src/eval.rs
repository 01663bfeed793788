//! What the lane-wise operations compute, on the bits of one lane. The constant folder uses it, and the back ends are
//! tested against it.

use crate::{BinaryOp, CompareOp, ConvertOp, Op, Scalar, Type, UnaryOp};

/// One lane of the result, if `op` works lane by lane. `operand` is the type of the last operand.
pub fn lane(op: Op, operand: Type, result: Type, args: &[u64]) -> Option<u64> {
    let bits = match op {
        Op::Unary(op) => unary(op, result, args[0]),
        Op::Binary(op) => binary(op, result, args[0], args[1]),
        Op::Compare(op) => compare(op, operand, args[0], args[1]).into(),
        Op::Convert(op) => convert(op, operand, result, args[0]),
        Op::Fma if result.scalar == Scalar::F32 => {
            let [a, b, c] = [args[0], args[1], args[2]].map(|bits| f32::from_bits(bits as u32));
            a.mul_add(b, c).to_bits().into()
        }
        Op::Fma => float(result, args[0]).mul_add(float(result, args[1]), float(result, args[2])).to_bits(),
        Op::Select => args[if args[0] != 0 { 1 } else { 2 }],
        Op::PtrAdd => args[0].wrapping_add(args[1]),
        Op::PtrIndex(scale) => args[0].wrapping_add_signed(i64::from(args[1] as i32) * i64::from(scale)),
        _ => return None,
    };
    Some(bits & result.all_ones())
}

/// A float's value. Working on an `f32` in `f64` and rounding again is exact for everything but `Fma`.
pub fn float(ty: Type, bits: u64) -> f64 {
    if ty.scalar == Scalar::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// The bits of the nearest value of a float type.
pub fn float_bits(ty: Type, value: f64) -> u64 {
    if ty.scalar == Scalar::F32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

fn unary(op: UnaryOp, ty: Type, x: u64) -> u64 {
    let width = ty.lane_bits();
    let rounded = |round: fn(f64) -> f64| float_bits(ty, round(float(ty, x)));
    match op {
        UnaryOp::Not => !x,
        UnaryOp::Abs => ty.signed(x).unsigned_abs(),
        UnaryOp::Clz => (x.leading_zeros() - (64 - width)).into(),
        UnaryOp::Ctz => x.trailing_zeros().min(width).into(),
        UnaryOp::Popcount => x.count_ones().into(),
        UnaryOp::SignExtend8 => x as i8 as u64,
        UnaryOp::SignExtend16 => x as i16 as u64,
        UnaryOp::FNeg => x ^ 1 << (width - 1),
        UnaryOp::FAbs => x & !(1 << (width - 1)),
        UnaryOp::Sqrt => rounded(f64::sqrt),
        UnaryOp::Floor => rounded(f64::floor),
        UnaryOp::Ceil => rounded(f64::ceil),
        UnaryOp::Trunc => rounded(f64::trunc),
        UnaryOp::Rint => rounded(f64::round_ties_even),
        UnaryOp::Exponent => rounded(exponent),
        UnaryOp::Mantissa => rounded(mantissa),
    }
}

fn exponent(x: f64) -> f64 {
    if x == 0.0 || !x.is_finite() { x.abs().ln() } else { libm::ilogb(x).into() }
}

fn mantissa(x: f64) -> f64 {
    match libm::frexp(x).0 {
        0.0 | f64::INFINITY => 1.0,
        ..0.0 => f64::NAN,
        fraction @ ..0.75 => 2.0 * fraction,
        fraction => fraction,
    }
}

fn binary(op: BinaryOp, ty: Type, a: u64, b: u64) -> u64 {
    let width = ty.lane_bits();
    let (signed_a, signed_b, count) = (ty.signed(a), ty.signed(b), b as u32 % width);
    let signed_divisor = if b == 0 { 1 } else { signed_b };
    let (x, y) = (float(ty, a), float(ty, b));
    let pick = |first: bool| if first { a } else { b };
    match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::SMulHigh => ((i128::from(signed_a) * i128::from(signed_b)) >> width) as u64,
        BinaryOp::UMulHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
        BinaryOp::SDiv => signed_a.wrapping_div(signed_divisor) as u64,
        BinaryOp::UDiv => a / b.max(1),
        BinaryOp::SRem => signed_a.wrapping_rem(signed_divisor) as u64,
        BinaryOp::URem => a % b.max(1),
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a << count,
        BinaryOp::LShr => a >> count,
        BinaryOp::AShr => (signed_a >> count) as u64,
        BinaryOp::RotateLeft => a << count | a >> ((width - count) % width),
        BinaryOp::SMin => pick(signed_a < signed_b),
        BinaryOp::SMax => pick(signed_a > signed_b),
        BinaryOp::UMin => a.min(b),
        BinaryOp::UMax => a.max(b),
        BinaryOp::FAdd => float_bits(ty, x + y),
        BinaryOp::FSub => float_bits(ty, x - y),
        BinaryOp::FMul => float_bits(ty, x * y),
        BinaryOp::FDiv => float_bits(ty, x / y),
        BinaryOp::FMin => pick(x < y),
        BinaryOp::FMax => pick(x > y),
        BinaryOp::FScale => float_bits(ty, libm::scalbn(x, y as i32)),
    }
}

fn compare(op: CompareOp, ty: Type, a: u64, b: u64) -> bool {
    match op {
        CompareOp::Eq => a == b,
        CompareOp::Ne => a != b,
        CompareOp::SLt => ty.signed(a) < ty.signed(b),
        CompareOp::SLe => ty.signed(a) <= ty.signed(b),
        CompareOp::ULt => a < b,
        CompareOp::ULe => a <= b,
        CompareOp::FEq => float(ty, a) == float(ty, b),
        CompareOp::FNe => float(ty, a) != float(ty, b),
        CompareOp::FLt => float(ty, a) < float(ty, b),
        CompareOp::FLe => float(ty, a) <= float(ty, b),
    }
}

fn convert(op: ConvertOp, from: Type, to: Type, x: u64) -> u64 {
    let whole = float(from, x).trunc();
    let half_range = 2f64.powi(to.lane_bits() as i32 - 1);
    match op {
        ConvertOp::Bitcast | ConvertOp::ZeroExtend | ConvertOp::Truncate => x,
        ConvertOp::SignExtend => from.signed(x) as u64,
        ConvertOp::SignedToFloat if to.scalar == Scalar::F32 => (from.signed(x) as f32).to_bits().into(),
        ConvertOp::SignedToFloat => (from.signed(x) as f64).to_bits(),
        ConvertOp::UnsignedToFloat if to.scalar == Scalar::F32 => (x as f32).to_bits().into(),
        ConvertOp::UnsignedToFloat => (x as f64).to_bits(),
        ConvertOp::FloatToSigned if (-half_range..half_range).contains(&whole) => whole as i64 as u64,
        ConvertOp::FloatToSigned => 1 << (to.lane_bits() - 1),
        ConvertOp::FloatToUnsigned if (0.0..2.0 * half_range).contains(&whole) => whole as u64,
        ConvertOp::FloatToUnsigned => u64::MAX,
        ConvertOp::FloatResize => float_bits(to, float(from, x)),
        ConvertOp::HalfToFloat => half::f16::from_bits(x as u16).to_f32().to_bits().into(),
        ConvertOp::FloatToHalf => half::f16::from_f32(f32::from_bits(x as u32)).to_bits().into(),
    }
}
