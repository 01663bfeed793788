//! What the targets share.

use jetcl_frontend::Outcome;

/// Runs on a stack as large as the one that the driver gives the compiler.
pub fn on_large_stack(run: impl FnOnce()) {
    stacker::grow(64 << 20, run);
}

/// A compilation either gives valid IR or says why not.
pub fn check(outcome: &Outcome) {
    let Some(unit) = &outcome.unit else { return assert!(outcome.log.contains("error: ")) };
    for func in unit.module.functions.values().filter_map(|func| func.body.as_ref()) {
        jetcl_ir::verify(func).unwrap();
    }
    _ = jetcl_ir::link(vec![unit.module.clone()], false);
}
