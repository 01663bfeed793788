//! Emits AVX2 and AVX-512 code, for the System V calling convention.
//!
//! Each function is legalised, then `select` picks instructions on virtual registers, `allocate` gives them real
//! ones, and `assemble` lays out the frame and encodes. Each step is one or two sweeps over a flat list.

mod allocate;
mod assemble;
mod encode;
mod isa;
mod machine;
mod opcodes;
mod select;

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};
pub use isa::Isa;
use jetcl_ir::Function;
use jetcl_legalize::{MachineCode, legalize};

/// The first function starts the code.
pub fn compile(isa: Isa, functions: &[Function]) -> MachineCode {
    let mut assembler = assemble::Assembler::new(isa);
    for func in functions {
        let program = select::select_instructions(isa, &legalize(func, &isa));
        assembler.function(&program, &allocate::allocate_registers(isa, &program));
    }
    assembler.finish()
}

/// The code as assembly, with the source line of each run of instructions.
pub fn listing(code: &MachineCode) -> String {
    let mut formatter = IntelFormatter::new();
    formatter.options_mut().set_space_after_operand_separator(true);
    formatter.options_mut().set_branch_leading_zeros(false);
    let (mut text, mut lines) = (String::new(), code.lines.iter().peekable());
    for inst in Decoder::new(64, &code.bytes[..code.instruction_bytes], DecoderOptions::NONE) {
        text += &format!("{:6X}  ", inst.ip());
        formatter.format(&inst, &mut text);
        if let Some((_, loc)) = lines.next_if(|&&(offset, _)| u64::from(offset) <= inst.ip())
            && loc.line != 0
        {
            text += &format!("  ; line {}", loc.line);
        }
        text.push('\n');
    }
    text
}
