//! Runs suites of a Khronos CTS that the user has built, each sub-test in its own process, and prints a table.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use clap::{Arg, ArgAction, value_parser};
use wait_timeout::ChildExt;

/// Each suite's name, and its command line within `test_conformance`.
const SUITES: &[(&str, &str)] = &[
    ("computeinfo", "computeinfo/test_computeinfo"),
    ("basic", "basic/test_basic"),
    ("api", "api/test_api"),
    ("compiler", "compiler/test_compiler"),
    ("buffers", "buffers/test_buffers"),
    ("events", "events/test_events"),
    ("profiling", "profiling/test_profiling"),
    ("mem_host_flags", "mem_host_flags/test_mem_host_flags"),
    ("multiple_device_context", "multiple_device_context/test_multiples"),
    ("device_timer", "device_timer/test_device_timer"),
    ("device_partition", "device_partition/test_device_partition"),
    ("thread_dimensions", "thread_dimensions/test_thread_dimensions"),
    ("allocations", "allocations/test_allocations single 5"),
    ("allocations_multiple", "allocations/test_allocations multiple 5"),
    // This suite drops its first argument.
    ("non_uniform_work_group", "non_uniform_work_group/test_non_uniform_work_group cpu"),
    ("SVM", "SVM/test_svm"),
    ("commonfns", "commonfns/test_commonfns"),
    ("geometrics", "geometrics/test_geometrics"),
    ("relationals", "relationals/test_relationals"),
    ("select", "select/test_select"),
    ("integer_ops", "integer_ops/test_integer_ops"),
    ("contractions", "contractions/test_contractions"),
    ("half", "half/test_half"),
    ("conversions", "conversions/test_conversions"),
    ("math_brute_force", "math_brute_force/test_bruteforce"),
    ("vectors", "vectors/test_vectors"),
    ("atomics", "atomics/test_atomics"),
    ("c11_atomics", "c11_atomics/test_c11_atomics"),
    ("printf", "printf/test_printf"),
    ("generic_address_space", "generic_address_space/test_generic_address_space"),
    ("workgroups", "workgroups/test_workgroups"),
    ("subgroups", "subgroups/test_subgroups"),
    ("image_info", "images/clGetInfo/test_cl_get_info"),
    ("image_methods", "images/kernel_image_methods/test_kernel_image_methods"),
    ("image_read_write", "images/clReadWriteImage/test_cl_read_write_images"),
    ("image_copy", "images/clCopyImage/test_cl_copy_images"),
    ("image_fill", "images/clFillImage/test_cl_fill_images"),
    ("image_samplerless", "images/samplerlessReads/test_samplerless_reads"),
    ("image_nearest", "images/kernel_read_write/test_image_streams CL_FILTER_NEAREST"),
    ("image_linear", "images/kernel_read_write/test_image_streams read CL_FILTER_LINEAR"),
    ("mipmap_read_write", "images/clReadWriteImage/test_cl_read_write_images test_mipmaps"),
    ("mipmap_copy", "images/clCopyImage/test_cl_copy_images test_mipmaps"),
    ("mipmap_kernels", "images/kernel_read_write/test_image_streams test_mipmaps CL_FILTER_NEAREST"),
    ("spirv_new", "spirv_new/test_spirv_new"),
    ("pipes", "pipes/test_pipes"),
    ("device_execution", "device_execution/test_device_execution"),
    ("command_buffer", "extensions/cl_khr_command_buffer/test_cl_khr_command_buffer"),
    (
        "mutable_dispatch",
        "extensions/cl_khr_command_buffer/cl_khr_command_buffer_mutable_dispatch/test_cl_khr_mutable_dispatch",
    ),
    ("buffer_device_address", "extensions/cl_ext_buffer_device_address/test_cl_ext_buffer_device_address"),
    ("kernel_clock", "extensions/cl_khr_kernel_clock/test_cl_khr_kernel_clock"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Pass,
    Skip,
    Fail,
}

struct Runner {
    suites: PathBuf,
    /// Holds the driver's registration, and each sub-test's log and result.
    output: PathBuf,
    time_limit: Duration,
    resumes: bool,
    /// For every suite.
    options: Vec<String>,
}

fn main() -> ExitCode {
    let path = |name: &'static str| Arg::new(name).long(name).value_name("PATH").value_parser(value_parser!(PathBuf));
    let arguments = clap::Command::new("cts")
        .about("Runs the Khronos OpenCL CTS on a driver, in wimpy mode. JETCL_BACKEND is passed on.")
        .arg(path("cts").required(true).help("The CTS's build directory"))
        .arg(path("library").help("The driver [default: the one built with this program]"))
        .arg(path("output").default_value("target/cts").help("Where logs and results go"))
        .arg(
            Arg::new("seconds")
                .long("seconds")
                .default_value("600")
                .value_parser(value_parser!(u64))
                .help("The time limit of a sub-test"),
        )
        .arg(Arg::new("resume").long("resume").action(ArgAction::SetTrue).help("Keep earlier passes and skips"))
        .arg(
            Arg::new("suites")
                .value_name("SUITE[:SUB_TEST,...]")
                .num_args(0..)
                .help("A sub-test may end in * [default: all]"),
        )
        .arg(
            Arg::new("options")
                .value_name("OPTION")
                .num_args(0..)
                .last(true)
                .help("For the suites, such as small_images"),
        )
        .after_help(format!("Suites: {}", SUITES.iter().map(|suite| suite.0).collect::<Vec<_>>().join(" ")))
        .get_matches();
    let path = |name| arguments.get_one::<PathBuf>(name).cloned();
    let runner = Runner {
        suites: path("cts").unwrap_or_default().join("test_conformance"),
        output: path("output").unwrap_or_default(),
        time_limit: Duration::from_secs(arguments.get_one("seconds").copied().unwrap_or_default()),
        resumes: arguments.get_flag("resume"),
        options: arguments.get_many("options").into_iter().flatten().cloned().collect(),
    };
    let wanted: Vec<&str> = match arguments.get_many::<String>("suites") {
        Some(names) => names.map(String::as_str).collect(),
        None => SUITES.iter().map(|suite| suite.0).collect(),
    };
    match runner.run(&path("library").unwrap_or_else(jetcl_conformance::built_library), &wanted) {
        Ok(0) => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("cts: {error}");
            ExitCode::from(2)
        }
    }
}

