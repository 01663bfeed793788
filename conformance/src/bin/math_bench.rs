//! Times each math built-in on ordinary inputs, on the built driver and on any others, and prints a table.
//!
//! A kernel applies one function to each element of an array that fits the caches. Each time is the least of many
//! launches, and the drivers take turns so that they meet the same machine.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{Arg, ArgAction, value_parser};
use jetcl_conformance::{Driver, Grid, Kernel, Memory, Result, Session};

const ELEMENTS: usize = 1 << 18;
const TURNS: usize = 2;

/// Calls in `x` and `y`, and the range that both are drawn from.
const GROUPS: &[(&str, f64, f64)] = &[
    ("exp(x) exp2(x) exp10(x) expm1(x) sinh(x) cosh(x) tanh(x) erf(x) erfc(x)", -5.0, 5.0),
    ("sin(x) cos(x) tan(x) sincos(x,&y)+y sinpi(x) cospi(x) tanpi(x) atan(x) atan2(x,y) asinh(x) cbrt(x)", -50.0, 50.0),
    ("hypot(x,y) fmod(x,y) remainder(x,y) ldexp(x,(int)y) round(x)", -50.0, 50.0),
    ("asin(x) acos(x) atanh(x)", -1.0, 1.0),
    ("log(x) log2(x) log10(x) log1p(x) acosh(x) sqrt(x) rsqrt(x) lgamma(x) tgamma(x)", 1.0, 20.0),
    ("pow(x,y) powr(x,y) pown(x,(int)y) rootn(x,(int)y)", 1.0, 20.0),
];

struct Contestant<'a> {
    session: &'a Session,
    kernel: Kernel,
    _buffers: [Memory; 3],
    best: Duration,
}

impl<'a> Contestant<'a> {
    fn new(session: &'a Session, ty: &str, call: &str, (low, high): (f64, f64)) -> Result<Contestant<'a>> {
        let source = format!(
            "kernel void k(global const {ty} *xs, global const {ty} *ys, global {ty} *out) {{
                size_t i = get_global_id(0);
                {ty} x = xs[i], y = ys[i];
                out[i] = {call};
            }}"
        );
        let kernel = session.build(&source, "-w")?.kernel("k")?;
        let buffer = |seed| {
            let mut rng = fastrand::Rng::with_seed(seed);
            let values = (0..ELEMENTS).map(|_| low + (high - low) * rng.f64());
            match ty {
                "float" => session.buffer(&values.map(|value| value as f32).collect::<Vec<_>>()),
                _ => session.buffer(&values.collect::<Vec<_>>()),
            }
        };
        let buffers = [buffer(1)?, buffer(2)?, buffer(3)?];
        kernel.set_args(&buffers.each_ref().map(Memory::arg))?;
        Ok(Contestant { session, kernel, _buffers: buffers, best: Duration::MAX })
    }

    fn take_turn(&mut self, length: Duration) -> Result<()> {
        let (start, mut launches) = (Instant::now(), 0);
        while launches < 2 || start.elapsed() < length {
            self.best = self.best.min(self.session.launch(&self.kernel, &Grid::linear(ELEMENTS))?.duration()?);
            launches += 1;
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let arguments = clap::Command::new("math_bench")
        .about("Times the math built-ins, in nanoseconds per element. A ratio is the fastest peer's time over JetCL's")
        .arg(
            Arg::new("peer")
                .help("Another driver's library")
                .value_parser(value_parser!(PathBuf))
                .action(ArgAction::Append),
        )
        .arg(Arg::new("only").long("only").default_value("").help("Only the calls that contain this text"))
        .arg(Arg::new("turn").long("turn").value_parser(value_parser!(u64)).default_value("25").help("In milliseconds"))
        .get_matches();
    let only: &String = arguments.get_one("only").expect("it has a default");
    let turn = Duration::from_millis(*arguments.get_one("turn").expect("it has a default"));
    let mut sessions = vec![Session::new(Driver::built())?];
    for path in arguments.get_many::<PathBuf>("peer").into_iter().flatten() {
        sessions.push(Session::new(Driver::open(path)?)?);
    }
    let mut ratios = Vec::new();
    for ty in ["float", "double"] {
        let calls = GROUPS.iter().flat_map(|&(calls, low, high)| calls.split(' ').map(move |call| (call, (low, high))));
        for (call, range) in calls.filter(|(call, _)| call.contains(only)) {
            let mut all: Vec<Contestant<'_>> =
                sessions.iter().map(|session| Contestant::new(session, ty, call, range)).collect::<Result<_>>()?;
            (0..TURNS).try_for_each(|_| all.iter_mut().try_for_each(|contestant| contestant.take_turn(turn)))?;
            let times: Vec<f64> = all.iter().map(|one| one.best.as_nanos() as f64 / ELEMENTS as f64).collect();
            let ratio = times[1..].iter().copied().reduce(f64::min).map(|peer| peer / times[0]);
            let columns: String = times.iter().map(|time| format!("{time:9.3}")).collect();
            println!("{ty:7}{call:16}{columns}{}", ratio.map_or(String::new(), |ratio| format!("{ratio:8.2}x")));
            ratios.extend(ratio);
        }
    }
    if let Some(worst) = ratios.iter().copied().reduce(f64::min) {
        let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        println!("geometric mean {mean:.2}x, worst {worst:.2}x");
    }
    Ok(())
}
