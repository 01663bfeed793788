//! Runs every case under `tests/kernels` on each back end. `CASE=text` picks those whose path contains the text.
//!
//! A case is an OpenCL C file whose comment lines that start with `//>` say what to do, in order:
//!
//! | Line | Meaning |
//! | --- | --- |
//! | `options TEXT` | Build with these options. Unless `log` or `fails` is given, the log must be empty |
//! | `log TEXT`, `fails TEXT` | The build succeeds, or fails, with this text in its log |
//! | `launch KERNEL GLOBAL [local SIZE] [offset SIZE]` | Launch with the arguments that follow. A size is like `8x4` |
//! | `value TYPE NUMBERS`, `local BYTES`, `null` | An argument |
//! | `buffer TYPE NUMBERS [-> NUMBERS] [within ERROR]` | A buffer, with its contents before and after |
//! | `image KIND ORDER CHANNEL SIZE TYPE NUMBERS [-> ...]` | An image, such as `2d RGBA UNORM_INT8 2x1 uchar 0*8` |
//! | `sampler COORDS ADDRESSING FILTER` | A sampler, such as `normalized repeat linear` |
//!
//! Among numbers, `2..5` is `2 3 4` and `7*3` is `7 7 7`. A line that starts with `//>>` goes on from the one before.

use std::path::{Path, PathBuf};
use std::process::Command;

use jetcl_conformance::sys::*;
use jetcl_conformance::{Arg, Driver, Error, Grid, Memory, Object, Program, Session};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

#[test]
fn on_cranelift() {
    run_all("cranelift");
}

#[test]
fn on_avx2() {
    run_all("avx2");
}

#[test]
fn on_avx512() {
    run_all("avx512");
}

/// Compiles each case that clang accepts to SPIR-V, optimised and not.
#[test]
#[ignore = "needs CLANG and LLVM_SPIRV to name those programs"]
fn through_spirv() {
    let session = Session::new(Driver::built()).unwrap();
    let (mut failures, mut count) = (Vec::new(), 0);
    for (path, level) in cases().iter().flat_map(|path| [(path, "-O0"), (path, "-O2")]) {
        let Some(module) = spirv_of(path, level) else { continue };
        let outcome = run_case(&session, path, |_, _| session.program_from_spirv(&module)?.build(""));
        failures.extend(outcome.err().map(|error| format!("{} {level}: {error}", path.display())));
        count += 1;
    }
    assert!(count > 0 && failures.is_empty(), "{} of {count} modules failed:\n{}", failures.len(), failures.join("\n"));
    println!("{count} modules pass");
}

