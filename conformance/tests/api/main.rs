//! The host API, tested through the built library as an application would use it.

#![expect(clippy::undocumented_unsafe_blocks, reason = "each block is raw OpenCL or libc calls on the test's own data")]

mod checked;
mod device_enqueue;
mod extensions;
mod faults;
mod guest;
mod intel;
mod load;
mod memory;
mod programs;
mod queues;
mod refusals;
mod spirv;
mod support;
