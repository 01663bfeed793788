//! Tuned variants of the benchmark's kernels must give the same bits as their first variants on Cranelift.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use jetcl_conformance::{Driver, Session};

/// The output buffers of a case's last launch.
fn outputs(case: &Path, settings: &[(&str, &str)]) -> BTreeMap<OsString, Vec<u8>> {
    let (folder, mut worker) = (tempfile::tempdir().unwrap(), Command::new(env!("CARGO_BIN_EXE_bench")));
    worker.arg(case).args(["--size", "small", "--seconds", "0", "--outputs"]).arg(folder.path());
    let run = worker.envs(settings.iter().copied()).output().unwrap();
    assert!(run.status.success(), "{} with {settings:?}: {}", case.display(), String::from_utf8_lossy(&run.stderr));
    folder
        .path()
        .read_dir()
        .unwrap()
        .flatten()
        .map(|file| (file.file_name(), std::fs::read(file.path()).unwrap()))
        .collect()
}

fn compare_on(backend: &str) {
    if Session::on_backend(Driver::built(), backend).unwrap().is_none() {
        let _ = writeln!(std::io::stderr(), "skipped: this CPU cannot run {backend}");
        return;
    }
    let batches = Path::new(env!("CARGO_MANIFEST_DIR")).join("benchmarks").read_dir().unwrap();
    for case in batches.flat_map(|batch| batch.unwrap().path().read_dir().unwrap()).map(|file| file.unwrap().path()) {
        let source = std::fs::read_to_string(&case).unwrap();
        // The order of compare-exchanges is free, and decides how floats round.
        if !source.contains("cmpxchg") {
            let expected = outputs(&case, &[("JETCL_BACKEND", "cranelift")]);
            let found = outputs(&case, &[("JETCL_BACKEND", backend), ("JETCL_TUNE", &source.len().to_string())]);
            assert!(!expected.is_empty() && found == expected, "{} differs on {backend}", case.display());
        }
    }
}

#[test]
fn on_avx2() {
    compare_on("avx2");
}

#[test]
fn on_avx512() {
    compare_on("avx512");
}
