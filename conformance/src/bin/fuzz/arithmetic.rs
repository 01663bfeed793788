//! What OpenCL C's operators and built-ins give, on one component's bits. It shares nothing with the compiler.

use crate::case::Scalar;

/// The kernel did something that OpenCL leaves undefined, or took too long, so it proves nothing.
#[derive(Debug)]
pub struct Undefined(pub &'static str);

impl Scalar {
    fn bits(self) -> u32 {
        8 * self.bytes() as u32
    }

    pub fn integer(self, bits: u64) -> i128 {
        let unused = 64 - self.bits();
        if self.is_signed() { ((bits << unused) as i64 >> unused).into() } else { bits.into() }
    }

    /// An integer's low bits.
    pub fn wrap(self, number: i128) -> u64 {
        number as u64 & u64::MAX >> (64 - self.bits())
    }

    pub fn real(self, bits: u64) -> f64 {
        if self == Scalar::Float { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }

    /// The nearest float's bits.
    pub fn round(self, number: f64) -> u64 {
        if self == Scalar::Float { (number as f32).to_bits().into() } else { number.to_bits() }
    }

    fn range(self) -> (i128, i128) {
        let least = if self.is_signed() { -1 << (self.bits() - 1) } else { 0 };
        (least, least + (1 << self.bits()) - 1)
    }

    pub fn is_true(self, bits: u64) -> bool {
        if self.is_float() { self.real(bits) != 0.0 } else { bits != 0 }
    }

    /// NaNs are all alike.
    pub fn is_same(self, a: u64, b: u64) -> bool {
        a == b || self.is_float() && self.real(a).is_nan() && self.real(b).is_nan()
    }
}

pub fn convert(from: Scalar, to: Scalar, saturates: bool, bits: u64) -> Result<u64, Undefined> {
    let whole = if from.is_float() { from.real(bits) as i128 } else { from.integer(bits) };
    let (least, greatest) = to.range();
    Ok(match to {
        _ if to.is_float() && from.is_float() => to.round(from.real(bits)),
        Scalar::Float => (whole as f32).to_bits().into(),
        Scalar::Double => (whole as f64).to_bits(),
        _ if saturates => to.wrap(whole.clamp(least, greatest)),
        _ if from.is_float() => return Err(Undefined("a float is cast to an integer")),
        _ => to.wrap(whole),
    })
}

/// `ty` is that of the operands.
pub fn apply(name: &str, ty: Scalar, operands: &[u64]) -> Result<u64, Undefined> {
    let operand = |index: usize| operands.get(index).copied().unwrap_or(0);
    let order = match ty.is_float() {
        true => ty.real(operand(0)).partial_cmp(&ty.real(operand(1))),
        false => Some(ty.integer(operand(0)).cmp(&ty.integer(operand(1)))),
    };
    Ok(match name {
        "<" => order.is_some_and(|order| order.is_lt()).into(),
        "<=" => order.is_some_and(|order| order.is_le()).into(),
        ">" => order.is_some_and(|order| order.is_gt()).into(),
        ">=" => order.is_some_and(|order| order.is_ge()).into(),
        "==" => order.is_some_and(|order| order.is_eq()).into(),
        "!=" => order.is_none_or(|order| order.is_ne()).into(),
        "!" => (!ty.is_true(operands[0])).into(),
        _ if ty.is_float() => ty.round(on_floats(name, ty, operands.len(), [0, 1, 2].map(|at| ty.real(operand(at))))),
        _ => ty.wrap(on_integers(name, ty, operands.len(), [0, 1, 2].map(|at| ty.integer(operand(at))))?),
    })
}

/// Rounding to `f64` and then to `f32` is the same as rounding once, for all of these but `fma`.
fn on_floats(name: &str, ty: Scalar, count: usize, [a, b, c]: [f64; 3]) -> f64 {
    match name {
        "-" if count == 1 => -a,
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        "fma" if ty == Scalar::Float => (a as f32).mul_add(b as f32, c as f32).into(),
        "fma" => a.mul_add(b, c),
        "fabs" => a.abs(),
        "floor" => a.floor(),
        "rint" => a.round_ties_even(),
        "sqrt" => a.sqrt(),
        _ => unreachable!("`{name}` is not generated for floats"),
    }
}

fn on_integers(name: &str, ty: Scalar, count: usize, [a, b, c]: [i128; 3]) -> Result<i128, Undefined> {
    let ((least, greatest), shift) = (ty.range(), b as u32 % ty.bits());
    let checked = |number: i128| match ty.is_signed() && !(least..=greatest).contains(&number) {
        true => Err(Undefined("a signed number overflows")),
        false => Ok(number),
    };
    let unsigned = i128::from(ty.wrap(a));
    Ok(match name {
        "-" if count == 1 => checked(-a)?,
        "+" => checked(a + b)?,
        "-" => checked(a - b)?,
        "*" => checked(a.wrapping_mul(b))?,
        "/" | "%" if b == 0 => return Err(Undefined("a divisor is zero")),
        "/" => checked(a / b)?,
        "%" => a - checked(a / b)? * b,
        "~" => !a,
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "<<" => a << shift,
        ">>" => a >> shift,
        "min" => a.min(b),
        "max" => a.max(b),
        "clamp" if b > c => return Err(Undefined("a clamp's limits cross")),
        "clamp" => a.clamp(b, c),
        "add_sat" => (a + b).clamp(least, greatest),
        "mul_hi" => a.wrapping_mul(b) >> ty.bits(),
        "rotate" => unsigned << shift | unsigned >> (ty.bits() - shift),
        "bitselect" => a & !c | b & c,
        "popcount" => unsigned.count_ones().into(),
        "clz" => (unsigned.leading_zeros() + ty.bits() - 128).into(),
        _ => unreachable!("`{name}` is not generated for integers"),
    })
}
