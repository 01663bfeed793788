//! Statements whose control flow is structured already.

use jetcl_ir::structure::{self, Case};
use jetcl_ir::{Label, Value};

use super::Lowering;
use crate::ast::{Body, ExprRef, LabelId, Loop, Stmt, StmtKind, Switch};

/// How a jump to a label is made.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Closed,
    /// By leaving this construct.
    After(Label),
    /// Through the function's graph.
    Node(structure::Node),
}

impl<'a> Lowering<'_, '_, 'a> {
    pub(super) fn function_body(&mut self, body: &'a Body<'a>) {
        if body.statement.has_label { self.graph(body) } else { self.statement(&body.statement) }
    }

    pub(super) fn statement(&mut self, statement: &'a Stmt<'a>) {
        if !self.builder.is_reachable() {
            return;
        }
        if !matches!(statement.kind, StmtKind::Compound(_)) {
            self.locate(statement.span);
        }
        match statement.kind {
            StmtKind::Expr(expr) => self.discard(expr),
            StmtKind::Declare(variable) => self.declare(variable, false),
            StmtKind::Compound(statements) => statements.iter().for_each(|statement| self.statement(statement)),
            StmtKind::If(condition, then, otherwise) => self.if_statement(condition, then, otherwise),
            StmtKind::Loop(parts) => self.loop_statement(parts),
            StmtKind::Switch(switch) => self.switch(switch),
            StmtKind::Label(_) => unreachable!("a label is in a switch's body or in the graph"),
            StmtKind::Goto(label) => self.jump(label),
            StmtKind::Return(value) => self.return_statement(value),
        }
    }

    /// `may_be_skipped` says that a jump can pass over the statement, into the scope of what it declares.
    pub(super) fn scoped_statement(&mut self, statement: &'a Stmt<'a>, may_be_skipped: bool) {
        let StmtKind::Declare(variable) = statement.kind else { return self.statement(statement) };
        self.locate(statement.span);
        self.declare(variable, may_be_skipped);
    }

    /// Jumps to the label for a value.
    pub(super) fn dispatch(&mut self, switch: &Switch<'a>, value: Value) {
        let case = |case: &crate::ast::Case| Case { low: case.low as u64, high: case.high as u64, target: case.label };
        let cases: Vec<Case<LabelId>> = switch.cases.iter().map(case).collect();
        structure::emit_cases(self, value, switch.value.ty.scalar().is_signed(), &cases, &Self::jump);
        self.jump(switch.default);
    }

    fn jump(&mut self, label: LabelId) {
        match self.targets[label as usize] {
            Target::After(construct) => self.builder.jump(construct, &[]),
            Target::Node(node) => structure::jump(self, node),
            Target::Closed => unreachable!("a jump's label is open or in the graph"),
        }
    }

    fn if_statement(&mut self, condition: ExprRef<'a>, then: &'a Stmt<'a>, otherwise: Option<&'a Stmt<'a>>) {
        let condition = self.condition(condition);
        if let Some(known) = self.constant_of(condition) {
            return (if known != 0 { Some(then) } else { otherwise })
                .into_iter()
                .for_each(|taken| self.statement(taken));
        }
        self.builder.open_if(condition);
        self.statement(then);
        if let Some(otherwise) = otherwise {
            self.builder.otherwise();
            self.statement(otherwise);
        }
        self.builder.close();
    }

    fn loop_statement(&mut self, parts: &'a Loop<'a>) {
        let continues = self.jumps(&parts.body.jumps).contains(&parts.next);
        // `do { ... } while (0)`, which macros are full of, is only a block.
        let runs_once = match parts.after.as_ref().map(|test| test.kind) {
            Some(StmtKind::If(fails, ..)) if fails.is_foldable => {
                let fails = self.condition(fails);
                self.constant_of(fails) == Some(1)
            }
            _ => false,
        };
        if runs_once && parts.body.jumps.is_empty() {
            return self.statement(&parts.body);
        }
        let exit = if runs_once { self.builder.open_block() } else { self.builder.open_loop(&[]).0 };
        self.targets[parts.exit as usize] = Target::After(exit);
        parts.before.iter().for_each(|test| self.statement(test));
        if continues {
            self.targets[parts.next as usize] = Target::After(self.builder.open_block());
        }
        self.statement(&parts.body);
        if continues {
            self.builder.close();
        }
        parts.after.iter().for_each(|step| self.statement(step));
        self.builder.close();
    }

    /// A block ends at each run of labels, and the innermost holds the tests.
    fn switch(&mut self, switch: &'a Switch<'a>) {
        let value = self.scalar(switch.value);
        let label_of =
            |statement: &Stmt<'a>| if let StmtKind::Label(label) = statement.kind { Some(label) } else { None };
        let runs = || switch.body.chunk_by(|a, b| label_of(a).is_some() == label_of(b).is_some());
        self.targets[switch.exit as usize] = Target::After(self.builder.open_block());
        for labels in runs().rev().filter(|run| label_of(&run[0]).is_some()) {
            let block = Target::After(self.builder.open_block());
            labels.iter().filter_map(label_of).for_each(|label| self.targets[label as usize] = block);
        }
        self.dispatch(switch, value);
        for run in runs() {
            match label_of(&run[0]) {
                Some(_) => _ = self.builder.close(),
                None => run.iter().for_each(|statement| self.scoped_statement(statement, true)),
            }
        }
        self.builder.close();
    }

    fn return_statement(&mut self, value: Option<ExprRef<'a>>) {
        let mut values = super::Values::new();
        match (value, self.result) {
            (Some(value), Some(result)) => self.store_expr(result, value),
            (Some(value), None) => values = self.values(value),
            (None, _) => {}
        }
        self.builder.jump(Label::BODY, &values);
    }

    pub(super) fn jumps(&self, range: &std::ops::Range<u32>) -> &'a [LabelId] {
        self.body.map_or(&[], |body| &body.jumps[range.start as usize..range.end as usize])
    }
}
