//! Kernels and their arguments.

use std::sync::{Arc, Weak};

use jetcl_ir::ArgKind;
use parking_lot::{Mutex, MutexGuard};

use crate::handle::Handle;
use crate::memory::Memory;
use crate::program::Program;
use crate::queue::Queue;
use crate::shared::SharedAllocation;

pub struct Kernel {
    pub handle: Handle,
    pub program: Arc<Program>,
    pub executable: Arc<jetcl_jit::Program>,
    /// Its place among the executable's kernels.
    pub index: usize,
    pub needs: jetcl_jit::Needs,
    arguments: Mutex<Arguments>,
}

/// The values of a kernel's arguments.
#[derive(Clone)]
pub struct Arguments {
    /// Laid out as the compiled kernel reads it.
    pub(crate) block: Vec<u8>,
    pub(crate) bindings: Vec<Binding>,
    /// Whether the kernel follows pointers to shared memory that are not arguments.
    pub reaches_shared_memory: bool,
}

/// What an argument refers to. Setting it keeps nothing alive, as the specification requires.
#[derive(Clone)]
pub(crate) enum Binding {
    Unset,
    Nothing,
    Null,
    Memory(Weak<Memory>),
    Queue(Weak<Queue>),
    /// An address, which may be in none of the context's allocations.
    Shared(Option<Weak<SharedAllocation>>),
}

/// A value that suits the argument that it is for.
pub enum Argument<'a> {
    Bytes(&'a [u8]),
    /// The size of `local` memory, or the bits of a sampler.
    Word(u64),
    Null,
    Memory(&'a Arc<Memory>),
    Queue(&'a Arc<Queue>),
    Address(usize),
}

impl Kernel {
    /// `executable` is the program's, and `index` that of one of its kernels.
    pub fn new(program: Arc<Program>, executable: Arc<jetcl_jit::Program>, index: usize) -> Arc<Kernel> {
        let declaration = &executable.module().kernels[index];
        let arguments = Mutex::new(Arguments {
            block: vec![0; declaration.argument_bytes as usize],
            bindings: vec![Binding::Unset; declaration.args.len()],
            reaches_shared_memory: false,
        });
        program.last_build().kernels += 1;
        let needs = executable.needs(index);
        Arc::new(Kernel { handle: Handle::default(), program, executable, index, needs, arguments })
    }

    /// Another kernel with the same arguments.
    pub fn duplicate(&self) -> Arc<Kernel> {
        let copy = Kernel::new(self.program.clone(), self.executable.clone(), self.index);
        *copy.arguments() = self.arguments().clone();
        copy
    }

    pub fn declaration(&self) -> &jetcl_ir::Kernel {
        &self.executable.module().kernels[self.index]
    }

    pub fn arguments(&self) -> MutexGuard<'_, Arguments> {
        self.arguments.lock()
    }

    pub fn set_argument(&self, index: usize, value: Argument<'_>) {
        let word = |word: usize| word.to_ne_bytes();
        let (bytes, binding): (&[u8], _) = match value {
            Argument::Bytes(bytes) => (bytes, Binding::Nothing),
            Argument::Word(value) => (&value.to_ne_bytes(), Binding::Nothing),
            Argument::Null | Argument::Address(0) => (&word(0), Binding::Null),
            Argument::Memory(memory) => {
                let address = memory.image().map_or(memory.address(), |image| image.levels.as_ptr() as usize);
                (&word(address), Binding::Memory(Arc::downgrade(memory)))
            }
            Argument::Queue(queue) => (&word(Arc::as_ptr(queue) as usize), Binding::Queue(Arc::downgrade(queue))),
            Argument::Address(address) => {
                let allocation = self.program.context.shared_memory.find(address);
                (&word(address), Binding::Shared(allocation.as_ref().map(Arc::downgrade)))
            }
        };
        let offset = self.declaration().args[index].offset as usize;
        let mut arguments = self.arguments();
        arguments.block[offset..][..bytes.len()].copy_from_slice(bytes);
        arguments.bindings[index] = binding;
    }

    /// The `local` memory that it declares, and that its arguments ask for.
    pub fn local_bytes(&self, arguments: &Arguments) -> u64 {
        let locals = self.declaration().args.iter().filter(|arg| arg.kind == ArgKind::Local);
        let sizes = locals.filter_map(|arg| arguments.block[arg.offset as usize..].first_chunk());
        sizes.fold(self.needs.local_bytes, |sum, size| sum.saturating_add(u64::from_ne_bytes(*size)))
    }
}

impl Arguments {
    pub fn are_all_set(&self) -> bool {
        !self.bindings.iter().any(|binding| matches!(binding, Binding::Unset))
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        let mut build = self.program.last_build();
        // Another thread may have begun a build while this kernel was being made.
        build.kernels = build.kernels.saturating_sub(1);
    }
}
