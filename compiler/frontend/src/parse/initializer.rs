//! Initialisers. Braces, designators and braces left out all come down to a list of values and their offsets.

use jetcl_preprocess::{Span, limits, sym};
use smallvec::SmallVec;

use super::{Parsed, Parser, SyntaxError};
use crate::ast::{ExprRef, Initializer};
use crate::check::Checker;
use crate::types::{Kind, Scalar, Type};

#[derive(Default)]
struct Parts<'a> {
    values: SmallVec<[(u64, ExprRef<'a>); 4]>,
    is_partial: bool,
}

/// An array or a record that is being filled, and which of its elements comes next.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    ty: Type<'a>,
    offset: u64,
    index: u64,
}

impl<'a> Cursor<'a> {
    /// The type and offset of the next element, unless all are filled.
    fn element(self) -> Option<(Type<'a>, u64)> {
        if let Kind::Array(array) = self.ty.kind {
            let is_within = array.length.is_none_or(|length| self.index < length);
            return is_within.then(|| (array.element, self.offset + self.index * array.element.size()));
        }
        let field = self.ty.layout()?.fields.get(self.index as usize).filter(|field| field.ty.is_complete())?;
        Some((field.ty, self.offset + field.offset))
    }

    fn is_union(self) -> bool {
        matches!(self.ty.kind, Kind::Record(record) if record.is_union)
    }

    fn advance(&mut self) {
        self.index = if self.is_union() { u64::MAX } else { self.index + 1 };
    }
}

