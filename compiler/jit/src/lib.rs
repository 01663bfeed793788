//! Compiles a linked program's kernels when they are launched, and picks among their variants.
//!
//! A variant assumes facts about its launches, and is used only where they hold. A kernel starts on a variant that is
//! quick to compile. Once it has run for longer than compiling takes, variants with constant arguments, unrolling and
//! interleaving are timed on its real launches, and the fastest stays. All give the same bits.

mod block;
mod check;
mod dispatch;
mod explain;
mod facts;
mod lower;
mod outline;
mod pipeline;
mod specialize;
mod tuner;
mod variables;
mod variants;

use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub use dispatch::Dispatch;
pub use explain::View;
pub use jetcl_codegen::Backend;
use jetcl_ir::{Module, Query};
use jetcl_passes::Library;
use outline::Outline;
use parking_lot::Mutex;
use variables::Variables;
use variants::Variants;

pub const MAX_GROUP_SIZE: u64 = 4096;
pub const SUB_GROUP_SIZE: u64 = 16;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    TooLarge(String),
    #[error("the program calls `{0}`, which the runtime does not have")]
    UnknownHostFunction(String),
    #[error(transparent)]
    Codegen(#[from] jetcl_codegen::Error),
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
    /// Calls a function on a stack of many megabytes, if one can be had, as passes recurse once per level of nesting.
    pub on_large_stack: fn(&mut dyn FnMut()),
    /// Hears of each variant that is compiled: its kernel's name, where its code is and how long it took.
    pub on_compiled: fn(&str, Range<usize>, Duration),
    /// How many threads share a launch.
    pub threads: usize,
}

/// A linked module with its program-scope variables, and the variants made so far.
pub struct Program {
    library: Library,
    settings: Settings,
    variables: Variables,
    kernels: Vec<OnceLock<KernelState>>,
}

struct KernelState {
    outline: Outline,
    variants: Mutex<Variants>,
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
    /// Whether the kernel may also follow pointers into shared memory that no extent covers.
    pub reaches_other_memory: bool,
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

impl Program {
    /// Allocates and initialises the module's variables. Compiles nothing.
    pub fn new(mut module: Module, settings: Settings) -> Result<Arc<Program>, Error> {
        let mut common_queries = Vec::new();
        if settings.checked {
            check::declare(&mut module);
            common_queries.extend([0, 1, 2].map(|dimension| (Query::GlobalId, dimension)));
        }
        let (variables, kernels) = (Variables::new(&module)?, module.kernels.iter().map(|_| OnceLock::new()).collect());
        Ok(Arc::new(Program { library: Library::new(module, common_queries), settings, variables, kernels }))
    }

    pub fn module(&self) -> &Module {
        &self.library.module
    }

    /// `kernel` indexes the module's kernels, here and below.
    pub fn needs(&self, kernel: usize) -> Needs {
        self.state(kernel).outline.needs
    }

    /// The local size that a launch without one gets.
    pub fn local_size(&self, kernel: usize, range: &NdRange) -> [u64; 3] {
        let required = self.module().kernels[kernel].required_group_size;
        required.map_or_else(|| facts::choose_local_size(range, self.settings.threads), |size| size.map(u64::from))
    }

    /// Picks a variant for a launch, and compiles it if need be, which is safe on a thread with a small stack.
    pub fn prepare(self: &Arc<Self>, kernel: usize, launch: &Launch<'_>) -> Result<Dispatch, Error> {
        let job = self.job(kernel, launch);
        let choice = self.state(kernel).variants.lock().choose(&job)?;
        Ok(Dispatch::new(&job, choice))
    }

    fn job<'a>(self: &'a Arc<Self>, index: usize, launch: &'a Launch<'a>) -> facts::Job<'a> {
        let outline = &self.state(index).outline;
        let local = match launch.range.local {
            Some(local) => local,
            None if outline.observes_group => self.local_size(index, &launch.range),
            None => [1; 3],
        };
        facts::Job { program: self, index, kernel: &self.module().kernels[index], outline, launch, local }
    }

    fn state(&self, kernel: usize) -> &KernelState {
        self.kernels[kernel]
            .get_or_init(|| KernelState { outline: Outline::of(self.module(), kernel), variants: Mutex::default() })
    }
}
