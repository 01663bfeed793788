//! The OpenCL.std instruction set, nearly all of which is the built-in function of the same name.

use rspirv::grammar::OPENCL_STD_100_INSTRUCTION_TABLE;

use crate::Error;
use crate::reader::Instruction;
use crate::translator::{Result, Translator, unsupported};
use crate::types::suffix;

/// The set and the instruction's number come before its own operands.
const FIRST: usize = 2;

impl Translator<'_> {
    pub fn extended(&mut self, inst: &Instruction) -> Result<()> {
        match self.strings.get(&inst.id(0)?).copied().ok_or_else(|| inst.malformed())? {
            "OpenCL.std" => {}
            set if set.contains("DebugInfo") || set.starts_with("SPIRV.debug") || set.starts_with("NonSemantic.") => {
                return Ok(());
            }
            set => return unsupported(set),
        }
        let number = inst.literal(1)?;
        let known = OPENCL_STD_100_INSTRUCTION_TABLE.lookup_opcode(number as u32);
        let name = known.ok_or_else(|| Error(format!("OpenCL.std has no instruction {number}")))?.opname;
        let template = match name {
            "fclamp" => "clamp($2, $3, $4)".to_owned(),
            "fmax_common" => "max($2, $3)".to_owned(),
            "fmin_common" => "min($2, $3)".to_owned(),
            "s_upsample" => "upsample($s2, $3)".to_owned(),
            "prefetch" => "prefetch($2, $3)".to_owned(),
            "printf" => call(name, (FIRST..inst.operands.len()).map(|index| format!("${index}"))),
            _ if name.starts_with("vload") || name.starts_with("vstore") => self.vector_access(inst, name)?,
            _ => {
                // The other integers that floating-point functions take or give are exponents and signs.
                let is_signed = name.starts_with("s_") || matches!(name, "ldexp" | "pown" | "rootn");
                let argument = |index| {
                    let is_pointer = self.pointee(self.operand(inst, index)?.ty).is_ok();
                    Ok(format!(
                        "${}{index}",
                        if is_pointer {
                            "P"
                        } else if is_signed {
                            "s"
                        } else {
                            ""
                        }
                    ))
                };
                let args: Vec<String> = (FIRST..inst.operands.len()).map(argument).collect::<Result<_>>()?;
                call(name.strip_prefix("s_").or(name.strip_prefix("u_")).unwrap_or(name), args.into_iter())
            }
        };
        self.template(inst, &template)
    }

    /// The `n` in `vstorea_halfn_r` and its kin is the width, and the `_r` a rounding mode.
    fn vector_access(&self, inst: &Instruction, name: &str) -> Result<String> {
        let (name, rounding) = match name.strip_suffix("_r") {
            Some(name) => (name, rounding_suffix(inst.literal(FIRST + 3)?)?),
            None => (name, ""),
        };
        let name = name.strip_suffix('n').unwrap_or(name);
        Ok(match name.starts_with("vload") {
            true => format!("{name}{}($2, $p3)", suffix(self.ty(inst.ty)?.lanes())),
            false => format!("{name}{}{rounding}($2, $3, $p4)", suffix(self.operand_type(inst, FIRST)?.lanes())),
        })
    }
}

/// What a conversion's name ends in, for an `FPRoundingMode`.
pub fn rounding_suffix(mode: u64) -> Result<&'static str> {
    ["_rte", "_rtz", "_rtp", "_rtn"]
        .get(mode as usize)
        .copied()
        .ok_or_else(|| Error(format!("there is no rounding mode {mode}")))
}

fn call(name: &str, args: impl Iterator<Item = String>) -> String {
    format!("{name}({})", args.collect::<Vec<_>>().join(", "))
}
