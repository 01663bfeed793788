//! Compiles each file under `diagnostics/`, and compares the log with the `.log` file beside it.
//! `UPDATE=1` rewrites those. A first line of `// options: ...` gives the options.

use std::fs;

use jetcl_frontend::{Header, Options, compile};

const HEADERS: &[Header<'_>] =
    &[Header { name: "faulty.h", source: b"#define HALVE(x) ((x) >> 1)\nint broken(void) { return absent; }\n" }];

#[test]
fn logs_are_as_recorded() {
    let paths = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/diagnostics"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "cl")) {
        let source = fs::read_to_string(&path).unwrap();
        let options = source.lines().next().and_then(|line| line.strip_prefix("// options:")).unwrap_or_default();
        let outcome = compile(source.as_bytes(), &Options::parse(options).unwrap(), HEADERS);
        if std::env::var_os("UPDATE").is_some() {
            fs::write(path.with_extension("log"), &outcome.log).unwrap();
        }
        assert_eq!(outcome.log, fs::read_to_string(path.with_extension("log")).unwrap(), "{}", path.display());
        assert_eq!(outcome.unit.is_none(), outcome.log.contains("error: "), "{}", path.display());
    }
}
