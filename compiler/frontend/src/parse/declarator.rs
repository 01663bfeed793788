//! Declarators and type names.

use jetcl_preprocess::{Span, TokenKind, limits, sym};
use smallvec::SmallVec;

use super::{Parsed, Parser};
use crate::check::{Attributes, Declared, Storage};
use crate::types::{Block, Kind, Param, Scalar, Signature, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    Required,
    Optional,
    Forbidden,
}

/// One step from a base type toward the declared one.
enum Derivation<'a> {
    /// The type holds the pointer's own qualifiers.
    Pointer(Type<'a>),
    Block,
    Array(Option<u64>),
    Function(&'a [Param<'a>], bool),
}

type Derivations<'a> = SmallVec<[(Derivation<'a>, Span); 2]>;

impl<'a> Parser<'_, 'a> {
    /// `type-name: specifiers abstract-declarator`
    pub(super) fn type_name(&mut self) -> Parsed<Type<'a>> {
        let base = self.nested(Self::specifiers)?;
        if base.storage != Storage::Automatic {
            self.check.error(base.span, "a type name has no storage class");
        }
        Ok(self.declarator(base, Naming::Forbidden)?.ty)
    }

    /// `( type-name )`, if that is what comes next.
    pub(super) fn parenthesized_type(&mut self) -> Parsed<Option<Type<'a>>> {
        if self.peek() != sym::LPAREN || !self.starts_type(self.ahead(1)) {
            return Ok(None);
        }
        self.advance();
        let ty = self.type_name()?;
        self.expect(sym::RPAREN)?;
        Ok(Some(ty))
    }

    /// Reads a declarator and the attributes after it.
    pub(super) fn declarator(&mut self, mut declared: Declared<'a>, naming: Naming) -> Parsed<Declared<'a>> {
        let mut derivations = Derivations::new();
        self.derivations(&mut declared, naming, &mut derivations)?;
        self.attributes(&mut declared.attributes)?;
        declared.ty = self.with_type_attributes(declared.ty, &declared.attributes, declared.span);
        for (derivation, span) in derivations {
            declared.ty = self.derive(declared.ty, derivation, span);
        }
        Ok(declared)
    }

    /// `parameters: ( (void | parameter (, parameter)* (, ...)?)? )`. Also gives whether they end in an ellipsis.
    pub(super) fn parameters(&mut self) -> Parsed<(&'a [Param<'a>], bool)> {
        self.expect(sym::LPAREN)?;
        let mut params: SmallVec<[Param<'a>; 8]> = SmallVec::new();
        let mut is_variadic = false;
        while self.peek() != sym::RPAREN || !params.is_empty() {
            is_variadic = self.eat(sym::ELLIPSIS);
            if is_variadic {
                break;
            }
            let base = self.specifiers()?;
            let declared = self.declarator(base, Naming::Optional)?;
            if declared.ty.is_void() && declared.name == sym::EMPTY && params.is_empty() {
                break;
            }
            params.push(self.check.parameter(declared));
            if !self.eat(sym::COMMA) {
                break;
            }
        }
        self.expect(sym::RPAREN)?;
        Ok((self.check.alloc_slice(&params), is_variadic))
    }

    /// `declarator: (* qualifiers | ^ qualifiers)* (name | ( declarator ))? ([ length? ] | parameters)*`
    ///
    /// Adds the steps in the order that they apply: prefixes, then suffixes from the right, then what is in
    /// parentheses.
    fn derivations(&mut self, declared: &mut Declared<'a>, naming: Naming, steps: &mut Derivations<'a>) -> Parsed<()> {
        self.attributes(&mut declared.attributes)?;
        while matches!(self.peek(), sym::STAR | sym::CARET) {
            let (token, mut own) = (self.advance(), Type::VOID);
            while self.qualifier(&mut own) || self.peek() == sym::ATTRIBUTE {
                self.attributes(&mut declared.attributes)?;
            }
            steps.push((
                if token.symbol == sym::STAR { Derivation::Pointer(own) } else { Derivation::Block },
                token.span,
            ));
        }
        let (first_suffix, token) = (steps.len(), self.token());
        if token.kind == TokenKind::Identifier && naming != Naming::Forbidden {
            (declared.name, declared.span) = (token.symbol, self.advance().span);
        } else if token.symbol == sym::LPAREN && (naming == Naming::Required || self.starts_inner_declarator()) {
            self.advance();
            self.nested(|parser| parser.derivations(declared, naming, steps))?;
            self.expect(sym::RPAREN)?;
        } else if naming == Naming::Required {
            return Err(self.unexpected("a name"));
        }
        let mut suffixes = Derivations::new();
        loop {
            let span = self.token().span;
            let suffix = match self.peek() {
                sym::LBRACKET => Derivation::Array(self.array_length()?),
                sym::LPAREN => {
                    let (params, is_variadic) = self.nested(Self::parameters)?;
                    Derivation::Function(params, is_variadic)
                }
                _ => break,
            };
            suffixes.push((suffix, span));
        }
        steps.insert_many(first_suffix, suffixes.into_iter().rev());
        Ok(())
    }

    /// Whether the parenthesis that is next holds a declarator, and not parameters.
    fn starts_inner_declarator(&mut self) -> bool {
        let next = self.ahead(1);
        matches!(next.symbol, sym::STAR | sym::CARET | sym::LPAREN | sym::LBRACKET)
            || (next.kind == TokenKind::Identifier && !self.starts_type(next))
    }

    fn array_length(&mut self) -> Parsed<Option<u64>> {
        self.advance();
        let mut ignored = Type::VOID;
        while self.eat(sym::STATIC) || self.qualifier(&mut ignored) {}
        if self.eat(sym::RBRACKET) {
            return Ok(None);
        }
        let expr = self.assignment_expression()?;
        self.expect(sym::RBRACKET)?;
        let length = self.check.integer(expr, "OpenCL C has no variable-length arrays: the length").unwrap_or(1);
        if length < 0 {
            self.check.error(expr.span, "an array's length cannot be negative");
        }
        Ok(Some(length.max(0) as u64))
    }

    fn derive(&mut self, ty: Type<'a>, derivation: Derivation<'a>, span: Span) -> Type<'a> {
        let inner = |ty: &Type<'a>| if let Kind::Array(array) = ty.kind { Some(array.element) } else { ty.pointee() };
        let problem = match (derivation, ty.kind) {
            (Derivation::Function(params, is_variadic), kind)
                if !matches!(kind, Kind::Array(_) | Kind::Function(_) | Kind::Block(_)) =>
            {
                return Type::new(Kind::Function(self.check.alloc(Signature { result: ty, params, is_variadic })));
            }
            (_, Kind::Error) => return ty,
            (Derivation::Function(..), _) => "a function cannot return an array, a function or a block",
            _ if std::iter::successors(Some(ty), inner).nth(limits::DERIVATIONS).is_some() => {
                &format!("a type is limited to {} levels of pointers and arrays", limits::DERIVATIONS)
            }
            (Derivation::Array(length), _) => return self.check.array_of(ty, length, span),
            (Derivation::Block, _) if !self.check.is_version_2() => "blocks need OpenCL C 2.0 or later",
            (Derivation::Block, Kind::Function(signature)) if !signature.is_variadic => {
                return Type::new(Kind::Block(self.check.alloc(Block { signature, literal: None })));
            }
            (Derivation::Block, _) => "'^' applies only to a function type with fixed parameters",
            (_, Kind::Function(_)) => "OpenCL C has no pointers to functions",
            (_, Kind::Image(..) | Kind::Pipe(..) | Kind::Block(_)) => {
                "nothing can point to an image, a pipe or a block"
            }
            (Derivation::Pointer(own), _) => return self.check.pointer_to(ty).inside(own),
        };
        self.check.error(span, problem).ty
    }

    fn with_type_attributes(&mut self, ty: Type<'a>, attributes: &Attributes<'a>, span: Span) -> Type<'a> {
        let ty = Type { space: attributes.space.or(ty.space), ..ty };
        let by_size = attributes.vector_bytes.map(|bytes| (bytes / u32::from(ty.scalar().size())).min(255) as u8);
        match (attributes.vector_lanes.or(by_size), ty.kind) {
            (None, _) | (_, Kind::Error) => ty,
            (Some(lanes @ (2 | 3 | 4 | 8 | 16)), Kind::Number(scalar, 1)) if scalar != Scalar::Bool => {
                Type::number(scalar, lanes).inside(ty)
            }
            _ => self.check.error(span, "a vector has 2, 3, 4, 8 or 16 integer or floating-point components").ty,
        }
    }
}
