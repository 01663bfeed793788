//! What an emitter gives back.

use jetcl_ir::Loc;

/// Code that runs at any address aligned to 64 bytes. It starts with the first function.
#[derive(Default)]
pub struct MachineCode {
    pub bytes: Vec<u8>,
    /// Only constants follow these bytes.
    pub instruction_bytes: usize,
    /// The most stack that a call needs, host functions aside.
    pub stack_bytes: usize,
    /// Each offset where an address in this code is to be written, and the offset that it points to.
    pub pointers: Vec<(usize, usize)>,
    /// Each offset at which the source line changes, in order.
    pub lines: Vec<(u32, Loc)>,
}

impl MachineCode {
    /// Notes the source line of the code from this offset on.
    pub fn mark_line(&mut self, offset: usize, loc: Loc) {
        self.lines.pop_if(|(last, _)| *last as usize == offset);
        if self.lines.last().is_none_or(|&(_, last)| last != loc) {
            self.lines.push((offset as u32, loc));
        }
    }
}
