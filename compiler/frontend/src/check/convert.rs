//! Conversions: implicit ones with their ranks, and casts.

use jetcl_ir::Space;
use jetcl_preprocess::Span;

use super::Checker;
use crate::ast::{ExprKind, ExprRef};
use crate::types::{Kind, Opaque, Scalar, Type};

/// How well an argument suits a parameter. Lower is better.
pub type Rank = u8;

const EXACT: Rank = 0;
const MORE_QUALIFIED: Rank = 1;
const TO_GENERIC: Rank = 2;
const PROMOTED: Rank = 4;
const CONVERTED: Rank = 5;
const WIDENED: Rank = 10;
/// From here on, C forbids the conversion but real programs rely on it, so it gets a warning.
const DROPS_QUALIFIERS: Rank = 20;
const CHANGES_SIGN: Rank = 30;
const INCOMPATIBLE: Rank = 40;

/// Zero for a conversion that C allows, and higher the worse it breaks the rules.
pub(super) fn severity(rank: Rank) -> usize {
    [DROPS_QUALIFIERS, CHANGES_SIGN, INCOMPATIBLE].iter().filter(|&&threshold| rank >= threshold).count()
}

impl<'a> Checker<'a> {
    /// An expression as an operand: an array becomes a pointer to its first element.
    pub fn value(&mut self, expr: ExprRef<'a>) -> ExprRef<'a> {
        match (expr.ty.kind, expr.kind) {
            (Kind::Array(array), _) => self.address(expr, array.element.inside(expr.ty)),
            (_, ExprKind::Callee(_)) => {
                self.error(expr.span, "a function can only be called: it has no address in OpenCL C")
            }
            (Kind::Record(_), _) if !expr.ty.is_complete() => {
                self.error(expr.span, format_args!("the type '{}' is incomplete", self.show(expr.ty)))
            }
            _ => expr,
        }
    }

    /// Converts without checking that the language allows it.
    pub fn convert(&mut self, expr: ExprRef<'a>, to: Type<'a>) -> ExprRef<'a> {
        match (expr.kind, expr.ty.kind, to.kind) {
            _ if expr.ty.is_error() || to.is_error() => self.faulty(expr.span),
            _ if expr.ty.matches(to) => expr,
            // Most conversions are of small integer literals, which keep their bits.
            (ExprKind::Constant(bits @ ..=0x7fff_ffff), Kind::Number(Scalar::Int, 1), Kind::Number(scalar, 1))
                if (Scalar::UInt..=Scalar::ULong).contains(&scalar) =>
            {
                self.constant(bits, to.unqualified(), expr.span)
            }
            _ => self.node(ExprKind::Convert(expr), to.unqualified(), expr.span),
        }
    }

