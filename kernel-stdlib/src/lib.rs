//! OpenCL C's built-in types, macros and functions, written in OpenCL C, and the list of what the device supports.
//!
//! The build script preprocesses the sources and indexes them by name, so that a program pays only for what it names.

mod features;

use std::ops::Range;

pub use features::{DEVICE_VERSION, EXTENSIONS, FEATURES, LANGUAGE_VERSIONS, Named, SUB_GROUP_SIZE, Version};

/// The preprocessed library, which the ranges below refer to.
pub static TEXT: &str = include_str!(concat!(env!("OUT_DIR"), "/library.txt"));

/// One declaration.
pub struct Declaration {
    /// All of it, but for a function's body.
    pub head: Range<usize>,
    pub body: Option<Range<usize>>,
}

/// What declares a name: each overload of a function, or one variable, `typedef` or `enum`.
pub fn declarations(name: &[u8]) -> impl Iterator<Item = Declaration> {
    let lines = find(DECLARATIONS, name).unwrap_or_default();
    let mut next = lines.start;
    TEXT[lines].split_terminator('\n').map(move |line| {
        let (start, end) = (next, next + line.len());
        next = end + 1;
        let tab = line.find('\t').map(|tab| start + tab);
        Declaration { head: start..tab.unwrap_or(end), body: tab.map(|tab| tab + 1..end) }
    })
}

/// Every name that the library declares.
pub fn names() -> impl Iterator<Item = &'static str> {
    DECLARATIONS.iter().map(|Entry([start, end, ..])| &TEXT[*start as usize..*end as usize])
}

/// What follows the name in the `#define` of one of `stdlib.h`'s macros.
pub fn macro_definition(name: &[u8]) -> Option<&'static str> {
    find(MACROS, name).map(|range| &TEXT[range])
}

/// The start and end of a name, then of its text. Offsets need no relocation when the driver is loaded.
struct Entry([u32; 4]);

include!(concat!(env!("OUT_DIR"), "/index.rs"));

fn find(table: &[Entry], name: &[u8]) -> Option<Range<usize>> {
    let index =
        table.binary_search_by_key(&name, |Entry([start, end, ..])| &TEXT.as_bytes()[*start as usize..*end as usize]);
    let Entry([.., start, end]) = table[index.ok()?];
    Some(start as usize..end as usize)
}
