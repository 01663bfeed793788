//! A short seeded run of the differential fuzzer, over first variants and over tuned ones.

use std::process::Command;

fn fuzz(seed: &str, count: &str, environment: &[(&str, &str)]) {
    let arguments = ["--seed", seed, "--count", count, "--out", env!("CARGO_TARGET_TMPDIR")];
    let output =
        Command::new(env!("CARGO_BIN_EXE_fuzz")).args(arguments).envs(environment.iter().copied()).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains(&format!("{count} kernels")), "{report}");
}

#[test]
fn first_variants_agree_with_the_oracle() {
    fuzz("0", "300", &[]);
}

#[test]
fn tuned_variants_agree_with_the_oracle() {
    fuzz("1000", "300", &[("JETCL_TUNE", "1")]);
}
