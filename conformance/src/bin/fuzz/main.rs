//! A differential fuzzer: generates kernels, runs them on each back end, and compares every bit with its own
//! evaluation.
//!
//! The generator aims at valid kernels, and the oracle throws out those that race or do anything else undefined. So the
//! shrinker may try any change at all.

mod arithmetic;
mod case;
mod generate;
mod memory;
mod oracle;
mod print;
mod run;
mod shrink;

use std::mem::discriminant;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use arithmetic::Undefined;
use case::Case;
use clap::{Arg, ArgAction, value_parser};
use jetcl_conformance::{BACKENDS, Driver, Session};
use oracle::{Expected, evaluate};
use run::{Failure, check, test_file};

const DRIVERS_CHOICE: &str = "default";

fn choices() -> Vec<&'static str> {
    [DRIVERS_CHOICE].into_iter().chain(BACKENDS).collect()
}

fn command() -> clap::Command {
    let number = |name: &'static str, default: &'static str, help: &'static str| {
        Arg::new(name).long(name).value_parser(value_parser!(u64)).default_value(default).help(help)
    };
    let path = |name: &'static str, help: &'static str| {
        Arg::new(name).long(name).value_parser(value_parser!(PathBuf)).help(help)
    };
    clap::Command::new("fuzz")
        .about("Checks generated kernels against an oracle. Set JETCL_TUNE=1 to reach the variants of hot kernels")
        .arg(number("seed", "0", "The first kernel's seed"))
        .arg(number("count", "1000", "How many kernels to check"))
        .arg(number("seconds", "86400", "When to stop, if that is sooner"))
        .arg(number("failures", "1", "How many failures to stop at"))
        .arg(
            Arg::new("backend")
                .long("backend")
                .value_parser(choices())
                .action(ArgAction::Append)
                .help("In place of all"),
        )
        .arg(path("driver", "Another driver to check"))
        .arg(path("out", "Where shrunk failures are written").default_value("target/fuzz"))
        .arg(Arg::new("print").long("print").action(ArgAction::SetTrue).help("Print each kernel before it runs"))
}

/// The first case from a seed that is well defined.
fn valid_case(seed: u64, prints: bool) -> (Case, Expected) {
    let mut rng = fastrand::Rng::with_seed(seed);
    loop {
        let mut case = generate::generate(&mut rng);
        // Passing one buffer twice often makes a race.
        for _ in 0..1 + usize::from(case.launches.iter().any(|launch| launch.alias.is_some())) {
            match evaluate(&case) {
                Ok(expected) => return (case, expected),
                Err(Undefined(reason)) if prints => println!("// Thrown out, as {reason}."),
                Err(_) => {}
            }
            case.launches.iter_mut().for_each(|launch| launch.alias = None);
        }
    }
}

fn report(session: &Session, case: Case, failure: Failure, path: &Path) -> std::io::Result<()> {
    let fails = |case: &Case| evaluate(case).ok().and_then(|expected| check(session, case, &expected).err());
    let case =
        shrink::shrink(case, |case| fails(case).is_some_and(|other| discriminant(&other) == discriminant(&failure)));
    let failure = fails(&case).unwrap_or(failure).to_string().replace('\n', "\n// ");
    println!("shrunk to {}: {failure}", path.display());
    let expected = evaluate(&case).expect("only valid cases are kept");
    std::fs::write(path, format!("// {failure}\n{}", test_file(&case, &expected)))
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let arguments = command().get_matches();
    let number = |name| *arguments.get_one::<u64>(name).expect("it has a default");
    let folder = arguments.get_one::<PathBuf>("out").expect("it has a default");
    let mut sessions = Vec::new();
    if let Some(path) = arguments.get_one::<PathBuf>("driver") {
        sessions.push(("driver", Session::new(Driver::open(path)?)?));
    } else {
        let names =
            arguments.get_many::<String>("backend").map_or(choices(), |names| names.map(String::as_str).collect());
        for name in names {
            let driver = Driver::built();
            match if name == DRIVERS_CHOICE { Some(Session::new(driver)?) } else { Session::on_backend(driver, name)? }
            {
                Some(session) => sessions.push((name, session)),
                None => println!("skipped: this CPU cannot run the {name} back end"),
            }
        }
    }
    let (deadline, mut checked, mut failures) = (Instant::now() + Duration::from_secs(number("seconds")), 0, 0);
    while checked < number("count") && failures < number("failures") && Instant::now() < deadline {
        let seed = number("seed") + checked;
        let (case, expected) = valid_case(seed, arguments.get_flag("print"));
        if arguments.get_flag("print") {
            println!("// Seed {seed}: {:?}\n{}", case.launches, print::source(&case, &expected));
        }
        let failed = |(name, session)| check(session, &case, &expected).err().map(|failure| (name, session, failure));
        if let Some((name, session, failure)) = sessions.iter().map(|(name, session)| (name, session)).find_map(failed)
        {
            println!("seed {seed} fails on {name}: {failure}");
            std::fs::create_dir_all(folder)?;
            report(session, case, failure, &folder.join(format!("{seed}_{name}.cl")))?;
            failures += 1;
        }
        checked += 1;
    }
    println!("{checked} kernels from seed {}, {failures} failed", number("seed"));
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
