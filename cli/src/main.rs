//! The `jetcl` command.

mod compile;
mod doctor;

use std::error::Error;
use std::ffi::OsString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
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
    let mut application = std::process::Command::new(words[0]);
    application.env("OCL_ICD_VENDORS", vendors_folder(&find_library()?)?).env_remove("OCL_ICD_FILENAMES");
    let error = application.args(&words[1..]).exec();
    eprintln!("jetcl: cannot run {}: {error}", words[0].display());
    Ok(ExitCode::from(if error.kind() == std::io::ErrorKind::NotFound { 127 } else { 126 }))
}

/// A folder in the user's cache that registers only this library. A folder is all that every loader accepts.
fn vendors_folder(library: &Path) -> Outcome<PathBuf> {
    let cache = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|cache| cache.is_absolute());
    let cache = cache.or_else(|| Some(std::env::home_dir()?.join(".cache"))).ok_or("set XDG_CACHE_HOME or HOME")?;
    let folder =
        cache.join(format!("jetcl/vendors-{:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(library)));
    let (entry, draft) = (folder.join("jetcl.icd"), folder.join(std::process::id().to_string()));
    if !entry.exists() {
        // Several processes may start at once, and none may see the entry half written.
        std::fs::create_dir_all(&folder)
            .and_then(|()| std::fs::write(&draft, [library.as_os_str().as_encoded_bytes(), b"\n"].concat()))
            .and_then(|()| std::fs::rename(&draft, &entry))
            .map_err(|error| {
                format!("{}: {error}; set XDG_CACHE_HOME to a folder that can be written", folder.display())
            })?;
    }
    Ok(folder)
}
