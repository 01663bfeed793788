//! The `jetcl` command, run as a user would.

use std::path::{Path, PathBuf};
use std::process::Command;

use jetcl_conformance::built_library;

/// Gives the exit status, and what was written to stdout and then to stderr.
fn jetcl(arguments: &[&str], variables: &[(&str, &Path)]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_jetcl"));
    let output = command
        .args(arguments)
        .env("JETCL_LIBRARY", built_library())
        .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"))
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

#[test]
fn check_names_the_file_and_finds_headers_beside_it() {
    let folder = folder("check \"quoted\" folder");
    let file = folder.join("a kernel.cl");
    std::fs::write(folder.join("value.h"), "#define VALUE (EXTRA)\n").unwrap();
    std::fs::write(&file, "#include \"value.h\"\nkernel void k(global int *x) { *x = VALUE; }\n").unwrap();
    let file = file.to_str().unwrap();
    assert_eq!(jetcl(&["check", file, "--", "-DEXTRA=1 + 2"], &[]), (0, String::new()));
    let (status, text) = jetcl(&["check", file], &[]);
    assert!(status == 1 && text.contains(&format!("{file}:2:")) && text.contains("EXTRA"), "{text}");
    assert_eq!(jetcl(&["check", file, "--", "-O9"], &[]), (2, "jetcl: unknown option '-O9'\n".to_owned()));
    assert_eq!(jetcl(&["check", "no such file.cl"], &[]).0, 2);
}

#[test]
fn explain_points_at_the_line_that_gathers() {
    let file = folder("explain").join("two.cl");
    let source = "kernel void plain(global int *x) { x[get_global_id(0)] = 1; }
        kernel void indirect(global int *x, global int *y) {
            x[get_global_id(0)] = y[x[get_global_id(0)]];
        }";
    std::fs::write(&file, source).unwrap();
    let explain = |kernel| jetcl(&["explain", file.to_str().unwrap(), "--kernel", kernel], &[]);
    let (status, text) = explain("indirect");
    assert!(status == 0 && text.lines().any(|line| line.contains("two.cl:3") && line.contains("gather")), "{text}");
    assert!(!explain("plain").1.contains("gather"));
    assert_eq!(explain("absent").0, 2);
}

#[test]
fn run_passes_on_arguments_and_the_exit_status() {
    let script = "echo \"$0\" $(cat \"$OCL_ICD_VENDORS\"/*); exit 7";
    let expected = format!("$(two words) {}\n", built_library().canonicalize().unwrap().display());
    assert_eq!(jetcl(&["run", "--", "sh", "-c", script, "$(two words)"], &[]), (7, expected));
    assert_eq!(jetcl(&["run", "no-such-application"], &[]).0, 127);
}

#[test]
fn doctor_says_how_to_register_and_then_is_content() {
    let vendors = folder("vendors");
    let (status, text) = jetcl(&["doctor"], &[("OCL_ICD_VENDORS", &vendors)]);
    assert!(
        status == 1 && text.contains("ok      kernel: ran on JetCL") && text.contains("FAILED  registered"),
        "{text}"
    );
    std::fs::write(vendors.join("jetcl.icd"), format!("{}\n", built_library().display())).unwrap();
    assert_eq!(jetcl(&["doctor"], &[("OCL_ICD_VENDORS", &vendors)]).0, 0);
}

#[test]
fn a_trace_gains_each_runs_builds_and_commands() {
    let trace = folder("trace").join("trace.json");
    for runs in 1..=2 {
        jetcl(&["doctor"], &[("JETCL_TRACE", &trace)]);
        let text = std::fs::read_to_string(&trace).unwrap();
        assert!(text.starts_with("[\n{") && text.matches('[').count() == 1, "{text}");
        assert_eq!(text.matches(r#""cat":"build""#).count(), runs);
        assert!(text.lines().any(|line| line.contains(r#""cat":"command""#) && line.contains(r#""name":"triple""#)));
    }
}
