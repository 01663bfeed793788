//! Arithmetic, comparisons, conversions and composites, and the dispatch to the other families.

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, Op};

use crate::Error;
use crate::reader::Instruction;
use crate::translator::{Result, Translator};
use crate::types::Type;

impl Translator<'_> {
    /// Any instruction that computes a value or has an effect.
    pub fn operation(&mut self, inst: &Instruction) -> Result<()> {
        use Op::*;
        if let Some(template) = template(inst.op) {
            return self.template(inst, template);
        }
        match inst.op {
            Undef => self.zero(inst),
            ExtInst => self.extended(inst),
            ConvertFToU | ConvertUToF | UConvert | FConvert | SatConvertUToS => self.conversion(inst, "$0"),
            ConvertFToS | ConvertSToF | SConvert | SatConvertSToU => self.conversion(inst, "$s0"),
            BitCount => self.conversion(inst, "popcount($0)"),
            Bitcast if !matches!(self.ty(inst.ty)?, Type::Pointer(..)) => {
                self.template(inst, &format!("as_{}($0)", self.ty(inst.ty)?.name()))
            }
            Select => match self.operand_type(inst, 0)?.lanes() {
                1 => self.template(inst, "$0 ? $1 : $2"),
                _ => self.template(inst, &format!("convert_{}($0) ? $1 : $2", self.ty(inst.ty)?.signed_name())),
            },
            IAddCarry => self.pair(inst, "$0 + $1", "((__typeof__($0))~$0 < $1) & 1"),
            ISubBorrow => self.pair(inst, "$0 - $1", "($0 < $1) & 1"),
            UMulExtended => self.pair(inst, "$0 * $1", "mul_hi($0, $1)"),
            SMulExtended => self.pair(inst, "$0 * $1", "mul_hi($s0, $s1)"),
            CompositeConstruct => self.composite(inst),
            CompositeExtract => self.template(inst, &format!("$0{}", self.path(inst, 0, 1)?)),
            CompositeInsert => self.insert(inst),
            VectorShuffle => self.shuffle(inst),
            VectorExtractDynamic => {
                let choices =
                    (1..self.operand_type(inst, 0)?.lanes()).map(|lane| format!("$1 == {lane} ? $0.s{lane:x} : "));
                self.template(inst, &(choices.collect::<std::string::String>() + "$0.s0"))
            }
            VectorInsertDynamic => self.by_lanes(inst, |lane| format!("$2 == {lane} ? $1 : $0.s{lane:x}")),
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => self.integer_dot(inst),
            _ => self
                .memory_operation(inst)
                .or_else(|| self.group_operation(inst))
                .or_else(|| self.object_operation(inst))
                .unwrap_or_else(|| Err(Error("the instruction is not supported here".to_owned()))),
        }
    }

    fn conversion(&mut self, inst: &Instruction, operand: &str) -> Result<()> {
        let ty = self.ty(inst.ty)?;
        let is_signed = matches!(inst.op, Op::ConvertFToS | Op::SConvert | Op::SatConvertUToS);
        let name = if is_signed { ty.signed_name() } else { ty.name() };
        let saturates = matches!(inst.op, Op::SatConvertUToS | Op::SatConvertSToU)
            || self.module.decorations(inst.id, Decoration::SaturatedConversion).next().is_some();
        let mut modes = if saturates { "_sat" } else { "" }.to_owned();
        if let Some([Operand::FPRoundingMode(mode)]) =
            self.module.decorations(inst.id, Decoration::FPRoundingMode).next()
        {
            modes += crate::extended::rounding_suffix(*mode as u64)?;
        }
        let template = match ty.lanes() {
            // A cast is also a constant expression.
            1 if modes.is_empty() => format!("({name}){operand}"),
            _ => format!("convert_{name}{modes}({operand})"),
        };
        self.template(inst, &template)
    }

    /// A struct of two values of the operands' type.
    fn pair(&mut self, inst: &Instruction, low: &str, high: &str) -> Result<()> {
        let ty = self.operand_type(inst, 0)?;
        self.template(inst, &format!("({}){{{}, {}}}", self.ty(inst.ty)?.name(), ty.adopt(low), ty.adopt(high)))
    }

    /// The selectors that reach a part of the operand at `composite`, by the literal indices from `first` on.
    fn path(&self, inst: &Instruction, composite: usize, first: usize) -> Result<String> {
        let (mut ty, mut path) = (self.operand_type(inst, composite)?, String::new());
        for position in first..inst.operands.len() {
            let index = inst.literal(position)?;
            (ty, path) = match ty {
                Type::Array(_, element) => (self.ty(*element)?, path + &format!(".e[{index}]")),
                Type::Struct(_, members) if let Some(&member) = members.get(index as usize) => {
                    (self.ty(member)?, path + &format!(".m{index}"))
                }
                Type::Number(_, lanes) if index < u64::from(*lanes) => (ty, path + &format!(".s{index:x}")),
                _ => return Err(Error(format!("the composite has no part {index}"))),
            };
        }
        Ok(path)
    }

    fn insert(&mut self, inst: &Instruction) -> Result<()> {
        let path = self.path(inst, 1, 2)?;
        let ty = self.ty(inst.ty)?;
        if ty.is_aggregate() {
            return self.template(inst, &format!("({{ {} whole = $1; whole{path} = $0; whole; }})", ty.name()));
        }
        let replaced = inst.literal(2)?;
        self.by_lanes(inst, |lane| if u64::from(lane) == replaced { "$0".to_owned() } else { format!("$1.s{lane:x}") })
    }

    fn shuffle(&mut self, inst: &Instruction) -> Result<()> {
        let first_lanes = u64::from(self.operand_type(inst, 0)?.lanes());
        let sources: Vec<u64> =
            (0..self.ty(inst.ty)?.lanes()).map(|lane| inst.literal(2 + usize::from(lane))).collect::<Result<_>>()?;
        self.by_lanes(inst, |lane| match sources[usize::from(lane)] {
            0xffff_ffff => "0".to_owned(),
            source if source < first_lanes => format!("$0.s{source:x}"),
            source => format!("$1[{}]", (source - first_lanes) % 16),
        })
    }

    /// Defines a vector by a template for each lane.
    fn by_lanes(&mut self, inst: &Instruction, lane: impl Fn(u8) -> String) -> Result<()> {
        let ty = self.ty(inst.ty)?;
        self.template(inst, &ty.vector((0..ty.lanes()).map(lane)))
    }

    /// The operands are four bytes each, in a vector or packed in an integer.
    fn integer_dot(&mut self, inst: &Instruction) -> Result<()> {
        self.template(
            inst,
            match inst.op {
                Op::SDot => "dot(as_char4($0), as_char4($1))",
                Op::UDot => "dot(as_uchar4($0), as_uchar4($1))",
                Op::SUDot => "dot(as_char4($0), as_uchar4($1))",
                Op::SDotAccSat => "dot_acc_sat(as_char4($0), as_char4($1), $s2)",
                Op::UDotAccSat => "dot_acc_sat(as_uchar4($0), as_uchar4($1), $2)",
                _ => "dot_acc_sat(as_char4($0), as_uchar4($1), $s2)",
            },
        )
    }
}

