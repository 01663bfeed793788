//! Programs, and their compiling and linking. Machine code is made later, when a kernel is launched.

use std::sync::Arc;

use jetcl_frontend::{Header, Options};
use jetcl_ir::Module;
use jetcl_jit::Settings;
use parking_lot::{Mutex, MutexGuard};

use crate::Error;
use crate::binary::{Binary, BinaryKind, Language, Unit};
use crate::context::Context;
use crate::device::Device;
use crate::handle::Handle;
use crate::launch::host_function;
use crate::settings::SETTINGS;
use crate::system::arena::on_compiler_stack;
use crate::system::now;
use crate::trace;

/// The devices of a context all run the same code, so a program has one build for all of them.
pub struct Program {
    pub handle: Handle,
    pub context: Arc<Context>,
    pub devices: Vec<Arc<Device>>,
    pub origin: Origin,
    build: Mutex<Build>,
}

pub enum Origin {
    Source(Vec<u8>),
    SpirV(SpirV),
    Binary(Arc<Binary>),
    Link,
}

pub struct SpirV {
    pub code: Vec<u8>,
    pub module: jetcl_spirv::Module,
    /// The id and bytes of each specialisation constant that has been set.
    pub constants: Mutex<Vec<(u32, Vec<u8>)>>,
}

/// The outcome of the last build, compile or link.
#[derive(Default)]
pub struct Build {
    pub status: Status,
    pub options: String,
    pub log: String,
    pub binary: Option<Arc<Binary>>,
    pub executable: Option<Arc<jetcl_jit::Program>>,
    /// The modules of an object or a library, which save compiling its binary again.
    modules: Option<Vec<Module>>,
    /// How many kernels have been made from the executable and are still alive.
    pub(crate) kernels: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Status {
    #[default]
    None,
    InProgress,
    Failed,
    Built,
}

/// Units with their modules, and the log so far.
#[derive(Default)]
struct Compilation {
    units: Vec<Unit>,
    modules: Vec<Module>,
    log: String,
    /// Whether a unit is the only one, so that what its kernels do not use can be left out.
    is_alone: bool,
}

/// A step failed, and said why in the log.
struct Logged;

impl Program {
    pub fn new(context: Arc<Context>, devices: Vec<Arc<Device>>, origin: Origin) -> Arc<Program> {
        let binary = if let Origin::Binary(binary) = &origin { Some(binary.clone()) } else { None };
        let build = Mutex::new(Build { binary, ..Build::default() });
        Arc::new(Program { handle: Handle::default(), context, devices, origin, build })
    }

    pub fn source(&self) -> Option<&[u8]> {
        if let Origin::Source(source) = &self.origin { Some(source) } else { None }
    }

    pub fn spirv(&self) -> Option<&SpirV> {
        if let Origin::SpirV(spirv) = &self.origin { Some(spirv) } else { None }
    }

    pub fn last_build(&self) -> MutexGuard<'_, Build> {
        self.build.lock()
    }

    /// Makes an executable from the program's source or binary.
    pub fn build(&self, options: &str) -> Result<(), Error> {
        self.produce(options, Options::parse(options).map(|_| BinaryKind::Executable), |compilation| {
            compilation.is_alone = !matches!(&self.origin, Origin::Binary(binary) if binary.units.len() > 1);
            self.add_origin(compilation, options, &[])
        })
    }

    /// Makes an object from the program's source.
    pub fn compile(&self, options: &str, headers: &[Header<'_>]) -> Result<(), Error> {
        self.produce(options, Options::parse(options).map(|_| BinaryKind::Object), |compilation| {
            self.add_origin(compilation, options, headers)
        })
    }

    /// Makes this program a library or an executable, from objects and libraries.
    pub fn link(&self, options: &str, inputs: &[Arc<Program>]) -> Result<(), Error> {
        let kind = |parsed: Options| if parsed.create_library { BinaryKind::Library } else { BinaryKind::Executable };
        self.produce(options, Options::parse_link(options).map(kind), |compilation| {
            inputs.iter().try_for_each(|input| compilation.add_program(input))
        })
    }

    fn add_origin(&self, compilation: &mut Compilation, options: &str, headers: &[Header<'_>]) -> Result<(), Logged> {
        match &self.origin {
            Origin::Source(source) => compilation.add_source(source, options, headers),
            Origin::SpirV(SpirV { code, module, constants }) => {
                let (options, code, constants) = (options.to_owned(), code.clone(), constants.lock().clone());
                compilation.add_spirv(module, Unit { language: Language::SpirV, options, code, constants })
            }
            Origin::Binary(binary) => compilation.add_binary(binary),
            Origin::Link => Err(compilation.fail("a linked program cannot be built again")),
        }
    }

    /// Replaces the last build by one of the units that `gather` adds. The lock is not held meanwhile.
    fn produce(
        &self,
        options: &str,
        kind: Result<BinaryKind, jetcl_frontend::OptionError>,
        gather: impl FnOnce(&mut Compilation) -> Result<(), Logged>,
    ) -> Result<(), Error> {
        {
            let mut build = self.build.lock();
            if build.status == Status::InProgress || build.kernels > 0 {
                return Err(Error::ProgramInUse);
            }
            *build = Build { status: Status::InProgress, options: options.to_owned(), ..Build::default() };
        }
        let (start, mut compilation) = (now(), Compilation::default());
        let threads = self.devices.iter().map(|device| device.compute_units).max().unwrap_or(1);
        let made = match &kind {
            Ok(kind) => compilation.guarded(|compilation| {
                gather(compilation)?;
                compilation.finish(*kind, Settings { backend: self.context.backend, ..jit_settings(threads) })
            }),
            Err(error) => Err(compilation.fail(error)),
        };
        trace::record("build", || "build", start);
        let is_built = made.is_ok();
        let made = made.unwrap_or_else(|Logged| Build { status: Status::Failed, ..Build::default() });
        *self.build.lock() = Build { options: options.to_owned(), log: compilation.log.clone(), ..made };
        kind?;
        if is_built { Ok(()) } else { Err(Error::BuildFailed(compilation.log)) }
    }
}

impl Compilation {
    /// Runs the compiler on its own stack. A bug in it fails the build.
    fn guarded<T>(&mut self, steps: impl FnOnce(&mut Compilation) -> Result<T, Logged>) -> Result<T, Logged> {
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| on_compiler_stack(|| steps(self)))) {
            Ok(outcome) => outcome.unwrap_or_else(|error| Err(self.fail(error))),
            Err(_) => Err(self.fail("this program met a bug in the compiler")),
        }
    }

