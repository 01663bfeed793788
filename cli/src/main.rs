//! The `jetcl` command.

mod compile;
mod doctor;

use std::error::Error;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Arg, ArgMatches, Command, value_parser};

type Outcome<T = ExitCode> = Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    let application = Arg::new("application").value_name("APP").required(true).num_args(1..).trailing_var_arg(true);
    let arguments = Command::new("jetcl")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Tools for JetCL, an OpenCL driver for CPUs")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommand(
            Command::new("doctor").about("Check that the driver works and is registered, and say how to mend it"),
        )
        .subcommand(
            Command::new("run")
                .about("Run an application with JetCL as its only OpenCL platform, installed or not")
                .arg(application.value_parser(value_parser!(OsString)).help("The application and its arguments")),
        )
        .subcommands(compile::commands())
        .after_help("The exit status is 0 on success, 1 if a check or a build fails, and 2 for any other trouble.")
        .get_matches();
    let outcome = match arguments.subcommand() {
        Some(("run", arguments)) => run(arguments),
        Some(("check", arguments)) => compile::check(arguments),
        Some(("explain", arguments)) => compile::explain(arguments),
        _ => doctor::examine(),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("jetcl: {error}");
        ExitCode::from(2)
    })
}

/// The driver that came with this command, or the one that `JETCL_LIBRARY` names.
fn find_library() -> Outcome<PathBuf> {
    let program = std::env::current_exe()?;
    let candidates = match std::env::var_os("JETCL_LIBRARY") {
        Some(path) => vec![path.into()],
        None => ["libjetcl.so", "../lib/libjetcl.so"].map(|path| program.with_file_name(path)).into(),
    };
    let found = candidates.iter().find_map(|path: &PathBuf| path.canonicalize().ok());
    Ok(found.ok_or_else(|| format!("the driver is not at {candidates:?}; set JETCL_LIBRARY to its path"))?)
}

/// Returns only if the application cannot be started, with the status that a shell would give.
fn run(arguments: &ArgMatches) -> Outcome {
    let words: Vec<&OsString> = arguments.get_many("application").into_iter().flatten().collect();
    let library = find_library()?;
    // ocl-icd takes a library in the first variable. Khronos's loader finds no folder there, and reads the second.
    let variables = ["OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"].map(|name| (name, &library));
    let error = std::process::Command::new(words[0]).args(&words[1..]).envs(variables).exec();
    eprintln!("jetcl: cannot run {}: {error}", words[0].display());
    Ok(ExitCode::from(if error.kind() == std::io::ErrorKind::NotFound { 127 } else { 126 }))
}
