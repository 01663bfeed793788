//! Expressions.

use jetcl_ir::{self as ir, BinaryOp, Op, Space, UnaryOp, Value};

use super::place::{Place, Storage};
use super::{Lowering, Values};
use crate::ast::{Arithmetic, Comparison, Expr, ExprKind, ExprRef};
use crate::types::{Leaf, Scalar, Type};

/// What is read or assigned: an object, or some components of a vector.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    place: Place,
    ty: Type<'a>,
    lanes: Option<&'a [u8]>,
}

/// An operand up to this cost is evaluated whether or not it is needed, which saves a branch.
const MOST_SPECULATED_COST: u8 = 24;

impl<'a> Lowering<'_, '_, 'a> {
    pub(super) fn scalar(&mut self, expr: ExprRef<'a>) -> Value {
        self.values(expr)[0]
    }

    /// Evaluates an expression for its effects.
    pub(super) fn discard(&mut self, expr: ExprRef<'a>) {
        if expr.ty.is_aggregate() { _ = self.place(expr) } else { _ = self.values(expr) }
    }

    /// The scalars of an expression whose type has leaves.
    pub(super) fn values(&mut self, expr: ExprRef<'a>) -> Values {
        let (ty, one) = (expr.ty, |value| Values::from_elem(value, 1));
        match expr.kind {
            ExprKind::Constant(bits) => one(self.builder.constant(ty.scalar().register(), bits)),
            ExprKind::Variable(variable) if let Some(components) = variable.value.get() => {
                components.iter().map(|&bits| self.builder.constant(ty.scalar().register(), bits)).collect()
            }
            ExprKind::Variable(variable) if let Some(Storage::Values(values)) = self.storage.get(&variable.id) => {
                values.clone()
            }
            ExprKind::Swizzle(vector, lanes) if !self.is_in_memory(vector) => {
                let values = self.values(vector);
                lanes.iter().map(|&lane| values[usize::from(lane).min(values.len() - 1)]).collect()
            }
            ExprKind::Variable(_)
            | ExprKind::Literal(_)
            | ExprKind::Deref(_)
            | ExprKind::Member(..)
            | ExprKind::Index(..)
            | ExprKind::Swizzle(..) => {
                let target = self.target(expr);
                self.read(target)
            }
            ExprKind::AddressOf(object) => {
                let place = self.place(object);
                one(self.address(place))
            }
            ExprKind::Offset(pointer, index, stride) => {
                let (base, index) = self.operands(pointer, index);
                let place = self.element(Place::new(base[0], Space::Generic), index[0], stride);
                one(self.address(place))
            }
            ExprKind::Convert(operand) => self.conversion(operand, ty),
            ExprKind::Reinterpret(operand) => {
                let values = self.values(operand);
                self.reinterpret(&values, operand.ty, ty)
            }
            ExprKind::Vector(parts) => {
                let mut values: Values = parts.iter().flat_map(|part| self.values(part)).collect();
                values.resize(ty.lanes().into(), self.builder.constant(ty.scalar().register(), 0));
                values
            }
            ExprKind::Negate(operand) => {
                self.values(operand).into_iter().map(|x| self.negate(x, ty.scalar())).collect()
            }
            ExprKind::Complement(operand) => {
                self.values(operand).into_iter().map(|x| self.complement(x, ty.scalar())).collect()
            }
            ExprKind::Arithmetic(operator, left, right) => self.arithmetic_expression(operator, left, right),
            ExprKind::Compare(comparison, left, right) if ty.is_vector() => {
                let conditions = self.comparisons(comparison, left, right);
                conditions.into_iter().map(|condition| self.truth(condition, ty.scalar(), u64::MAX)).collect()
            }
            ExprKind::Compare(..) | ExprKind::Not(_) | ExprKind::And(..) | ExprKind::Or(..) => {
                let condition = self.condition(expr);
                one(self.truth(condition, Scalar::Int, 1))
            }
            ExprKind::Conditional(test, yes, no) => self.conditional(test, yes, no),
            ExprKind::Comma(first, second) => {
                self.discard(first);
                self.values(second)
            }
            ExprKind::Assign(target, value) => {
                let (values, target) = (self.values(value), self.target(target));
                self.write(target, &values);
                values
            }
            ExprKind::Update { target, value, yields_old } => self.update(target, value, yields_old),
            ExprKind::Current => self.current(),
            ExprKind::Call { .. } | ExprKind::Statements(..) | ExprKind::Printf(_) if self.body.is_none() => {
                self.unknown(ty)
            }
            ExprKind::Call { function, args, lanes } => self.call(function, args, lanes, None),
            ExprKind::Intrinsic(&op, args) => self.intrinsic(op, args, ty),
            ExprKind::Printf(args) => one(self.printf(args)),
            ExprKind::Statements(statements, value) => {
                statements.iter().for_each(|statement| self.statement(statement));
                value.map_or(Values::new(), |value| self.values(value))
            }
            ExprKind::Callee(_) => Values::new(),
        }
    }

