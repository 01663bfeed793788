//! The instructions that the runtime needs on 64-bit Arm.

use std::arch::{asm, naked_asm};

pub(crate) use std::ptr::copy_nonoverlapping as copy_past_cache;

/// The FPCR register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FloatState(u64);

impl FloatState {
    pub(crate) const DEFAULT: FloatState = FloatState(0);

    pub(crate) fn get() -> FloatState {
        let bits;
        // SAFETY: the instruction only reads the register.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nostack)) };
        FloatState(bits)
    }

    pub(crate) fn set(self) {
        // SAFETY: the value is the default, or one that the register held.
        unsafe { asm!("msr fpcr, {}", in(reg) self.0, options(nostack)) };
    }

    pub(crate) fn is_default(self) -> bool {
        self == Self::DEFAULT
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
        ".cfi_startproc; .cfi_undefined x30",
        "stp x29, x30, [sp, #-160]!; stp x19, x20, [sp, #16]; stp x21, x22, [sp, #32]; stp x23, x24, [sp, #48]",
        "stp x25, x26, [sp, #64]; stp x27, x28, [sp, #80]",
        "stp d8, d9, [sp, #96]; stp d10, d11, [sp, #112]; stp d12, d13, [sp, #128]; stp d14, d15, [sp, #144]",
        "adr x9, 2f; mov x19, sp; stp x9, x19, [x3]",
        "mov sp, x2; blr x1; mov sp, x19",
        "2: ldp d8, d9, [sp, #96]; ldp d10, d11, [sp, #112]; ldp d12, d13, [sp, #128]; ldp d14, d15, [sp, #144]",
        "ldp x25, x26, [sp, #64]; ldp x27, x28, [sp, #80]",
        "ldp x19, x20, [sp, #16]; ldp x21, x22, [sp, #32]; ldp x23, x24, [sp, #48]; ldp x29, x30, [sp], #160; ret",
        ".cfi_endproc",
    )
}

/// Makes an interrupted [`call_on_stack`] return once the signal's handler does. Gives the interrupted address.
pub(crate) fn abandon(context: &mut libc::ucontext_t, resume_at: [usize; 2]) -> usize {
    context.uc_mcontext.sp = resume_at[1] as u64;
    std::mem::replace(&mut context.uc_mcontext.pc, resume_at[0] as u64) as usize
}