impl<'a> Parser<'_, 'a> {
    /// `initializer: assignment-expression | { (designators? initializer ,?)* }`
    ///
    /// Also gives the type as the initialiser completes it: an array's length, or which literal a block is.
    pub(super) fn initializer(&mut self, ty: Type<'a>) -> Parsed<(Type<'a>, Initializer<'a>)> {
        let (mut parts, span) = (Parts::default(), self.token().span);
        let length = if self.peek() == sym::LBRACE {
            self.braced(ty, 0, &mut parts)?
        } else {
            let value = self.assignment_expression()?;
            self.whole(ty, 0, value, &mut parts)
        };
        let ty = match (ty.kind, &parts.values[..]) {
            (Kind::Array(array), _) if array.length.is_none() => self.check.array_of(array.element, Some(length), span),
            (Kind::Block(_), [(_, literal)]) => literal.ty,
            _ => ty,
        };
        Ok((ty, Initializer { parts: self.check.alloc_slice(&parts.values), is_partial: parts.is_partial }))
    }

    /// Sets a whole object from one expression. For an array, gives how many elements that makes.
    fn whole(&mut self, ty: Type<'a>, offset: u64, value: ExprRef<'a>, parts: &mut Parts<'a>) -> u64 {
        let (Kind::Array(array), Some(text)) = (ty.kind, Checker::string_text(value).filter(|_| holds_text(ty))) else {
            let ty = if let Kind::Atomic(scalar) = ty.kind { Type::number(scalar, 1) } else { ty };
            parts.values.push((offset, self.check.assigned(value, ty, "using")));
            return 1;
        };
        let length = array.length.unwrap_or(text.len() as u64 + 1);
        if length < text.len() as u64 {
            self.check.context.warning(value.span, "the string is longer than its array");
        }
        let kept = &text[..text.len().min(length as usize)];
        parts.values.push((offset, self.check.characters(kept, kept.len() as u64, value.span)));
        parts.is_partial |= length > text.len() as u64;
        length
    }

    /// Reads a list in braces. For an array, gives how many elements that makes.
    fn braced(&mut self, ty: Type<'a>, offset: u64, parts: &mut Parts<'a>) -> Parsed<u64> {
        let span = self.advance().span;
        let length = self.nested(|parser| match ty.kind {
            Kind::Array(_) if holds_text(ty) && parser.is_at_lone_string() => {
                let text = parser.assignment_expression()?;
                parser.eat(sym::COMMA);
                Ok(parser.whole(ty, offset, text, parts))
            }
            Kind::Array(_) | Kind::Record(_) => parser.elements(Cursor { ty, offset, index: 0 }, parts),
            Kind::Error => Err(SyntaxError),
            _ => parser.components(ty, offset, span, parts).map(|()| 1),
        })?;
        self.expect(sym::RBRACE).map(|()| length)
    }

    fn is_at_lone_string(&self) -> bool {
        let after = self.tokens[self.at..].iter().position(|token| token.kind != jetcl_preprocess::TokenKind::String);
        after.is_some_and(|count| count > 0 && matches!(self.ahead(count).symbol, sym::RBRACE | sym::COMMA))
    }

    /// The inside of the braces for a vector or a scalar.
    fn components(&mut self, ty: Type<'a>, offset: u64, span: Span, parts: &mut Parts<'a>) -> Parsed<()> {
        let mut values = Vec::new();
        while self.peek() != sym::RBRACE {
            if self.peek() == sym::LBRACE {
                let mut inner = Parts::default();
                self.braced(ty, 0, &mut inner)?;
                values.extend(inner.values.iter().map(|&(_, value)| value));
            } else {
                values.push(self.assignment_expression()?);
            }
            if !self.eat(sym::COMMA) {
                break;
            }
        }
        let value = match values[..] {
            _ if ty.is_vector() => self.check.vector(ty, &values, true, span),
            [] => self.check.constant(0, Type::INT, span),
            [only] => only,
            [_, excess, ..] => self.check.error(excess.span, "a scalar's initialiser has only one value"),
        };
        self.whole(ty, offset, value, parts);
        Ok(())
    }

    /// The inside of the braces for an array or a record. Gives how many elements are reached.
    fn elements(&mut self, outermost: Cursor<'a>, parts: &mut Parts<'a>) -> Parsed<u64> {
        // The aggregates that enclose the next element, those whose braces were left out included.
        let mut path: SmallVec<[Cursor<'a>; 4]> = smallvec::smallvec![outermost];
        let (mut length, mut has_excess) = (0, false);
        while self.peek() != sym::RBRACE {
            if matches!(self.peek(), sym::DOT | sym::LBRACKET) {
                parts.is_partial = true;
                self.designators(&mut path)?;
            }
            length = length.max(path[0].index.saturating_add(1));
            let span = self.token().span;
            if !self.element(&mut path, parts)? && !std::mem::replace(&mut has_excess, true) {
                self.check.context.warning(span, "the initialiser has more elements than its object");
            }
            while let Some(cursor) = path.last_mut() {
                cursor.advance();
                parts.is_partial |= cursor.is_union();
                if cursor.element().is_some() || path.len() == 1 {
                    break;
                }
                path.pop();
            }
            if !self.eat(sym::COMMA) {
                break;
            }
        }
        parts.is_partial |= path.len() > 1 || (path[0].ty.is_complete() && path[0].element().is_some());
        Ok(length)
    }

    /// Reads one initialiser for the next element, or for the first that suits it within that. Says if there was one.
    fn element(&mut self, path: &mut SmallVec<[Cursor<'a>; 4]>, parts: &mut Parts<'a>) -> Parsed<bool> {
        let next = |path: &[Cursor<'a>]| path[path.len() - 1].element();
        if self.peek() == sym::LBRACE {
            match next(path) {
                Some((ty, offset)) => return self.braced(ty, offset, parts).map(|_| true),
                None => return Err(self.fail(self.token().span, "the initialiser has more elements than its object")),
            }
        }
        let value = self.assignment_expression()?;
        while let Some((ty, offset)) = next(path) {
            let is_text = holds_text(ty) && Checker::string_text(value).is_some();
            if !ty.is_aggregate() || is_text || (!ty.is_array() && ty.matches(value.ty)) {
                self.whole(ty, offset, value, parts);
                return Ok(true);
            }
            path.push(Cursor { ty, offset, index: 0 });
        }
        Ok(false)
    }

    /// `designators: (. name | [ index ])+ =`
    fn designators(&mut self, path: &mut SmallVec<[Cursor<'a>; 4]>) -> Parsed<()> {
        let mut object = Some((path[0].ty, path[0].offset));
        path.clear();
        while matches!(self.peek(), sym::DOT | sym::LBRACKET) {
            let (token, ty) = (self.advance(), object.map_or(Type::VOID, |(ty, _)| ty));
            let indices: Option<SmallVec<[u64; 2]>> = if token.symbol == sym::DOT {
                let name = self.identifier()?.symbol;
                ty.layout()
                    .and_then(|layout| layout.path_to(name))
                    .map(|path| path.iter().map(|&index| index as u64).collect())
            } else {
                let expr = self.conditional_expression()?;
                self.expect(sym::RBRACKET)?;
                let index = self.check.integer(expr, "a designator").ok_or(SyntaxError)?;
                let fits = |&index: &u64| match ty.kind {
                    Kind::Array(array) => index < limits::OBJECT_BYTES / array.element.size().max(1),
                    _ => false,
                };
                u64::try_from(index).ok().filter(fits).map(|index| smallvec::smallvec![index])
            };
            object = indices.and_then(|indices| {
                indices.iter().rev().try_fold(object?, |(ty, offset), &index| {
                    path.push(Cursor { ty, offset, index });
                    path[path.len() - 1].element()
                })
            });
            if object.is_none() {
                return Err(self.fail(token.span, &format!("this designates no part of '{}'", self.check.show(ty))));
            }
        }
        self.expect(sym::ASSIGN)
    }
}

/// Whether a string literal can initialise it.
fn holds_text(ty: Type<'_>) -> bool {
    matches!(ty.kind, Kind::Array(array) if matches!(array.element.kind, Kind::Number(Scalar::Char | Scalar::UChar, 1)))
}
