//! Rules for comparisons, truth values and `select`. The negation of an integer comparison is another comparison.

use jetcl_ir::BinaryOp::{self, And, Or, Xor};
use jetcl_ir::CompareOp::{self, *};
use jetcl_ir::{ConvertOp, Op, Type, UnaryOp, Value};

use super::Folder;

impl Folder {
    /// -1 where a condition holds and 0 elsewhere, which can be stored and shuffled.
    pub fn truth_to_number(&mut self, condition: Value) -> Value {
        let ty = Type::I32.with_lanes(self.ty(condition).lanes);
        let (on, off) = (self.int(ty, -1), self.int(ty, 0));
        self.select(condition, on, off)
    }

    pub(super) fn simplify_compare(&mut self, op: CompareOp, ty: Type, a: Value, b: Value) -> Option<Value> {
        if op.is_float() {
            let [a, b] = [self.exact_float(a)?, self.exact_float(b)?];
            return Some(self.compare(op, a, b));
        }
        if matches!(op, Eq | Ne) && self.inst(a).op.is_constant() {
            return Some(self.compare(op, b, a));
        }
        if let Some(holds) = self.decide(op, a, b) {
            return Some(self.int(ty, holds.into()));
        }
        match op {
            SLt | ULt if let Some(a) = self.without_low_term(a, b) => return Some(self.compare(op, a, b)),
            SLe | ULe if let Some(b) = self.without_low_term(b, a) => return Some(self.compare(op, a, b)),
            _ => {}
        }
        if let Some(common) = self.common_pointer(a, b) {
            let [a, b] = [a, b].map(|address| self.offset_from(common, address));
            return Some(self.compare(op.signed(), a, b));
        }
        if self.is_extension(a) && self.is_extension(b) {
            let [a, b] = [a, b].map(|x| self.resize(Type::I32, x));
            return Some(self.compare(op, a, b));
        }
        if let [Some(a), Some(b)] = [a, b].map(|x| self.operand(x, Op::Convert(ConvertOp::ZeroExtend))) {
            return Some(self.compare(
                if op == SLt {
                    ULt
                } else if op == SLe {
                    ULe
                } else {
                    op
                },
                a,
                b,
            ));
        }
        // C makes numbers of truth values, and tests them again.
        if self.func().constant(b).is_some() {
            return self.through_constant_choice(a, |folder, a| folder.compare(op, a, b));
        }
        self.func().constant(a)?;
        self.through_constant_choice(b, |folder, b| folder.compare(op, a, b))
    }

    /// A sum but for a term that only fills bits that are zero in its other term and in a bound. That takes the id out
    /// of the test of `for (i = local_id; i < 4096; i += 256)`, so that all work-items leave the loop together.
    fn without_low_term(&mut self, sum: Value, bound: Value) -> Option<Value> {
        let (x, y) = self.operands(sum, BinaryOp::Add)?;
        let fills = |&(low, high): &(Value, Value)| {
            let zeros = self.range(high).zeros.min(self.range(bound).zeros).min(30);
            self.range(low).within(0, (1 << zeros) - 1)
        };
        [(x, y), (y, x)].into_iter().find(fills).map(|(_, high)| high)
    }

    /// The nearest pointer that two others were derived from, so that they are in one object.
    fn common_pointer(&self, a: Value, b: Value) -> Option<Value> {
        let chain =
            |address| std::iter::successors(Some(address), |&address| self.operand(address, Op::PtrAdd)).take(4);
        chain(a).find(|&pointer| chain(b).any(|other| other == pointer))
    }

    /// Applies an operation to both sides of a `select` between constants.
    pub(super) fn through_constant_choice(
        &mut self,
        x: Value,
        apply: impl Fn(&mut Folder, Value) -> Value,
    ) -> Option<Value> {
        let inst = self.inst(x);
        let (Op::Select, &[condition, a, b]) = (inst.op, &inst.args[..]) else { return None };
        self.func().constant(a).and(self.func().constant(b))?;
        let (a, b) = (apply(self, a), apply(self, b));
        Some(self.select(condition, a, b))
    }

    /// Bitwise operations on truth values that C has made numbers of.
    pub(super) fn combine_truths(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        for (all_or_none, other) in [(a, b), (b, a)].into_iter().filter(|_| op == And) {
            if let Some((condition, _)) =
                self.truth_behind(all_or_none).filter(|&(_, yes)| self.signed_constant(yes) == Some(-1))
                && self.truth_behind(other).is_none()
            {
                let none = self.int(self.ty(other), 0);
                return Some(self.select(condition, other, none));
            }
        }
        let (first, yes) = self.truth_behind(a).filter(|_| matches!(op, And | Or | Xor))?;
        let (second, _) =
            self.truth_behind(b).filter(|&(second, same)| same == yes && self.ty(second) == self.ty(first))?;
        let (both, no) = (self.binary(op, first, second), self.int(self.ty(a), 0));
        Some(self.select(both, yes, no))
    }

