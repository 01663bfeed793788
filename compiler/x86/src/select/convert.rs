//! Conversions.

use jetcl_ir::ConvertOp::{self, *};
use jetcl_ir::{Op, Scalar, Type, UnaryOp, Value};

use super::{Selector, width};
use crate::machine::{Inst, Reg};
use crate::opcodes::*;

/// The control of `vcvtps2ph` that rounds to nearest.
const TO_NEAREST: i32 = 0;

impl Selector<'_> {
    pub(super) fn convert(&mut self, op: ConvertOp, to: Type, x: Value) -> Reg {
        let from = self.func.ty(x);
        match op {
            HalfToFloat => self.half_to_float(to, x),
            FloatToHalf => self.float_to_half(to, x),
            FloatToSigned | FloatToUnsigned => self.float_to_integer(op == FloatToSigned, to, x),
            _ if to.is_vector() => self.convert_vector(op, to, x),
            FloatResize => self.float_result(to, Inst::new(VCVTPS2PD.float(from), 16), x),
            Bitcast if to.is_float() => self.define_from(to, Inst::new(VMOVD.scalar(to), 16), x),
            Bitcast => {
                let x = self.reg(x);
                self.low_lane_bits(to, x)
            }
            SignExtend => self.define_from(to, Inst::new(MOVSXD, 8), x),
            ZeroExtend | Truncate => self.define_from(to, Inst::new(MOV, 4), x),
            SignedToFloat | UnsignedToFloat => {
                let opcode = if op == SignedToFloat { VCVTSI2SS } else { VCVTUSI2SS };
                let opcode = Opcode { prefix: opcode.float(to).prefix, ..opcode.scalar(from) };
                let zero = self.constant(to, 0);
                self.define_from(to, Inst::new(opcode, 16).vvvv(zero), x)
            }
        }
    }

    pub(super) fn low_lane_bits(&mut self, ty: Type, vector: Reg) -> Reg {
        self.define(ty, Inst::new(VMOVD_TO_GENERAL.scalar(ty), 16).reg(vector))
    }

    fn convert_vector(&mut self, op: ConvertOp, to: Type, x: Value) -> Reg {
        let from = self.func.ty(x);
        let is_to_double = to.scalar == Scalar::F64;
        let opcode = match op {
            Truncate => return self.truncate(to, x),
            SignExtend => VPMOVSXDQ,
            ZeroExtend => VPMOVZXDQ,
            SignedToFloat => if is_to_double { VCVTDQ2PD } else { VCVTDQ2PS }.converting(from, to),
            UnsignedToFloat => if is_to_double { VCVTUDQ2PD } else { VCVTUDQ2PS }.converting(from, to),
            FloatResize => VCVTPS2PD.float(from).converting(from, to),
            _ => unreachable!("`{}` is not for this function", op.name()),
        };
        self.define_from(to, Inst::new(opcode, width(to).max(width(from))), x)
    }

    fn truncate(&mut self, to: Type, x: Value) -> Reg {
        let (from, x) = (self.func.ty(x), self.reg(x));
        if self.isa.is_avx512() {
            return self.define(to, Inst::new(VPMOVQD, width(from)).reg(x));
        }
        self.shuffle_words(to, width(from), [x, x], &[0, 2, 4, 6][..to.lanes.into()])
    }

    fn float_to_integer(&mut self, is_signed: bool, to: Type, x: Value) -> Reg {
        let from = self.func.ty(x);
        let rounded = self.operands_of(Op::Unary(UnaryOp::Rint), x).map(|args| args[0]);
        let pair = match (is_signed, to.scalar, from.scalar) {
            (true, ..) if !to.is_vector() => VCVTSS2SI,
            (false, ..) if !to.is_vector() => VCVTSS2USI,
            (true, Scalar::I32, Scalar::F32) => VCVTPS2DQ,
            (true, Scalar::I32, _) => VCVTPD2DQ,
            (true, ..) => VCVTPS2QQ,
            (false, Scalar::I32, _) => VCVTPS2UDQ,
            (false, ..) => VCVTPS2UQQ,
        };
        let opcode = pair[usize::from(rounded.is_some())];
        let inst = match to.is_vector() {
            true => Inst::new(opcode.converting(from, to), width(to).max(width(from))),
            false => Inst::new(Opcode { w: to.scalar == Scalar::I64, ..opcode.float(from) }, 16),
        };
        self.define_from(to, inst, rounded.unwrap_or(x))
    }

    fn half_to_float(&mut self, to: Type, x: Value) -> Reg {
        let inst = Inst::new(VCVTPH2PS, width(to));
        if !to.is_vector() {
            let half = self.convert(Bitcast, to, x);
            return self.define(to, inst.rm(half));
        }
        let inst = self.with_narrow_load(inst, x, 2).unwrap_or_else(|| {
            let x = self.reg(x);
            inst.rm(self.pack(to, x, 2))
        });
        self.define(to, inst)
    }

    fn float_to_half(&mut self, to: Type, x: Value) -> Reg {
        let (from, x) = (self.func.ty(x), self.reg(x));
        let halves = self.define(from, Inst::new(VCVTPS2PH, width(from)).reg(x).immediate(TO_NEAREST));
        let spread = self.define(from, Inst::new(VPMOVZXWD, width(from)).rm(halves));
        if to.is_vector() { spread } else { self.low_lane_bits(to, spread) }
    }

    /// The low one or two bytes of each 32-bit lane, side by side.
    pub(super) fn pack(&mut self, ty: Type, x: Reg, bytes: u8) -> Reg {
        if self.isa.is_avx512() {
            return self.define(ty, Inst::new(if bytes == 1 { VPMOVDB } else { VPMOVDW }, width(ty)).reg(x));
        }
        let picks = self.constant(
            Type::I64.with_lanes(width(ty) / 8),
            [0x0C08_0400, 0x0D0C_0908_0504_0100][usize::from(bytes) - 1],
        );
        let packed = self.define(ty, Inst::new(VPSHUFB, width(ty)).vvvv(x).rm(picks));
        if width(ty) == 16 {
            return packed;
        }
        self.shuffle_words(ty, 32, [packed; 2], if bytes == 1 { &[0, 4] } else { &[0, 1, 4, 5] })
    }
}
