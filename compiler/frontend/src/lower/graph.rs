//! Functions with labels. The statements that hold a label are cut into a graph, which the IR's structurer nests again.
//! The others stay whole, as parts of its nodes.

use std::ops::Range;

use jetcl_ir::structure::{self, Graph, Structure};
use jetcl_ir::{Builder, Label};

use super::Lowering;
use super::statement::Target;
use crate::ast::{Body, ExprRef, LabelId, Loop, Stmt, StmtKind, Switch};

const ENTRY: structure::Node = 0;

#[derive(Default)]
pub(super) struct Node<'a> {
    /// Each with whether a jump can enter its scope after it.
    statements: Vec<(&'a Stmt<'a>, bool)>,
    exit: Exit<'a>,
    /// The jumps that statement expressions in the exit's expression make.
    exit_jumps: Range<u32>,
}

#[derive(Clone, Copy, Default)]
enum Exit<'a> {
    #[default]
    Return,
    To(structure::Node),
    Branch(ExprRef<'a>, structure::Node, structure::Node),
    Switch(&'a Switch<'a>),
}

impl<'a> Lowering<'_, '_, 'a> {
    pub(super) fn graph(&mut self, body: &'a Body<'a>) {
        let entry = self.new_node();
        self.cut(&body.statement, entry);
        let successors: Vec<_> = self.nodes.iter().map(|node| self.successors(node)).collect();
        match Structure::new(&successors) {
            Ok(structure) => {
                self.structure = structure;
                structure::emit(self);
            }
            Err(error) => self.unit.error = Some((body.statement.span, error.to_string())),
        }
    }

    /// Adds a statement to the graph from the end of a node on. Gives the node that control is in after it.
    fn cut(&mut self, statement: &'a Stmt<'a>, node: structure::Node) -> structure::Node {
        match statement.kind {
            _ if !statement.has_label => {
                // What the function starts with is seen by every node, if it comes before the first jump.
                self.append(statement, node, node != ENTRY || statement.jumps.end > 0)
            }
            StmtKind::Compound(statements) => statements.iter().fold(node, |node, statement| self.cut(statement, node)),
            StmtKind::Label(label) => self.pass_label(node, label),
            StmtKind::If(condition, then, otherwise) => {
                let [yes, no, join] = [(); 3].map(|()| self.new_node());
                self.nodes[node].exit = Exit::Branch(condition, yes, no);
                self.nodes[node].exit_jumps = statement.jumps.start..then.jumps.start;
                for end in [self.cut(then, yes), otherwise.map_or(no, |otherwise| self.cut(otherwise, no))] {
                    self.nodes[end].exit = Exit::To(join);
                }
                join
            }
            StmtKind::Loop(parts) => self.cut_loop(parts, node),
            StmtKind::Switch(switch) => {
                self.nodes[node].exit = Exit::Switch(switch);
                self.nodes[node].exit_jumps = statement.jumps.start..switch.body[0].jumps.start;
                let unreached = self.new_node();
                let end = switch.body.iter().fold(unreached, |node, statement| self.cut(statement, node));
                self.pass_label(end, switch.exit)
            }
            _ => unreachable!("no other statement holds a label"),
        }
    }

    /// Adds a statement without labels. A jump that ends it becomes the node's exit, so that its target may be nested
    /// there.
    fn append(&mut self, statement: &'a Stmt<'a>, node: structure::Node, may_be_skipped: bool) -> structure::Node {
        use StmtKind::{Compound, Goto, If, Return};
        match statement.kind {
            Compound(statements) => {
                return statements.iter().fold(node, |node, statement| self.append(statement, node, false));
            }
            Goto(label) => self.nodes[node].exit = Exit::To(self.label_node(label)),
            If(condition, &Stmt { kind: Goto(yes), .. }, Some(&Stmt { kind: Goto(no), .. }))
                if statement.jumps.len() == 2 =>
            {
                self.nodes[node].exit = Exit::Branch(condition, self.label_node(yes), self.label_node(no));
            }
            _ => {
                self.nodes[node].statements.push((statement, may_be_skipped));
                if !matches!(statement.kind, Return(_)) {
                    return node;
                }
            }
        }
        self.new_node()
    }

