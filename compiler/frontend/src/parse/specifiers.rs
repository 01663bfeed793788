//! Declaration specifiers: the base type, its qualifiers, and the definitions of structs, unions and enums.

use jetcl_ir::{AccessQualifier, Space};
use jetcl_preprocess::{Span, Symbol, Token, TokenKind, sym};

use super::declarator::Naming;
use super::{Parsed, Parser};
use crate::check::{Attributes, Binding, Declared, Member, Storage};
use crate::type_name::{IMAGE_KEYWORDS, OPAQUE_KEYWORDS};
use crate::types::{Kind, Qualifiers, Scalar, Type};

/// The words of a base type, as they are met.
#[derive(Default)]
struct Words<'a> {
    /// Any type but the integers that `short`, `long`, `signed` and `unsigned` modify.
    named: Option<Type<'a>>,
    /// `char` or `int`.
    integer: Option<Scalar>,
    /// `short` or `long`.
    length: Option<Scalar>,
    is_signed: Option<bool>,
    is_pipe: bool,
    is_atomic: bool,
    access: Option<AccessQualifier>,
    has_conflict: bool,
}

impl<'a> Parser<'_, 'a> {
    /// Whether a declaration or a type name starts with this token.
    pub(super) fn starts_type(&mut self, token: Token) -> bool {
        use sym::*;
        match token.kind {
            TokenKind::Identifier => matches!(self.binding(token.symbol), Some(Binding::Type(..))),
            TokenKind::Keyword => !matches!(
                token.symbol,
                ALIGNOF
                    | BREAK
                    | BUILTIN_ASTYPE
                    | BUILTIN_OFFSETOF
                    | CASE
                    | CONTINUE
                    | DEFAULT
                    | DO
                    | ELSE
                    | EXTENSION
                    | FALSE
                    | FOR
                    | FUNC
                    | GENERIC_SELECTION
                    | GOTO
                    | IF
                    | RETURN
                    | SIZEOF
                    | SWITCH
                    | TRUE
                    | VEC_STEP
                    | WHILE
            ),
            _ => false,
        }
    }

    /// `specifiers: (storage-class | function-specifier | qualifier | type-specifier | attributes)+`
    pub(super) fn specifiers(&mut self) -> Parsed<Declared<'a>> {
        let span = self.token().span;
        let (storage, attributes) = (Storage::Automatic, Attributes::default());
        let mut declared = Declared { name: sym::EMPTY, span, ty: Type::VOID, storage, attributes };
        let mut words = Words::default();
        loop {
            let token = self.token();
            match token.kind {
                TokenKind::Identifier if words.is_empty() => match self.binding(token.symbol) {
                    Some(Binding::Type(ty, _)) => words.name(*ty),
                    _ => {
                        let message = format!("unknown type name '{}'", self.check.name(token.symbol));
                        words.name(self.check.error(token.span, message).ty);
                    }
                },
                TokenKind::Keyword if self.compound_specifier(&mut declared, &mut words)? => continue,
                TokenKind::Keyword if self.qualifier(&mut declared.ty) => continue,
                TokenKind::Keyword if words.keyword(token.symbol) || self.storage_word(&mut declared) => {}
                _ => break,
            }
            self.advance();
        }
        if words.is_empty() {
            return Err(self.unexpected("a type"));
        }
        let base = self.base_type(&words, span);
        if base.space.zip(declared.ty.space).is_some_and(|(old, new)| old != new) {
            self.check.error(span, "a type can have only one address space");
        }
        let space = declared.ty.space.or(declared.attributes.space.take()).or(base.space);
        declared.ty = Type { space, ..base.inside(declared.ty) };
        Ok(declared)
    }

    /// Takes a qualifier or an address space, if one is next.
    pub(super) fn qualifier(&mut self, ty: &mut Type<'a>) -> bool {
        let token = self.token();
        let (qualifiers, space) = match token.symbol {
            _ if token.kind != TokenKind::Keyword => return false,
            sym::CONST => (Qualifiers::CONST, None),
            sym::VOLATILE => (Qualifiers::VOLATILE, None),
            sym::RESTRICT => (Qualifiers::RESTRICT, None),
            sym::GLOBAL => (Qualifiers::NONE, Some(Space::Global)),
            sym::LOCAL => (Qualifiers::NONE, Some(Space::Local)),
            sym::CONSTANT => (Qualifiers::NONE, Some(Space::Constant)),
            sym::PRIVATE => (Qualifiers::NONE, Some(Space::Private)),
            sym::GENERIC => (Qualifiers::NONE, Some(Space::Generic)),
            _ => return false,
        };
        if ty.space.zip(space).is_some_and(|(old, new)| old != new) {
            self.check.error(token.span, "a type can have only one address space");
        }
        (ty.qualifiers, ty.space) = (ty.qualifiers.with(qualifiers), space.or(ty.space));
        self.advance();
        true
    }

    fn storage_word(&mut self, declared: &mut Declared<'a>) -> bool {
        let token = self.token();
        let storage = match token.symbol {
            sym::STATIC => Storage::Static,
            sym::EXTERN => Storage::Extern,
            sym::TYPEDEF => Storage::Typedef,
            sym::INLINE | sym::KERNEL | sym::AUTO | sym::REGISTER | sym::EXTENSION => {
                declared.attributes.traits.is_inline |= token.symbol == sym::INLINE;
                declared.attributes.traits.is_kernel |= token.symbol == sym::KERNEL;
                return true;
            }
            _ => return false,
        };
        if ![Storage::Automatic, storage].contains(&std::mem::replace(&mut declared.storage, storage)) {
            self.check.error(token.span, "a declaration can have only one storage class");
        }
        true
    }

    /// Takes a specifier of several tokens, if one is next.
    fn compound_specifier(&mut self, declared: &mut Declared<'a>, words: &mut Words<'a>) -> Parsed<bool> {
        match self.peek() {
            sym::ATTRIBUTE => self.nested(|parser| parser.attributes(&mut declared.attributes))?,
            sym::STRUCT | sym::UNION => words.name(self.nested(Self::record_specifier)?),
            sym::ENUM => words.name(self.nested(Self::enum_specifier)?),
            sym::ALIGNAS => {
                self.advance();
                declared.attributes.aligned = declared.attributes.aligned.max(Some(self.nested(Self::alignment)?));
            }
            sym::TYPEOF => {
                self.advance();
                words.name(self.operand_type()?);
            }
            sym::ATOMIC => {
                self.advance();
                words.is_atomic = true;
                self.parenthesized_type()?.inspect(|&ty| words.name(ty));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn base_type(&mut self, words: &Words<'a>, span: Span) -> Type<'a> {
        let has_modifier = words.length.is_some() || words.is_signed.is_some() || words.integer.is_some();
        let is_long_char = words.integer == Some(Scalar::Char) && words.length.is_some();
        if words.has_conflict || is_long_char || (words.named.is_some() && has_modifier) {
            return self.check.error(span, "these type specifiers cannot be combined").ty;
        }
        let size = words.length.or(words.integer).unwrap_or(Scalar::Int).size();
        let ty = words.named.unwrap_or(Type::number(Scalar::integer(size, words.is_signed != Some(false)), 1));
        let kind = match (ty.kind, words.access) {
            (Kind::Error, _) => return ty,
            (Kind::Number(scalar, 1), _) if words.is_atomic => Kind::Atomic(scalar),
            _ if words.is_atomic => return self.check.error(span, "only a scalar can be atomic").ty,
            (Kind::Pipe(..) | Kind::Image(..), _) | (_, Some(AccessQualifier::ReadWrite)) if words.is_pipe => {
                return self.check.error(span, "a pipe holds plain data, and is either read or written").ty;
            }
            (_, access) if words.is_pipe => {
                return Type::new(Kind::Pipe(self.check.alloc(ty), access.unwrap_or(AccessQualifier::ReadOnly)));
            }
            (_, None) => return ty,
            (Kind::Image(kind, _), Some(access)) => Kind::Image(kind, access),
            (Kind::Pipe(packet, _), Some(access)) => Kind::Pipe(packet, access),
            _ => return self.check.error(span, "only an image or a pipe has an access qualifier").ty,
        };
        Type { kind, ..ty }
    }

    /// The keyword, attributes and tag that start a struct, union or enum. There is a tag unless a brace follows.
    fn tag(&mut self, attributes: &mut Attributes<'a>) -> Parsed<(Symbol, Span)> {
        let keyword = self.advance();
        self.attributes(attributes)?;
        if self.peek() == sym::LBRACE {
            Ok((sym::EMPTY, keyword.span))
        } else {
            self.identifier().map(|tag| (tag.symbol, tag.span))
        }
    }

    /// `record: (struct | union) attributes tag? ({ member-declaration* } attributes)?`
    fn record_specifier(&mut self) -> Parsed<Type<'a>> {
        let (is_union, mut attributes) = (self.peek() == sym::UNION, Attributes::default());
        let (tag, span) = self.tag(&mut attributes)?;
        let record = self.check.record(tag, is_union, matches!(self.peek(), sym::LBRACE | sym::SEMICOLON), span);
        if self.eat(sym::LBRACE) {
            let mut members = Vec::new();
            while self.peek() != sym::RBRACE && !self.is_at_end() {
                self.recovering(|parser| parser.member_declaration(&mut members));
            }
            self.expect(sym::RBRACE)?;
            self.attributes(&mut attributes)?;
            self.check.complete_record(record, &mut members, attributes, span);
        }
        Ok(Type::new(Kind::Record(record)))
    }

    /// `member-declaration: specifiers (declarator (, declarator)*)? ;`
    fn member_declaration(&mut self, members: &mut Vec<Member<'a>>) -> Parsed<()> {
        if self.declaration_without_specifiers()? {
            return Ok(());
        }
        let base = self.specifiers()?;
        let member = |Declared { name, ty, span, attributes, .. }| Member { name, ty, span, attributes };
        if self.peek() == sym::SEMICOLON {
            let is_anonymous = matches!(base.ty.kind, Kind::Record(record) if record.tag == sym::EMPTY);
            members.extend((is_anonymous && base.ty.name == sym::EMPTY).then(|| member(base)));
        } else {
            members.push(member(self.declarator(base, Naming::Required)?));
            while self.eat(sym::COMMA) {
                members.push(member(self.declarator(base, Naming::Required)?));
            }
        }
        if self.peek() == sym::COLON {
            return Err(self.fail(self.token().span, "OpenCL C has no bit-fields"));
        }
        self.expect(sym::SEMICOLON)
    }

    /// `enum: enum attributes tag? ({ enumerator (, enumerator)* ,? } attributes)?`
    fn enum_specifier(&mut self) -> Parsed<Type<'a>> {
        let mut attributes = Attributes::default();
        let (tag, span) = self.tag(&mut attributes)?;
        if !self.eat(sym::LBRACE) {
            return Ok(self.check.known_enum(tag, span));
        }
        let mut enumerators: Vec<(Symbol, i128, Span)> = Vec::new();
        loop {
            let name = self.identifier()?;
            self.attributes(&mut Attributes::default())?;
            let mut value = enumerators.last().map_or(0, |&(_, last, _)| last + 1);
            if self.eat(sym::ASSIGN) {
                let expr = self.conditional_expression()?;
                value = self.check.integer(expr, "an enumerator's value").unwrap_or(value);
            }
            self.check.enumerator(name.symbol, value, name.span);
            enumerators.push((name.symbol, value, name.span));
            if !self.eat(sym::COMMA) || self.peek() == sym::RBRACE {
                break;
            }
        }
        self.expect(sym::RBRACE)?;
        self.attributes(&mut attributes)?;
        Ok(self.check.complete_enum(tag, &enumerators, attributes.is_packed, span))
    }
}

impl<'a> Words<'a> {
    fn is_empty(&self) -> bool {
        self.named.is_none() && self.integer.is_none() && self.length.is_none() && self.is_signed.is_none()
    }

    fn name(&mut self, ty: Type<'a>) {
        self.has_conflict |= self.named.replace(ty).is_some();
    }

    /// Takes a keyword that is a part of a type, if it is one.
    fn keyword(&mut self, keyword: Symbol) -> bool {
        match keyword {
            sym::VOID => self.name(Type::VOID),
            sym::BOOL => self.name(Type::number(Scalar::Bool, 1)),
            sym::HALF => self.name(Type::number(Scalar::Half, 1)),
            sym::FLOAT => self.name(Type::number(Scalar::Float, 1)),
            sym::DOUBLE => self.name(Type::number(Scalar::Double, 1)),
            sym::CHAR => self.has_conflict |= self.integer.replace(Scalar::Char).is_some(),
            sym::INT => self.has_conflict |= self.integer.replace(Scalar::Int).is_some(),
            sym::SHORT => self.has_conflict |= self.length.replace(Scalar::Short).is_some(),
            // `long long` is reserved. Programs that use it mean 64 bits.
            sym::LONG => self.has_conflict |= self.length.replace(Scalar::Long) == Some(Scalar::Short),
            sym::SIGNED | sym::UNSIGNED => {
                self.has_conflict |= self.is_signed.replace(keyword == sym::SIGNED).is_some()
            }
            sym::PIPE => self.is_pipe = true,
            sym::READ_ONLY => self.has_conflict |= self.access.replace(AccessQualifier::ReadOnly).is_some(),
            sym::WRITE_ONLY => self.has_conflict |= self.access.replace(AccessQualifier::WriteOnly).is_some(),
            sym::READ_WRITE => self.has_conflict |= self.access.replace(AccessQualifier::ReadWrite).is_some(),
            _ if let Some(&(_, kind)) = IMAGE_KEYWORDS.iter().find(|(known, _)| *known == keyword) => {
                self.name(Type::new(Kind::Image(kind, AccessQualifier::ReadOnly)));
            }
            _ if let Some(&(_, opaque)) = OPAQUE_KEYWORDS.iter().find(|(known, _)| *known == keyword) => {
                self.name(Type::new(Kind::Opaque(opaque)));
            }
            _ => return false,
        }
        true
    }
}
