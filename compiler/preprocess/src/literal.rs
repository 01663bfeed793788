//! The values of number, character and string tokens.

pub enum Number {
    Integer {
        value: u64,
        is_decimal: bool,
        is_unsigned: bool,
        is_long: bool,
    },
    /// Both roundings are kept, since rounding twice could be off by one place.
    Float {
        double: f64,
        single: f32,
        suffix: FloatSuffix,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FloatSuffix {
    None,
    Half,
    Float,
    Long,
}

pub fn number(text: &[u8]) -> Result<Number, &'static str> {
    let text = str::from_utf8(text).ok().filter(|text| text.is_ascii()).ok_or("invalid character in a number")?;
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let (digits, suffix) = digits.split_at(digit_count(digits, radix.max(10)));
    match (radix, suffix.as_bytes().first()) {
        (16, Some(b'.' | b'p' | b'P')) => return float(&text[2..], 16),
        (8 | 10, Some(b'.' | b'e' | b'E')) => return float(text, 10),
        _ => {}
    }
    let unsigned = suffix.strip_prefix(['u', 'U']).or(suffix.strip_suffix(['u', 'U']));
    let is_long = match unsigned.unwrap_or(suffix) {
        "" => false,
        "l" | "L" | "ll" | "LL" => true,
        _ => return Err("invalid suffix on an integer constant"),
    };
    let value = u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => "integer constant is too large for any type",
        _ => "invalid digit in an integer constant",
    })?;
    Ok(Number::Integer { value, is_decimal: radix == 10, is_unsigned: unsigned.is_some(), is_long })
}

/// The value of a character constant, which is an `int`.
pub fn character(text: &[u8]) -> Result<i32, &'static str> {
    match string(text)?[..] {
        [] => Err("empty character constant"),
        [byte] => Ok((byte as i8).into()),
        ref bytes => Ok(bytes.iter().fold(0, |value, &byte| value << 8 | i32::from(byte))),
    }
}

/// The bytes between the quotes, with their escapes resolved.
pub fn string(text: &[u8]) -> Result<Vec<u8>, &'static str> {
    let [b'"' | b'\'', inside @ .., _] = text else { return Err("wide characters are not supported") };
    let mut bytes = Vec::with_capacity(inside.len());
    let mut rest = inside;
    while let [first, after @ ..] = rest {
        rest = match (first, after) {
            (b'\\', [b'0'..=b'7', ..]) => push_numeric_escape(&mut bytes, after, 8, 3)?,
            (b'\\', [b'x', digits @ ..]) => push_numeric_escape(&mut bytes, digits, 16, usize::MAX)?,
            (b'\\', [size @ (b'u' | b'U'), digits @ ..]) => {
                let (code, after) = escape_value(digits, 16, if *size == b'u' { 4 } else { 8 })?;
                let char = char::from_u32(code).ok_or("invalid universal character name")?;
                bytes.extend_from_slice(char.encode_utf8(&mut [0; 4]).as_bytes());
                after
            }
            (b'\\', [letter, after @ ..]) => {
                let known = b"abefnrtv".iter().position(|known| known == letter);
                bytes.push(known.map_or(*letter, |index| b"\x07\x08\x1b\x0c\n\r\t\x0b"[index]));
                after
            }
            _ => {
                bytes.push(*first);
                after
            }
        };
    }
    Ok(bytes)
}

fn push_numeric_escape<'t>(
    bytes: &mut Vec<u8>,
    digits: &'t [u8],
    radix: u32,
    most: usize,
) -> Result<&'t [u8], &'static str> {
    let (value, rest) = escape_value(digits, radix, most)?;
    bytes.push(value.try_into().map_err(|_| "escape sequence is out of range")?);
    Ok(rest)
}

fn escape_value(text: &[u8], radix: u32, most: usize) -> Result<(u32, &[u8]), &'static str> {
    let digits = text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
    let (count, value) =
        digits.fold((0, 0u32), |(count, value), digit| (count + 1, value.saturating_mul(radix).saturating_add(digit)));
    if count == 0 { Err("escape sequence has no digits") } else { Ok((value, &text[count..])) }
}

