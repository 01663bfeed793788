//! The operations that each of Cranelift's 128-bit back ends has.

use jetcl_ir::{BinaryOp, ConvertOp, Function, Op, Scalar, Type, UnaryOp, Value};
use jetcl_legalize::{Masks, Target, accessed_type};

pub(crate) struct Portable;

impl Target for Portable {
    fn vector_bytes(&self) -> u8 {
        16
    }

    fn masks(&self) -> Masks {
        Masks::Lanes
    }

    fn supports(&self, func: &Function, op: Op, ty: Type, args: &[Value]) -> bool {
        use BinaryOp::*;
        match op {
            Op::Binary(FMin | FMax | FScale) | Op::Unary(UnaryOp::Exponent | UnaryOp::Mantissa) => false,
            Op::Convert(ConvertOp::HalfToFloat | ConvertOp::FloatToHalf) => false,
            Op::Unary(UnaryOp::SignExtend8 | UnaryOp::SignExtend16) | Op::Gather(..) | Op::Scatter(..) => false,
            Op::Convert(ConvertOp::FloatToUnsigned) => false,
            Op::Load(access) | Op::Store(access) => {
                let data = accessed_type(func, op, ty, args);
                op.mask_position() == Some(args.len()) && (access.bytes >= 4 || data.lanes != 2)
            }
            _ if !ty.is_vector() => true,
            Op::Unary(UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount) => false,
            Op::Binary(SMulHigh | UMulHigh | RotateLeft) => false,
            Op::Binary(SMin | SMax | UMin | UMax) => ty.scalar == Scalar::I32,
            Op::Binary(Shl | LShr | AShr) => matches!(func[args[1]].op, Op::Const(_) | Op::Splat),
            Op::Convert(ConvertOp::SignedToFloat | ConvertOp::UnsignedToFloat) => {
                func.ty(args[0]).lane_bytes() <= ty.lane_bytes()
            }
            Op::Convert(ConvertOp::FloatToSigned) => (func.ty(args[0]).scalar, ty.scalar) == (Scalar::F32, Scalar::I32),
            Op::Shuffle => func[args[2]].op.is_constant() || func.ty(args[0]).lanes * ty.lane_bytes() >= 16,
            _ => true,
        }
    }
}
