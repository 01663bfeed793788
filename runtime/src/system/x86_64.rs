//! The instructions that the runtime needs on x86-64.

use std::arch::x86_64::{_mm_loadu_si128, _mm_sfence, _mm_stream_si128};
use std::arch::{asm, naked_asm};

/// The MXCSR register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FloatState(u32);

impl FloatState {
    pub(crate) const DEFAULT: FloatState = FloatState(0x1f80);

    pub(crate) fn get() -> FloatState {
        let mut bits = 0u32;
        // SAFETY: the instruction only writes `bits`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut bits, options(nostack)) };
        FloatState(bits)
    }

    pub(crate) fn set(self) {
        // SAFETY: the value is the default, or one that the register held.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &self.0, options(nostack)) };
    }

    /// The low six bits only record exceptions.
    pub(crate) fn is_default(self) -> bool {
        self.0 & !0x3f == Self::DEFAULT.0
    }
}

/// Calls `function(data)` on the stack that ends at `top`, having noted in `resume_at` what [`abandon`] needs.
///
/// # Safety
///
/// `top` is the aligned end of a stack that is large enough, and `function` does not unwind.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn call_on_stack(
    data: *mut u8,
    function: unsafe extern "C" fn(*mut u8),
    top: *mut u8,
    resume_at: *mut [usize; 2],
) {
    naked_asm!(
        ".cfi_startproc; .cfi_undefined rip",
        "push rbp; push rbx; push r12; push r13; push r14; push r15",
        "lea rax, [rip + 2f]; mov [rcx], rax; mov [rcx + 8], rsp",
        "mov rbx, rsp; mov rsp, rdx; call rsi; mov rsp, rbx",
        "2: pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp; ret",
        ".cfi_endproc",
    )
}

/// Makes an interrupted [`call_on_stack`] return once the signal's handler does. Gives the interrupted address.
pub(crate) fn abandon(context: &mut libc::ucontext_t, resume_at: [usize; 2]) -> usize {
    let registers = &mut context.uc_mcontext.gregs;
    registers[libc::REG_RSP as usize] = resume_at[1] as i64;
    std::mem::replace(&mut registers[libc::REG_RIP as usize], resume_at[0] as i64) as usize
}

/// Copies without reading the target into the cache first, which is faster when it would not fit.
///
/// # Safety
///
/// As for `copy_nonoverlapping`.
pub(crate) unsafe fn copy_past_cache(source: *const u8, target: *mut u8, bytes: usize) {
    let head = target.align_offset(64).min(bytes);
    let tail = head + (bytes - head) / 64 * 64;
    // SAFETY: every access is within the caller's ranges, and the streaming stores are aligned and then fenced.
    unsafe {
        source.copy_to_nonoverlapping(target, head);
        for line in (head..tail).step_by(64) {
            for at in [line, line + 16, line + 32, line + 48] {
                _mm_stream_si128(target.add(at).cast(), _mm_loadu_si128(source.add(at).cast()));
            }
        }
        source.add(tail).copy_to_nonoverlapping(target.add(tail), bytes - tail);
        _mm_sfence();
    }
}
