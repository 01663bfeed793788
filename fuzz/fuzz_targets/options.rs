//! The option parser, and the macro definitions that it hands on.

#![no_main]

use jetcl_frontend::{Options, compile};

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = Options::parse_link(text);
    if let Ok(options) = Options::parse(text) {
        jetcl_fuzz::on_large_stack(|| jetcl_fuzz::check(&compile(b"constant int c = N + F(1, 2);", &options, &[])));
    }
});
