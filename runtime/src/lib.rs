//! OpenCL's objects and what they do: memory, programs, queues, events, and the threads that run commands.
//!
//! Callers have already checked their arguments against the specification. Nothing here has a C interface.

pub mod allocation;
pub mod binary;
mod callbacks;
pub mod command_buffer;
pub mod context;
pub mod device;
mod device_enqueue;
pub mod event;
mod executor;
pub mod format;
pub mod handle;
pub mod image;
mod job;
pub mod kernel;
pub mod launch;
pub mod memory;
pub mod pipe;
mod printf;
pub mod program;
pub mod queue;
pub mod sampler;
pub mod settings;
pub mod shared;
pub mod system;
mod trace;
pub mod transfer;
pub mod work;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot allocate {0} bytes")]
    OutOfMemory(usize),
    #[error("{0}")]
    OutOfResources(String),
    #[error("argument {0} of the kernel has not been set")]
    ArgumentUnset(usize),
    #[error("argument {0} of the kernel is an object that has been released")]
    ArgumentReleased(usize),
    #[error(transparent)]
    BadRange(#[from] launch::RangeError),
    #[error("the program is being built, or has kernels")]
    ProgramInUse,
    #[error("the build failed:\n{0}")]
    BuildFailed(String),
    #[error("{0}")]
    BadOptions(#[from] jetcl_frontend::OptionError),
    #[error("the command failed, or an event that it waits for did")]
    CommandFailed,
}
