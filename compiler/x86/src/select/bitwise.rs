//! And, or, exclusive or and not: on general registers, on masks, and on vectors, where AVX-512 does any function of
//! three operands in one instruction.

use jetcl_ir::{BinaryOp, ConvertOp, Op, Type, UnaryOp, Value};
use smallvec::{SmallVec, smallvec};

use super::{Selector, width};
use crate::machine::{Freedom, Inst, Reg};
use crate::opcodes::*;

pub(super) const NOT_OP: Op = Op::Unary(UnaryOp::Not);
/// The truth tables of `vpternlog`'s operands.
const COLUMNS: [i32; 3] = [0xF0, 0xCC, 0xAA];
/// Deep enough for a majority written as three products.
const TREE_DEPTH: u32 = 3;

/// The top of a tree of bitwise operations.
#[derive(Clone)]
struct Cut {
    leaves: SmallVec<[Value; 6]>,
    operations: u32,
}

impl Selector<'_> {
    pub(super) fn bitwise(&mut self, value: Value) -> Reg {
        let inst = &self.func[value];
        let ty = inst.ty;
        if ty.is_vector() && ty.is_bool() {
            return self.mask_logic(value);
        }
        if ty.is_vector() && self.isa.is_avx512() {
            let cut = self.cut(value, TREE_DEPTH);
            if cut.operations > 1 || inst.op == NOT_OP {
                return self.truth_table(value, cut);
            }
        }
        let Op::Binary(op) = inst.op else { return self.complement(ty, inst.args[0]) };
        if let Some((negated, other)) = self.and_not(value).filter(|_| !ty.is_bool()) {
            let opcode = if ty.is_vector() { VPANDND.of(ty) } else { ANDN };
            return self.define_from_pair(ty, Inst::new(opcode, width(ty)), negated, other);
        }
        let (a, b) = self.commuted(inst.args[0], inst.args[1]);
        if !ty.is_vector() {
            let is_one_less = |x, than| {
                let terms = self.absorbed(Op::Binary(BinaryOp::Add), x);
                terms.is_some_and(|terms| terms[0] == than && self.immediate(terms[1]) == Some(-1))
            };
            return match [(a, b), (b, a)].into_iter().find(|&(x, than)| op == BinaryOp::And && is_one_less(x, than)) {
                Some((_, x)) => self.define_from(ty, Inst::new(BLSR, width(ty)), x),
                None => self.alu(Alu::of(op).expect("a bitwise operation"), ty, a, b),
            };
        }
        let opcode = match op {
            BinaryOp::And => VPANDD,
            BinaryOp::Or => VPORD,
            _ => VPXORD,
        };
        self.define_from_pair(ty, Inst::new(opcode.of(ty), width(ty)).freedom(Freedom::Commutes), a, b)
    }

    /// The `x` and `y` of `!x & y`.
    fn and_not(&self, value: Value) -> Option<(Value, Value)> {
        let &[a, b] = self.operands_of(Op::Binary(BinaryOp::And), value)? else { return None };
        let negated = |x, other| Some((self.operands_of(NOT_OP, x).filter(|_| self.is_in_this_loop(x))?[0], other));
        negated(a, b).or(negated(b, a))
    }

    fn complement(&mut self, ty: Type, x: Value) -> Reg {
        let x = self.reg(x);
        let inst = match ty {
            Type::BOOL => Inst::new(Alu::Xor.with_immediate(), 4).tied(x).immediate(1),
            _ if ty.is_vector() => Inst::new(VPXORD, width(ty)).vvvv(x).rm(self.constant(ty, u64::MAX)),
            _ => Inst::new(NOT, width(ty)).tied(x),
        };
        self.define(ty, inst)
    }

    fn mask_logic(&mut self, value: Value) -> Reg {
        let inst = &self.func[value];
        let (ty, a) = (inst.ty, inst.args[0]);
        let Op::Binary(op) = inst.op else {
            let Some((compare, is_negated)) = self.comparison(a) else {
                return self.define_from(ty, Inst::new(KNOT, 16), a);
            };
            return self.compare_lanes(compare, !is_negated, Reg::NONE);
        };
        let b = inst.args[1];
        if op == BinaryOp::And {
            // The later comparison takes the mask, so that neither waits longer than it must.
            for (candidate, mask) in [(a.max(b), a.min(b)), (a.min(b), a.max(b))] {
                if let Some((compare, is_negated)) = self.comparison(candidate) {
                    let mask = self.reg(mask);
                    return self.compare_lanes(compare, is_negated, mask);
                }
            }
        }
        let (opcode, (a, b)) = match (op, self.and_not(value)) {
            (_, Some(operands)) => (KANDN, operands),
            (BinaryOp::And, _) => (KAND, (a, b)),
            (BinaryOp::Or, _) => (KOR, (a, b)),
            _ => (KXOR, (a, b)),
        };
        self.define_from_pair(ty, Inst::new(opcode, 32), a, b)
    }

    /// A comparison that may be absorbed, and whether the value is its opposite.
    fn comparison(&self, value: Value) -> Option<(Value, bool)> {
        let (compare, is_negated) = self.absorbed(NOT_OP, value).map_or((value, false), |args| (args[0], true));
        (matches!(self.func[compare].op, Op::Compare(_)) && self.can_absorb(compare)).then_some((compare, is_negated))
    }

    /// An operand of a tree, past any cast that only it uses.
    fn branch_of_tree(&self, value: Value) -> Value {
        self.absorbed(Op::Convert(ConvertOp::Bitcast), value).map_or(value, |args| self.branch_of_tree(args[0]))
    }

    /// The most of the tree at a value that has three leaves or fewer.
    fn cut(&self, value: Value, depth: u32) -> Cut {
        let choices = |&arg: &Value| {
            let arg = self.branch_of_tree(arg);
            let leaf = Cut { leaves: smallvec![arg], operations: 0 };
            let is_inner = match self.func[arg].op {
                NOT_OP => self.is_in_this_loop(arg),
                Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) => self.can_absorb(arg),
                _ => false,
            };
            [if is_inner && depth > 0 { self.cut(arg, depth - 1) } else { leaf.clone() }, leaf]
        };
        let choices: SmallVec<[[Cut; 2]; 2]> = self.func[value].args.iter().map(choices).collect();
        let joined = |pick: usize| {
            let mut cut = Cut { leaves: SmallVec::new(), operations: 1 };
            for (side, choice) in choices.iter().enumerate() {
                let part = &choice[pick >> side & 1];
                cut.operations += part.operations;
                for leaf in &part.leaves {
                    if !cut.leaves.contains(leaf) {
                        cut.leaves.push(*leaf);
                    }
                }
            }
            cut
        };
        let cuts = (0..1 << choices.len()).map(joined).filter(|cut| cut.leaves.len() <= 3);
        cuts.max_by_key(|cut| cut.operations).expect("two leaves always fit")
    }

    fn truth_table(&mut self, value: Value, Cut { mut leaves, .. }: Cut) -> Reg {
        let ty = self.func.ty(value);
        leaves.sort_by_key(|&leaf| (self.is_memory(leaf), self.func[leaf].op.is_constant()));
        while leaves.len() < 3 {
            leaves.insert(0, leaves[0]);
        }
        let inst = Inst::new(VPTERNLOGD.of(ty), width(ty)).freedom(Freedom::TruthTable);
        let inst = inst.immediate(self.evaluate(value, &leaves) & 0xFF).tied(self.reg(leaves[0]));
        self.define_from_pair(ty, inst, leaves[1], leaves[2])
    }

    fn evaluate(&self, value: Value, leaves: &[Value]) -> i32 {
        if let Some(position) = leaves.iter().position(|&leaf| leaf == value) {
            return COLUMNS[position];
        }
        let inst = &self.func[value];
        let operand = |index: usize| self.evaluate(self.branch_of_tree(inst.args[index]), leaves);
        match inst.op {
            Op::Binary(BinaryOp::And) => operand(0) & operand(1),
            Op::Binary(BinaryOp::Or) => operand(0) | operand(1),
            Op::Binary(_) => operand(0) ^ operand(1),
            _ => !operand(0),
        }
    }
}