    /// Converts as assignment does. `action` is the message's verb, such as "passing".
    pub fn assigned(&mut self, expr: ExprRef<'a>, to: Type<'a>, action: &str) -> ExprRef<'a> {
        self.passed(expr, to, action, self.in_library)
    }

    pub(super) fn passed(&mut self, expr: ExprRef<'a>, to: Type<'a>, action: &str, to_library: bool) -> ExprRef<'a> {
        let expr = self.value(expr);
        let problem = match self.rank(expr, to, to_library) {
            Some(..DROPS_QUALIFIERS) => return self.convert(expr, to),
            Some(..CHANGES_SIGN) => Ok("discards qualifiers"),
            Some(..INCOMPATIBLE) => Ok("mixes pointers to signed and unsigned integers"),
            Some(_) => Ok("mixes incompatible pointer types"),
            None if expr.ty.pointee().is_some() && to.pointee().is_some() => Err("changes the pointer's address space"),
            None if expr.ty.is_vector() && to.is_vector() => Err("is not allowed: use a convert_ or as_ function"),
            None => Err("is not allowed: the types are incompatible"),
        };
        let (Ok(reason) | Err(reason)) = problem;
        let message = format!("{action} '{}' as '{}' {reason}", self.show(expr.ty), self.show(to));
        if problem.is_err() {
            return self.error(expr.span, message);
        }
        self.context.warning(expr.span, message);
        self.convert(expr, to)
    }

    /// Absent if there is no implicit conversion.
    pub(super) fn rank(&mut self, expr: ExprRef<'a>, to: Type<'a>, to_library: bool) -> Option<Rank> {
        let scalar_rank = |from: Scalar, to: Scalar| match (from, to) {
            _ if from == to => EXACT,
            (Scalar::Float, Scalar::Double) | (Scalar::Half, Scalar::Float) => PROMOTED,
            _ if from.promoted() == to => PROMOTED,
            _ => CONVERTED,
        };
        match (expr.ty.kind, to.kind) {
            (Kind::Number(from, 1), Kind::Number(to, 1)) => Some(scalar_rank(from, to)),
            (Kind::Number(from, 1), Kind::Number(to, _)) => Some(WIDENED + scalar_rank(from, to)),
            (Kind::Void, _) => None,
            _ if expr.ty.matches(to) => Some(EXACT),
            (_, Kind::Pointer(_)) if self.is_null(expr) => Some(CONVERTED),
            (_, Kind::Opaque(Opaque::Event | Opaque::DeviceEvent | Opaque::Queue)) if self.is_null(expr) => {
                Some(CONVERTED)
            }
            (Kind::Pointer(from), Kind::Pointer(to)) => pointer_rank(*from, *to, to_library),
            (Kind::Pointer(_), Kind::Number(Scalar::Bool, 1)) => Some(CONVERTED),
            (_, Kind::Opaque(Opaque::Sampler)) if expr.ty.is_integer() => Some(CONVERTED),
            _ => None,
        }
    }

    /// Whether it is a null pointer constant.
    pub(super) fn is_null(&mut self, expr: ExprRef<'a>) -> bool {
        let is_plain_void = |ty: Type<'a>| ty.is_void() && matches!(ty.space, Some(Space::Private | Space::Generic));
        match expr.kind {
            _ if !expr.is_foldable => false,
            ExprKind::Convert(operand) if expr.ty.pointee().is_some_and(is_plain_void) => self.is_null(operand),
            _ => self.try_integer(expr) == Some(0),
        }
    }

    pub fn cast(&mut self, expr: ExprRef<'a>, to: Type<'a>, span: Span) -> ExprRef<'a> {
        let expr = self.value(expr);
        let is_address = |ty: Type<'a>| ty.is_integer() || ty.pointee().is_some();
        let is_handle = |ty: Type<'a>| matches!(ty.kind, Kind::Image(..) | Kind::Pipe(..) | Kind::Opaque(_));
        let is_allowed = match (expr.ty.kind, to.kind) {
            (Kind::Error, _) | (_, Kind::Error) => return self.faulty(span),
            (_, Kind::Void) => true,
            (_, Kind::Array(_) | Kind::Function(_)) => false,
            (Kind::Block(_), Kind::Block(_)) if expr.ty.matches(to) => return expr,
            (Kind::Pointer(from), Kind::Pointer(to)) => {
                let is_generic_pair = [from.space, to.space].contains(&Some(Space::Generic))
                    && ![from.space, to.space].contains(&Some(Space::Constant));
                from.space == to.space || is_generic_pair || self.is_trusted() || self.is_null(expr)
            }
            _ if is_address(expr.ty) && is_address(to) => true,
            _ if self.is_trusted() && [expr.ty, to].iter().all(|&ty| is_address(ty) || is_handle(ty)) => true,
            _ => self.rank(expr, to, false).is_some(),
        };
        if is_allowed {
            return self.node(ExprKind::Convert(expr), to.unqualified(), span);
        }
        let reason = match (expr.ty.kind, to.kind) {
            (Kind::Pointer(_), Kind::Pointer(_)) => ": it changes the pointer's address space",
            (Kind::Number(..), Kind::Number(..)) => ": use a convert_ or as_ function",
            _ => "",
        };
        self.error(span, format_args!("cannot cast '{}' to '{}'{reason}", self.show(expr.ty), self.show(to)))
    }

    /// `as_type(expr)`
    pub fn reinterpret(&mut self, expr: ExprRef<'a>, to: Type<'a>, span: Span) -> ExprRef<'a> {
        let expr = self.value(expr);
        let has_bits = |ty: Type<'a>| match ty.kind {
            Kind::Number(scalar, _) => scalar != Scalar::Bool,
            kind => matches!(kind, Kind::Pointer(_) | Kind::Opaque(_)),
        };
        if expr.ty.is_error() || to.is_error() {
            return self.faulty(span);
        }
        if !has_bits(expr.ty) || !has_bits(to) || expr.ty.size() != to.size() {
            let (from, to) = (self.show(expr.ty), self.show(to));
            return self
                .error(span, format_args!("cannot reinterpret '{from}' as '{to}': both must be numbers of one size"));
        }
        self.node(ExprKind::Reinterpret(expr), to.unqualified(), span)
    }
}

/// The rank of converting a pointer to `from` into a pointer to `to`.
fn pointer_rank<'a>(from: Type<'a>, to: Type<'a>, to_library: bool) -> Option<Rank> {
    let is_constant = from.space == Some(Space::Constant);
    let space = match to.space {
        _ if from.space == to.space => EXACT,
        Some(Space::Generic) if !is_constant || (to_library && to.is_const()) => TO_GENERIC,
        _ => return None,
    };
    let pointee = match (from.kind, to.kind) {
        _ if from.qualifiers == to.qualifiers && from.matches(to) => EXACT,
        _ if from.matches(to) || from.is_void() || to.is_void() => match () {
            _ if !to.qualifiers.contains(from.qualifiers) && !is_constant => DROPS_QUALIFIERS,
            _ if from.matches(to) => MORE_QUALIFIED,
            _ => CONVERTED,
        },
        _ if from.is_integer() && to.is_integer() && from.size() == to.size() => CHANGES_SIGN,
        _ => INCOMPATIBLE,
    };
    Some(space + pointee)
}
