//! Expressions.

use jetcl_preprocess::{Span, Symbol, Token, TokenKind, literal, sym};
use smallvec::SmallVec;

use super::declarator::Naming;
use super::{Parsed, Parser, library_binding};
use crate::ast::{Callee, ExprKind, ExprRef, Stmt, StmtKind};
use crate::check::Binding;
use crate::types::{Kind, Scalar, Type};

type Arguments<'a> = SmallVec<[ExprRef<'a>; 4]>;

impl<'a> Parser<'_, 'a> {
    /// `expression: assignment-expression (, assignment-expression)*`
    pub(super) fn expression(&mut self) -> Parsed<ExprRef<'a>> {
        let mut expr = self.assignment_expression()?;
        while self.peek() == sym::COMMA {
            let (span, right) = (self.advance().span, self.assignment_expression()?);
            expr = self.check.comma(expr, right, span);
        }
        Ok(expr)
    }

    /// `assignment-expression: conditional-expression (assignment-operator assignment-expression)?`
    pub(super) fn assignment_expression(&mut self) -> Parsed<ExprRef<'a>> {
        let target = self.conditional_expression()?;
        let operator = match self.peek() {
            sym::ASSIGN => sym::ASSIGN,
            sym::PLUS_ASSIGN => sym::PLUS,
            sym::MINUS_ASSIGN => sym::MINUS,
            sym::STAR_ASSIGN => sym::STAR,
            sym::SLASH_ASSIGN => sym::SLASH,
            sym::PERCENT_ASSIGN => sym::PERCENT,
            sym::SHL_ASSIGN => sym::SHL,
            sym::SHR_ASSIGN => sym::SHR,
            sym::AND_ASSIGN => sym::AND,
            sym::OR_ASSIGN => sym::OR,
            sym::CARET_ASSIGN => sym::CARET,
            _ => return Ok(target),
        };
        let (span, value) = (self.advance().span, self.nested(Self::assignment_expression)?);
        Ok(match operator {
            sym::ASSIGN => self.check.assign(target, value, span),
            _ => self.check.update(operator, target, value, false, span),
        })
    }

    /// `conditional-expression: binary-expression (? expression : conditional-expression)?`
    pub(super) fn conditional_expression(&mut self) -> Parsed<ExprRef<'a>> {
        self.nested(|parser| {
            let test = parser.binary_expression(1)?;
            if parser.peek() != sym::QUESTION {
                return Ok(test);
            }
            let (span, yes) = (parser.advance().span, parser.expression()?);
            parser.expect(sym::COLON)?;
            let no = parser.conditional_expression()?;
            Ok(parser.check.conditional(test, yes, no, span))
        })
    }

    /// The type of the operand of `sizeof` and its kin: `( type-name ) | unary-expression`.
    pub(super) fn operand_type(&mut self) -> Parsed<Type<'a>> {
        let span = self.token().span;
        let expr = match self.parenthesized_type()? {
            Some(ty) if !self.starts_literal(ty) => return Ok(ty),
            Some(ty) => self.typed_literal(ty, span)?,
            None => self.nested(Self::unary_expression)?,
        };
        Ok(match expr.kind {
            ExprKind::Callee(_) => self.check.value(expr).ty,
            // A private variable's address space is implied, and would clash with one written before `__typeof__`.
            _ => Type { space: expr.ty.space.filter(|&space| space != jetcl_ir::Space::Private), ..expr.ty },
        })
    }

    /// Adjacent string literals, joined.
    pub(super) fn string_literal(&mut self) -> Parsed<Vec<u8>> {
        if self.token().kind != TokenKind::String {
            return Err(self.unexpected("a string"));
        }
        let mut text = Vec::new();
        while self.token().kind == TokenKind::String {
            let token = self.advance();
            let bytes = literal::string(self.check.context.symbols.text(token.symbol));
            text.extend(bytes.map_err(|message| self.fail(token.span, message))?);
        }
        Ok(text)
    }

    fn binary_expression(&mut self, weakest: u8) -> Parsed<ExprRef<'a>> {
        let mut left = self.unary_expression()?;
        while let Some(precedence) = self.peek().precedence().filter(|&precedence| precedence >= weakest) {
            let (operator, right) = (self.advance(), self.binary_expression(precedence + 1)?);
            left = self.check.binary(operator.symbol, left, right, operator.span);
        }
        Ok(left)
    }

    /// `unary-expression: (unary-operator | ( type-name ))* postfix-expression`
    fn unary_expression(&mut self) -> Parsed<ExprRef<'a>> {
        let Token { symbol, span, .. } = self.token();
        match symbol {
            sym::PLUS
            | sym::MINUS
            | sym::TILDE
            | sym::NOT
            | sym::STAR
            | sym::AND
            | sym::INCREMENT
            | sym::DECREMENT
            | sym::EXTENSION => {
                self.advance();
                let operand = self.nested(Self::unary_expression)?;
                Ok(match symbol {
                    sym::STAR => self.check.dereference(operand, span),
                    sym::AND => self.check.address_of(operand, span),
                    sym::INCREMENT | sym::DECREMENT => self.step(symbol, operand, false, span),
                    sym::EXTENSION => operand,
                    _ => self.check.unary(symbol, operand, span),
                })
            }
            sym::SIZEOF | sym::ALIGNOF | sym::VEC_STEP => {
                self.advance();
                let ty = self.operand_type()?;
                Ok(self.measure(symbol, ty, span))
            }
            sym::LPAREN if let Some(ty) = self.parenthesized_type()? => {
                if self.starts_literal(ty) {
                    return self.typed_literal(ty, span);
                }
                let operand = self.nested(Self::unary_expression)?;
                Ok(self.check.cast(operand, ty, span))
            }
            _ => {
                let primary = self.primary_expression()?;
                self.postfix_operators(primary)
            }
        }
    }

    fn measure(&mut self, operator: Symbol, ty: Type<'a>, span: Span) -> ExprRef<'a> {
        match operator {
            _ if ty.is_error() => self.check.faulty(span),
            sym::VEC_STEP if ty.as_number().is_some() => {
                self.check.constant(ty.lanes().next_power_of_two().into(), Type::INT, span)
            }
            sym::SIZEOF if ty.is_complete() || ty.is_void() => self.check.constant(ty.size(), Type::ULONG, span),
            sym::ALIGNOF if ty.is_complete() => self.check.constant(ty.align().into(), Type::ULONG, span),
            _ => {
                let message = format!("'{}' cannot be applied to '{}'", self.check.name(operator), self.check.show(ty));
                self.check.error(span, message)
            }
        }
    }

    fn step(&mut self, operator: Symbol, target: ExprRef<'a>, yields_old: bool, span: Span) -> ExprRef<'a> {
        let one = self.check.constant(1, Type::INT, span);
        self.check.update(
            if operator == sym::INCREMENT { sym::PLUS } else { sym::MINUS },
            target,
            one,
            yields_old,
            span,
        )
    }

    /// Whether the type in parentheses that was just read starts a compound or vector literal, and not a cast.
    fn starts_literal(&mut self, ty: Type<'a>) -> bool {
        let inner = self.ahead(1);
        self.peek() == sym::LBRACE
            || (ty.is_vector() && self.peek() == sym::LPAREN && inner.symbol != sym::LBRACE && !self.starts_type(inner))
    }

    /// `{ initializers }` or `( arguments )` after a type in parentheses, and any postfix operators.
    fn typed_literal(&mut self, ty: Type<'a>, span: Span) -> Parsed<ExprRef<'a>> {
        let literal = if self.peek() == sym::LPAREN {
            let parts = self.call_arguments()?;
            self.check.vector(ty, &parts, false, span)
        } else if !ty.is_complete() && !ty.is_array() {
            return Err(self.fail(span, &format!("the type '{}' is incomplete", self.check.show(ty))));
        } else {
            match self.initializer(ty)? {
                (ty, initializer) if ty.is_vector() => initializer.parts[0].1,
                (ty, initializer) => self.check.compound_literal(ty, initializer, span),
            }
        };
        self.postfix_operators(literal)
    }

    /// `([ expression ] | ( arguments ) | . name | -> name | ++ | --)*`
    fn postfix_operators(&mut self, mut expr: ExprRef<'a>) -> Parsed<ExprRef<'a>> {
        loop {
            let Token { symbol, span, .. } = self.token();
            expr = match symbol {
                sym::LBRACKET => {
                    self.advance();
                    let index = self.expression()?;
                    self.expect(sym::RBRACKET)?;
                    self.check.subscript(expr, index, span)
                }
                sym::LPAREN => {
                    let args = self.call_arguments()?;
                    self.check.call(expr, &args)
                }
                sym::DOT | sym::ARROW => {
                    self.advance();
                    let name = self.identifier()?;
                    let object = if symbol == sym::ARROW { self.check.dereference(expr, span) } else { expr };
                    self.check.member(object, name.symbol, name.span)
                }
                sym::INCREMENT | sym::DECREMENT => {
                    self.advance();
                    self.step(symbol, expr, true, span)
                }
                _ => return Ok(expr),
            };
        }
    }

    fn call_arguments(&mut self) -> Parsed<Arguments<'a>> {
        self.expect(sym::LPAREN)?;
        let mut args = Arguments::new();
        while (args.is_empty() && self.peek() != sym::RPAREN) || self.eat(sym::COMMA) {
            args.push(self.assignment_expression()?);
        }
        self.expect(sym::RPAREN).map(|()| args)
    }

    fn primary_expression(&mut self) -> Parsed<ExprRef<'a>> {
        let token = self.token();
        if token.kind == TokenKind::String {
            let text = self.string_literal()?;
            return Ok(self.check.string(&text, token.span));
        }
        let start = self.at;
        self.advance();
        match (token.kind, token.symbol) {
            (TokenKind::Identifier, _) => self.name_expression(token),
            (TokenKind::Number, _) => Ok(self.check.number(token)),
            (TokenKind::Character, _) => Ok(self.check.character(token)),
            (_, sym::LPAREN) => {
                let expr = if self.peek() == sym::LBRACE { self.statement_expression()? } else { self.expression()? };
                self.expect(sym::RPAREN).map(|()| expr)
            }
            (_, sym::TRUE | sym::FALSE) => {
                Ok(self.check.constant((token.symbol == sym::TRUE).into(), Type::number(Scalar::Bool, 1), token.span))
            }
            (_, sym::FUNC) => {
                let name = self.check.flows.first().map_or(sym::EMPTY, |flow| flow.function.name);
                Ok(self.check.string(self.check.context.symbols.text(name), token.span))
            }
            (_, sym::BUILTIN_ASTYPE) => self.builtin_astype(token.span),
            (_, sym::BUILTIN_OFFSETOF) => self.builtin_offsetof(token.span),
            (_, sym::GENERIC_SELECTION) => self.generic_selection(token.span),
            (_, sym::CARET) if self.check.is_version_2() => self.block_literal(token.span),
            _ => {
                self.at = start;
                Err(self.unexpected("an expression"))
            }
        }
    }

    fn name_expression(&mut self, Token { symbol: name, span, .. }: Token) -> Parsed<ExprRef<'a>> {
        let text = self.check.context.symbols.text(name);
        match self.binding(name) {
            // A conversion's name gives its width, even when that is one.
            Some(Binding::Functions(functions)) if functions[0].is_built_in && text.starts_with(b"convert_") => {
                return Ok(self.check.callee(Callee::Overloads(functions, Some(1)), span));
            }
            Some(binding) => return Ok(self.check.named(name, binding, span)),
            None if self.check.is_special(text) => return Ok(self.check.callee(Callee::Special(name), span)),
            None => {}
        }
        if let Some(callee) = self.vector_conversion(text) {
            return Ok(self.check.callee(callee, span));
        }
        if let Some(ty) = text.strip_prefix(b"as_").and_then(|name| self.number_type(name)) {
            return match self.call_arguments()?[..] {
                [operand] => Ok(self.check.reinterpret(operand, ty, span)),
                _ => Err(self.fail(span, &format!("'{}' takes one argument", self.check.name(name)))),
            };
        }
        let kind = if self.peek() == sym::LPAREN { "function" } else { "name" };
        Ok(self.check.error(span, format_args!("the {kind} '{}' is not declared", self.check.name(name))))
    }

    /// `convert_int4_sat` is the library's `convert_int_sat` at width 4.
    fn vector_conversion(&mut self, name: &[u8]) -> Option<Callee<'a>> {
        let start = name.iter().position(u8::is_ascii_digit).filter(|_| name.starts_with(b"convert_"))?;
        let (digits, modes) =
            name[start..].split_at(name[start..].iter().take_while(|byte| byte.is_ascii_digit()).count());
        let lanes = [2, 3, 4, 8, 16].into_iter().find(|lanes: &u8| lanes.to_string().as_bytes() == digits)?;
        let scalar_name = self.check.context.symbols.intern_copy(&[&name[..start], modes].concat());
        let Binding::Functions(functions) = library_binding(self.check, scalar_name)? else { return None };
        Some(Callee::Overloads(functions, Some(lanes)))
    }

    /// The built-in scalar or vector type with a name.
    fn number_type(&mut self, name: &'a [u8]) -> Option<Type<'a>> {
        if let Some(scalar) = Scalar::ALL.into_iter().find(|scalar| scalar.name().as_bytes() == name) {
            return Some(Type::number(scalar, 1));
        }
        let name = self.check.context.symbols.intern(name);
        let Binding::Type(ty, _) = library_binding(self.check, name)? else { return None };
        ty.as_number().map(|_| *ty)
    }

    /// `__builtin_astype ( expression , type-name )`
    fn builtin_astype(&mut self, span: Span) -> Parsed<ExprRef<'a>> {
        self.expect(sym::LPAREN)?;
        let operand = self.assignment_expression()?;
        self.expect(sym::COMMA)?;
        let ty = self.type_name()?;
        self.expect(sym::RPAREN).map(|()| self.check.reinterpret(operand, ty, span))
    }

    /// `__builtin_offsetof ( type-name , name postfix-operators )`: the member's address in an object at zero.
    fn builtin_offsetof(&mut self, span: Span) -> Parsed<ExprRef<'a>> {
        self.expect(sym::LPAREN)?;
        let ty = self.type_name()?;
        self.expect(sym::COMMA)?;
        let (name, pointer) = (self.identifier()?, self.check.pointer_to(ty));
        let null = self.check.constant(0, pointer, span);
        let object = self.check.dereference(null, span);
        let member = self.check.member(object, name.symbol, name.span);
        let member = self.postfix_operators(member)?;
        let address = self.check.address_of(member, span);
        self.expect(sym::RPAREN).map(|()| self.check.convert(address, Type::ULONG))
    }

    /// `_Generic ( expression (, (type-name | default) : expression)+ )`
    fn generic_selection(&mut self, span: Span) -> Parsed<ExprRef<'a>> {
        self.expect(sym::LPAREN)?;
        let operand = self.assignment_expression()?;
        let (wanted, mut chosen, mut default) = (self.check.value(operand).ty, None, None);
        while self.eat(sym::COMMA) {
            let ty = if self.eat(sym::DEFAULT) { None } else { Some(self.type_name()?) };
            self.expect(sym::COLON)?;
            let expr = self.assignment_expression()?;
            match ty {
                Some(ty) => chosen = chosen.or(ty.matches(wanted).then_some(expr)),
                None => default = Some(expr),
            }
        }
        self.expect(sym::RPAREN)?;
        Ok(chosen
            .or(default)
            .unwrap_or_else(|| self.check.error(span, format!("no choice is for '{}'", self.check.show(wanted)))))
    }

    /// `({ statements })`, whose value is that of its last statement.
    fn statement_expression(&mut self) -> Parsed<ExprRef<'a>> {
        let span = self.token().span;
        if self.check.flows.is_empty() {
            return Err(self.fail(span, "a statement expression can stand only in a function"));
        }
        let outer_depth = std::mem::take(&mut self.check.flow().deepest_expression);
        let (body, closed) = self.scoped(Self::braced_statements);
        let (statements, value) = match body.kind {
            StmtKind::Compound([before @ .., Stmt { kind: StmtKind::Expr(last), .. }]) => (before, Some(*last)),
            _ => (self.check.alloc_slice(std::slice::from_ref(&body)), None),
        };
        let expr = self.check.node(
            ExprKind::Statements(statements, value),
            value.map_or(Type::VOID, |value| value.ty.unqualified()),
            span,
        );
        self.check.flow().deepest_expression = outer_depth.max(expr.depth);
        closed.map(|()| {
            if body.has_label { self.check.error(span, "a statement expression cannot hold a label") } else { expr }
        })
    }

    /// `^ (type-name | parameters)? compound-statement`
    fn block_literal(&mut self, span: Span) -> Parsed<ExprRef<'a>> {
        let (result, params) = match self.peek() {
            sym::LBRACE => (None, &[][..]),
            sym::LPAREN => (None, self.parameters()?.0),
            _ => {
                let base = self.specifiers()?;
                match self.declarator(base, Naming::Forbidden)?.ty {
                    Type { kind: Kind::Function(signature), .. } => (Some(signature.result), signature.params),
                    result => (Some(result), &[][..]),
                }
            }
        };
        self.check.begin_block(result, params, span);
        let (body, closed) = self.braced_statements();
        let literal = self.check.end_block(body);
        closed.map(|()| literal)
    }
}