    fn cut_loop(&mut self, parts: &'a Loop<'a>, node: structure::Node) -> structure::Node {
        let head = self.new_node();
        self.nodes[node].exit = Exit::To(head);
        let end = parts.before.iter().chain([&parts.body]).fold(head, |node, statement| self.cut(statement, node));
        let next = self.pass_label(end, parts.next);
        self.nodes[next].statements.extend(parts.after.iter().map(|step| (step, false)));
        self.nodes[next].exit = Exit::To(head);
        let unreached = self.new_node();
        self.pass_label(unreached, parts.exit)
    }

    /// Starts a label's node, which control falls into from another.
    fn pass_label(&mut self, from: structure::Node, label: LabelId) -> structure::Node {
        let node = self.label_node(label);
        self.nodes[from].exit = Exit::To(node);
        node
    }

    fn label_node(&mut self, label: LabelId) -> structure::Node {
        let node = self.node_of(label).unwrap_or_else(|| self.new_node());
        self.targets[label as usize] = Target::Node(node);
        node
    }

    fn new_node(&mut self) -> structure::Node {
        self.nodes.push(Node::default());
        self.nodes.len() - 1
    }

    fn node_of(&self, label: LabelId) -> Option<structure::Node> {
        if let Target::Node(node) = self.targets[label as usize] { Some(node) } else { None }
    }

    fn successors(&self, node: &Node<'a>) -> Vec<structure::Node> {
        let node_of = |&label: &LabelId| self.node_of(label);
        let ranges = node.statements.iter().map(|(statement, _)| &statement.jumps).chain([&node.exit_jumps]);
        // Each is listed twice, as the rest of the function must not be emitted inside the statement that jumps.
        let mut successors: Vec<_> =
            ranges.flat_map(|range| self.jumps(range)).filter_map(node_of).flat_map(|node| [node; 2]).collect();
        match node.exit {
            Exit::Return => {}
            Exit::To(next) => successors.push(next),
            Exit::Branch(_, yes, no) => successors.extend([yes, no]),
            Exit::Switch(switch) => successors
                .extend(switch.cases.iter().map(|case| &case.label).chain([&switch.default]).filter_map(node_of)),
        }
        successors
    }
}

impl Graph for Lowering<'_, '_, '_> {
    fn parts(&mut self) -> (&mut Builder, &mut Structure) {
        (&mut self.builder, &mut self.structure)
    }

    fn emit_start(&mut self, node: structure::Node) {
        let mut statements = std::mem::take(&mut self.nodes[node].statements);
        let stays =
            |statement: &Stmt<'_>| self.jumps(&statement.jumps).iter().all(|&label| self.node_of(label).is_none());
        self.nodes[node].statements =
            statements.split_off(statements.iter().take_while(|(statement, _)| stays(statement)).count());
        statements.into_iter().for_each(|(statement, may_be_skipped)| self.scoped_statement(statement, may_be_skipped));
    }

    fn emit_jumps(&mut self, node: structure::Node) {
        let Node { statements, exit, .. } = std::mem::take(&mut self.nodes[node]);
        statements.into_iter().for_each(|(statement, may_be_skipped)| self.scoped_statement(statement, may_be_skipped));
        match exit {
            Exit::Return => {
                let types = self.builder.func().result_types.clone();
                let zeros: Vec<_> = types.into_iter().map(|ty| self.builder.constant(ty, 0)).collect();
                self.builder.jump(Label::BODY, &zeros);
            }
            Exit::To(next) => structure::finish(self, next),
            Exit::Branch(condition, yes, no) => {
                self.locate(condition.span);
                let condition = self.condition(condition);
                structure::branch(self, condition, yes, no);
            }
            Exit::Switch(switch) => {
                self.locate(switch.value.span);
                let value = self.scalar(switch.value);
                self.dispatch(switch, value);
            }
        }
    }
}
