//! Scalar conditions, which are computed into the flags just before the instruction that reads them.

use jetcl_ir::{BinaryOp, CompareOp, Op, Type, Value};

use super::bitwise::NOT_OP;
use super::integer::by_width;
use super::{Selector, width};
use crate::machine::{Condition, Freedom, Inst, Reg};
use crate::opcodes::*;

impl Selector<'_> {
    /// Sets the flags, and gives the condition on them that says a `bool` is true.
    pub(super) fn condition(&mut self, value: Value) -> Condition {
        let inst = &self.func[value];
        match inst.op {
            NOT_OP => self.condition(inst.args[0]).opposite(),
            Op::Compare(op) if self.is_in_this_loop(value) => self.compare(op, inst.args[0], inst.args[1]),
            _ => self.test(value),
        }
    }

    pub(super) fn truth_of_comparison(&mut self, value: Value) -> Reg {
        let (condition, zero) = (self.condition(value), self.constant(Type::BOOL, 0));
        self.define(Type::BOOL, Inst::new(SET.plus(condition.0), 1).tied(zero))
    }

    pub(super) fn conditional_move(&mut self, ty: Type, condition: Value, if_true: Value, if_false: Value) -> Reg {
        let (condition, if_false) = (self.condition(condition), self.reg(if_false));
        let inst = Inst::new(CMOV.plus(condition.0), width(ty)).tied(if_false).freedom(Freedom::Conditional);
        self.define_from(ty, inst, if_true)
    }

    /// The condition that an integer is not zero.
    fn test(&mut self, value: Value) -> Condition {
        let width = width(self.func.ty(value));
        let (a, b) = match self.absorbed(Op::Binary(BinaryOp::And), value) {
            Some(&[a, b]) => self.commuted(a, b),
            _ => (value, value),
        };
        let inst = match self.immediate(b) {
            Some(bits) => Inst::new(TEST_IMM, width).immediate(bits),
            None => Inst::new(TEST, width).reg(self.reg(b)),
        };
        let a = self.reg(a);
        self.effect(inst.rm(a));
        Condition::NOT_EQUAL
    }

    fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> Condition {
        if op.is_float() {
            return self.compare_floats(op, a, b);
        }
        let (left, right) = self.commuted(a, b);
        if let (CompareOp::Eq | CompareOp::Ne, Some(bits)) = (op, self.func.constant(right))
            && let Some(differs) = self.test_mask(left, bits).or_else(|| (bits == 0).then(|| self.test(left)))
        {
            return if op == CompareOp::Ne { differs } else { differs.opposite() };
        }
        let width = width(self.func.ty(a));
        let inst = match self.immediate(right) {
            Some(bits) => self.with_source(Inst::new(Alu::Cmp.with_immediate(), width).immediate(bits), left),
            None => {
                let left = self.reg(left);
                self.with_source(Inst::new(Alu::Cmp.with_operand(), width).reg(left), right)
            }
        };
        self.effect(inst);
        let [as_written, swapped] = match op {
            CompareOp::Eq => [Condition::EQUAL; 2],
            CompareOp::Ne => [Condition::NOT_EQUAL; 2],
            CompareOp::SLt => [Condition::LESS, Condition::GREATER],
            CompareOp::SLe => [Condition::LESS_OR_EQUAL, Condition::GREATER_OR_EQUAL],
            CompareOp::ULt => [Condition::BELOW, Condition::ABOVE],
            _ => [Condition::BELOW_OR_EQUAL, Condition::ABOVE_OR_EQUAL],
        };
        if left == a { as_written } else { swapped }
    }

    /// The condition that the bits of a mask register differ from none or all.
    fn test_mask(&mut self, bits: Value, expected: u64) -> Option<Condition> {
        let mask = self.operands_of(Op::MaskToBits, bits)?[0];
        let ty = self.func.ty(mask);
        let mut is_none = expected == 0;
        if !ty.is_bool() || ty.lanes < 8 || !is_none && expected != (1 << ty.lanes) - 1 {
            return None;
        }
        let mask = self.operands_of(NOT_OP, mask).map_or(mask, |args| {
            is_none = !is_none;
            args[0]
        });
        let (a, b) = self.absorbed(Op::Binary(BinaryOp::Or), mask).map_or((mask, mask), |args| (args[0], args[1]));
        let (a, b) = (self.reg(a), self.reg(b));
        self.effect(Inst::new(if ty.lanes == 8 { KORTESTB } else { KORTESTW }, 16).reg(a).rm(b));
        Some(if is_none { Condition::NOT_EQUAL } else { Condition::ABOVE_OR_EQUAL })
    }

    fn compare_floats(&mut self, op: CompareOp, a: Value, b: Value) -> Condition {
        let ty = self.func.ty(a);
        // Equality would need two flags, so it goes through a mask.
        if matches!(op, CompareOp::FEq | CompareOp::FNe) {
            let mask = self.compare_into_mask(op, a, b, false, Reg::NONE);
            let inst = if self.isa.is_avx512() { KMOVW_TO_GENERAL } else { VMOVMSKPS };
            let bits = self.define(Type::I32, Inst::new(inst, 16).rm(mask));
            self.effect(Inst::new(TEST_IMM, 4).rm(bits).immediate(1));
            return Condition::NOT_EQUAL;
        }
        // "Above" is false for a NaN, where "below" is not.
        let b = self.reg(b);
        let inst = self.with_source(Inst::new(by_width(ty, VUCOMISS, VUCOMISD), 16).reg(b), a);
        self.effect(inst);
        if op == CompareOp::FLt { Condition::ABOVE } else { Condition::ABOVE_OR_EQUAL }
    }
}
