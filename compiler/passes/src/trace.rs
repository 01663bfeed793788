//! Runs the steps of a pipeline, so that each can be verified and shown.

use std::io::Write;
use std::sync::LazyLock;
use std::time::Instant;

use jetcl_ir::{Function, Label};

/// `JETCL_DUMP=time` shows each step's time and size, and any other value its IR too.
static DUMP: LazyLock<Option<bool>> = LazyLock::new(|| std::env::var_os("JETCL_DUMP").map(|value| value != "time"));

pub fn step(name: &str, run: impl FnOnce() -> Function) -> Function {
    let start = DUMP.map(|_| Instant::now());
    let func = run();
    if let Some(start) = start {
        note(|| format!("{name}: {} instructions, {:.0?}", func.size(Label::BODY), start.elapsed()));
        detail(|| format!("{name}:\n{func}"));
    }
    if cfg!(debug_assertions)
        && let Err(error) = jetcl_ir::verify(&func)
    {
        panic!("`{name}` broke the IR: {error}");
    }
    func
}

/// Adds text to the dump, if it is a full one.
pub fn detail(text: impl FnOnce() -> String) {
    if *DUMP == Some(true) {
        note(text);
    }
}

/// Adds a line to the dump, if there is one.
pub fn note(text: impl FnOnce() -> String) {
    if DUMP.is_some() {
        // Nothing can be done about a closed stderr.
        let _ = writeln!(std::io::stderr(), "; {}", text());
    }
}
