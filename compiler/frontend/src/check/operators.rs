//! Unary, binary, conditional and assignment operators.

use jetcl_ir::Space;
use jetcl_preprocess::{Span, Symbol, sym};

use super::Checker;
use crate::ast::{Arithmetic, Comparison, ExprKind, ExprRef};
use crate::types::{Kind, Opaque, Scalar, Type};

impl<'a> Checker<'a> {
    /// `+`, `-`, `~` or `!`.
    pub fn unary(&mut self, operator: Symbol, operand: ExprRef<'a>, span: Span) -> ExprRef<'a> {
        let operand = self.value(operand);
        match (operator, operand.ty.kind) {
            (_, Kind::Error) => operand,
            (sym::NOT, _) if is_testable(operand.ty) => self.negated(operand),
            (sym::NOT, Kind::Number(..)) => {
                let zero = self.constant(0, Type::INT, span);
                self.binary(sym::EQ, operand, zero, span)
            }
            (_, Kind::Number(scalar, lanes)) if operator != sym::TILDE || !scalar.is_float() => {
                let ty = Type::number(if lanes == 1 { scalar.promoted() } else { scalar }, lanes);
                let kind = match operator {
                    sym::MINUS => ExprKind::Negate(self.convert(operand, ty)),
                    sym::TILDE => ExprKind::Complement(self.convert(operand, ty)),
                    _ => ExprKind::Convert(operand),
                };
                self.node(kind, ty, span)
            }
            _ => self.error(
                span,
                format_args!("'{}' cannot be applied to '{}'", self.name(operator), self.show(operand.ty)),
            ),
        }
    }

    pub fn binary(&mut self, operator: Symbol, left: ExprRef<'a>, right: ExprRef<'a>, span: Span) -> ExprRef<'a> {
        let (left, right) = (self.value(left), self.value(right));
        let result = match operator {
            _ if left.ty.is_error() || right.ty.is_error() => return self.faulty(span),
            sym::AND_AND | sym::OR_OR => self.logical(operator, left, right, span),
            sym::EQ => self.compare(Comparison::Eq, left, right, span),
            sym::NE => self.compare(Comparison::Ne, left, right, span),
            sym::LT => self.compare(Comparison::Lt, left, right, span),
            sym::LE => self.compare(Comparison::Le, left, right, span),
            sym::GT => self.compare(Comparison::Gt, left, right, span),
            sym::GE => self.compare(Comparison::Ge, left, right, span),
            sym::PLUS if left.ty.pointee().is_some() => self.offset(left, right, 1, span),
            sym::PLUS if right.ty.pointee().is_some() => self.offset(right, left, 1, span),
            sym::MINUS if right.ty.pointee().is_some() => self.distance(left, right, span),
            sym::MINUS if left.ty.pointee().is_some() => self.offset(left, right, -1, span),
            sym::PLUS => self.arithmetic(Arithmetic::Add, left, right, span),
            sym::MINUS => self.arithmetic(Arithmetic::Sub, left, right, span),
            sym::STAR if self.contracts && !self.in_library => {
                self.arithmetic(Arithmetic::FusibleMul, left, right, span)
            }
            sym::STAR => self.arithmetic(Arithmetic::Mul, left, right, span),
            sym::SLASH => self.arithmetic(Arithmetic::Div, left, right, span),
            sym::PERCENT => self.arithmetic(Arithmetic::Rem, left, right, span),
            sym::SHL => self.arithmetic(Arithmetic::Shl, left, right, span),
            sym::SHR => self.arithmetic(Arithmetic::Shr, left, right, span),
            sym::AND => self.arithmetic(Arithmetic::And, left, right, span),
            sym::OR => self.arithmetic(Arithmetic::Or, left, right, span),
            _ => self.arithmetic(Arithmetic::Xor, left, right, span),
        };
        result.unwrap_or_else(|| {
            let (operator, left, right) = (self.name(operator), self.show(left.ty), self.show(right.ty));
            self.error(span, format_args!("'{operator}' cannot be applied to '{left}' and '{right}'"))
        })
    }

