//! The reader of program binaries, on raw bytes and on a body whose checksum is right.

#![no_main]

// The module stands alone, and the rest of the runtime would take minutes to instrument.
#[path = "../../runtime/src/binary.rs"]
mod binary;

use binary::{Binary, BinaryKind};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = Binary::parse(bytes);
    // The magic number and the format's version come first, then the body's checksum and length.
    let empty = Binary { kind: BinaryKind::Object, units: Vec::new() }.to_bytes();
    let sealed =
        [&empty[..12], &crc32fast::hash(bytes).to_le_bytes(), &(bytes.len() as u64).to_le_bytes(), bytes].concat();
    if let Ok(binary) = Binary::parse(&sealed) {
        assert_eq!(Binary::parse(&binary.to_bytes()), Ok(binary));
    }
});
