//! Declarations and function definitions.

use jetcl_ir::Space;
use jetcl_preprocess::{Span, TokenKind, sym};

use super::declarator::Naming;
use super::{Parsed, Parser, library_binding};
use crate::ast::{Function, Stmt, StmtKind, Variable};
use crate::check::{Binding, Declared, Storage};
use crate::types::{Kind, Signature};

impl<'a> Parser<'_, 'a> {
    /// `external-declaration: declaration | specifiers declarator compound-statement`
    pub(super) fn external_declaration(&mut self) -> Parsed<()> {
        self.declaration(&mut Vec::new())
    }

    /// `declaration: specifiers (declarator (= initializer)? (, declarator (= initializer)?)*)? ;`
    ///
    /// Adds a statement for each private variable.
    pub(super) fn declaration(&mut self, statements: &mut Vec<Stmt<'a>>) -> Parsed<()> {
        if self.declaration_without_specifiers()? {
            return Ok(());
        }
        let base = self.specifiers()?;
        let mut is_first = true;
        while self.peek() != sym::SEMICOLON || !is_first {
            let (mark, declared) = (self.mark(), self.declarator(base, Naming::Required)?);
            match declared.ty.kind {
                _ if declared.storage == Storage::Typedef => self.check.declare_typedef(declared),
                // Declaring the one variadic built-in adds nothing.
                Kind::Function(signature) if signature.is_variadic && self.check.name(declared.name) == "printf" => {}
                Kind::Function(signature) => {
                    let function = self.function_declaration(declared, signature);
                    if is_first && self.peek() == sym::LBRACE && self.check.flows.is_empty() {
                        return self.function_body(function, signature, declared.span);
                    }
                }
                _ => {
                    let variable = self.variable_declaration(declared)?;
                    if variable.space() == Space::Private {
                        statements.push(self.finish(mark, StmtKind::Declare(variable)));
                    }
                }
            }
            is_first = false;
            if !self.eat(sym::COMMA) {
                break;
            }
        }
        self.expect(sym::SEMICOLON)
    }

    /// Takes a stray semicolon, a pragma or a static assertion, if one is next.
    pub(super) fn declaration_without_specifiers(&mut self) -> Parsed<bool> {
        if self.token().kind == TokenKind::Pragma {
            self.pragma();
        } else if self.eat(sym::STATIC_ASSERT) {
            self.expect(sym::LPAREN)?;
            let condition = self.conditional_expression()?;
            let message = if self.eat(sym::COMMA) { self.string_literal()? } else { Vec::new() };
            self.expect(sym::RPAREN)?;
            self.expect(sym::SEMICOLON)?;
            if self.check.integer(condition, "a static assertion") == Some(0) {
                self.check.error(
                    condition.span,
                    format_args!("static assertion failed: {}", String::from_utf8_lossy(&message)),
                );
            }
        } else {
            return Ok(self.eat(sym::SEMICOLON));
        }
        Ok(true)
    }

    /// One of the library's declarations, without its body. A function is given back instead of being put in scope.
    pub(super) fn library_declaration(&mut self) -> Parsed<Option<&'a Function<'a>>> {
        let base = self.specifiers()?;
        if self.peek() == sym::SEMICOLON {
            return Ok(None);
        }
        let mut declared = self.declarator(base, Naming::Required)?;
        match declared.ty.kind {
            _ if declared.storage == Storage::Typedef => self.check.declare_typedef(declared),
            Kind::Function(signature) => {
                declared.attributes.traits.is_static = declared.storage == Storage::Static;
                return Ok(Some(self.check.new_function(
                    declared.name,
                    signature,
                    declared.attributes.traits,
                    declared.span,
                )));
            }
            _ => _ = self.variable_declaration(declared)?,
        }
        self.expect(sym::SEMICOLON).map(|()| None)
    }

    pub(super) fn function_body(
        &mut self,
        function: &'a Function<'a>,
        signature: &'a Signature<'a>,
        span: Span,
    ) -> Parsed<()> {
        self.check.begin_body(function, signature, span);
        let (body, closed) = self.braced_statements();
        self.check.end_function(body);
        closed
    }

    fn function_declaration(&mut self, declared: Declared<'a>, signature: &'a Signature<'a>) -> &'a Function<'a> {
        let joined = declared.attributes.traits.is_overloadable.then(|| library_binding(self.check, declared.name));
        let built_ins = if let Some(Some(Binding::Functions(functions))) = joined { functions } else { &[] };
        self.check.declare_function(declared, signature, built_ins)
    }

    fn variable_declaration(&mut self, declared: Declared<'a>) -> Parsed<&'a Variable<'a>> {
        if declared.attributes.traits.is_kernel {
            self.check.error(declared.span, "only a function can be a kernel");
        }
        let has_initializer = self.eat(sym::ASSIGN);
        let variable = self.check.declare_variable(declared, has_initializer);
        if has_initializer {
            let (ty, initializer) = self.initializer(variable.ty.get())?;
            self.check.initialize(variable, ty, initializer);
        }
        Ok(variable)
    }
}