    pub fn comma(&mut self, left: ExprRef<'a>, right: ExprRef<'a>, span: Span) -> ExprRef<'a> {
        let (left, right) = (self.value(left), self.value(right));
        self.node(ExprKind::Comma(left, right), right.ty.unqualified(), span)
    }

    /// What an `if` or a loop tests.
    pub fn condition(&mut self, expr: ExprRef<'a>) -> ExprRef<'a> {
        let expr = self.value(expr);
        if is_testable(expr.ty) {
            return expr;
        }
        let hint = if expr.ty.is_vector() { ": use any() or all()" } else { "" };
        self.error(expr.span, format_args!("a condition must be a scalar, not '{}'{hint}", self.show(expr.ty)))
    }

    /// `!condition`, for a scalar.
    pub fn negated(&mut self, condition: ExprRef<'a>) -> ExprRef<'a> {
        self.node(ExprKind::Not(condition), Type::INT, condition.span)
    }

    pub fn conditional(&mut self, test: ExprRef<'a>, yes: ExprRef<'a>, no: ExprRef<'a>, span: Span) -> ExprRef<'a> {
        let test = if test.ty.is_vector() { test } else { self.condition(test) };
        let (yes, no) = (self.value(yes), self.value(no));
        let common = match (yes.ty.kind, no.ty.kind) {
            _ if [test, yes, no].iter().any(|operand| operand.ty.is_error()) => return self.faulty(span),
            // Two scalars under a vector condition are not promoted.
            (Kind::Number(a, 1), Kind::Number(b, 1)) if test.ty.is_vector() => {
                Some(Type::number(a.max(b), test.ty.lanes()))
            }
            (Kind::Number(..), Kind::Number(..)) => common_number(yes.ty, no.ty),
            (Kind::Void, _) | (_, Kind::Void) => Some(Type::VOID),
            (Kind::Block(_), _) => None,
            _ => self.common_handle(yes, no).or(yes.ty.matches(no.ty).then_some(yes.ty.unqualified())),
        };
        let Some(ty) = common else {
            let (yes, no) = (self.show(yes.ty), self.show(no.ty));
            return self.error(span, format_args!("the results of '?:' have incompatible types, '{yes}' and '{no}'"));
        };
        if test.ty.is_vector()
            && (test.ty.scalar().is_float() || test.ty.lanes() != ty.lanes() || test.ty.size() != ty.size())
        {
            let (test, ty) = (self.show(test.ty), self.show(ty));
            return self.error(span, format_args!("a condition of type '{test}' cannot select components of '{ty}'"));
        }
        let kind = ExprKind::Conditional(test, self.convert(yes, ty), self.convert(no, ty));
        self.node(kind, ty, span)
    }

    pub fn assign(&mut self, target: ExprRef<'a>, value: ExprRef<'a>, span: Span) -> ExprRef<'a> {
        if !self.is_writable(target, span) {
            return self.faulty(span);
        }
        let value = self.assigned(value, target.ty, "assigning");
        self.node(ExprKind::Assign(target, value), target.ty.unqualified(), span)
    }

    /// A compound assignment, an increment or a decrement. `operator` is the binary one.
    pub fn update(
        &mut self,
        operator: Symbol,
        target: ExprRef<'a>,
        operand: ExprRef<'a>,
        yields_old: bool,
        span: Span,
    ) -> ExprRef<'a> {
        if !self.is_writable(target, span) {
            return self.faulty(span);
        }
        let ty = target.ty.unqualified();
        let current = self.node(ExprKind::Current, ty, span);
        let value = self.binary(operator, current, operand, span);
        let value = self.assigned(value, ty, "assigning");
        self.node(ExprKind::Update { target, value, yields_old }, ty, span)
    }

    /// `pointer + sign * index`
    pub(super) fn offset(
        &mut self,
        pointer: ExprRef<'a>,
        index: ExprRef<'a>,
        sign: i64,
        span: Span,
    ) -> Option<ExprRef<'a>> {
        let pointee = pointer.ty.pointee().filter(|pointee| pointee.is_complete() || pointee.is_void())?;
        let index = index.ty.is_integer().then(|| self.convert(index, Type::LONG))?;
        Some(self.node(ExprKind::Offset(pointer, index, sign * pointee.size() as i64), pointer.ty.unqualified(), span))
    }

    fn distance(&mut self, left: ExprRef<'a>, right: ExprRef<'a>, span: Span) -> Option<ExprRef<'a>> {
        let (a, b) = (left.ty.pointee()?, right.ty.pointee()?);
        let size = (a.matches(b) && a.size() > 0).then(|| common_space(a, b))?.map(|_| a.size())?;
        let (left, right) = (self.convert(left, Type::LONG), self.convert(right, Type::LONG));
        let bytes = self.arithmetic(Arithmetic::Sub, left, right, span)?;
        let (operator, operand) =
            if size.is_power_of_two() { (Arithmetic::Shr, size.ilog2().into()) } else { (Arithmetic::Div, size) };
        let operand = self.constant(operand, Type::LONG, span);
        self.arithmetic(operator, bytes, operand, span)
    }

    fn arithmetic(
        &mut self,
        operator: Arithmetic,
        left: ExprRef<'a>,
        right: ExprRef<'a>,
        span: Span,
    ) -> Option<ExprRef<'a>> {
        use Arithmetic::*;
        let ((a, a_lanes), (b, b_lanes)) = (left.ty.as_number()?, right.ty.as_number()?);
        if (a.is_float() || b.is_float()) && !matches!(operator, Add | Sub | Mul | FusibleMul | Div) {
            return None;
        }
        let ty = match operator {
            Shl | Shr if b_lanes != 1 && b_lanes != a_lanes => return None,
            Shl | Shr => Type::number(if a_lanes == 1 { a.promoted() } else { a }, a_lanes),
            _ => common_number(left.ty, right.ty)?,
        };
        let kind = ExprKind::Arithmetic(operator, self.convert(left, ty), self.convert(right, ty));
        Some(self.node(kind, ty, span))
    }

    fn compare(
        &mut self,
        comparison: Comparison,
        left: ExprRef<'a>,
        right: ExprRef<'a>,
        span: Span,
    ) -> Option<ExprRef<'a>> {
        let ty = common_number(left.ty, right.ty).or_else(|| self.common_handle(left, right)).or_else(|| {
            let is_mixed = |a: Type<'a>, b: Type<'a>| a.pointee().is_some() && b.is_integer();
            (is_mixed(left.ty, right.ty) || is_mixed(right.ty, left.ty)).then(|| {
                self.context.warning(span, "this compares a pointer with an integer");
                Type::ULONG
            })
        })?;
        let kind = ExprKind::Compare(comparison, self.convert(left, ty), self.convert(right, ty));
        Some(self.node(kind, truth_type(ty), span))
    }

    fn logical(&mut self, operator: Symbol, left: ExprRef<'a>, right: ExprRef<'a>, span: Span) -> Option<ExprRef<'a>> {
        let is_and = operator == sym::AND_AND;
        if is_testable(left.ty) && is_testable(right.ty) {
            let kind = if is_and { ExprKind::And(left, right) } else { ExprKind::Or(left, right) };
            return Some(self.node(kind, Type::INT, span));
        }
        let (ty, zero) = (common_number(left.ty, right.ty)?, self.constant(0, Type::INT, span));
        let [left, right] = [left, right].map(|operand| {
            let operand = self.convert(operand, ty);
            self.compare(Comparison::Ne, operand, zero, span)
        });
        self.arithmetic(if is_and { Arithmetic::And } else { Arithmetic::Or }, left?, right?, span)
    }

    /// The type in which two pointers or handles are compared or chosen between.
    fn common_handle(&mut self, left: ExprRef<'a>, right: ExprRef<'a>) -> Option<Type<'a>> {
        let is_handle = |ty: Type<'a>| matches!(ty.kind, Kind::Pointer(_) | Kind::Opaque(_));
        for (typed, other) in [(left, right), (right, left)] {
            if is_handle(typed.ty) && (typed.ty.matches(other.ty) || self.is_null(other)) {
                return Some(typed.ty.unqualified());
            }
        }
        let (a, b) = (left.ty.pointee()?, right.ty.pointee()?);
        let space = Some(common_space(a, b)?);
        if !a.matches(b) && !a.is_void() && !b.is_void() {
            let message = format!("the pointer types '{}' and '{}' differ", self.show(left.ty), self.show(right.ty));
            self.context.warning(right.span, message);
        }
        let pointee = if a.matches(b) { a } else { Type::VOID };
        Some(self.pointer_to(Type { qualifiers: a.qualifiers.with(b.qualifiers), space, ..pointee }))
    }
}

