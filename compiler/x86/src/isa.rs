//! The instruction sets, and which of the IR's operations each has.

use jetcl_ir::{AtomicOp, BinaryOp, CompareOp, ConvertOp, Function, Op, Scalar, Type, UnaryOp, Value};
use jetcl_legalize::{Masks, Target, accessed_type, is_reduced_count};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isa {
    /// With FMA, F16C, BMI1, BMI2, LZCNT and POPCNT.
    Avx2,
    /// With all of those, and its F, CD, VL, DQ and BW parts.
    Avx512 { vector_popcount: bool },
}

#[cfg(target_arch = "x86_64")]
macro_rules! host_has {
    ($($feature:tt)*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! host_has {
    ($($feature:tt)*) => {
        false
    };
}

impl Isa {
    /// AVX2, if the host has it.
    pub fn host_avx2() -> Option<Isa> {
        (host_has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt")).then_some(Isa::Avx2)
    }

    /// AVX-512, if the host has it.
    pub fn host_avx512() -> Option<Isa> {
        Isa::host_avx2()?;
        let vector_popcount = host_has!("avx512vpopcntdq");
        (host_has!("avx512f" "avx512cd" "avx512vl" "avx512dq" "avx512bw")).then_some(Isa::Avx512 { vector_popcount })
    }

    pub(crate) fn is_avx512(self) -> bool {
        self != Isa::Avx2
    }

    fn has_unary(self, func: &Function, op: UnaryOp, ty: Type, x: Value) -> bool {
        match op {
            UnaryOp::Abs => ty.is_vector() && (self.is_avx512() || ty.scalar == Scalar::I32),
            UnaryOp::Exponent | UnaryOp::Mantissa => self.is_avx512(),
            _ if !ty.is_vector() => true,
            UnaryOp::Clz => self.is_avx512(),
            UnaryOp::Ctz => false,
            UnaryOp::Popcount => self == Isa::Avx512 { vector_popcount: true },
            UnaryOp::SignExtend8 | UnaryOp::SignExtend16 => matches!(func[x].op, Op::Load(_)),
            _ => true,
        }
    }

    fn has_binary(self, func: &Function, op: BinaryOp, ty: Type, b: Value) -> bool {
        use BinaryOp::*;
        let is_narrow = ty.scalar == Scalar::I32;
        match (op, ty.is_vector()) {
            (SMulHigh | UMulHigh, is_vector) => is_vector == is_narrow,
            (SMin | SMax | UMin | UMax, is_vector) => is_vector && (is_narrow || self.is_avx512()),
            (RotateLeft, false) => func.constant(b).is_some(),
            (RotateLeft, true) | (FScale, _) => self.is_avx512(),
            (AShr, true) if !is_narrow && !self.is_avx512() => false,
            (Shl | LShr | AShr, true) => is_reduced_count(func, b),
            _ => true,
        }
    }

    fn has_conversion(self, op: ConvertOp, from: Type, to: Type) -> bool {
        match op {
            _ if self.is_avx512() => true,
            ConvertOp::UnsignedToFloat | ConvertOp::FloatToUnsigned => false,
            ConvertOp::SignedToFloat => !to.is_vector() || from.scalar == Scalar::I32,
            ConvertOp::FloatToSigned => !to.is_vector() || to.scalar == Scalar::I32,
            _ => true,
        }
    }

    fn has_access(self, op: Op, data: Type, is_masked: bool) -> bool {
        // No instruction works on less than four 32-bit lanes, but a plain move.
        let fills_register = data.lanes * data.lane_bytes() >= 16;
        match op {
            _ if !data.is_vector() => true,
            Op::Load(access) | Op::Store(access) if access.bytes < 4 => {
                fills_register && (self.is_avx512() || !is_masked)
            }
            Op::Gather(access, _) => fills_register && access.bytes >= 4,
            Op::Scatter(access, _) => fills_register && access.bytes >= 4 && self.is_avx512(),
            _ => fills_register || !is_masked,
        }
    }
}

impl Target for Isa {
    fn vector_bytes(&self) -> u8 {
        if self.is_avx512() { 64 } else { 32 }
    }

    fn masks(&self) -> Masks {
        if self.is_avx512() { Masks::Registers } else { Masks::Lanes }
    }

    fn supports(&self, func: &Function, op: Op, ty: Type, args: &[Value]) -> bool {
        match op {
            Op::Unary(op) => self.has_unary(func, op, ty, args[0]),
            Op::Binary(op) => self.has_binary(func, op, ty, args[1]),
            Op::Compare(op) => {
                self.is_avx512() || !ty.is_vector() || op.is_float() || matches!(op, CompareOp::Eq | CompareOp::SLt)
            }
            Op::Convert(op) => self.has_conversion(op, func.ty(args[0]), ty),
            Op::Shuffle if !func[args[2]].op.is_constant() => {
                let source = func.ty(args[0]);
                let bytes = source.lanes * source.lane_bytes();
                bytes >= self.vector_bytes() || self.is_avx512() && bytes >= 16 && ty.lanes <= source.lanes
            }
            Op::Load(_) | Op::Store(_) | Op::Gather(..) | Op::Scatter(..) => {
                self.has_access(op, accessed_type(func, op, ty, args), op.mask_position() < Some(args.len()))
            }
            Op::Atomic(op, _) => {
                matches!(op, AtomicOp::Load | AtomicOp::Exchange | AtomicOp::CompareExchange | AtomicOp::Add)
            }
            _ => true,
        }
    }
}
