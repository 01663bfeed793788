//! `libjetcl.so`: OpenCL's C entry points. They read and check arguments, and leave the doing to the runtime.
//!
//! Each is a safe function under `#[entry_point]`, whose parameter types come from [`ffi`]. Only a C caller can make a
//! value of those types, and OpenCL's rules bind it to pass valid pointers.

#![expect(clippy::too_many_arguments, reason = "OpenCL fixes the signatures")]
#![expect(non_upper_case_globals, reason = "OpenCL fixes the names of constants")]

mod buffer;
mod buffer_commands;
mod command_buffer;
mod context;
mod device;
mod device_info;
mod dispatch;
mod error;
mod event;
mod ffi;
mod image;
mod image_commands;
mod image_requirements;
mod kernel;
mod kernel_info;
mod launch;
mod memory;
mod mutable_dispatch;
mod pipe;
mod platform;
mod program;
mod queue;
mod region;
mod sampler;
mod svm;
mod unsupported;
mod usm;