fn is_testable(ty: Type<'_>) -> bool {
    matches!(
        ty.kind,
        Kind::Error | Kind::Number(_, 1) | Kind::Pointer(_) | Kind::Opaque(Opaque::DeviceEvent | Opaque::Queue)
    )
}

/// The usual arithmetic conversions. A scalar takes the type of a vector, unless that would cut off a fraction.
fn common_number<'a>(left: Type<'a>, right: Type<'a>) -> Option<Type<'a>> {
    match (left.as_number()?, right.as_number()?) {
        ((a, 1), (b, 1)) => Some(Type::number(a.max(b).promoted(), 1)),
        ((scalar, 1), (element, lanes)) | ((element, lanes), (scalar, 1)) => {
            (element.is_float() || !scalar.is_float()).then_some(Type::number(element, lanes))
        }
        (a, b) => (a == b).then_some(Type::number(a.0, a.1)),
    }
}

fn common_space(a: Type<'_>, b: Type<'_>) -> Option<Space> {
    match (a.space?, b.space?) {
        (a, b) if a == b => Some(a),
        (Space::Generic, other) | (other, Space::Generic) if other != Space::Constant => Some(Space::Generic),
        _ => None,
    }
}

/// What comparing values of a type gives.
fn truth_type(operand: Type<'_>) -> Type<'_> {
    match operand.kind {
        Kind::Number(scalar, lanes @ 2..) => Type::number(Scalar::integer(scalar.size(), true), lanes),
        _ => Type::INT,
    }
}
