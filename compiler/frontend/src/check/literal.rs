//! Constants, string literals, vector literals and constant expressions.

use jetcl_ir::Space;
use jetcl_preprocess::literal::{self, FloatSuffix, Number};
use jetcl_preprocess::{Span, Token, sym};
use smallvec::SmallVec;

use super::Checker;
use crate::ast::{ExprKind, ExprRef, StaticData};
use crate::lower;
use crate::types::{Scalar, Type};

impl<'a> Checker<'a> {
    pub fn number(&mut self, token: Token) -> ExprRef<'a> {
        let (scalar, bits) = match literal::number(self.context.symbols.text(token.symbol)) {
            Ok(Number::Integer { value, is_decimal, is_unsigned, is_long }) => {
                let scalar = match value {
                    ..=0x7fff_ffff if !is_long && !is_unsigned => Scalar::Int,
                    ..=0xffff_ffff if !is_long && (is_unsigned || !is_decimal) => Scalar::UInt,
                    ..=0x7fff_ffff_ffff_ffff if !is_unsigned => Scalar::Long,
                    _ => Scalar::ULong,
                };
                (scalar, value)
            }
            Ok(Number::Float { double, single, suffix }) => {
                let is_single =
                    self.options.single_precision_constant && !self.in_library && suffix == FloatSuffix::None;
                if suffix == FloatSuffix::Half {
                    let exact = self.constant(double.to_bits(), Type::number(Scalar::Double, 1), token.span);
                    return self.convert(exact, Type::number(Scalar::Half, 1));
                } else if suffix == FloatSuffix::Float || is_single {
                    (Scalar::Float, single.to_bits().into())
                } else {
                    (Scalar::Double, double.to_bits())
                }
            }
            Err(message) => return self.error(token.span, message),
        };
        self.constant(bits, Type::number(scalar, 1), token.span)
    }

    pub fn character(&mut self, token: Token) -> ExprRef<'a> {
        match literal::character(self.context.symbols.text(token.symbol)) {
            Ok(value) => self.constant(value as u64, Type::INT, token.span),
            Err(message) => self.error(token.span, message),
        }
    }

    /// A string literal. `text` lacks the final zero.
    pub fn string(&mut self, text: &[u8], span: Span) -> ExprRef<'a> {
        self.characters(text, text.len() as u64 + 1, span)
    }

    /// An unnamed array in constant memory.
    pub fn characters(&mut self, text: &[u8], length: u64, span: Span) -> ExprRef<'a> {
        let element = Type { space: Some(Space::Constant), ..Type::number(Scalar::Char, 1) };
        let ty = self.array_of(element, Some(length), span);
        let variable = self.new_variable(sym::EMPTY, ty, span);
        variable.data.set(Some(StaticData { bytes: self.alloc_slice(text), addresses: &[] }));
        self.node(ExprKind::Variable(variable), ty, span)
    }

    /// The text of a string literal.
    pub fn string_text(expr: ExprRef<'a>) -> Option<&'a [u8]> {
        match expr.kind {
            ExprKind::Variable(variable) if variable.name == sym::EMPTY => variable.data.get().map(|data| data.bytes),
            _ => None,
        }
    }

    /// `(float4)(a, b)`, or with `fills` the braces of `{a, b}`, which may stop short.
    pub fn vector(&mut self, ty: Type<'a>, parts: &[ExprRef<'a>], fills: bool, span: Span) -> ExprRef<'a> {
        if let ([only], false) = (parts, fills) {
            return self.cast(only, ty, span);
        }
        let convert = |part: &ExprRef<'a>| self.assigned(part, Type::number(ty.scalar(), part.ty.lanes()), "using");
        let parts: SmallVec<[ExprRef<'a>; 16]> = parts.iter().map(convert).collect();
        let count: usize = parts.iter().map(|part| usize::from(part.ty.lanes())).sum();
        if parts.iter().any(|part| part.ty.is_error()) {
            return self.faulty(span);
        }
        if count > ty.lanes().into() || (count < ty.lanes().into() && !fills) {
            return self.error(span, format_args!("'{}' has {} components, not {count}", self.show(ty), ty.lanes()));
        }
        self.node(ExprKind::Vector(self.alloc_slice(&parts)), ty.unqualified(), span)
    }

    /// The value of an integer expression, if it is constant.
    pub fn try_integer(&mut self, expr: ExprRef<'a>) -> Option<i128> {
        let bits = match expr.kind {
            _ if !expr.ty.is_integer() => return None,
            ExprKind::Constant(bits) => bits,
            _ => self.try_components(expr)?[0],
        };
        Some(expr.ty.scalar().value(bits))
    }

    /// Reports an expression that is not an integer constant.
    pub fn integer(&mut self, expr: ExprRef<'a>, what: &str) -> Option<i128> {
        let value = self.try_integer(expr);
        if value.is_none() && !expr.ty.is_error() {
            self.error(expr.span, format_args!("{what} must be an integer constant expression"));
        }
        value
    }

    pub fn try_components(&mut self, expr: ExprRef<'a>) -> Option<SmallVec<[u64; 4]>> {
        lower::constant_components(&self.context, expr)
    }
}