    fn add_source(&mut self, source: &[u8], options: &str, headers: &[Header<'_>]) -> Result<(), Logged> {
        let outcome = jetcl_frontend::compile(source, &self.options(options)?, headers);
        let (code, options) = (self.add_outcome(outcome)?, options.to_owned());
        self.units.push(Unit { language: Language::OpenClC, options, code, constants: Vec::new() });
        Ok(())
    }

    fn add_spirv(&mut self, module: &jetcl_spirv::Module, unit: Unit) -> Result<(), Logged> {
        let outcome = jetcl_spirv::compile(module, &unit.constants, &self.options(&unit.options)?);
        self.add_outcome(outcome)?;
        self.units.push(unit);
        Ok(())
    }

    fn options(&mut self, text: &str) -> Result<Options, Logged> {
        Ok(Options { whole_program: self.is_alone, ..Options::parse(text).map_err(|error| self.fail(error))? })
    }

    /// Takes a front end's log and module, and gives its preprocessed text.
    fn add_outcome(&mut self, outcome: jetcl_frontend::Outcome) -> Result<Vec<u8>, Logged> {
        self.log += &outcome.log;
        let unit = outcome.unit.ok_or(Logged)?;
        self.modules.push(unit.module);
        Ok(unit.preprocessed)
    }

    fn add_binary(&mut self, binary: &Binary) -> Result<(), Logged> {
        let log_length = self.log.len();
        for unit in &binary.units {
            match unit.language {
                Language::OpenClC => self.add_source(&unit.code, &unit.options, &[])?,
                Language::SpirV => {
                    let module = jetcl_spirv::Module::parse(&unit.code).map_err(|error| self.fail(error))?;
                    self.add_spirv(&module, unit.clone())?;
                }
            }
        }
        // Whoever made the binary has seen its warnings.
        self.log.truncate(log_length);
        Ok(())
    }

    fn add_program(&mut self, program: &Program) -> Result<(), Logged> {
        let build = program.last_build();
        let (binary, modules) = (build.binary.clone(), build.modules.clone());
        drop(build);
        let binary = binary.ok_or_else(|| self.fail("an input is being built again"))?;
        let Some(modules) = modules else { return self.add_binary(&binary) };
        self.units.extend_from_slice(&binary.units);
        self.modules.extend(modules);
        Ok(())
    }

    fn finish(&mut self, kind: BinaryKind, settings: Settings) -> Result<Build, Logged> {
        let binary = Some(Arc::new(Binary { kind, units: std::mem::take(&mut self.units) }));
        let built = Build { status: Status::Built, binary, ..Build::default() };
        let modules = std::mem::take(&mut self.modules);
        if kind == BinaryKind::Object {
            return Ok(Build { modules: Some(modules), ..built });
        }
        let module = jetcl_ir::link(modules, kind == BinaryKind::Library).map_err(|error| self.fail(error))?;
        if kind == BinaryKind::Library {
            return Ok(Build { modules: Some(vec![module]), ..built });
        }
        let executable = jetcl_jit::Program::new(module, settings).map_err(|error| self.fail(error))?;
        Ok(Build { executable: Some(executable), ..built })
    }

    fn fail(&mut self, reason: impl std::fmt::Display) -> Logged {
        self.log += &format!("error: {reason}\n");
        Logged
    }
}

/// How kernels are compiled for a device with this many threads.
pub fn jit_settings(threads: usize) -> Settings {
    let on_large_stack = |compile: &mut dyn FnMut()| _ = on_compiler_stack(compile);
    Settings {
        backend: SETTINGS.backend,
        checked: SETTINGS.checked,
        host_function,
        on_large_stack,
        on_compiled: trace::note_compiled,
        threads,
    }
}
