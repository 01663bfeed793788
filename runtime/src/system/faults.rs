//! Catches the faults of kernels, and passes every other one to the handler that was there before.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

use super::arch;
use crate::settings::SETTINGS;

const SIGNALS: [c_int; 2] = [libc::SIGSEGV, libc::SIGBUS];

#[derive(Clone, Copy)]
pub(crate) struct Fault {
    pub(crate) instruction: usize,
    /// Absent if it is so wild that the processor does not report it.
    pub(crate) address: Option<usize>,
}

/// Where a thread goes on from if its kernel faults.
#[derive(Default)]
pub(super) struct Recovery {
    pub(super) resume_at: [usize; 2],
    pub(super) fault: Option<Fault>,
}

struct Hook {
    /// Each thread's `Recovery`. The first use of a Rust thread-local may allocate, which a handler must not.
    recovery: libc::pthread_key_t,
    previous: [libc::sigaction; 2],
}

static HOOK: OnceLock<Hook> = OnceLock::new();

/// Sends this thread's faults to `recovery`, or to the application if it is null.
///
/// # Safety
///
/// Until the next call, the thread does nothing but a `call_on_stack` that fills in `recovery`.
pub(super) unsafe fn recover_to(recovery: *mut Recovery) {
    if SETTINGS.catch_faults {
        // SAFETY: the key was created by `install`.
        unsafe { libc::pthread_setspecific(HOOK.get_or_init(install).recovery, recovery.cast()) };
    }
}

fn install() -> Hook {
    // SAFETY: all zeros is a valid key and a valid action, and the calls write only to `hook`.
    unsafe {
        let mut hook: Hook = std::mem::zeroed();
        libc::pthread_key_create(&mut hook.recovery, None);
        for (signal, previous) in SIGNALS.into_iter().zip(&mut hook.previous) {
            // The previous handler still runs with the mask, and on the stack, that it asked for.
            libc::sigaction(signal, std::ptr::null(), previous);
            let mut action = *previous;
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = action.sa_flags & !libc::SA_RESETHAND | libc::SA_SIGINFO;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
        hook
    }
}

unsafe extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // While another thread is still installing the hook, the fault simply happens again.
    let Some(hook) = HOOK.get() else { return };
    // SAFETY: the system passes a valid `info` and `context`, and `recover_to`'s caller vouches for the record.
    unsafe {
        match libc::pthread_getspecific(hook.recovery).cast::<Recovery>().as_mut() {
            Some(recovery) => {
                let instruction = arch::abandon(&mut *context.cast(), recovery.resume_at);
                let address = (1..libc::SI_KERNEL).contains(&(*info).si_code).then(|| (*info).si_addr() as usize);
                recovery.fault = Some(Fault { instruction, address });
            }
            None => pass_on(&hook.previous[usize::from(signal == SIGNALS[1])], signal, info, context),
        }
    }
}

/// Does what the system would have done under the previous action.
unsafe fn pass_on(previous: &libc::sigaction, signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    type InfoHandler = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
    // SAFETY: the action's flags say which type its handler has.
    unsafe {
        let was_sent = (*info).si_code <= 0;
        if previous.sa_flags & libc::SA_RESETHAND != 0 {
            libc::signal(signal, libc::SIG_DFL);
        }
        match previous.sa_sigaction {
            libc::SIG_IGN if was_sent => {}
            libc::SIG_DFL | libc::SIG_IGN => {
                // A real fault happens again on return, and then ends the process with its own context.
                libc::signal(signal, libc::SIG_DFL);
                if was_sent {
                    libc::raise(signal);
                }
            }
            handler if previous.sa_flags & libc::SA_SIGINFO != 0 => {
                std::mem::transmute::<usize, InfoHandler>(handler)(signal, info, context)
            }
            handler => std::mem::transmute::<usize, unsafe extern "C" fn(c_int)>(handler)(signal),
        }
    }
}
