//! Turns machine-level IR into code that can be called, on the back end that the caller names.

use std::sync::LazyLock;

use jetcl_cranelift::Machine;
use jetcl_ir::{Function, Loc};
use jetcl_legalize::MachineCode;
use jetcl_x86::Isa;
use memmap2::{Mmap, MmapMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Backend {
    /// Any CPU, scalar or in 128-bit vectors.
    Cranelift,
    Avx2,
    Avx512,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this CPU cannot run the {0} back end")]
    Unsupported(&'static str),
    #[error("no memory for code: {0}")]
    Memory(#[from] std::io::Error),
    #[error(transparent)]
    Cranelift(#[from] jetcl_cranelift::Error),
}

/// Code in executable memory, which is freed with it.
pub struct Executable {
    /// The first function, with the C calling convention.
    pub entry: usize,
    /// The most stack that a call of it needs, host functions aside.
    pub stack_bytes: usize,
    memory: Mmap,
    lines: Vec<(u32, Loc)>,
}

impl Backend {
    pub const ALL: [Backend; 3] = [Backend::Cranelift, Backend::Avx2, Backend::Avx512];

    pub fn name(self) -> &'static str {
        ["cranelift", "avx2", "avx512"][self as usize]
    }

    pub fn is_supported(self) -> bool {
        self.emitter().is_ok()
    }

    fn emitter(self) -> Result<Emitter, Error> {
        static HOST: LazyLock<Option<Machine>> = LazyLock::new(|| Machine::host().ok());
        match self {
            Backend::Cranelift => HOST.as_ref().map(Emitter::Cranelift),
            Backend::Avx2 => Isa::host_avx2().map(Emitter::X86),
            Backend::Avx512 => Isa::host_avx512().map(Emitter::X86),
        }
        .ok_or(Error::Unsupported(self.name()))
    }
}

enum Emitter {
    Cranelift(&'static Machine),
    X86(Isa),
}

impl Executable {
    /// Places code, which is for this CPU, in memory.
    pub fn new(code: MachineCode) -> Result<Executable, Error> {
        let mut memory = MmapMut::map_anon(code.bytes.len())?;
        memory.copy_from_slice(&code.bytes);
        for (at, target) in code.pointers {
            let address = memory.as_ptr() as u64 + target as u64;
            memory[at..at + 8].copy_from_slice(&address.to_ne_bytes());
        }
        // On CPUs that need it, Linux brings the instruction cache up to date when a page becomes executable.
        let memory = memory.make_exec()?;
        Ok(Executable { entry: memory.as_ptr() as usize, stack_bytes: code.stack_bytes, memory, lines: code.lines })
    }

    pub fn addresses(&self) -> std::ops::Range<usize> {
        self.entry..self.entry + self.memory.len()
    }

    /// The source line of the instruction at an address, if the address is in this code.
    pub fn locate(&self, address: usize) -> Option<Loc> {
        let offset = address.checked_sub(self.entry).filter(|&offset| offset < self.memory.len())?;
        let earlier = &self.lines[..self.lines.partition_point(|&(start, _)| start as usize <= offset)];
        Some(earlier.last().map_or(Loc::NONE, |&(_, loc)| loc))
    }
}

/// Compiles functions that take at most six `i64` values and give none. `Op::Call` indexes `functions`.
pub fn compile(backend: Backend, functions: &[Function]) -> Result<Executable, Error> {
    Executable::new(match backend.emitter()? {
        Emitter::Cranelift(machine) => machine.compile(functions)?,
        Emitter::X86(isa) => jetcl_x86::compile(isa, functions),
    })
}

/// What a back end makes of the functions, for people to read: assembly, or Cranelift's IR.
pub fn listing(backend: Backend, functions: &[Function]) -> Result<String, Error> {
    Ok(match backend.emitter()? {
        Emitter::Cranelift(machine) => machine.listing(functions),
        Emitter::X86(isa) => jetcl_x86::listing(&jetcl_x86::compile(isa, functions)),
    })
}
