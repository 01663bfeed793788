//! `jetcl check` and `jetcl explain`, which build a file as the driver would.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use jetcl_conformance::sys::{CL_RGBA, CL_UNORM_INT8};
use jetcl_jit::View;
use jetcl_runtime::context::Context;
use jetcl_runtime::device::Device;
use jetcl_runtime::format::Format;
use jetcl_runtime::program::{Origin, Program};

use crate::Outcome;

pub(crate) fn commands() -> [Command; 2] {
    let inputs = [
        Arg::new("file").value_name("FILE.cl").required(true).value_parser(value_parser!(PathBuf)),
        Arg::new("options").value_name("BUILD_OPTION").num_args(0..).last(true).help("As clBuildProgram takes them"),
    ];
    let unit = Arg::new("unit").long("unit").short('c').action(ArgAction::SetTrue);
    let unit = unit.help("Compile without linking, for a file that is part of a program");
    let kernel = Arg::new("kernel").long("kernel").value_name("NAME").help("Explain only this kernel");
    let show = Arg::new("show")
        .long("show")
        .value_name("VIEW")
        .value_parser(["summary", "ir", "code"])
        .default_value("summary");
    [
        Command::new("check").about("Build a file, and print its errors and warnings").args(inputs.clone()).arg(unit),
        Command::new("explain")
            .about("Say how each kernel is vectorised, and what slows each of its lines")
            .after_help("It supposes a large launch, buffers that do not overlap, and RGBA images of bytes.")
            .args(inputs)
            .args([kernel, show.help("`code` is assembly, or Cranelift's IR under JETCL_BACKEND=cranelift")]),
    ]
}

pub(crate) fn explain(arguments: &ArgMatches) -> Outcome {
    let Some(executable) = build(arguments, false)?.and_then(|program| program.last_build().executable.clone()) else {
        return Ok(ExitCode::FAILURE);
    };
    let view = match arguments.get_one::<String>("show").map(String::as_str) {
        Some("ir") => View::Ir,
        Some("code") => View::Code,
        _ => View::Summary,
    };
    let wanted = arguments.get_one::<String>("kernel");
    let kernels = executable.module().kernels.iter().enumerate();
    let chosen: Vec<_> = kernels.filter(|(_, kernel)| wanted.is_none_or(|name| *name == kernel.name)).collect();
    if chosen.is_empty() {
        return Err("the file has no such kernel".into());
    }
    let image_format = Format { order: CL_RGBA, channel_type: CL_UNORM_INT8 }.layout();
    for (index, _) in chosen {
        match writeln!(std::io::stdout(), "{}", executable.explain(index, view, image_format)?.trim_end()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => break,
            written => written?,
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn check(arguments: &ArgMatches) -> Outcome {
    Ok(build(arguments, arguments.get_flag("unit"))?.map_or(ExitCode::FAILURE, |_| ExitCode::SUCCESS))
}

/// Prints the build's log, and gives the program unless it has errors.
fn build(arguments: &ArgMatches, is_unit: bool) -> Outcome<Option<Arc<Program>>> {
    let path: &PathBuf = arguments.get_one("file").ok_or("no file is named")?;
    let source = std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
    let given = arguments.get_many::<String>("options").into_iter().flatten().map(|option| quoted(option));
    let options: Vec<String> = [quoted(&format!("-I{}", folder.display()))].into_iter().chain(given).collect();

    let name = path.to_string_lossy().replace('\\', "\\\\").replace('\n', "\\n");
    let named = [format!("#line 1 {}\n", quoted(&name)).as_bytes(), &source].concat();
    let devices = vec![Device::root().clone()];
    let program = Program::new(Context::new(devices.clone(), Vec::new(), None, None), devices, Origin::Source(named));
    match if is_unit { program.compile(&options.join(" "), &[]) } else { program.build(&options.join(" ")) } {
        Ok(()) => eprint!("{}", program.last_build().log),
        Err(jetcl_runtime::Error::BuildFailed(log)) => {
            eprint!("{log}");
            return Ok(None);
        }
        Err(error) => return Err(error.into()),
    }
    Ok(Some(program))
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\\\""))
}
