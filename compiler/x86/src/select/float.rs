//! Floating-point arithmetic. A scalar stands in the lowest lane of a vector register.

use jetcl_ir::{BinaryOp, Op, Type, UnaryOp, Value};

use super::{Selector, width};
use crate::machine::{Freedom, Inst, Position, Reg};
use crate::opcodes::*;

/// The bit of a rounding control that keeps it from raising "inexact".
const QUIETLY: i32 = 8;
/// The control of `vgetmant` that gives 0.75 to 1.5, and NaN below zero.
const AROUND_ONE_OR_NAN: i32 = 0b1111;

impl Selector<'_> {
    pub(super) fn float_unary(&mut self, op: UnaryOp, ty: Type, x: Value) -> Reg {
        let sign = 1 << (ty.lane_bits() - 1);
        let round = |mode: i32| {
            let opcode = VROUNDPS.plus(ty.lane_bytes() / 8);
            let opcode = if ty.is_vector() { opcode.of(ty) } else { opcode.plus(2).scalar(ty) };
            Inst::new(opcode, width(ty)).immediate(mode | QUIETLY)
        };
        let inst = match op {
            UnaryOp::FNeg => return self.with_bits(VPXORD, ty, x, sign),
            UnaryOp::FAbs => return self.with_bits(VPANDD, ty, x, sign - 1),
            UnaryOp::Sqrt => Inst::new(VSQRTPS.float(ty), width(ty)),
            UnaryOp::Exponent => Inst::new(VGETEXPPS.packed_or_next(ty), width(ty)),
            UnaryOp::Mantissa => Inst::new(VGETMANTPS.packed_or_next(ty), width(ty)).immediate(AROUND_ONE_OR_NAN),
            UnaryOp::Rint => round(0),
            UnaryOp::Floor => round(1),
            UnaryOp::Ceil => round(2),
            _ => round(3),
        };
        self.float_result(ty, inst, x)
    }

    /// A scalar form keeps the upper lanes of `vvvv`. Naming the source there avoids a wait for some other register.
    pub(super) fn float_result(&mut self, ty: Type, inst: Inst, x: Value) -> Reg {
        if ty.is_vector() {
            return self.define_from(ty, inst, x);
        }
        let x = self.reg(x);
        self.define(ty, inst.vvvv(x).rm(x))
    }

    fn with_bits(&mut self, opcode: Opcode, ty: Type, x: Value, bits: u64) -> Reg {
        let (x, bits) = (self.reg(x), self.constant(ty, bits));
        self.define(ty, Inst::new(opcode.of(ty), width(ty)).vvvv(x).rm(bits))
    }

    pub(super) fn float_binary(&mut self, op: BinaryOp, ty: Type, a: Value, b: Value) -> Reg {
        let opcode = match op {
            BinaryOp::FAdd => VADDPS,
            BinaryOp::FSub => VSUBPS,
            BinaryOp::FMul => VMULPS,
            BinaryOp::FDiv => VDIVPS,
            BinaryOp::FMin => VMINPS,
            BinaryOp::FMax => VMAXPS,
            _ => return self.define_from_pair(ty, Inst::new(VSCALEFPS.packed_or_next(ty), width(ty)), a, b),
        };
        let (freedom, (a, b)) =
            if op.is_commutative() { (Freedom::Commutes, self.commuted(a, b)) } else { (Freedom::None, (a, b)) };
        self.define_from_pair(ty, Inst::new(opcode.float(ty), width(ty)).freedom(freedom), a, b)
    }

    pub(super) fn fma(&mut self, ty: Type, args: &[Value]) -> Reg {
        let [(a, a_sign), (b, b_sign), (c, c_sign)] = [args[0], args[1], args[2]].map(|arg| {
            // A negation that was hoisted costs nothing, and keeps one register where two might be needed.
            match self.operands_of(Op::Unary(UnaryOp::FNeg), arg) {
                Some(&[x]) if self.is_in_this_loop(arg) => (x, 1),
                _ => (arg, 0),
            }
        });
        let opcode = VFMADD231PS.plus(4 * (a_sign ^ b_sign) + 2 * c_sign).packed_or_next(ty);
        let mut inst = Inst::new(opcode, width(ty)).freedom(Freedom::Fma);
        let (a, b) = self.commuted(a, b);
        let (tied, last) = if self.is_memory(c) && !self.is_memory(b) {
            inst.swap(Position::Tied, Position::Rm);
            (b, c)
        } else {
            (c, b)
        };
        let tied = self.reg(tied);
        self.define_from_pair(ty, inst.tied(tied), a, last)
    }
}
