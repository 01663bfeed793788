//! Integer arithmetic, on general registers and on vectors.

use jetcl_ir::BinaryOp::{self, *};
use jetcl_ir::{ConvertOp, Op, Scalar, Type, UnaryOp, Value};

use super::{Selector, width};
use crate::machine::{Address, Freedom, Inst, Reg};
use crate::opcodes::*;

/// The `vpshufd` that copies each odd word over the even one below it.
const ODD_WORDS: i32 = 0xF5;

impl Selector<'_> {
    pub(super) fn integer_unary(&mut self, op: UnaryOp, ty: Type, x: Value) -> Reg {
        let opcode = match (op, ty.is_vector()) {
            (UnaryOp::SignExtend8, _) => return self.sign_extend(ty, x, 1),
            (UnaryOp::SignExtend16, _) => return self.sign_extend(ty, x, 2),
            (UnaryOp::Clz, false) => LZCNT,
            (UnaryOp::Ctz, false) => TZCNT,
            (UnaryOp::Popcount, false) => POPCNT,
            (UnaryOp::Clz, true) => VPLZCNTD.of(ty),
            (UnaryOp::Popcount, true) => VPOPCNTD.of(ty),
            (UnaryOp::Abs, true) => by_width(ty, VPABSD, VPABSQ),
            _ => unreachable!("`{}` on {ty} in legal form", op.name()),
        };
        self.define_from(ty, Inst::new(opcode, width(ty)), x)
    }

    fn sign_extend(&mut self, ty: Type, x: Value, bytes: u8) -> Reg {
        let opcodes = if ty.is_vector() { [VPMOVSXBD, VPMOVSXWD] } else { [MOVSX_BYTE, MOVSX_WORD] };
        let inst = Inst::new(opcodes[usize::from(bytes) - 1], width(ty));
        if let Some(load) = self.with_narrow_load(inst, x, bytes) {
            return self.define(ty, load);
        }
        let x = self.reg(x);
        if !ty.is_vector() {
            return self.define(ty, inst.rm(x));
        }
        [VPSLLD, VPSRAD].into_iter().fold(x, |x, shift| self.with_count(shift, ty, x, 32 - 8 * i32::from(bytes)))
    }

    fn with_count(&mut self, opcode: Opcode, ty: Type, x: Reg, count: i32) -> Reg {
        self.define(ty, Inst::new(opcode, width(ty)).rm(x).immediate(count))
    }

    pub(super) fn integer_binary(&mut self, op: BinaryOp, value: Value) -> Reg {
        let inst = &self.func[value];
        let (a, b) = (inst.args[0], inst.args[1]);
        let (a, b) = if op.is_commutative() { self.commuted(a, b) } else { (a, b) };
        if inst.ty.is_vector() { self.vector_binary(op, inst.ty, a, b) } else { self.scalar_binary(op, inst.ty, a, b) }
    }

    fn scalar_binary(&mut self, op: BinaryOp, ty: Type, a: Value, b: Value) -> Reg {
        let new = |opcode| Inst::new(opcode, width(ty));
        let count = self.func.constant(b).map(|count| (count % u64::from(ty.lane_bits())) as i32);
        let inst = match (op, self.immediate(b), count) {
            (Add, Some(offset), _) => new(LEA).memory(Address::at(self.reg(a), offset)),
            (Add, ..) if self.is_memory(b) && !self.has_scaled_term(&[a]) => return self.alu(Alu::Add, ty, a, b),
            (Add, ..) if self.has_scaled_term(&[a, b]) => new(LEA).memory(self.address_of_sum(a, b, 0)),
            (Add, ..) => new(LEA).memory(Address { index: self.reg(b), ..Address::at(self.reg(a), 0) }),
            (Sub, ..) if self.func.constant(a) == Some(0) => new(NEG).tied(self.reg(b)),
            (Sub, ..) => return self.alu(Alu::Sub, ty, a, b),
            (Mul, Some(factor), _) => self.with_source(new(IMUL_IMM).immediate(factor), a),
            (Shl, _, Some(count)) => new(SHL_IMM).tied(self.reg(a)).immediate(count),
            (LShr, _, Some(count)) => new(SHR_IMM).tied(self.reg(a)).immediate(count),
            (AShr, _, Some(count)) => new(SAR_IMM).tied(self.reg(a)).immediate(count),
            (RotateLeft, _, Some(count)) => {
                self.with_source(new(RORX).immediate(-count & (ty.lane_bits() as i32 - 1)), a)
            }
            (Shl | LShr | AShr, ..) => {
                let count = self.reg(b);
                self.with_source(new([SHLX, SHRX, SARX][op as usize - Shl as usize]).vvvv(count), a)
            }
            _ => {
                let opcode = match op {
                    Mul => IMUL,
                    SMulHigh => IMUL_WIDE,
                    UMulHigh => MUL_WIDE,
                    SDiv => IDIV,
                    UDiv => DIV,
                    SRem => IREM,
                    URem => REM,
                    _ => unreachable!("`{}` on {ty} in legal form", op.name()),
                };
                let inst = new(opcode).tied(self.reg(a));
                self.with_source(inst.freedom(if op == Mul { Freedom::CommutesTied } else { Freedom::None }), b)
            }
        };
        self.define(ty, inst)
    }

    pub(super) fn alu(&mut self, op: Alu, ty: Type, a: Value, b: Value) -> Reg {
        let a = self.reg(a);
        if let Some(bits) = self.immediate(b) {
            return self.define(ty, Inst::new(op.with_immediate(), width(ty)).tied(a).immediate(bits));
        }
        let freedom = if matches!(op, Alu::Sub) { Freedom::None } else { Freedom::CommutesTied };
        self.define_from(ty, Inst::new(op.with_operand(), width(ty)).tied(a).freedom(freedom), b)
    }

    /// `a + (mask ? x : 0)` is one masked addition, and likewise for a subtraction.
    fn conditional_sum(&mut self, opcode: Opcode, ty: Type, a: Value, b: Value) -> Option<Reg> {
        let &[mask, x, zero] = self.absorbed(Op::Select, b)? else { return None };
        (self.isa.is_avx512() && self.func.constant(zero) == Some(0)).then(|| {
            let inst = Inst::new(opcode, width(ty)).tied(self.reg(a)).mask(self.reg(mask));
            self.define_from_pair(ty, inst, a, x)
        })
    }

    fn vector_binary(&mut self, op: BinaryOp, ty: Type, a: Value, b: Value) -> Reg {
        if let (Shl | LShr | AShr | RotateLeft, Some(count)) = (op, self.func.constant(b)) {
            let opcode = match op {
                Shl => by_width(ty, VPSLLD, VPSLLQ),
                LShr => by_width(ty, VPSRLD, VPSRLQ),
                AShr => VPSRAD.of(ty),
                _ => VPROLD.of(ty),
            };
            let a = self.reg(a);
            return self.with_count(opcode, ty, a, (count % u64::from(ty.lane_bits())) as i32);
        }
        let opcode = match op {
            Add => by_width(ty, VPADDD, VPADDQ),
            Sub => by_width(ty, VPSUBD, VPSUBQ),
            Mul if ty.scalar == Scalar::I64 => return self.wide_multiply(ty, a, b),
            Mul => VPMULLD,
            SMulHigh => return self.multiply_high(VPMULDQ, ty, a, b),
            UMulHigh => return self.multiply_high(VPMULUDQ, ty, a, b),
            Shl => VPSLLVD.of(ty),
            LShr => VPSRLVD.of(ty),
            AShr => VPSRAVD.of(ty),
            RotateLeft => VPROLVD.of(ty),
            SMin => VPMINSD.of(ty),
            SMax => VPMAXSD.of(ty),
            UMin => VPMINUD.of(ty),
            UMax => VPMAXUD.of(ty),
            _ => unreachable!("`{}` on {ty} in legal form", op.name()),
        };
        let orders = &[(a, b), (b, a)][..usize::from(op == Add) + usize::from(matches!(op, Add | Sub))];
        if let Some(sum) = orders.iter().find_map(|&(a, b)| self.conditional_sum(opcode, ty, a, b)) {
            return sum;
        }
        let freedom = if op.is_commutative() { Freedom::Commutes } else { Freedom::None };
        self.define_from_pair(ty, Inst::new(opcode, width(ty)).freedom(freedom), a, b)
    }

    /// Whether each 64-bit lane is its low half, extended in this way.
    fn is_extended(&self, value: Value, extension: ConvertOp) -> bool {
        let inst = &self.func[value];
        let is_signed = extension == ConvertOp::SignExtend;
        match inst.op {
            Op::Const(bits) if is_signed => i32::try_from(bits as i64).is_ok(),
            Op::Const(bits) => u32::try_from(bits).is_ok(),
            Op::Convert(op) => op == extension,
            Op::Splat => self.is_extended(inst.args[0], extension),
            Op::Binary(And) => !is_signed && self.func.constant(inst.args[1]).is_some_and(|bits| bits >> 32 == 0),
            Op::Binary(op @ (LShr | AShr)) => {
                is_signed == (op == AShr) && self.func.constant(inst.args[1]).is_some_and(|count| count % 64 >= 32)
            }
            _ => false,
        }
    }

    /// The low half of a lane needs no mask to be multiplied.
    fn without_low_mask(&self, value: Value) -> Value {
        match self.operands_of(Op::Binary(And), value) {
            Some(&[x, mask]) if self.func.constant(mask) == Some(0xffff_ffff) => x,
            _ => value,
        }
    }

    fn wide_multiply(&mut self, ty: Type, a: Value, b: Value) -> Reg {
        let new = |opcode| Inst::new(opcode, width(ty)).freedom(Freedom::Commutes);
        for (extension, opcode) in [(ConvertOp::ZeroExtend, VPMULUDQ), (ConvertOp::SignExtend, VPMULDQ)] {
            if self.is_extended(a, extension) && self.is_extended(b, extension) {
                return self.define_from_pair(ty, new(opcode), self.without_low_mask(a), self.without_low_mask(b));
            }
        }
        if self.isa.is_avx512() {
            return self.define_from_pair(ty, new(VPMULLD.of(ty)), a, b);
        }
        let (a_low, b_low) = (self.reg(a), self.reg(b));
        let mut product = self.define(ty, new(VPMULUDQ).vvvv(a_low).rm(b_low));
        for (factor, low, other) in [(a, a_low, b_low), (b, b_low, a_low)] {
            if !self.is_extended(factor, ConvertOp::ZeroExtend) {
                let high = self.with_count(VPSRLQ, ty, low, 32);
                let cross = self.define(ty, new(VPMULUDQ).vvvv(high).rm(other));
                let cross = self.with_count(VPSLLQ, ty, cross, 32);
                product = self.define(ty, new(VPADDQ).vvvv(product).rm(cross));
            }
        }
        product
    }

    /// Multiplies the even lanes and the odd lanes in full, and interleaves the high halves.
    fn multiply_high(&mut self, opcode: Opcode, ty: Type, a: Value, b: Value) -> Reg {
        let even = [a, b].map(|factor| self.reg(factor));
        let odd = [a, b].map(|factor| {
            let (reg, is_uniform) = (self.reg(factor), matches!(self.func[factor].op, Op::Const(_) | Op::Splat));
            if is_uniform { reg } else { self.with_count(VPSHUFD, ty, reg, ODD_WORDS) }
        });
        let multiply = Inst::new(opcode, width(ty)).freedom(Freedom::Commutes);
        let products = [even, odd].map(|[a, b]| self.define(ty, multiply.vvvv(a).rm(b)));
        let highs: Vec<u8> = (0..ty.lanes).map(|lane| lane | 1 | ((lane & 1) * (width(ty) / 4))).collect();
        self.shuffle_words(ty, width(ty), products, &highs)
    }
}

pub(super) fn by_width(ty: Type, narrow: Opcode, wide: Opcode) -> Opcode {
    if ty.lane_bytes() == 8 { wide } else { narrow }
}
