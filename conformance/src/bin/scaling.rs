//! Times building and first launching generated programs of two sizes, to show that the time grows like the source,
//! and refusing programs that are past a limit.

use std::fmt::Write;
use std::time::Instant;

use jetcl_conformance::{Driver, Grid, Result, Session};

type Outcome = std::result::Result<(), Box<dyn std::error::Error>>;

const SIZES: [usize; 2] = [5_000, 50_000];

/// Gives statement `i` of a kernel that has `x`, `y`, `id`, a buffer `a` and a `local` array `t`.
type Statement = fn(usize) -> String;

const STATEMENTS: [(&str, Statement); 8] = [
    ("arithmetic", |i| format!("x = x * {} + (y ^= x >> {});", 2 * i + 3, i % 31)),
    ("variables", |i| format!("uint v{i} = x + {i} * y; x ^= v{};", i / 2)),
    ("accesses", |i| format!("a[id + {}] += a[(x + {i}) % 4096];", i % 2048)),
    ("branches", |i| format!("if (x & {}) a[id] = y += {i}; else x += y;", 1 << (i % 20))),
    ("returns", |i| format!("if (x == {i}) return; x = x * 3 + y;")),
    (
        "loops",
        |i| if i % 4 == 0 { format!("for (uint j = 0; j < (x & 3); j++) y += j ^ {i};") } else { "x += y;".into() },
    ),
    ("barriers", |i| {
        if i % 8 == 0 { "barrier(CLK_LOCAL_MEM_FENCE);".into() } else { format!("t[id] = x += t[id] ^ {i};") }
    }),
    ("built-ins", |i| format!("x += (uint)exp(as_float(y) * {i});")),
];

fn main() -> Outcome {
    let session = Session::new(Driver::built())?;
    refuse_each(&session)?;
    println!("{:<12}{:>12}{:>12}   growth per statement", "ms", SIZES[0], SIZES[1]);
    for (name, statement) in STATEMENTS {
        report(&session, name, |count| kernel(&(0..count).map(|i| statement(i) + "\n").collect::<String>()))?;
    }
    // Each function calls the one before twice, so inlining all of it would never end.
    Ok(report(&session, "call tree", |count| {
        let mut source = String::from("uint f0(uint x) { return x + 1; }\n");
        for i in 1..count / 100 {
            let padding = "x = x * 5 + 1; ".repeat(96);
            let _ =
                writeln!(source, "uint f{i}(uint x) {{ {padding} return x == {i} ? f{0}(x) + f{0}(~x) : x; }}", i - 1);
        }
        source + &kernel(&format!("x = f{}(x);", count / 100 - 1))
    })?)
}

fn refuse_each(session: &Session) -> Outcome {
    let header = tempfile::NamedTempFile::new()?;
    let inclusion = format!("#include \"{}\"\n", header.path().display());
    std::fs::write(&header, inclusion.repeat(2))?;
    let doubling: String = (0..60).map(|level| format!("#define m{} m{level} m{level}\n", level + 1)).collect();
    let nested = |open: &str, depth: usize| format!("{}x{}", open.repeat(depth), ")".repeat(depth));
    let sources = [
        ("nesting", kernel(&format!("x = {};", nested("(", 1_000_000)))),
        ("long sum", kernel(&format!("x = x{};", " + x".repeat(1_000_000)))),
        ("includes", inclusion),
        ("macros", format!("#define m0 ;\n{doubling}m60")),
        ("pasting", format!("#define j(x) x##x\n#define f(x) j(x)\nconstant int {} = 1;", nested("f(", 60))),
        ("size", " ".repeat(65 << 20)),
    ];
    println!("{:<12}{:>12}{:>12}", "past a limit", "ms", "peak MB");
    for (name, source) in sources {
        // This starts the peak of resident memory afresh.
        std::fs::write("/proc/self/clear_refs", "5")?;
        let (start, refusal) = (Instant::now(), session.build(&source, "").err());
        let (time, status) = (start.elapsed(), std::fs::read_to_string("/proc/self/status")?);
        refusal.filter(|it| it.to_string().contains("limit")).ok_or(format!("`{name}` met no limit"))?;
        let peak = status.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next());
        println!("{name:<12}{:12}{:12}", time.as_millis(), peak.unwrap_or_default().parse::<u64>()? >> 10);
    }
    Ok(())
}

fn kernel(body: &str) -> String {
    format!(
        "kernel void k(global uint *a) {{ local uint t[64]; uint id = get_local_id(0), x = a[id], y = id; t[id] = 0;\n{body} a[id] = x + y; }}"
    )
}

fn report(session: &Session, name: &str, source: impl Fn(usize) -> String) -> Result<()> {
    let time = |count: usize| -> Result<f64> {
        let (source, buffer, start) = (source(count), session.buffer(&[0u32; 8192])?, Instant::now());
        let kernel = session.build(&source, "")?.kernel("k")?;
        kernel.set_args(&[buffer.arg()])?;
        session.launch(&kernel, &Grid::new(&[64], &[64]))?.wait()?;
        Ok(start.elapsed().as_secs_f64() * 1e3)
    };
    let (small, large) = (time(SIZES[0])?, time(SIZES[1])?);
    println!("{name:<12}{small:12.0}{large:12.0}{:9.2}", large / small * SIZES[0] as f64 / SIZES[1] as f64);
    Ok(())
}
