//! Compiles a linked program's kernels when they are launched, and picks among their variants.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

pub use jetcl_codegen::Backend;
use jetcl_ir::Module;

pub const MAX_GROUP_SIZE: u64 = 4096;
pub const SUB_GROUP_SIZE: u64 = 16;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    TooLarge(String),
}

/// How a program's kernels are compiled.
#[derive(Clone, Copy)]
pub struct Settings {
    /// Runs every launch on this back end.
    pub backend: Option<Backend>,
    /// Checks every access and barrier.
    pub checked: bool,
    /// The address of the C function that a `Linkage::Host` name stands for.
    pub host_function: fn(&str) -> Option<usize>,
    /// How many threads share a launch.
    pub threads: usize,
}

/// A linked module with its program-scope variables, and the variants made so far.
pub struct Program {
    module: Module,
}

/// A range of work-items. Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u64; 3],
    /// No size is 0.
    pub global: [u64; 3],
    /// Chosen here if absent. It need not divide the global size.
    pub local: Option<[u64; 3]>,
}

/// What is known of the memory behind a pointer or image argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extent {
    /// The index of the argument.
    pub arg: u32,
    /// The addresses that the kernel may reach through it: empty for a null pointer.
    pub bytes: Range<usize>,
    /// For an image, the first 8 bytes of its descriptor.
    pub format: u64,
}

pub struct Launch<'a> {
    pub range: NdRange,
    /// The argument block, laid out as the kernel's `KernelArg`s say. It is copied.
    pub arguments: &'a [u8],
    /// In order of argument. A pointer whose extent is unknown has no entry.
    pub extents: &'a [Extent],
    /// What `Query::Services` gives.
    pub services: usize,
}

/// What a kernel needs, whatever its variant.
#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    /// Its `local` variables, without its `local` arguments.
    pub local_bytes: u64,
    pub private_bytes: u64,
    /// Whether it can call a host function, and so reads `Launch::services`.
    pub calls_host: bool,
}

/// A launch that is ready to run, as a number of units that may run in any order on any threads.
pub struct Dispatch {}

impl Program {
    /// Allocates and initialises the module's variables. Compiles nothing.
    pub fn new(module: Module, _settings: Settings) -> Result<Arc<Program>, Error> {
        Ok(Arc::new(Program { module }))
    }

    pub fn module(&self) -> &Module {
        &self.module
    }

    /// `kernel` indexes the module's kernels, here and below.
    pub fn needs(&self, _kernel: usize) -> Needs {
        Needs::default()
    }

    /// The local size that a launch without one gets.
    pub fn local_size(&self, _kernel: usize, _range: &NdRange) -> [u64; 3] {
        [1; 3]
    }

    /// Picks a variant for a launch, and compiles it if need be, which is safe on a thread with a small stack.
    pub fn prepare(self: &Arc<Self>, _kernel: usize, _launch: &Launch<'_>) -> Result<Dispatch, Error> {
        Ok(Dispatch {})
    }
}

impl Dispatch {
    pub fn units(&self) -> u64 {
        0
    }

    /// The size of the memory that each thread passes to `run`.
    pub fn scratch_bytes(&self) -> usize {
        0
    }

    /// The stack that `run` needs, host functions aside.
    pub fn stack_bytes(&self) -> usize {
        0
    }

    /// The time that all units should take on one thread, if it can be foreseen.
    pub fn expected_time(&self) -> Option<Duration> {
        None
    }

    /// Runs some of the units.
    ///
    /// # Safety
    ///
    /// `scratch` is aligned to 4096 bytes, has `scratch_bytes` and is this call's alone. The arguments are valid for
    /// the kernel, and the floating-point control state is the default.
    pub unsafe fn run(&self, _units: Range<u64>, _scratch: *mut u8) {}

    /// Reports the time that the units took, summed over the threads, which guides later choices of variant.
    pub fn finished(&self, _busy: Duration) {}

    /// The file and line of the instruction at an address, if it is in this launch's code.
    pub fn locate(&self, _address: usize) -> Option<(&str, u32)> {
        None
    }
}
