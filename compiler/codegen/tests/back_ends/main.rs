//! Runs machine-level IR on each back end, and compares the memory that it leaves with an interpreter's.

mod generator;
mod interpreter;
mod pages;
mod programs;
mod selection;

use jetcl_codegen::{Backend, compile, listing};
use jetcl_ir::{Function, verify};

/// The back ends that this CPU runs.
fn back_ends() -> impl Iterator<Item = Backend> {
    Backend::ALL.into_iter().filter(|backend| {
        if !backend.is_supported() {
            eprintln!("skipped: this CPU cannot run the {} back end", backend.name());
        }
        backend.is_supported()
    })
}

/// Calls the first function with an address.
///
/// # Safety
///
/// The functions touch only memory that is theirs to touch.
unsafe fn run(backend: Backend, functions: &[Function], memory: *mut u8) {
    let executable = compile(backend, functions).unwrap();
    // SAFETY: the entry takes one `i64`, and the caller answers for what it does.
    unsafe { std::mem::transmute::<usize, extern "C" fn(*mut u8)>(executable.entry)(memory) }
}

/// The first function takes the address of `memory`, and stays within it.
fn check(name: &str, functions: &[Function], memory: &[u64], back_ends: impl Iterator<Item = Backend>) {
    functions.iter().for_each(|func| verify(func).unwrap());
    let mut expected = memory.to_vec();
    interpreter::interpret(functions, &mut expected);
    for backend in back_ends {
        let mut actual = memory.to_vec();
        // SAFETY: the interpreter has just run the same accesses with bounds checks.
        unsafe { run(backend, functions, actual.as_mut_ptr().cast()) };
        if let Some(at) = (0..memory.len()).find(|&at| actual[at] != expected[at]) {
            let (offset, actual, expected) = (8 * at, actual[at], expected[at]);
            let (text, code) = (&functions[0], listing(backend, functions).unwrap());
            panic!("{text}\n{code}\n{name} on {backend:?}: {actual:#018x} for {expected:#018x} at offset {offset}");
        }
    }
}
