//! Runs machine-level IR on each back end, and compares the memory that it leaves with an interpreter's.

mod generator;
mod interpreter;
mod pages;
mod programs;
mod selection;

use jetcl_codegen::{Backend, Executable, compile, listing};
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
/// The code touches only memory that is its to touch.
unsafe fn run(executable: &Executable, memory: *mut u8) {
    // SAFETY: the entry takes one `i64`, and the caller answers for what it does.
    unsafe { std::mem::transmute::<usize, extern "C" fn(*mut u8)>(executable.entry)(memory) }
}

/// How the functions' code differs from the interpreter, if it does. The first takes the address of `memory`.
fn difference(functions: &[Function], executable: &Executable, memory: &[u64]) -> Option<String> {
    let (mut expected, mut actual) = (memory.to_vec(), memory.to_vec());
    interpreter::interpret(functions, &mut expected);
    // SAFETY: the interpreter has just run the same accesses with bounds checks.
    unsafe { run(executable, actual.as_mut_ptr().cast()) };
    let at = (0..memory.len()).find(|&at| actual[at] != expected[at])?;
    Some(format!("{:#018x} for {:#018x} at offset {}", actual[at], expected[at], 8 * at))
}

fn check(name: &str, functions: &[Function], memory: &[u64], back_ends: impl Iterator<Item = Backend>) {
    functions.iter().for_each(|func| verify(func).unwrap());
    for backend in back_ends {
        if let Some(difference) = difference(functions, &compile(backend, functions).unwrap(), memory) {
            let (text, code) = (&functions[0], listing(backend, functions).unwrap());
            panic!("{text}\n{code}\n{name} on {backend:?}: {difference}");
        }
    }
}
