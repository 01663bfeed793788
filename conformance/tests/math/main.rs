//! Checks each line of `functions.txt` against the C compiler's `long double`, and the back ends against each other.
//!
//! `FUNCTION=text` picks the lines that contain the text, `SAMPLES` sets the number of random inputs, and
//! `--nocapture` shows the worst error of each.

use std::path::Path;
use std::process::Command;

use bytemuck::Pod;
use fastrand::Rng;
use half::f16;
use jetcl_conformance::{BACKENDS, Driver, Grid, Session};

/// The reference's own error, in ulps of a double.
const SLACK: f64 = 0.002;

struct Line<'a> {
    expression: &'a str,
    ulps: f64,
    reference: &'a str,
}

/// The bits of a floating-point type.
trait Real: Pod {
    const NAME: &str;
    const COLUMN: usize;
    const PRECISION: i32;
    const MAX_EXPONENT: i32;
    fn nearest(x: f64) -> Self;
    fn exactly(self) -> f64;
}

macro_rules! real {
    ($test:ident, $bits:ty, $ty:ty, $column:literal, $nearest:expr) => {
        impl Real for $bits {
            const NAME: &str = ["half", "float", "double"][$column];
            const COLUMN: usize = $column;
            const PRECISION: i32 = <$ty>::MANTISSA_DIGITS as i32;
            const MAX_EXPONENT: i32 = <$ty>::MAX_EXP;
            fn nearest(x: f64) -> Self {
                $nearest(x).to_bits()
            }
            fn exactly(self) -> f64 {
                <$ty>::from_bits(self).into()
            }
        }

        #[test]
        fn $test() {
            check_all::<$bits>();
        }
    };
}
real!(in_half, u16, f16, 0, f16::from_f64);
real!(in_float, u32, f32, 1, |x| x as f32);
real!(in_double, u64, f64, 2, |x| x);

fn lines(column: usize) -> Vec<Line<'static>> {
    let wanted = std::env::var("FUNCTION").unwrap_or_default();
    let parse = |line: &'static str| {
        let [expression, ulps, reference] = line.split(" | ").collect::<Vec<_>>()[..] else {
            panic!("bad line: {line}")
        };
        Some(Line { expression, ulps: ulps.split(' ').nth(column)?.parse().ok()?, reference })
    };
    let lines = include_str!("functions.txt").lines();
    lines
        .filter(|line| !line.is_empty() && !line.starts_with('#') && line.contains(&wanted))
        .filter_map(parse)
        .collect()
}

fn random<T: Real>(rng: &mut Rng) -> f64 {
    let (sign, significand) = (if rng.bool() { 1.0 } else { -1.0 }, 1.0 + rng.f64());
    let nudge = 1.0 + (rng.f64() - 0.5) * 2f64.powi(-rng.i32(0..T::PRECISION));
    sign * match rng.u8(..8) {
        0 | 1 => significand * f64::from(rng.i32(-T::MAX_EXPONENT - T::PRECISION..T::MAX_EXPONENT)).exp2(),
        2 | 3 => significand * 2f64.powi(rng.i32(-4..3)),
        4 => significand * 2f64.powi(rng.i32(-12..24)),
        5 => rng.f64() * f64::from(T::MAX_EXPONENT + T::PRECISION),
        6 => f64::from(rng.u8(1..9)) / 2.0 * nudge,
        _ => (significand * 2f64.powi(rng.i32(0..18))).floor() * [0.5, std::f64::consts::FRAC_PI_2][rng.usize(..2)],
    }
}

/// Rows of x, y, z and n: every pair of special values, then random ones.
fn inputs<T: Real>() -> Vec<[f64; 4]> {
    let top = f64::from(T::MAX_EXPONENT - 1).exp2();
    let extremes = [top * (2.0 - 2f64.powi(1 - T::PRECISION)), 2.0 / top, 4.0 / top / 2f64.powi(T::PRECISION)];
    let sizes = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 2f64.powi(31), 2f64.powi(63), 2f64.powi(64), f64::INFINITY, f64::NAN];
    let specials: Vec<f64> = sizes.into_iter().chain(extremes).flat_map(|size| [size, -size]).collect();
    let mut rows: Vec<[f64; 4]> = specials.iter().flat_map(|&x| specials.iter().map(move |&y| [x, y, -x, y])).collect();
    let mut rng = Rng::with_seed(1);
    for _ in 0..std::env::var("SAMPLES").map_or(10_000, |count| count.parse().unwrap()) {
        let mut row = [(); 4].map(|()| random::<T>(&mut rng));
        // A power is hardest just short of overflow.
        if rng.u8(..4) == 0 {
            row[1] = f64::from(T::MAX_EXPONENT) * (2.0 * rng.f64() - 1.0) / T::nearest(row[0]).exactly().abs().log2();
            row[3] = row[1];
        }
        rows.push(row);
    }
    let fit = |x| T::nearest(x).exactly();
    rows.into_iter().map(|[x, y, z, n]| [fit(x), fit(y), fit(z), (n as i32).into()]).collect()
}

