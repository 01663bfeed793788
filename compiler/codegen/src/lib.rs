//! Turns machine-level IR into code that can be called, on the back end that the caller names.

use jetcl_ir::{Function, Loc};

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
}

/// Code in executable memory, which is freed with it.
pub struct Executable {
    /// The first function, with the C calling convention.
    pub entry: usize,
    /// The most stack that a call of it needs, host functions aside.
    pub stack_bytes: usize,
}

impl Backend {
    pub const ALL: [Backend; 3] = [Backend::Cranelift, Backend::Avx2, Backend::Avx512];

    pub fn name(self) -> &'static str {
        ["cranelift", "avx2", "avx512"][self as usize]
    }

    pub fn is_supported(self) -> bool {
        false
    }
}

impl Executable {
    /// The source line of the instruction at an address, if the address is in this code.
    pub fn locate(&self, _address: usize) -> Option<Loc> {
        None
    }
}

/// Compiles functions that take at most six `i64` values and give none. `Op::Call` indexes `functions`.
pub fn compile(backend: Backend, _functions: &[Function]) -> Result<Executable, Error> {
    Err(Error::Unsupported(backend.name()))
}