    /// The condition under which a value is a constant, being zero otherwise, and that constant.
    fn truth_behind(&mut self, x: Value) -> Option<(Value, Value)> {
        let inst = self.inst(x);
        let (Op::Select, &[condition, a, b]) = (inst.op, &inst.args[..]) else { return None };
        match (self.func().constant(a)?, self.func().constant(b)?) {
            (_, 0) => Some((condition, a)),
            (0, _) => Some((self.not(condition), b)),
            _ => None,
        }
    }

    pub(super) fn negate_comparison(&mut self, x: Value) -> Option<Value> {
        let inst = self.inst(x);
        let (Op::Compare(op), &[a, b]) = (inst.op, &inst.args[..]) else { return None };
        let (op, swaps) = op.negated()?;
        Some(if swaps { self.compare(op, b, a) } else { self.compare(op, a, b) })
    }

    pub(super) fn simplify_logic(&mut self, op: BinaryOp, ty: Type, a: Value, b: Value) -> Option<Value> {
        let absorbs =
            |folder: &Folder, whole, part| folder.operands(whole, op).is_some_and(|(x, y)| part == x || part == y);
        match (op, self.func().constant(b)) {
            (And, Some(1)) | (Or | Xor, Some(0)) => Some(a),
            (And | Or, Some(_)) => Some(b),
            (Xor, Some(_)) => Some(self.not(a)),
            (Xor, None) => (a == b).then(|| self.int(ty, 0)),
            _ if a == b || absorbs(self, a, b) => Some(a),
            _ if absorbs(self, b, a) => Some(b),
            _ => (self.operand(b, Op::Unary(UnaryOp::Not)) == Some(a)).then(|| self.int(ty, (op == Or).into())),
        }
    }

    pub(super) fn simplify_select(&mut self, ty: Type, condition: Value, a: Value, b: Value) -> Option<Value> {
        if let Some(holds) = self.truth(condition) {
            return Some(if holds { a } else { b });
        }
        if a == b {
            return Some(a);
        }
        if let Some(opposite) = self.operand(condition, Op::Unary(UnaryOp::Not)) {
            return Some(self.select(opposite, b, a));
        }
        let chosen_by_same = |folder: &Folder, x| folder.operand(x, Op::Select) == Some(condition);
        if chosen_by_same(self, a) {
            return Some(self.select(condition, self.inst(a).args[1], b));
        }
        if chosen_by_same(self, b) {
            return Some(self.select(condition, a, self.inst(b).args[2]));
        }
        if ty.is_bool() {
            return (self.ty(condition) == ty).then(|| self.select_truths(condition, a, b));
        }
        if self.is_extension(a) && self.is_extension(b) && [a, b].iter().any(|&x| !self.inst(x).op.is_constant()) {
            let [a, b] = [a, b].map(|x| self.resize(Type::I32, x));
            let narrow = self.select(condition, a, b);
            return Some(self.resize(ty, narrow));
        }
        self.minimum_or_maximum(condition, a, b).or_else(|| self.blend(ty, condition, a, b))
    }

    fn select_truths(&mut self, condition: Value, a: Value, b: Value) -> Value {
        let opposite = self.not(condition);
        match (self.func().constant(a), self.func().constant(b)) {
            (Some(1), _) => self.or(condition, b),
            (_, Some(1)) => self.or(opposite, a),
            _ => {
                let (a, b) = (self.and(condition, a), self.and(opposite, b));
                self.or(a, b)
            }
        }
    }

    fn minimum_or_maximum(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let inst = self.inst(condition);
        let (Op::Compare(op), &[less, more]) = (inst.op, &inst.args[..]) else { return None };
        let (minimum, maximum) = match op {
            SLt | SLe => (BinaryOp::SMin, BinaryOp::SMax),
            ULt | ULe => (BinaryOp::UMin, BinaryOp::UMax),
            FLt => (BinaryOp::FMin, BinaryOp::FMax),
            _ => return None,
        };
        let op = if (a, b) == (less, more) { minimum } else { ((a, b) == (more, less)).then_some(maximum)? };
        Some(self.binary(op, a, b))
    }

    fn decide(&mut self, op: CompareOp, a: Value, b: Value) -> Option<bool> {
        if a == b {
            return Some(matches!(op, Eq | SLe | ULe));
        }
        let (first, second) = (self.range(a), self.range(b));
        match op {
            ULt if second.within(0, 0) => Some(false),
            ULe if first.within(0, 0) => Some(true),
            ULt | ULe if !first.is_natural() || !second.is_natural() => None,
            Eq | Ne => (first.high < second.low || second.high < first.low).then_some(op == Ne),
            SLt | ULt if first.high < second.low => Some(true),
            SLt | ULt => (first.low >= second.high).then_some(false),
            _ if first.high <= second.low => Some(true),
            _ => (first.low > second.high).then_some(false),
        }
    }
}
