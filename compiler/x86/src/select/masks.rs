//! Comparing and selecting lanes. Under AVX-512 a mask's bits beyond its lanes may be anything.

use jetcl_ir::{BinaryOp, CompareOp, EntityRef, Op, Type, Value};

use super::bitwise::NOT_OP;
use super::integer::by_width;
use super::{Selector, storage, width};
use crate::machine::{Class, Freedom, Inst, Node, Position, Reg};
use crate::opcodes::*;

/// The bit that turns a comparison's predicate into its opposite.
const OPPOSITE: i32 = 4;
const ONE_BIT_MASK: Type = Type { lanes: 2, ..Type::BOOL };

impl Selector<'_> {
    /// A comparison of vectors, or its opposite, in the lanes of a mask if there is one.
    pub(super) fn compare_lanes(&mut self, value: Value, is_negated: bool, mask: Reg) -> Reg {
        let inst = &self.func[value];
        let Op::Compare(op) = inst.op else { unreachable!("`{}` is no comparison", inst.op) };
        self.compare_into_mask(op, inst.args[0], inst.args[1], is_negated, mask)
    }

    pub(super) fn compare_into_mask(&mut self, op: CompareOp, a: Value, b: Value, is_negated: bool, mask: Reg) -> Reg {
        use CompareOp::*;
        let ty = self.func.ty(a);
        let new = |opcode| Inst::new(opcode, width(ty)).mask(mask);
        let result = if self.isa.is_avx512() { ONE_BIT_MASK } else { ty };
        let (left, right) = self.commuted(a, b);
        if !self.isa.is_avx512() && !op.is_float() {
            return match op {
                Eq => self.define_from_pair(ty, new(by_width(ty, VPCMPEQD, VPCMPEQQ)), left, right),
                _ => self.define_from_pair(ty, new(by_width(ty, VPCMPGTD, VPCMPGTQ)), b, a),
            };
        }
        if matches!(op, Eq | Ne) && self.func.constant(right) == Some(0) {
            let both = self.absorbed(Op::Binary(BinaryOp::And), left);
            let (a, b) = both.map_or((left, left), |args| self.commuted(args[0], args[1]));
            let opcode = if (op == Ne) != is_negated { VPTESTMD } else { VPTESTNMD };
            let inst = new(opcode.of(ty)).freedom(Freedom::Commutes).vvvv(self.reg(a));
            let inst = if a == b { inst.rm(inst.vvvv) } else { self.with_source(inst, b) };
            return self.define(result, inst);
        }
        let (opcode, [as_written, swapped]) = match op {
            Eq => (VPCMPD.of(ty), [0, 0]),
            Ne => (VPCMPD.of(ty), [4, 4]),
            SLt => (VPCMPD.of(ty), [1, 6]),
            SLe => (VPCMPD.of(ty), [2, 5]),
            ULt => (VPCMPUD.of(ty), [1, 6]),
            ULe => (VPCMPUD.of(ty), [2, 5]),
            FEq => (VCMPPS.float(ty), [0, 0]),
            FNe => (VCMPPS.float(ty), [4, 4]),
            FLt => (VCMPPS.float(ty), [1, 14]),
            FLe => (VCMPPS.float(ty), [2, 13]),
        };
        let predicate = if left == a { as_written } else { swapped } ^ if is_negated { OPPOSITE } else { 0 };
        self.define_from_pair(result, new(opcode).immediate(predicate), left, right)
    }

    pub(super) fn select(&mut self, ty: Type, condition: Value, if_true: Value, if_false: Value) -> Reg {
        if storage(ty).0 == Class::General {
            return self.conditional_move(ty, condition, if_true, if_false);
        }
        if let Some(&[opposite]) = self.operands_of(NOT_OP, condition)
            && !(self.isa.is_avx512() && self.is_maskable(if_true, condition))
        {
            return self.select(ty, opposite, if_false, if_true);
        }
        let func = self.func;
        let is_zero = |value| func.constant(value) == Some(0);
        // The opposite comparison costs the same, and may let the other side take the mask.
        let is_reversed = self.isa.is_avx512()
            && ty.is_vector()
            && matches!(self.func[condition].op, Op::Compare(_))
            && self.can_absorb(condition)
            && (is_zero(if_true) || !self.is_maskable(if_true, condition) && self.is_maskable(if_false, condition));
        let (if_true, if_false) = if is_reversed { (if_false, if_true) } else { (if_true, if_false) };
        let mask = match ty.is_vector() {
            _ if is_reversed => self.compare_lanes(condition, true, Reg::NONE),
            true => self.reg(condition),
            false => self.scalar_mask(ty, condition),
        };
        let new = |opcode: Opcode| Inst::new(opcode.of(ty), width(ty));
        if !self.isa.is_avx512() {
            return match (is_zero(if_true), is_zero(if_false)) {
                (_, true) => self.define_from(ty, new(VPANDD).vvvv(mask), if_true),
                (true, _) => self.define_from(ty, new(VPANDND).vvvv(mask), if_false),
                _ => self.define_from_pair(ty, new(VBLENDVPS).mask(mask), if_false, if_true),
            };
        }
        let zeroes = is_zero(if_false);
        let plain = if zeroes {
            Inst::new(VMOVUPS.float(ty.with_lanes(2)), width(ty)).zeroing(mask)
        } else {
            new(VPBLENDMD).vvvv(self.reg(if_false)).mask(mask)
        };
        if !self.is_maskable(if_true, condition) {
            return self.define_from(ty, plain, if_true);
        }
        let first_temporary = self.program.regs.len();
        let result = self.lower(if_true);
        if let Some(Node::Inst(last)) = self.program.nodes.last_mut()
            && last.def == result
            && result.index() >= first_temporary
            && last.opcode.masked_lane == ty.lane_bytes()
            && apply_mask(last, mask, plain.vvvv)
        {
            return result;
        }
        self.define(ty, plain.rm(result))
    }

    /// Whether a value's own instruction may well take the mask that selects it.
    fn is_maskable(&self, value: Value, mask: Value) -> bool {
        let inst = &self.func[value];
        let is_current = self.usage[value.index()].epoch == self.here.epoch;
        self.can_absorb(value)
            && match inst.op {
                Op::Load(access) => is_current && !access.volatile && self.func.mask(value) == Some(mask),
                Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::Splat | Op::Shuffle => true,
                Op::Convert(_) => inst.ty.is_vector() && self.renamed(value).is_none(),
                _ => false,
            }
    }

    /// A mask for the lowest lane.
    fn scalar_mask(&mut self, ty: Type, condition: Value) -> Reg {
        let inst = &self.func[condition];
        if let Op::Compare(op) = inst.op
            && op.is_float()
            && self.is_in_this_loop(condition)
            && (self.isa.is_avx512() || self.func.ty(inst.args[0]) == ty)
        {
            return self.compare_lanes(condition, false, Reg::NONE);
        }
        if self.isa.is_avx512() {
            return self.bits_to_mask(ONE_BIT_MASK, condition);
        }
        let truth = self.reg(condition);
        let wide = self.define(Type::I64, Inst::new(MOV, 4).rm(truth));
        let bits = self.define(Type::I64, Inst::new(NEG, 8).tied(wide));
        self.define(ty, Inst::new(VMOVD.scalar(Type::I64), 16).rm(bits))
    }

    pub(super) fn bits_to_mask(&mut self, ty: Type, bits: Value) -> Reg {
        self.define_from(ty, Inst::new(KMOV_FROM_GENERAL, 16), bits)
    }

    pub(super) fn mask_to_bits(&mut self, mask: Value) -> Reg {
        let ty = self.func.ty(mask);
        let (inst, lanes_read) = match ty.lanes {
            _ if !ty.is_bool() => (Inst::new(VMOVMSKPS.float(ty), width(ty)), width(ty) / ty.lane_bytes()),
            16 => (Inst::new(KMOVW_TO_GENERAL, 16), 16),
            _ => (Inst::new(KMOVB_TO_GENERAL, 16), 8),
        };
        let bits = self.define_from(Type::I32, inst, mask);
        if lanes_read == ty.lanes {
            return bits;
        }
        self.define(Type::I32, Inst::new(Alu::And.with_immediate(), 4).tied(bits).immediate((1 << ty.lanes) - 1))
    }
}

/// Makes an instruction leave `kept`, or zero if that is `NONE`, where a mask is off. Tells whether it could.
fn apply_mask(inst: &mut Inst, mask: Reg, kept: Reg) -> bool {
    if inst.mask.is_some() && !(inst.mask == mask && inst.zeroes) {
        return false;
    }
    if kept.is_some() && inst.tied.is_some() {
        let positions = [Position::Tied, Position::Vvvv, Position::Rm];
        let Some(position) = positions.into_iter().find(|&position| inst.source(position) == kept) else {
            return false;
        };
        if position != Position::Tied {
            inst.swap(Position::Tied, position);
        }
    } else if kept.is_some() {
        inst.tied = kept;
    }
    (inst.mask, inst.zeroes) = (mask, !kept.is_some());
    true
}