impl Runner {
    /// Gives the number of failures.
    fn run(&self, library: &Path, wanted: &[&str]) -> io::Result<usize> {
        // A run is of one driver, even if it is built again meanwhile.
        let copy = std::path::absolute(self.output.join("vendors/driver.so"))?;
        fs::create_dir_all(self.output.join("vendors"))?;
        fs::copy(library, copy.with_extension("new"))?;
        fs::rename(copy.with_extension("new"), &copy)?;
        fs::write(copy.with_extension("icd"), copy.as_os_str().as_encoded_bytes())?;
        println!(
            "| Suite | Pass | Skip | Fail | Seconds | Skipped | Failed |\n| --- | --- | --- | --- | --- | --- | --- |"
        );
        wanted.iter().map(|selection| self.run_suite(selection)).sum()
    }

    fn run_suite(&self, selection: &str) -> io::Result<usize> {
        let (suite, patterns) = selection.split_once(':').unwrap_or((selection, "*"));
        let known = SUITES.iter().find(|known| known.0 == suite);
        let &(_, command_line) =
            known.ok_or_else(|| io::Error::other(format!("'{suite}' is not a suite; see --help")))?;
        let matches = |name: &&str| {
            patterns.split(',').any(|it| it.strip_suffix('*').map_or(*name == it, |start| name.starts_with(start)))
        };
        let listing = self.command(command_line)?.arg("--list").output()?.stdout;
        let listing = String::from_utf8_lossy(&listing);
        let names: Vec<&str> = listing.lines().filter_map(|line| line.strip_prefix('\t')).filter(matches).collect();
        if names.is_empty() {
            return Err(io::Error::other(format!("'{selection}' names no sub-test")));
        }

        fs::create_dir_all(self.output.join(suite))?;
        let start = Instant::now();
        let verdicts =
            names.iter().map(|name| self.run_test(suite, command_line, name)).collect::<io::Result<Vec<_>>>()?;
        let [passed, skipped, failed] = [Verdict::Pass, Verdict::Skip, Verdict::Fail].map(|wanted| {
            names
                .iter()
                .zip(&verdicts)
                .filter(|(_, verdict)| **verdict == wanted)
                .map(|(name, _)| *name)
                .collect::<Vec<_>>()
        });
        let counts =
            [passed.len(), skipped.len(), failed.len(), start.elapsed().as_secs() as usize].map(|it| it.to_string());
        println!("| {suite} | {} | {} | {} |", counts.join(" | "), skipped.join(" "), failed.join(" "));
        Ok(failed.len())
    }

    fn run_test(&self, suite: &str, command_line: &str, name: &str) -> io::Result<Verdict> {
        let result = std::path::absolute(self.output.join(suite).join(format!("{name}.json")))?;
        let earlier = read_verdict(&result, name);
        if self.resumes && earlier != Verdict::Fail {
            return Ok(earlier);
        }
        fs::write(&result, "")?;
        let log = File::create(result.with_extension("log"))?;
        let mut command = self.command(command_line)?;
        // The conversions suite would take its one sub-test's name for a conversion's, run nothing, and pass.
        command.arg("--wimpy").args((name != "conversions").then_some(name));
        command.env("CL_CONFORMANCE_RESULTS_FILENAME", &result);
        let mut child = command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?).spawn()?;
        let status = child.wait_timeout(self.time_limit)?;
        if !status.is_some_and(|status| status.success()) {
            child.kill()?;
            child.wait()?;
            let ending = status.map_or("ran out of time".to_owned(), |status| status.to_string());
            io::Write::write_all(&mut &log, format!("\ncts: {ending}\n").as_bytes())?;
            fs::write(&result, "")?;
        }
        Ok(read_verdict(&result, name))
    }

    /// A suite runs in its own directory, where it keeps its headers and modules.
    fn command(&self, command_line: &str) -> io::Result<Command> {
        let mut words = command_line.split(' ');
        let program = self.suites.join(words.next().unwrap_or_default());
        let program =
            program.canonicalize().map_err(|error| io::Error::other(format!("{}: {error}", program.display())))?;
        let mut command = Command::new(&program);
        command.args(words).args(&self.options).current_dir(program.parent().unwrap_or(&program));
        command.env("OCL_ICD_VENDORS", self.output.join("vendors").canonicalize()?).env_remove("OCL_ICD_FILENAMES");
        Ok(command)
    }
}

/// Anything but a recorded pass or skip is a failure.
fn read_verdict(result: &Path, name: &str) -> Verdict {
    let text = fs::read_to_string(result).unwrap_or_default();
    let says = |word: &str| text.contains(&format!("\"{name}\": \"{word}\""));
    [("pass", Verdict::Pass), ("skip", Verdict::Skip)]
        .into_iter()
        .find(|(word, _)| says(word))
        .map_or(Verdict::Fail, |it| it.1)
}
