//! Statements. Every loop becomes one form, and `break` and `continue` become jumps to its labels.

use jetcl_preprocess::{Span, TokenKind, sym};

use super::{Parsed, Parser};
use crate::ast::{ExprRef, LabelId, Loop, Stmt, StmtKind, Switch};
use crate::check::Attributes;

/// Where a statement starts, with the counts of the function's jumps and labels there.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    span: Span,
    jumps: u32,
    entries: u32,
}

impl<'a> Parser<'_, 'a> {
    pub(super) fn mark(&self) -> Mark {
        let (jumps, entries) = self.check.flows.last().map_or((0, 0), |flow| (flow.jumps.len() as u32, flow.entries));
        Mark { span: self.token().span, jumps, entries }
    }

    pub(super) fn finish(&self, start: Mark, kind: StmtKind<'a>) -> Stmt<'a> {
        let end = self.mark();
        Stmt { kind, span: start.span, has_label: end.entries != start.entries, jumps: start.jumps..end.jumps }
    }

    /// `compound-statement: { (declaration | statement)* }`, in the current scope. Also gives whether the braces were
    /// there.
    pub(super) fn braced_statements(&mut self) -> (Stmt<'a>, Parsed<()>) {
        let (mark, contracts, mut statements) = (self.mark(), self.check.contracts, Vec::new());
        let closed = self.expect(sym::LBRACE).and_then(|()| {
            while self.peek() != sym::RBRACE && !self.is_at_end() {
                self.recovering(|parser| parser.item(&mut statements));
            }
            self.expect(sym::RBRACE)
        });
        self.check.contracts = contracts;
        (self.finish(mark, StmtKind::Compound(self.check.alloc_slice(&statements))), closed)
    }

    /// A statement or a declaration, after any labels, which become statements of their own.
    fn item(&mut self, statements: &mut Vec<Stmt<'a>>) -> Parsed<()> {
        loop {
            let (mark, token) = (self.mark(), self.token());
            let label = match token.symbol {
                _ if token.kind == TokenKind::Pragma => {
                    self.pragma();
                    continue;
                }
                sym::ATTRIBUTE if self.skip_statement_attributes()? => continue,
                sym::CASE | sym::DEFAULT => self.case_label()?,
                _ if token.kind == TokenKind::Identifier && self.ahead(1).symbol == sym::COLON => {
                    self.at += 2;
                    self.check.define_label(token.symbol, token.span)
                }
                sym::RBRACE => return Ok(()),
                _ if self.starts_declaration() => return self.declaration(statements),
                _ => {
                    let kind = self.nested(Self::unlabeled_statement)?;
                    statements.push(self.finish(mark, kind));
                    return Ok(());
                }
            };
            statements.push(self.finish(mark, label));
        }
    }

    fn starts_declaration(&mut self) -> bool {
        // Two names in a row are a declaration with a misspelt type.
        let is_name = |count| self.ahead(count).kind == TokenKind::Identifier;
        (is_name(0) && is_name(1) && self.binding(self.peek()).is_none()) || self.starts_type(self.token())
    }

    /// Passes attributes such as `opencl_unroll_hint`, unless they belong to a declaration.
    fn skip_statement_attributes(&mut self) -> Parsed<bool> {
        let start = self.at;
        self.attributes(&mut Attributes::default())?;
        if self.starts_declaration() {
            self.at = start;
        }
        Ok(self.at != start)
    }

    /// `case value (... value)? :` or `default :`
    fn case_label(&mut self) -> Parsed<StmtKind<'a>> {
        let (keyword, mut range) = (self.advance(), None);
        if keyword.symbol == sym::CASE {
            let low = self.conditional_expression()?;
            range = Some([low, if self.eat(sym::ELLIPSIS) { self.conditional_expression()? } else { low }]);
        }
        self.expect(sym::COLON)?;
        Ok(self.check.case(range, keyword.span))
    }

    /// The body of an `if`, a loop or a `switch`.
    fn substatement(&mut self) -> Parsed<Stmt<'a>> {
        if self.peek() == sym::RBRACE || self.starts_type(self.token()) && self.peek() != sym::ATTRIBUTE {
            return Err(self.unexpected("a statement"));
        }
        let (mark, mut statements) = (self.mark(), Vec::new());
        self.scoped(|parser| parser.item(&mut statements))?;
        Ok(match &statements[..] {
            [only] if !matches!(only.kind, StmtKind::Label(_)) => only.clone(),
            _ => self.finish(mark, StmtKind::Compound(self.check.alloc_slice(&statements))),
        })
    }

    fn unlabeled_statement(&mut self) -> Parsed<StmtKind<'a>> {
        let token = self.token();
        let kind = match token.symbol {
            sym::LBRACE => {
                let (statement, closed) = self.scoped(Self::braced_statements);
                return closed.map(|()| statement.kind);
            }
            sym::IF => return self.if_statement(),
            sym::SWITCH => return self.switch_statement(),
            sym::WHILE | sym::FOR | sym::DO => return self.scoped(Self::loop_statement),
            sym::SEMICOLON => StmtKind::Compound(&[]),
            sym::GOTO => {
                self.advance();
                let label = self.identifier()?;
                self.check.goto(label.symbol, label.span)
            }
            sym::BREAK | sym::CONTINUE => {
                self.advance();
                let flow = self.check.flow();
                match if token.symbol == sym::BREAK { flow.break_target } else { flow.continue_target } {
                    Some(label) => self.check.jump(label),
                    None => {
                        return Err(self
                            .fail(token.span, &format!("this '{}' is not in a loop", self.check.name(token.symbol))));
                    }
                }
            }
            sym::RETURN => {
                self.advance();
                let value = if self.peek() == sym::SEMICOLON { None } else { Some(self.expression()?) };
                self.check.return_statement(value, token.span)
            }
            _ => self.expression_statement()?,
        };
        self.expect(sym::SEMICOLON).map(|()| kind)
    }

    fn expression_statement(&mut self) -> Parsed<StmtKind<'a>> {
        let expr = self.expression()?;
        Ok(StmtKind::Expr(self.check.value(expr)))
    }

    /// `keyword ( expression )`
    fn controlling_expression(&mut self) -> Parsed<ExprRef<'a>> {
        self.advance();
        self.expect(sym::LPAREN)?;
        let expr = self.expression()?;
        self.expect(sym::RPAREN).map(|()| expr)
    }

    fn if_statement(&mut self) -> Parsed<StmtKind<'a>> {
        let condition = self.controlling_expression()?;
        let (condition, then) = (self.check.condition(condition), self.substatement()?);
        let otherwise = if self.eat(sym::ELSE) { Some(self.substatement()?) } else { None };
        Ok(StmtKind::If(condition, self.check.alloc(then), otherwise.map(|statement| self.check.alloc(statement))))
    }

    fn switch_statement(&mut self) -> Parsed<StmtKind<'a>> {
        let value = self.controlling_expression()?;
        let (value, exit) = (self.check.begin_switch(value), self.check.flow().new_label());
        let next = self.check.flow().continue_target;
        let statement = self.with_targets(exit, next);
        let body = match &statement {
            Ok(Stmt { kind: StmtKind::Compound(statements), .. }) => statements,
            Ok(other) => self.check.alloc_slice(std::slice::from_ref(other)),
            Err(_) => &[],
        };
        let (cases, default) = self.check.end_switch(body);
        statement?;
        Ok(StmtKind::Switch(self.check.alloc(Switch { value, cases, default: default.unwrap_or(exit), body, exit })))
    }

    /// `while ( condition ) statement`, `do statement while ( condition ) ;` or
    /// `for ( (declaration | expression? ;) condition? ; expression? ) statement`
    fn loop_statement(&mut self) -> Parsed<StmtKind<'a>> {
        let (next, exit) = (self.check.flow().new_label(), self.check.flow().new_label());
        let (keyword, mut statements, mut before, mut after) = (self.peek(), Vec::new(), None, None);
        if keyword == sym::FOR {
            self.advance();
            self.expect(sym::LPAREN)?;
            self.for_start(&mut statements)?;
        }
        let mark = self.mark();
        match keyword {
            sym::WHILE => before = Some(self.loop_test(exit, Self::controlling_expression)?),
            sym::DO => _ = self.advance(),
            _ => {
                before = (self.peek() != sym::SEMICOLON).then(|| self.loop_test(exit, Self::expression)).transpose()?;
                self.expect(sym::SEMICOLON)?;
                if self.peek() != sym::RPAREN {
                    let (mark, step) = (self.mark(), self.expression_statement()?);
                    after = Some(self.finish(mark, step));
                }
                self.expect(sym::RPAREN)?;
            }
        }
        let body = self.with_targets(exit, Some(next))?;
        if keyword == sym::DO {
            if self.peek() != sym::WHILE {
                return Err(self.unexpected("'while'"));
            }
            after = Some(self.loop_test(exit, Self::controlling_expression)?);
            self.expect(sym::SEMICOLON)?;
        }
        statements.push(self.finish(mark, StmtKind::Loop(self.check.alloc(Loop { before, body, after, next, exit }))));
        Ok(StmtKind::Compound(self.check.alloc_slice(&statements)))
    }

    fn for_start(&mut self, statements: &mut Vec<Stmt<'a>>) -> Parsed<()> {
        if self.peek() == sym::SEMICOLON || self.starts_declaration() {
            return self.declaration(statements);
        }
        let (mark, start) = (self.mark(), self.expression_statement()?);
        statements.push(self.finish(mark, start));
        self.expect(sym::SEMICOLON)
    }

    /// Reads a condition, and gives the statement that leaves the loop unless it holds.
    fn loop_test(&mut self, exit: LabelId, rule: fn(&mut Self) -> Parsed<ExprRef<'a>>) -> Parsed<Stmt<'a>> {
        let (mark, condition) = (self.mark(), rule(self)?);
        let condition = self.check.condition(condition);
        let fails = self.check.negated(condition);
        let (inner, leave) = (Mark { span: mark.span, ..self.mark() }, self.check.jump(exit));
        Ok(self.finish(mark, StmtKind::If(fails, self.check.alloc(self.finish(inner, leave)), None)))
    }

    /// Reads a body in which `break` and `continue` go to these labels.
    fn with_targets(&mut self, exit: LabelId, next: Option<LabelId>) -> Parsed<Stmt<'a>> {
        let flow = self.check.flow();
        let outer = (flow.break_target.replace(exit), std::mem::replace(&mut flow.continue_target, next));
        let body = self.substatement();
        let flow = self.check.flow();
        (flow.break_target, flow.continue_target) = outer;
        body
    }
}