/// Absent for a case that is about the log, or that the tools cannot compile.
fn spirv_of(path: &Path, level: &str) -> Option<Vec<u8>> {
    let source = std::fs::read_to_string(path).unwrap();
    let options = source.lines().find_map(|line| line.strip_prefix("//> options ")).unwrap_or_default();
    let [bitcode, module] = ["case.bc", "case.spv"].map(|name| Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
    let [mut clang, mut translator] =
        ["CLANG", "LLVM_SPIRV"].map(|name| Command::new(std::env::var(name).expect(name)));
    clang
        .args(["-target", "spir64", "-emit-llvm", "-c", "-Xclang", "-no-opaque-pointers", level])
        .args(options.split_whitespace());
    clang.arg(path).arg("-o").arg(&bitcode);
    translator
        .arg("--spirv-ext=+SPV_EXT_shader_atomic_float_add,+SPV_EXT_shader_atomic_float_min_max")
        .arg(&bitcode)
        .arg("-o")
        .arg(&module);
    let is_about_log = source.contains("//> log ") || source.contains("//> fails ");
    let succeeds = |mut tool: Command| tool.output().unwrap().status.success();
    (!is_about_log && succeeds(clang) && succeeds(translator)).then(|| std::fs::read(module).unwrap())
}

fn run_all(backend: &str) {
    let Some(session) = Session::on_backend(Driver::built(), backend).unwrap() else {
        assert_ne!(backend, "cranelift", "every CPU runs it");
        // The test harness hides what is printed with its macros.
        let _ = std::io::Write::write_all(
            &mut std::io::stderr(),
            format!("skipped: this CPU cannot run {backend}\n").as_bytes(),
        );
        return;
    };
    let (cases, build) = (cases(), |source: &str, options: &str| session.build(source, options));
    let failure =
        |path: &PathBuf| run_case(&session, path, build).err().map(|error| format!("{}: {error}", path.display()));
    let failures: Vec<String> = cases.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{} of {} cases failed:\n{}", failures.len(), cases.len(), failures.join("\n"));
}

fn cases() -> Vec<PathBuf> {
    let filter = std::env::var("CASE").unwrap_or_default();
    let mut cases = files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kernels"));
    cases.retain(|path| path.extension().is_some_and(|it| it == "cl") && path.to_string_lossy().contains(&filter));
    assert!(!cases.is_empty(), "no case matches");
    cases
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

fn run_case(session: &Session, path: &Path, build: impl Fn(&str, &str) -> Result<Program, Error>) -> Outcome {
    let source = std::fs::read_to_string(path)?;
    let joined = source.replace("\n//>>", "");
    let lines = joined.lines().filter_map(|line| line.strip_prefix("//> "));
    let lines: Vec<(&str, &str)> = lines.map(|line| line.split_once(' ').unwrap_or((line, ""))).collect();
    let given = |verb: &'static str| lines.iter().filter(move |line| line.0 == verb).map(|line| line.1);

    let (program, log) = match build(&source, given("options").next().unwrap_or_default()) {
        Err(Error::Build(log)) if given("fails").count() > 0 => (None, log),
        Ok(_) if given("fails").count() > 0 => return Err("the build succeeded".into()),
        program => program.and_then(|program| program.log().map(|log| (Some(program), log)))?,
    };
    let wanted: Vec<&str> = given("log").chain(given("fails")).collect();
    // The log quotes source lines, which may be the very ones that say what to expect.
    let messages: String = log.lines().filter(|line| !line.contains("//>")).collect();
    if wanted.is_empty() != log.is_empty() || !wanted.iter().all(|text| messages.contains(text)) {
        return Err(format!("the log is not as expected:\n{log}").into());
    }
    let steps: Vec<_> = lines.iter().copied().filter(|line| !["options", "log", "fails"].contains(&line.0)).collect();
    if steps.is_empty() && wanted.is_empty() {
        return Err("the case expects nothing".into());
    }
    for launch in steps.chunk_by(|_, next| next.0 != "launch") {
        let program = program.as_ref().ok_or("there is no program to launch")?;
        run_launch(session, program, launch).map_err(|error| format!("launch {}: {error}", launch[0].1))?;
    }
    Ok(())
}

fn run_launch(session: &Session, program: &Program, lines: &[(&str, &str)]) -> Outcome {
    let words: Vec<&str> = lines[0].1.split_whitespace().collect();
    let after = |word| words.windows(2).find(|pair| pair[0] == word).map_or(Ok(Vec::new()), |pair| sizes(pair[1]));
    let grid = Grid { global: after(words[0])?, local: after("local")?, offset: after("offset")? };
    let arguments = lines[1..].iter().map(|&(verb, rest)| Argument::new(session, verb, rest));
    let arguments = arguments.collect::<Outcome<Vec<_>>>()?;
    let kernel = program.kernel(words[0])?;
    kernel.set_args(&arguments.iter().map(Argument::arg).collect::<Vec<_>>())?;
    session.launch(&kernel, &grid)?.wait()?;
    for (index, argument) in arguments.iter().enumerate() {
        argument.check(session).map_err(|error| format!("argument {index}: {error}"))?;
    }
    Ok(())
}

enum Argument {
    Value(Vec<u8>),
    Local(usize),
    Null,
    Sampler(Object),
    Buffer(Memory, Contents),
    Image(Memory, [usize; 3], Contents),
}

/// What a memory object holds before a launch, and should hold after it.
struct Contents {
    scalar: Scalar,
    before: Vec<u8>,
    after: Vec<u8>,
    tolerance: f64,
}

#[derive(Clone, Copy)]
struct Scalar {
    bytes: usize,
    is_float: bool,
    is_signed: bool,
}

impl Argument {
    fn new(session: &Session, verb: &str, rest: &str) -> Outcome<Argument> {
        let words: Vec<&str> = rest.split_whitespace().collect();
        Ok(match (verb, &words[..]) {
            ("value", _) => Argument::Value(Contents::parse(&words)?.before),
            ("local", [bytes]) => Argument::Local(bytes.parse()?),
            ("null", []) => Argument::Null,
            ("sampler", [coordinates, addressing, filter]) => Argument::Sampler(session.sampler(
                numbered(coordinates, 0, "unnormalized normalized")? == 1,
                numbered(addressing, CL_ADDRESS_NONE, "none clamp_to_edge clamp repeat mirrored_repeat")?,
                numbered(filter, CL_FILTER_NEAREST, "nearest linear")?,
            )?),
            ("buffer", _) => {
                let contents = Contents::parse(&words)?;
                Argument::Buffer(session.buffer(&contents.before)?, contents)
            }
            ("image", [kind, order, channel, size, contents @ ..]) => {
                let image_type = numbered(kind, CL_MEM_OBJECT_IMAGE2D, "2d 3d 2d_array 1d 1d_array")?;
                let format = [numbered(order, CL_R, ORDERS)?, numbered(channel, CL_SNORM_INT8, CHANNELS)?];
                let (size, contents) = (sizes(size)?, Contents::parse(contents)?);
                let size = [0, 1, 2].map(|axis| size.get(axis).copied().unwrap_or(1));
                Argument::Image(session.image(image_type, format, size, &contents.before)?, size, contents)
            }
            _ => return Err(format!("cannot read '{verb} {rest}'").into()),
        })
    }

    fn arg(&self) -> Arg<'_> {
        match self {
            Argument::Value(bytes) => Arg::Bytes(bytes),
            Argument::Local(bytes) => Arg::Local(*bytes),
            Argument::Null => Arg::Null,
            Argument::Sampler(sampler) => Arg::Object(sampler),
            Argument::Buffer(memory, _) | Argument::Image(memory, ..) => memory.arg(),
        }
    }

    fn check(&self, session: &Session) -> Outcome {
        match self {
            Argument::Buffer(buffer, contents) => contents.check(&session.read(buffer)?),
            // SAFETY: the image was made with this size.
            Argument::Image(image, size, contents) => contents.check(&unsafe { session.read_image(image, *size) }?),
            _ => Ok(()),
        }
    }
}

/// In the order of their numbers.
const ORDERS: &str = "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH - sRGB sRGBx sRGBA sBGRA ABGR";
const CHANNELS: &str = "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 UNORM_INT_101010 \
    SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT - UNORM_INT_101010_2";

fn numbered(word: &str, first: u32, names: &str) -> Outcome<u32> {
    let index = names.split(' ').position(|name| name == word).ok_or(format!("'{word}' is not one of: {names}"))?;
    Ok(first + index as u32)
}

fn sizes(text: &str) -> Outcome<Vec<usize>> {
    Ok(text.split('x').map(str::parse).collect::<Result<_, _>>()?)
}

impl Contents {
    fn parse(words: &[&str]) -> Outcome<Contents> {
        let (words, tolerance) = match words {
            [words @ .., "within", error] => (words, error.parse()?),
            _ => (words, 0.0),
        };
        let (name, numbers) = words.split_first().ok_or("a type is missing")?;
        let index = numbered(name, 0, "char short int long uchar ushort uint ulong - half float double")?;
        let scalar = Scalar { bytes: 1 << (index % 4), is_float: index >= 8, is_signed: index < 4 };
        let lists = numbers.split(|&word| word == "->").map(|list| scalar.encode_all(list));
        let lists = lists.collect::<Outcome<Vec<_>>>()?;
        Ok(Contents { scalar, before: lists[0].clone(), after: lists[lists.len() - 1].clone(), tolerance })
    }

    fn check(&self, found: &[u8]) -> Outcome {
        let [found, wanted] = [found, &self.after].map(|bytes| bytes.chunks(self.scalar.bytes).collect::<Vec<_>>());
        let agree = |(found, wanted): (&&[u8], &&[u8])| {
            let (a, b) = (self.scalar.decode(found), self.scalar.decode(wanted));
            found == wanted || a.is_nan() && b.is_nan() || self.tolerance > 0.0 && (a - b).abs() <= self.tolerance
        };
        if found.len() == wanted.len() && found.iter().zip(&wanted).all(agree) {
            return Ok(());
        }
        let show =
            |values: &[&[u8]]| values.iter().map(|it| self.scalar.decode(it).to_string()).collect::<Vec<_>>().join(" ");
        Err(format!("\n  found  {}\n  wanted {}", show(&found), show(&wanted)).into())
    }
}

impl Scalar {
    fn encode_all(self, words: &[&str]) -> Outcome<Vec<u8>> {
        let mut bytes = Vec::new();
        for word in words {
            let (word, count) = word.split_once('*').unwrap_or((word, "1"));
            let numbers = match word.split_once("..") {
                Some((start, end)) => (start.parse::<i64>()?..end.parse()?).map(|it| it.to_string()).collect(),
                None => vec![word.to_owned()],
            };
            let once = numbers.iter().map(|number| self.encode(number)).collect::<Outcome<Vec<_>>>()?;
            bytes.extend(once.concat().repeat(count.parse()?));
        }
        Ok(bytes)
    }

    fn encode(self, number: &str) -> Outcome<Vec<u8>> {
        let bits = match (number.strip_prefix("0x"), self.is_float, self.bytes) {
            (Some(digits), ..) => u64::from_str_radix(digits, 16)?,
            (None, false, _) => number.parse::<i128>()? as u64,
            (None, true, 2) => half::f16::from_f64(number.parse()?).to_bits().into(),
            (None, true, 4) => number.parse::<f32>()?.to_bits().into(),
            (None, true, _) => number.parse::<f64>()?.to_bits(),
        };
        Ok(bits.to_le_bytes()[..self.bytes].to_vec())
    }

    fn decode(self, bytes: &[u8]) -> f64 {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let unused = 64 - 8 * self.bytes;
        match (self.is_float, self.bytes) {
            (false, _) if self.is_signed => ((bits << unused) as i64 >> unused) as f64,
            (false, _) => bits as f64,
            (true, 2) => half::f16::from_bits(bits as u16).to_f64(),
            (true, 4) => f32::from_bits(bits as u32).into(),
            (true, _) => f64::from_bits(bits),
        }
    }
}
