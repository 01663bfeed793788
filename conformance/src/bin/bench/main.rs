//! Times kernels on a driver beside any others, checks that their results agree, and prints the ratios.

mod case;
mod worker;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use case::{Case, Element, Input};
use clap::{Arg, ArgAction, ArgMatches, value_parser};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// A driver's least times for a case, in seconds.
#[derive(Clone, Copy)]
struct Times {
    run: f64,
    build: f64,
}

const FAILED: Times = Times { run: f64::INFINITY, build: f64::INFINITY };

fn main() -> Outcome<ExitCode> {
    let path = |name: &'static str| Arg::new(name).value_parser(value_parser!(PathBuf));
    let arguments = clap::Command::new("bench")
        .about("Times kernels on a driver beside others. A ratio is the fastest other driver's time over this one's")
        .arg(path("cases").value_name("CASE.cl").num_args(1..).required(true))
        .arg(path("driver").long("driver").value_name("LIBRARY").help("The driver to judge [default: JetCL as built]"))
        .arg(path("peer").long("peer").value_name("LIBRARY").action(ArgAction::Append).help("A driver to compare with"))
        .arg(
            Arg::new("size")
                .long("size")
                .value_parser(["large", "small"])
                .num_args(1)
                .default_values(["large", "small"]),
        )
        .arg(
            Arg::new("seconds")
                .long("seconds")
                .value_parser(value_parser!(f64))
                .default_value("0.3")
                .help("How long to repeat each launch"),
        )
        .arg(path("outputs").long("outputs").hide(true))
        .get_matches();
    let driver = arguments.get_one::<PathBuf>("driver").cloned().unwrap_or_else(jetcl_conformance::built_library);
    let cases: Vec<&PathBuf> = arguments.get_many("cases").into_iter().flatten().collect();
    let sizes: Vec<&String> = arguments.get_many("size").into_iter().flatten().collect();
    if let Some(outputs) = arguments.get_one::<PathBuf>("outputs") {
        worker::measure(
            &driver,
            &Case::read(cases[0], sizes[0])?,
            Duration::try_from_secs_f64(seconds(&arguments))?,
            outputs,
        )?;
        return Ok(ExitCode::SUCCESS);
    }
    let drivers: Vec<&PathBuf> = arguments.get_many("peer").into_iter().flatten().chain([&driver]).collect();
    let mut all_agree = true;
    for size in sizes {
        all_agree &= report(&drivers, &cases, size, seconds(&arguments))?;
    }
    Ok(if all_agree { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn seconds(arguments: &ArgMatches) -> f64 {
    arguments.get_one("seconds").copied().unwrap_or_default()
}

/// Prints a table, and gives whether the last driver ran every case and agreed with some other, if there is one.
fn report(drivers: &[&PathBuf], cases: &[&PathBuf], size: &str, seconds: f64) -> Outcome<bool> {
    let stem = |path: &Path| path.file_prefix().unwrap_or_default().to_string_lossy().into_owned();
    let columns: String = drivers.iter().map(|driver| format!("{:>12}", stem(driver))).collect();
    println!("{:<24}{columns}   ratio   build, ms   ratio", format!("{size}: run, ms"));
    let (mut ratios, mut all_agree) = (Vec::new(), true);
    for &path in cases {
        let (case, scratch) = (Case::read(path, size)?, tempfile::tempdir()?);
        let folders: Vec<PathBuf> = (0..drivers.len()).map(|index| scratch.path().join(index.to_string())).collect();
        let times = drivers
            .iter()
            .zip(&folders)
            .map(|(driver, folder)| run(driver, path, size, seconds, folder))
            .collect::<Outcome<Vec<_>>>()?;
        let ((ours, theirs), (our_folder, their_folders)) =
            (times.split_last().ok_or("no driver")?, folders.split_last().ok_or("no driver")?);
        let agrees = ours.run.is_finite()
            && (theirs.is_empty() || their_folders.iter().any(|other| agree(&case, our_folder, other)));
        let ratio = |time: fn(&Times) -> f64| {
            theirs.iter().map(time).reduce(f64::min).map_or(f64::NAN, |best| best / time(ours))
        };
        let (run, build) = (ratio(|times| times.run), ratio(|times| times.build));
        let cells: String = times.iter().map(|times| format!("{:12.3}", times.run * 1e3)).collect();
        println!(
            "{:<24}{cells}{run:8.2}{:12.2}{build:8.1}{}",
            stem(path),
            ours.build * 1e3,
            if agrees { "" } else { "  WRONG" }
        );
        ratios.extend(agrees.then_some([run, build]));
        all_agree &= agrees;
    }
    let mean = |index: usize| (ratios.iter().map(|pair| pair[index].ln()).sum::<f64>() / ratios.len() as f64).exp();
    let worst = ratios.iter().map(|pair| pair[0]).fold(f64::NAN, f64::min);
    println!(
        "{size}: run {:.2}x (worst {worst:.2}x), build {:.1}x, {} of {} cases agree\n",
        mean(0),
        mean(1),
        ratios.len(),
        cases.len()
    );
    Ok(all_agree)
}

/// Runs a worker with empty caches.
fn run(driver: &Path, case: &Path, size: &str, seconds: f64, folder: &Path) -> Outcome<Times> {
    std::fs::create_dir(folder)?;
    let mut worker = Command::new(std::env::current_exe()?);
    worker.arg(case).arg("--driver").arg(driver).arg("--outputs").arg(folder).args([
        "--size",
        size,
        "--seconds",
        &seconds.to_string(),
    ]);
    let output = worker
        .envs(["XDG_CACHE_HOME", "POCL_CACHE_DIR"].map(|name| (name, folder)))
        .stderr(Stdio::inherit())
        .output()?;
    let figures: Vec<f64> = String::from_utf8_lossy(&output.stdout).split_whitespace().flat_map(str::parse).collect();
    Ok(if let (&[run, build], true) = (&figures[..], output.status.success()) { Times { run, build } } else { FAILED })
}

fn agree(case: &Case, ours: &Path, theirs: &Path) -> bool {
    case.inputs.iter().enumerate().all(|(index, input)| {
        let Input::Memory { contents, image, is_output: true } = input else { return true };
        let [Ok(a), Ok(b)] = [ours, theirs].map(|folder| std::fs::read(folder.join(index.to_string()))) else {
            return false;
        };
        let (a, b) = (numbers(&a, contents.element), numbers(&b, contents.element));
        let relative = match contents.element {
            Element::Integer(_) => 0.0,
            Element::Float => case.tolerance.unwrap_or(1e-4),
            Element::Double => case.tolerance.unwrap_or(1e-10),
        };
        // A pixel may round either way.
        let absolute = if image.is_some() && relative == 0.0 {
            1.0
        } else {
            relative * b.iter().map(|x| x.abs()).sum::<f64>() / b.len() as f64
        };
        let close = a.iter().zip(&b).filter(|(a, b)| (*a - *b).abs() <= absolute + relative * b.abs()).count();
        (a.len() - close) as f64 <= case.outliers * a.len() as f64
    })
}

/// Wide integers count as two, which a double holds exactly.
fn numbers(bytes: &[u8], element: Element) -> Vec<f64> {
    match element {
        Element::Integer(size) => bytes
            .chunks(size.min(4))
            .map(|chunk| chunk.iter().rev().fold(0.0, |sum, &byte| sum * 256.0 + f64::from(byte)))
            .collect(),
        Element::Float => bytemuck::pod_collect_to_vec::<u8, f32>(bytes).into_iter().map(f64::from).collect(),
        Element::Double => bytemuck::pod_collect_to_vec(bytes),
    }
}