fn template(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        CopyObject | ExpectKHR | ConvertPtrToU | ConvertUToPtr => "$0",
        SNegate | FNegate => "-$0",
        IAdd | FAdd => "$0 + $1",
        ISub | FSub => "$0 - $1",
        IMul | FMul | VectorTimesScalar => "$0 * $1",
        UDiv | FDiv => "$0 / $1",
        SDiv => "$s0 / $s1",
        UMod => "$0 % $1",
        SRem => "$s0 % $s1",
        SMod => "$s0 % $s1 + ($s0 % $s1 != 0 && ($s0 ^ $s1) < 0 ? $s1 : 0)",
        FRem => "fmod($0, $1)",
        FMod => {
            "({ __typeof__($0 + $1) r = fmod($0, $1); \
             r != 0 && signbit(r) != signbit($1) ? r + $1 : copysign(r, $1); })"
        }
        Dot => "dot($0, $1)",
        Not => "~$0",
        BitwiseAnd | LogicalAnd => "$0 & $1",
        BitwiseOr | LogicalOr => "$0 | $1",
        BitwiseXor => "$0 ^ $1",
        ShiftLeftLogical => "$0 << $1",
        ShiftRightLogical => "$0 >> $1",
        ShiftRightArithmetic => "$s0 >> $1",
        BitFieldInsert => "bitfield_insert($0, $1, (uint)$2, (uint)$3)",
        BitFieldSExtract => "bitfield_extract_signed($0, (uint)$1, (uint)$2)",
        BitFieldUExtract => "bitfield_extract_unsigned($0, (uint)$1, (uint)$2)",
        BitReverse => "bit_reverse($0)",

        LogicalNot => "!$0",
        Any => "any($0)",
        All => "all($0)",
        IEqual | FOrdEqual | LogicalEqual | PtrEqual => "$0 == $1",
        INotEqual | FUnordNotEqual | LogicalNotEqual | PtrNotEqual => "$0 != $1",
        ULessThan | FOrdLessThan => "$0 < $1",
        SLessThan => "$s0 < $s1",
        ULessThanEqual | FOrdLessThanEqual => "$0 <= $1",
        SLessThanEqual => "$s0 <= $s1",
        UGreaterThan | FOrdGreaterThan => "$0 > $1",
        SGreaterThan => "$s0 > $s1",
        UGreaterThanEqual | FOrdGreaterThanEqual => "$0 >= $1",
        SGreaterThanEqual => "$s0 >= $s1",
        FOrdNotEqual | LessOrGreater => "islessgreater($0, $1)",
        FUnordEqual => "!islessgreater($0, $1)",
        FUnordLessThan => "!($0 >= $1)",
        FUnordLessThanEqual => "!($0 > $1)",
        FUnordGreaterThan => "!($0 <= $1)",
        FUnordGreaterThanEqual => "!($0 < $1)",
        Ordered => "isordered($0, $1)",
        Unordered => "isunordered($0, $1)",
        IsNan => "isnan($0)",
        IsInf => "isinf($0)",
        IsFinite => "isfinite($0)",
        IsNormal => "isnormal($0)",
        SignBitSet => "signbit($0)",
        _ => return None,
    })
}