    /// Where the value of a large aggregate that is not an lvalue is.
    pub(super) fn large_value(&mut self, expr: ExprRef<'a>) -> Place {
        match expr.kind {
            ExprKind::Convert(operand) => return self.place(operand),
            ExprKind::Comma(first, second) => {
                self.discard(first);
                return self.place(second);
            }
            ExprKind::Assign(target, value) => {
                let (from, to) = (self.place(value), self.place(target));
                self.copy(to, from, expr.ty);
                return to;
            }
            _ => {}
        }
        let result = self.temporary(expr.ty.size(), expr.ty.align());
        match expr.kind {
            _ if self.body.is_none() => {}
            ExprKind::Call { function, args, lanes } => _ = self.call(function, args, lanes, Some(result)),
            ExprKind::Conditional(test, yes, no) => {
                let condition = self.condition(test);
                self.builder.open_if(condition);
                self.store_expr(result, yes);
                self.builder.otherwise();
                self.store_expr(result, no);
                self.builder.close();
            }
            ExprKind::Statements(statements, Some(value)) => {
                statements.iter().for_each(|statement| self.statement(statement));
                self.store_expr(result, value);
            }
            _ => unreachable!("no other expression gives an aggregate"),
        }
        result
    }

    /// Whether a scalar is nonzero, as a `bool` value.
    pub(super) fn condition(&mut self, expr: ExprRef<'a>) -> Value {
        match expr.kind {
            ExprKind::Compare(comparison, left, right) => self.comparisons(comparison, left, right)[0],
            ExprKind::Not(operand) => {
                let condition = self.condition(operand);
                self.unary(UnaryOp::Not, condition)
            }
            ExprKind::And(left, right) => self.short_circuit(BinaryOp::And, left, right),
            ExprKind::Or(left, right) => self.short_circuit(BinaryOp::Or, left, right),
            _ => {
                let value = self.scalar(expr);
                self.is_nonzero(value, expr.ty.scalar())
            }
        }
    }

    fn short_circuit(&mut self, op: BinaryOp, left: ExprRef<'a>, right: ExprRef<'a>) -> Value {
        let (first, deciding) = (self.condition(left), u64::from(op == BinaryOp::Or));
        match self.constant_of(first) {
            Some(known) if known == deciding => first,
            Some(_) => self.condition(right),
            None if is_cheap(right) => {
                let second = self.condition(right);
                self.binary(op, first, second)
            }
            None => {
                let decided = self.builder.constant(ir::Type::BOOL, deciding);
                let arm = |this: &mut Self, holds| {
                    Values::from_elem(if u64::from(holds) == deciding { decided } else { this.condition(right) }, 1)
                };
                self.branch(first, arm)[0]
            }
        }
    }

    fn conditional(&mut self, test: ExprRef<'a>, yes: ExprRef<'a>, no: ExprRef<'a>) -> Values {
        let conditions: Values = if test.ty.is_vector() {
            let signed = Scalar::integer(test.ty.scalar().size(), true);
            let values = self.values(test);
            let values = self.convert(values, test.ty, Type::number(signed, test.ty.lanes()));
            let zero = self.builder.constant(signed.register(), 0);
            values.iter().map(|&value| self.comparison(Comparison::Lt, signed, value, zero)).collect()
        } else {
            let condition = self.condition(test);
            match self.constant_of(condition) {
                Some(known) => return self.values(if known != 0 { yes } else { no }),
                None if is_cheap(yes) && is_cheap(no) => Values::from_elem(condition, 1),
                None => return self.branch(condition, |this, holds| this.values(if holds { yes } else { no })),
            }
        };
        let arms = self.values(yes).into_iter().zip(self.values(no));
        arms.zip(conditions.iter().cycle()).map(|((yes, no), &condition)| self.select(condition, yes, no)).collect()
    }

    /// An `if` whose results come from `arm`, which is told whether the condition holds.
    fn branch(&mut self, condition: Value, mut arm: impl FnMut(&mut Self, bool) -> Values) -> Values {
        let label = self.builder.open_if(condition);
        let values = arm(self, true);
        self.builder.jump(label, &values);
        self.builder.otherwise();
        let values = arm(self, false);
        self.builder.jump(label, &values);
        let results = self.builder.close();
        // If neither arm ends, what follows is dropped, and any values of the right types will do.
        if results.len() == values.len() { results } else { values }
    }

    fn conversion(&mut self, operand: ExprRef<'a>, to: Type<'a>) -> Values {
        if to.is_void() {
            self.discard(operand);
            return Values::new();
        }
        if to.scalar() == Scalar::Bool && !to.is_aggregate() {
            let condition = self.condition(operand);
            return Values::from_elem(self.truth(condition, Scalar::Int, 1), 1);
        }
        let values = self.values(operand);
        if to.is_aggregate() { values } else { self.convert(values, operand.ty, to) }
    }

    fn complement(&mut self, value: Value, scalar: Scalar) -> Value {
        let flipped = self.unary(UnaryOp::Not, value);
        if scalar.is_signed() { flipped } else { self.wrap(flipped, scalar) }
    }

