//! Compiles OpenCL C to the IR.
//!
//! The preprocessor gives tokens. `parse` knows the grammar and hands each phrase to `check`, which knows the rules and
//! builds the typed tree of `ast`. `lower` turns the tree into IR, and also evaluates constant expressions, by lowering
//! them with folding. Built-ins are parsed from the standard library's index when the program first names them.

mod ast;
mod check;
mod lower;
mod options;
mod parse;
mod predefined;
mod type_name;
mod types;

use std::sync::atomic::{AtomicU64, Ordering};

pub use jetcl_preprocess::Header;
use jetcl_preprocess::{Bump, Context, Environment, Preprocessor, Span, Token};
pub use options::{OptionError, Options};

use crate::check::Checker;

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
pub fn compile(source: &[u8], options: &Options, headers: &[Header<'_>]) -> Outcome {
    let arena = Bump::with_capacity(ARENA_START);
    let mut checker = Checker::new(Context::new(&arena, jetcl_stdlib::TEXT), options);
    let tokens = preprocess(&mut checker.context, source, options, headers);
    if checker.context.diagnostics.is_stopped() {
        return finish(checker, Vec::new());
    }
    let preprocessed = jetcl_preprocess::self_contained_text(&checker.context, &tokens);
    parse::translation_unit(&mut checker, tokens);
    finish(checker, preprocessed)
}

/// Compiles every overload of one name in the standard library, to test the library.
pub fn compile_built_in(name: &str) -> Outcome {
    let (arena, options) = (Bump::new(), Options::default());
    let mut checker = Checker::new(Context::new(&arena, jetcl_stdlib::TEXT), &options);
    parse::built_in(&mut checker, name);
    finish(checker, Vec::new())
}

/// A name for a block in a function. The runtime finds an enqueued block by name, so no two units may share one.
pub fn block_name(function: &str) -> String {
    static BLOCKS: AtomicU64 = AtomicU64::new(0);
    format!("{}{function}.{}", jetcl_ir::BLOCK_PREFIX, BLOCKS.fetch_add(1, Ordering::Relaxed))
}

/// Enough for a small program, and below the size at which the allocator maps fresh pages.
const ARENA_START: usize = 60 << 10;

fn preprocess(context: &mut Context<'_>, source: &[u8], options: &Options, headers: &[Header<'_>]) -> Vec<Token> {
    context.diagnostics.hides_warnings = options.no_warnings;
    context.diagnostics.warnings_are_errors = options.warnings_are_errors;
    if !options.language_is_supported() {
        let jetcl_stdlib::Version(major, minor, _) = options.language_version();
        context.fatal(Span::NONE, format_args!("OpenCL C {major}.{minor} is not supported"));
    }
    let predefined = &|name: &[u8]| predefined::definition(name, options);
    let mut preprocessor =
        Preprocessor::new(context, Environment { headers, include_dirs: &options.include_dirs, predefined });
    for define in &options.defines {
        preprocessor.define(define);
    }
    preprocessor.run("<source>", source)
}

fn finish(mut checker: Checker<'_>, preprocessed: Vec<u8>) -> Outcome {
    let mut unit = None;
    if !checker.context.diagnostics.has_errors() {
        match lower::unit(&checker.context, checker.options, &checker.functions, &checker.statics) {
            Ok(module) => unit = Some(Unit { module, preprocessed }),
            Err((span, message)) => checker.context.error(span, message),
        }
    }
    Outcome { log: checker.context.diagnostics.log, unit }
}