/// Gives a line's value at a row as two doubles that add up to it, and a power of two that scales both.
type Reference = unsafe extern "C" fn(line: usize, row: &[f64; 4], result: &mut [f64; 3]);

fn build_references(name: &str, lines: &[Line<'_>]) -> libloading::Library {
    let cases: String = lines
        .iter()
        .enumerate()
        .map(|(index, line)| format!("case {index}: r = ({}); break;\n", line.reference))
        .collect();
    let source = format!(
        "{}
        void reference(long line, const double *row, double *result) {{
            long double x = row[0], y = row[1], z = row[2], t, r;
            int n = row[3], i = 0;
            switch (line) {{ {cases} }}
            i = 0;
            if (isfinite(r)) r = frexpl(r, &i);
            result[0] = r, result[1] = r - result[0], result[2] = i;
        }}",
        include_str!("reference.h")
    );
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("math-{name}.c"));
    let library = path.with_extension("so");
    std::fs::write(&path, source).unwrap();
    assert!(
        Command::new("cc")
            .args(["-shared", "-fPIC", "-o"])
            .args([&library, &path])
            .arg("-lm")
            .status()
            .unwrap()
            .success()
    );
    // SAFETY: the library has no initialisers.
    unsafe { libloading::Library::new(library) }.unwrap()
}

/// In ulps. A NaN, an infinity or a zero has to be met exactly, with its sign.
fn error<T: Real>(actual: f64, [high, low, power]: [f64; 3]) -> f64 {
    if high == 0.0 || !high.is_finite() {
        let is_same = actual.to_bits() == high.to_bits() || actual.is_nan() && high.is_nan();
        return if is_same { 0.0 } else { f64::INFINITY };
    }
    let power = power as i32;
    let scaled = match actual {
        _ if actual.is_nan() || actual.signum() != high.signum() => return f64::INFINITY,
        _ if actual.is_infinite() && power > T::MAX_EXPONENT => return 0.0,
        _ if actual.is_infinite() => libm::ldexp(actual.signum(), T::MAX_EXPONENT - power),
        _ => libm::ldexp(actual, -power),
    };
    libm::ldexp((scaled - high - low).abs(), T::PRECISION + power - power.max(3 - T::MAX_EXPONENT))
}

fn run<T: Real>(session: &Session, line: &Line<'_>, rows: &[[f64; 4]]) -> Vec<f64> {
    let source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        typedef {0} T;
        typedef {0}2 T2;
        kernel void k(global const double4 *rows, global T *out) {{
            double4 row = rows[get_global_id(0)];
            T x = row.x, y = row.y, z = row.z, t;
            int n = row.w, i;
            out[get_global_id(0)] = ({1});
        }}",
        T::NAME,
        line.expression
    );
    let kernel = session.build(&source, "").unwrap().kernel("k").unwrap();
    let (input, output) = (session.buffer(rows).unwrap(), session.empty_buffer(rows.len() * size_of::<T>()).unwrap());
    kernel.set_args(&[input.arg(), output.arg()]).unwrap();
    session.launch(&kernel, &Grid::linear(rows.len())).unwrap();
    session.read::<T>(&output).unwrap().into_iter().map(T::exactly).collect()
}

fn check_all<T: Real>() {
    let (lines, rows) = (lines(T::COLUMN), inputs::<T>());
    let library = build_references(T::NAME, &lines);
    // SAFETY: the function was just compiled with this signature.
    let reference: Reference = *unsafe { library.get(b"reference") }.unwrap();
    let sessions: Vec<Session> =
        BACKENDS.iter().filter_map(|name| Session::on_backend(Driver::built(), name).unwrap()).collect();
    let mut failures = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let results: Vec<Vec<f64>> = sessions.iter().map(|session| run::<T>(session, line, &rows)).collect();
        let errors = rows.iter().zip(&results[0]).map(|(row, &actual)| {
            let mut expected = [0.0; 3];
            // SAFETY: the function only reads the row and writes the result.
            unsafe { reference(index, row, &mut expected) };
            (error::<T>(actual, expected), row, actual)
        });
        let (worst, row, actual) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let report = format!("{} {}: {worst:.2} ulps, {actual:?} at {row:?}", T::NAME, line.expression);
        println!("{report}");
        if worst > line.ulps + SLACK {
            failures.push(report);
        }
        let differs = |at: &usize| {
            let first = results[0][*at];
            results
                .iter()
                .any(|other| other[*at].to_bits() != first.to_bits() && !(other[*at].is_nan() && first.is_nan()))
        };
        if let Some(at) = (0..rows.len()).find(differs) {
            failures.push(format!("{} {}: the back ends differ at {:?}", T::NAME, line.expression, rows[at]));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