    /// Both operands, from the left, except that an update reads its target as late as it can, as clang does.
    fn operands(&mut self, left: ExprRef<'a>, right: ExprRef<'a>) -> (Values, Values) {
        if reads_current(left) {
            let right = self.values(right);
            return (self.values(left), right);
        }
        (self.values(left), self.values(right))
    }

    fn comparisons(&mut self, comparison: Comparison, left: ExprRef<'a>, right: ExprRef<'a>) -> Values {
        let (a, b) = self.operands(left, right);
        a.into_iter().zip(b).map(|(a, b)| self.comparison(comparison, left.ty.scalar(), a, b)).collect()
    }

    fn arithmetic_expression(&mut self, operator: Arithmetic, left: ExprRef<'a>, right: ExprRef<'a>) -> Values {
        let scalar = left.ty.scalar();
        if matches!(operator, Arithmetic::Add | Arithmetic::Sub)
            && scalar > Scalar::Half
            && let Some(values) = self.fused(operator == Arithmetic::Sub, left, right)
        {
            return values;
        }
        let (a, b) = self.operands(left, right);
        a.into_iter().zip(b).map(|(a, b)| self.arithmetic(operator, scalar, a, b)).collect()
    }

    /// A sum or a difference with a product on one side, as one operation.
    fn fused(&mut self, subtracts: bool, left: ExprRef<'a>, right: ExprRef<'a>) -> Option<Values> {
        let ((mut a, b), mut c, negates_product, negates_addend) = match (product(left), product(right)) {
            (Some((a, b, is_negated)), _) => (self.operands(a, b), self.values(right), is_negated, subtracts),
            (_, Some((a, b, is_negated))) if reads_current(left) => {
                (self.operands(a, b), self.values(left), is_negated != subtracts, false)
            }
            (_, Some((a, b, is_negated))) => {
                let addend = self.values(left);
                (self.operands(a, b), addend, is_negated != subtracts, false)
            }
            _ => return None,
        };
        for (values, _) in
            [(&mut a, negates_product), (&mut c, negates_addend)].into_iter().filter(|(_, negates)| *negates)
        {
            values.iter_mut().for_each(|value| *value = self.unary(UnaryOp::FNeg, *value));
        }
        Some(
            (0..a.len())
                .map(|lane| self.emit(Op::Fma, left.ty.scalar().register(), &[a[lane], b[lane], c[lane]]))
                .collect(),
        )
    }

    fn update(&mut self, target: ExprRef<'a>, value: ExprRef<'a>, yields_old: bool) -> Values {
        let target = self.target(target);
        self.updates.push((target, None));
        let new = self.values(value);
        self.write(target, &new);
        self.updates.pop().and_then(|(_, old)| old).filter(|_| yields_old).unwrap_or(new)
    }

    fn current(&mut self) -> Values {
        let (target, _) = self.updates.pop().expect("`Current` stands in an update");
        let values = self.read(target);
        self.updates.push((target, Some(values.clone())));
        values
    }

    fn target(&mut self, expr: ExprRef<'a>) -> Target<'a> {
        match expr.kind {
            ExprKind::Swizzle(vector, lanes) => Target { place: self.place(vector), ty: vector.ty, lanes: Some(lanes) },
            _ => Target { place: self.place(expr), ty: expr.ty, lanes: None },
        }
    }

    /// A lane past the end of a three-component vector reads as its last, and is not written.
    fn read(&mut self, Target { place, ty, lanes }: Target<'a>) -> Values {
        let Some(lanes) = lanes else { return self.load(place, ty) };
        lanes.iter().map(|&lane| self.load_leaf(place, component(ty, lane.min(ty.lanes() - 1)))).collect()
    }

    fn write(&mut self, Target { place, ty, lanes }: Target<'a>, values: &[Value]) {
        let Some(lanes) = lanes else { return self.store(place, ty, values) };
        for (&lane, &value) in lanes.iter().zip(values).filter(|&(&lane, _)| lane < ty.lanes()) {
            self.store_leaf(place, component(ty, lane), value);
        }
    }

    /// Values that are not constant.
    fn unknown(&mut self, ty: Type<'a>) -> Values {
        let place = self.temporary(ty.size(), 1);
        self.load(place, ty)
    }
}

fn component(vector: Type<'_>, lane: u8) -> Leaf {
    Leaf { offset: u32::from(lane) * u32::from(vector.scalar().size()), scalar: vector.scalar() }
}

fn is_cheap(expr: &Expr<'_>) -> bool {
    expr.cost <= MOST_SPECULATED_COST || expr.is_foldable
}

fn reads_current(expr: ExprRef<'_>) -> bool {
    matches!(expr.kind, ExprKind::Current | ExprKind::Convert(Expr { kind: ExprKind::Current, .. }))
}

/// The factors of a product that may be fused, and whether it is negated.
fn product<'a>(expr: ExprRef<'a>) -> Option<(ExprRef<'a>, ExprRef<'a>, bool)> {
    let (inner, is_negated) = if let ExprKind::Negate(inner) = expr.kind { (inner, true) } else { (expr, false) };
    match inner.kind {
        ExprKind::Arithmetic(Arithmetic::FusibleMul, a, b) if !inner.is_foldable => Some((a, b, is_negated)),
        _ => None,
    }
}
