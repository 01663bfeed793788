//! The preprocessor, parser, checker and lowering. What compiles must compile again from its preprocessed text.

#![no_main]

use jetcl_frontend::{Options, compile};

libfuzzer_sys::fuzz_target!(|source: &[u8]| jetcl_fuzz::on_large_stack(|| {
    let options = Options::parse(if source.len().is_multiple_of(4) { "" } else { "-cl-std=CL3.0" }).unwrap();
    let outcome = compile(source, &options, &[]);
    jetcl_fuzz::check(&outcome);
    if let Some(unit) = outcome.unit {
        let again = compile(&unit.preprocessed, &options, &[]);
        assert!(again.unit.is_some(), "{}", again.log);
    }
}));
