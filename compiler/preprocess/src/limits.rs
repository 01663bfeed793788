//! Bounds on a program, which keep the time, memory and stack that a build takes within reach.

/// The source and every inclusion of every header, together.
pub const SOURCE_BYTES: usize = 64 << 20;
/// How many times `#include` may open a file.
pub const INCLUSIONS: usize = 50_000;
pub const INCLUDE_DEPTH: usize = 200;
/// The tokens that are read from files and made by macros, together.
pub const TOKENS: usize = 12_000_000;
/// Brackets, statements, declarators and macro calls within one another.
pub const NESTING: u32 = 2_000;
/// The depth of an expression's tree, which a long chain such as `a + b + c` adds to.
pub const EXPRESSION_DEPTH: u32 = 20_000;
/// The levels of pointers and arrays in one type.
pub const DERIVATIONS: usize = 64;
/// The size of any type.
pub const OBJECT_BYTES: u64 = 1 << 40;
/// The bytes that the initialisers of static variables set, together.
pub const INITIALIZED_BYTES: u64 = 256 << 20;
/// A build stops after this many errors, and keeps quiet after this many warnings.
pub const MESSAGES: u32 = 20;
