//! Compiles OpenCL C to the IR.

mod options;

pub use options::{OptionError, Options};

/// A header that `clCompileProgram` supplies by name.
#[derive(Clone, Copy)]
pub struct Header<'a> {
    pub name: &'a str,
    pub source: &'a [u8],
}

pub struct Outcome {
    /// Warnings and errors. Empty after a clean build.
    pub log: String,
    /// Absent if there was an error.
    pub unit: Option<Unit>,
}

pub struct Unit {
    /// To be passed through [`jetcl_ir::link`], even when it is alone.
    pub module: jetcl_ir::Module,
    /// Text that needs no header and gives the same module when compiled with the same options.
    pub preprocessed: Vec<u8>,
}

/// Compiles one unit. It needs a stack of 64 MiB for the most deeply nested source that it accepts.
pub fn compile(_source: &[u8], options: &Options, _headers: &[Header<'_>]) -> Outcome {
    let reason = if options.language_is_supported() { "the parser is not built yet" } else { "unsupported -cl-std" };
    Outcome { log: format!("error: {reason}\n"), unit: None }
}
