//! OpenCL C's `printf`. Each call's text goes straight to the C library's `stdout`, so no buffer can overflow.
//!
//! The arguments arrive as records: a header of 8 bytes (kind, element size, element count), then the elements, padded
//! to a multiple of 8 bytes. A record says what it holds, so a format that does not match it cannot misread memory.

use std::ffi::{CStr, CString, c_char, c_int};

const HEADER_BYTES: usize = 8;
const KIND_FLOAT: u8 = 1;
const KIND_POINTER: u8 = 2;
/// The greatest width or precision, which bounds the text of one call.
const WIDEST_FIELD: usize = 1 << 20;

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

/// # Safety
///
/// The compiler passes a string and the records. Strings among them may be wild, which faults with no lock held.
pub(crate) unsafe extern "C" fn host_printf(
    _services: usize,
    format: *const c_char,
    records: *const u8,
    bytes: u32,
) -> c_int {
    // SAFETY: as above.
    unsafe {
        let records = if bytes == 0 { &[] } else { std::slice::from_raw_parts(records, bytes as usize) };
        let Some(text) = render(CStr::from_ptr(format).to_bytes(), records) else { return -1 };
        if libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout) == text.len() { 0 } else { -1 }
    }
}

pub(crate) fn flush() {
    // SAFETY: the C library's streams may be used from any thread.
    unsafe { libc::fflush(stdout) };
}

/// One argument.
struct Record<'a> {
    kind: u8,
    element_bytes: usize,
    elements: &'a [u8],
}

/// A conversion specification, less its vector size, which the record has too.
struct Conversion {
    /// The flags, width and precision.
    layout: String,
    /// The size that the length modifier names.
    integer_bytes: Option<usize>,
    letter: u8,
}

/// Gives `None` if the format is malformed or does not match the arguments.
unsafe fn render(mut format: &[u8], mut records: &[u8]) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    while let Some(&byte) = format.split_off_first() {
        if byte != b'%' || skip(&mut format, b"%") {
            text.push(byte);
            continue;
        }
        let conversion = Conversion::parse(&mut format, &mut records)?;
        let record = Record::take(&mut records)?;
        for (index, bits) in record.values().enumerate() {
            if index > 0 {
                text.push(b',');
            }
            // SAFETY: the caller answers for the strings.
            text.extend(unsafe { conversion.print(&record, bits) }?);
        }
    }
    Some(text)
}

impl<'a> Record<'a> {
    fn take(records: &mut &'a [u8]) -> Option<Record<'a>> {
        let header = records.split_off(..HEADER_BYTES)?;
        let (kind, element_bytes) = (header[0], usize::from(header[1]));
        let bytes = element_bytes * usize::from(header[2]);
        let elements = &records.split_off(..bytes.next_multiple_of(8))?[..bytes];
        (1..=8).contains(&element_bytes).then_some(Record { kind, element_bytes, elements })
    }

    fn values(&self) -> impl Iterator<Item = u64> {
        let value = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        self.elements.chunks(self.element_bytes).map(value)
    }
}

impl Conversion {
    fn parse(format: &mut &[u8], records: &mut &[u8]) -> Option<Conversion> {
        let mut layout = take_while(format, |byte| b"-+ #0".contains(byte)).to_owned();
        layout += &field(format, records)?.map_or(String::new(), |width| width.to_string());
        if skip(format, b".") {
            // A negative precision counts as none.
            if let precision @ 0.. = field(format, records)?.unwrap_or(0) {
                layout += &format!(".{precision}");
            }
        }
        if skip(format, b"v") {
            take_while(format, u8::is_ascii_digit);
        }
        let lengths: [(&[u8], usize); 7] =
            [(b"hh", 1), (b"hl", 4), (b"h", 2), (b"ll", 8), (b"l", 8), (b"z", 8), (b"t", 8)];
        let integer_bytes = lengths.into_iter().find(|(length, _)| skip(format, length)).map(|(_, bytes)| bytes);
        Some(Conversion { layout, integer_bytes, letter: *format.split_off_first()? })
    }

    unsafe fn print(&self, record: &Record<'_>, bits: u64) -> Option<Vec<u8>> {
        let specification = |length| CString::new(format!("%{}{length}{}", self.layout, char::from(self.letter))).ok();
        let unused_bits = 64 - 8 * self.integer_bytes.unwrap_or(4).min(record.element_bytes);
        macro_rules! print {
            ($length:literal, $value:expr) => {{
                let (specification, value) = (specification($length)?, $value);
                // SAFETY: the specification has one conversion, which takes this type of value.
                measure_and_write(|text, size| unsafe { libc::snprintf(text, size, specification.as_ptr(), value) })
            }};
        }
        match (self.letter, record.kind) {
            (b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G', KIND_FLOAT) => {
                let value = match record.element_bytes {
                    2 => half::f16::from_bits(bits as u16).to_f64(),
                    4 => f32::from_bits(bits as u32).into(),
                    _ => f64::from_bits(bits),
                };
                // The sign of a NaN means nothing, and differs between back ends.
                print!("", if value.is_nan() { f64::NAN } else { value })
            }
            (_, KIND_FLOAT) => None,
            (b'd' | b'i', _) => print!("ll", (bits << unused_bits) as i64 >> unused_bits),
            (b'o' | b'u' | b'x' | b'X', _) => print!("ll", bits << unused_bits >> unused_bits),
            (b'c', _) => print!("", bits as c_int),
            (b'p', _) | (b's', KIND_POINTER) => print!("", bits as *const c_char),
            _ => None,
        }
    }
}

/// A width or precision, from the format or for `*` from the arguments. The inner `None` means that there is none.
fn field(format: &mut &[u8], records: &mut &[u8]) -> Option<Option<i32>> {
    let value = if skip(format, b"*") {
        Record::take(records)?.values().next()? as i32
    } else {
        match take_while(format, u8::is_ascii_digit) {
            "" => return Some(None),
            digits => digits.parse().ok()?,
        }
    };
    (value.unsigned_abs() as usize <= WIDEST_FIELD).then_some(Some(value))
}

fn measure_and_write(write: impl Fn(*mut c_char, usize) -> c_int) -> Option<Vec<u8>> {
    let length = usize::try_from(write(std::ptr::null_mut(), 0)).ok()?;
    let mut text = vec![0; length + 1];
    write(text.as_mut_ptr().cast(), text.len());
    text.pop();
    Some(text)
}

fn skip(format: &mut &[u8], prefix: &[u8]) -> bool {
    format.strip_prefix(prefix).map(|rest| *format = rest).is_some()
}

/// `wanted` accepts only ASCII.
fn take_while<'a>(format: &mut &'a [u8], wanted: impl Fn(&u8) -> bool) -> &'a str {
    let length = format.iter().take_while(|byte| wanted(byte)).count();
    format.split_off(..length).and_then(|taken| str::from_utf8(taken).ok()).unwrap_or_default()
}
