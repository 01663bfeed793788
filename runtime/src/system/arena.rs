//! The stacks and scratch memory that kernels and the front end run in, whichever thread calls them.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use parking_lot::Mutex;

pub(crate) use super::faults::Fault;
use super::faults::{Recovery, recover_to};
use super::pages::{GRANULE, Pages};
use super::{DefaultFloatState, arch};
use crate::Error;

/// Room on a kernel's stack for host functions and signal handlers.
const HOST_STACK_BYTES: usize = 256 << 10;
/// What the front end asks for.
const COMPILER_STACK_BYTES: usize = 64 << 20;
/// On both sides of scratch memory, so that a small overrun harms nothing.
const SCRATCH_PADDING: usize = 4096;
/// Scratch memory beyond this goes back to the system after each launch.
const MOST_SCRATCH_KEPT: usize = 64 << 20;

/// A kernel's stack and scratch memory, which go back to the thread when it is dropped.
pub(crate) struct Arena {
    pages: Option<Box<ArenaPages>>,
    _float_state: DefaultFloatState,
}

struct ArenaPages {
    stack: Pages,
    scratch: Pages,
}

thread_local!(static SPARE: Cell<Option<Box<ArenaPages>>> = const { Cell::new(None) });

impl Arena {
    pub(crate) fn new(stack_bytes: usize, scratch_bytes: usize) -> Result<Arena, Error> {
        let mut stack_bytes = stack_bytes.saturating_add(HOST_STACK_BYTES);
        let mut scratch_bytes = scratch_bytes.saturating_add(2 * SCRATCH_PADDING);
        // The thread's storage is gone if the application calls from a destructor.
        let spare = SPARE.try_with(Cell::take).ok().flatten();
        if let Some(spare) = &spare {
            stack_bytes = stack_bytes.max(spare.stack.bytes());
            scratch_bytes = scratch_bytes.max(spare.scratch.bytes());
        }
        let pages = match spare {
            Some(spare) if spare.stack.bytes() == stack_bytes && spare.scratch.bytes() == scratch_bytes => spare,
            _ => Box::new(ArenaPages {
                stack: Pages::new(stack_bytes, GRANULE)?,
                scratch: Pages::new(scratch_bytes, GRANULE)?,
            }),
        };
        Ok(Arena { pages: Some(pages), _float_state: DefaultFloatState::enter() })
    }

    /// Calls `kernel` with the scratch memory, on the arena's stack. A fault abandons it without unwinding.
    pub(crate) fn run(&mut self, kernel: impl FnOnce(*mut u8)) -> Result<(), Fault> {
        let pages = self.pages.as_ref().expect("an arena has its pages until it is dropped");
        let scratch = pages.scratch.start().wrapping_add(SCRATCH_PADDING);
        let mut recovery = Recovery::default();
        let record = &raw mut recovery;
        // SAFETY: the stack is this arena's own, and the record outlives the call that fills it in.
        let outcome = unsafe {
            recover_to(record);
            let outcome = call_on(&pages.stack, &raw mut (*record).resume_at, || kernel(scratch));
            recover_to(std::ptr::null_mut());
            outcome
        };
        if let Some(Err(panic)) = outcome {
            resume_unwind(panic);
        }
        recovery.fault.map_or(Ok(()), Err)
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        let pages = self.pages.take().filter(|pages| pages.scratch.bytes() <= MOST_SCRATCH_KEPT);
        let _ = SPARE.try_with(|spare| spare.set(pages));
    }
}

/// Calls `compile` on a stack that is deep enough for the front end, in the default floating-point state.
pub(crate) fn on_compiler_stack<T>(compile: impl FnOnce() -> T) -> Result<T, Error> {
    // Only ever tried: a fork may leave it locked.
    static SPARE_STACK: Mutex<Option<Pages>> = Mutex::new(None);
    let spare = SPARE_STACK.try_lock().and_then(|mut spare| spare.take());
    let stack = spare.map_or_else(|| Pages::new(COMPILER_STACK_BYTES, GRANULE), Ok)?;
    let _float_state = DefaultFloatState::enter();
    // SAFETY: nobody else has the stack.
    let outcome = unsafe { call_on(&stack, &mut [0; 2], compile) };
    if let Some(mut spare) = SPARE_STACK.try_lock() {
        *spare = Some(stack);
    }
    Ok(outcome.expect("only kernels are abandoned").unwrap_or_else(|panic| resume_unwind(panic)))
}

/// Gives `None` if the call was abandoned.
///
/// # Safety
///
/// The stack is not in use, and `resume_at` can be written.
unsafe fn call_on<F: FnOnce() -> T, T>(
    stack: &Pages,
    resume_at: *mut [usize; 2],
    function: F,
) -> Option<std::thread::Result<T>> {
    type Call<F, T> = (Option<F>, Option<std::thread::Result<T>>);
    unsafe extern "C" fn enter<F: FnOnce() -> T, T>(call: *mut u8) {
        // SAFETY: this is the `call` below.
        let (function, outcome) = unsafe { &mut *call.cast::<Call<F, T>>() };
        *outcome = function.take().map(|function| catch_unwind(AssertUnwindSafe(function)));
    }
    let mut call: Call<F, T> = (Some(function), None);
    // SAFETY: `enter` catches panics, and the caller vouches for the rest.
    unsafe { arch::call_on_stack((&raw mut call).cast(), enter::<F, T>, stack.end(), resume_at) };
    call.1
}