fn digit_count(text: &str, radix: u32) -> usize {
    text.bytes().take_while(|&byte| char::from(byte).is_digit(radix)).count()
}

fn float(text: &str, radix: u32) -> Result<Number, &'static str> {
    const INVALID: &str = "invalid floating-point constant";
    let (body, suffix) = match text.as_bytes().last() {
        Some(b'f' | b'F') => (&text[..text.len() - 1], FloatSuffix::Float),
        Some(b'h' | b'H') => (&text[..text.len() - 1], FloatSuffix::Half),
        Some(b'l' | b'L') => (&text[..text.len() - 1], FloatSuffix::Long),
        _ => (text, FloatSuffix::None),
    };
    if radix == 10 {
        let (double, single) = (body.parse().map_err(|_| INVALID)?, body.parse().map_err(|_| INVALID)?);
        return Ok(Number::Float { double, single, suffix });
    }
    let (mantissa, exponent) = hexadecimal_parts(body).ok_or(INVALID)?;
    let double = f64::from_bits(nearest_float(mantissa, exponent, 53, 1023));
    let single = f32::from_bits(nearest_float(mantissa, exponent, 24, 127) as u32);
    Ok(Number::Float { double, single, suffix })
}

/// A mantissa and a power of two. Digits that do not fit leave their trace in the lowest bit.
fn hexadecimal_parts(text: &str) -> Option<(u64, i64)> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    (whole.len() + fraction.len() > 0).then_some((mantissa, exponent))
}

/// The bits of the float nearest to `mantissa * 2^exponent`, in a format with this precision and bias.
fn nearest_float(mantissa: u64, exponent: i64, precision: i64, bias: i64) -> u64 {
    let Some(top_bit) = mantissa.checked_ilog2() else { return 0 };
    let scale = (exponent + i64::from(top_bit)).max(1 - bias);
    if scale > bias {
        return ((2 * bias + 1) as u64) << (precision - 1);
    }
    let dropped = (scale - (precision - 1) - exponent).min(66);
    let rounded = if dropped <= 0 {
        mantissa << -dropped
    } else {
        let wide = u128::from(mantissa);
        ((wide + (1 << (dropped - 1)) - 1 + (wide >> dropped & 1)) >> dropped) as u64
    };
    // The leading bit, and any carry out of it, add themselves to the exponent.
    (((scale + bias - 1) as u64) << (precision - 1)) + rounded
}

#[cfg(test)]
mod tests {
    use super::*;

    fn floats(text: &str) -> (f64, f32) {
        let Ok(Number::Float { double, single, .. }) = number(text.as_bytes()) else { panic!("{text} is no float") };
        (double, single)
    }

    #[test]
    fn hexadecimal_floats_round_to_nearest_even() {
        assert_eq!(floats("0x1.8p1"), (3.0, 3.0));
        assert_eq!(floats("0x1.fffffep127f").1, f32::MAX);
        assert_eq!(floats("0x1.ffffffp127f").1, f32::INFINITY);
        assert_eq!(floats("0x1.000001p0f").1, 1.0);
        assert_eq!(floats("0x1.00000100000000000000001p0f").1, 1.0 + f32::EPSILON);
        assert_eq!(floats("0x1p-149f").1, f32::from_bits(1));
        assert_eq!(floats("0x1p-150f").1, 0.0);
        assert_eq!(floats("0x0.0000000000001p-1022").0, f64::from_bits(1));
        assert_eq!(floats("0x1p-2000000000").0, 0.0);
    }

    #[test]
    fn malformed_numbers_are_refused() {
        for text in ["08", "0x", "1f", "1.0x", "0x1.8", "1e", "18446744073709551616", "1uu", "0x.p1", "0b2"] {
            assert!(number(text.as_bytes()).is_err(), "{text}");
        }
    }

    #[test]
    fn escapes_are_resolved() {
        assert_eq!(string(br#""a\n\x41\1012\"\u00e9""#).unwrap(), "a\nAA2\"é".as_bytes());
        assert_eq!(character(br"'\xff'"), Ok(-1));
    }
}
