//! Tests for speed by structure: what the first tuned variant of each kernel in `tests/shapes` looks like on AVX-512.
//!
//! A line `//> has TEXT` or `//> lacks TEXT` is about the kernel's explanation and machine-level IR.

mod support;

use std::path::Path;

use jetcl_jit::{Backend, View};

fn explanation(source: &str) -> String {
    let program = support::program(source, Some(Backend::Avx512));
    [View::Summary, View::Ir].map(|view| program.explain(0, view, 0).unwrap()).concat()
}

#[test]
fn kernels_get_the_code_that_they_should() {
    let mut failures = Vec::new();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/shapes").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let source = std::fs::read_to_string(&path).unwrap();
        let text = explanation(&source);
        let expectations: Vec<_> =
            source.lines().filter_map(|line| line.strip_prefix("//> ")?.split_once(' ')).collect();
        assert!(!expectations.is_empty(), "{} expects nothing", path.display());
        let unmet = expectations.into_iter().filter(|&(verb, part)| text.contains(part) != (verb == "has"));
        failures.extend(unmet.map(|(verb, part)| {
            format!("{}: not so that it {verb} `{part}`; {}", path.display(), text.lines().next().unwrap())
        }));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
