//! Everything that depends on the operating system or the instruction set.

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
pub(crate) mod arch;
pub(crate) mod arena;
mod faults;
pub mod machine;
pub(crate) mod pages;
pub(crate) mod threads;

/// Nanoseconds on the clock that the host and the device share.
pub fn now() -> u64 {
    read_clock(libc::CLOCK_MONOTONIC)
}

/// The nanoseconds that this thread has had a CPU for. It costs a system call.
pub(crate) fn thread_time() -> u64 {
    read_clock(libc::CLOCK_THREAD_CPUTIME_ID)
}

fn read_clock(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes `time`.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Holds the floating-point control state at its default, and gives the application its own back when dropped.
pub(crate) struct DefaultFloatState(arch::FloatState);

impl DefaultFloatState {
    pub(crate) fn enter() -> DefaultFloatState {
        let saved = arch::FloatState::get();
        if !saved.is_default() {
            arch::FloatState::DEFAULT.set();
        }
        DefaultFloatState(saved)
    }
}

impl Drop for DefaultFloatState {
    fn drop(&mut self) {
        if arch::FloatState::get() != self.0 {
            self.0.set();
        }
    }
}
