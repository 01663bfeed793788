//! Constructs become labels and jumps. A region that only jumps is folded into the branch that leads to it, and a
//! label that only leads to another is skipped.

use jetcl_ir::{Label, Op, Value};

use super::Selector;
use crate::machine::{Node, Regs};

/// Where the jumps that name a construct go.
#[derive(Clone, Default)]
pub(super) struct Exit {
    label: usize,
    /// The registers of the construct's results.
    results: Regs,
    /// What the label takes, in terms of those.
    args: Regs,
    /// Where a `Continue` goes.
    head: usize,
}

impl Selector<'_> {
    pub(super) fn body(&mut self) {
        let func = self.func;
        self.program.nodes.push(Node::Return);
        self.open_exit(Label::BODY, false);
        self.region(func.body());
        self.program.nodes.push(Node::Line(self.loc));
        self.program.params = self.regs_of(func.params());
    }

    fn regs_of(&mut self, values: &[Value]) -> Regs {
        values.iter().map(|&value| self.reg(value)).collect()
    }

    fn new_label(&mut self, params: Regs) -> usize {
        self.program.labels.push(params);
        self.program.labels.len() - 1
    }

    /// `is_last` tells that only a terminator follows the construct, so that nothing else can use its results.
    fn open_exit(&mut self, construct: Label, is_last: bool) {
        let results = self.regs_of(&self.func[construct].results);
        let (label, args) = match self.program.nodes.last() {
            Some(Node::Jump { condition: None, label, args })
                if (is_last || results.is_empty()) && !self.loop_heads.contains(label) =>
            {
                let onward = (*label, args.clone());
                self.program.nodes.pop();
                onward
            }
            _ => {
                let label = self.new_label(results.clone());
                self.program.nodes.push(Node::Label(label));
                (label, results.clone())
            }
        };
        self.exits[construct] = Exit { label, results, args, head: 0 };
    }

    fn region(&mut self, region: &[Value]) {
        for (index, &value) in region.iter().enumerate().rev() {
            let (inst, is_last) = (&self.func[value], index + 2 == region.len());
            match inst.op {
                Op::Block(label) => {
                    self.open_exit(label, is_last);
                    self.region(&self.func[label].body);
                }
                Op::If(label) => self.conditional(value, label, is_last),
                Op::Loop(label) => self.repetition(value, label, is_last),
                Op::Unreachable => self.program.nodes.push(Node::Unreachable),
                Op::Break(_) | Op::Continue(_) => {
                    let (label, args) = self.destination(value);
                    self.program.nodes.push(Node::Jump { condition: None, label, args });
                }
                _ => self.instruction(value),
            }
        }
    }

    /// The label and the arguments of a `Break` or a `Continue`.
    fn destination(&mut self, jump: Value) -> (usize, Regs) {
        let inst = &self.func[jump];
        let values = self.regs_of(&inst.args);
        match inst.op {
            Op::Continue(construct) => (self.exits[construct].head, values),
            Op::Break(construct) => {
                let exit = &self.exits[construct];
                if exit.args == exit.results {
                    return (exit.label, values);
                }
                let substitute =
                    |arg| exit.results.iter().position(|&result| result == arg).map_or(arg, |at| values[at]);
                (exit.label, exit.args.iter().copied().map(substitute).collect())
            }
            op => unreachable!("`{op}` is no jump"),
        }
    }

    fn repetition(&mut self, value: Value, construct: Label, is_last: bool) {
        self.open_exit(construct, is_last);
        let params = self.regs_of(&self.func[construct].params);
        let head = self.new_label(params);
        self.exits[construct].head = head;
        self.loop_heads.push(head);
        self.region(&self.func[construct].body);
        self.loop_heads.pop();
        let args = self.regs_of(&self.func[value].args);
        self.program.nodes.extend([Node::Label(head), Node::Jump { condition: None, label: head, args }]);
    }

    fn conditional(&mut self, value: Value, construct: Label, is_last: bool) {
        let func = self.func;
        let (then, otherwise) = (&func[construct].body[..], &func[construct].otherwise[..]);
        let only_break = |region: &[Value]| matches!(region, &[jump] if matches!(func[jump].op, Op::Break(_)));
        // `if c { break far }` falls through to what follows, with no label there.
        for (leaving, staying, when) in [(then, otherwise, true), (otherwise, then, false)] {
            let falls_through = matches!(staying, &[jump] if func[jump].op == Op::Break(construct));
            let leaves = only_break(leaving) && func[leaving[0]].op != Op::Break(construct);
            if leaves && falls_through && func[construct].results.is_empty() {
                let (label, args) = self.destination(leaving[0]);
                return self.branch(value, when, label, args);
            }
        }
        self.open_exit(construct, is_last);
        let (in_line, when, (label, args)) = if only_break(otherwise) {
            (then, false, self.destination(otherwise[0]))
        } else if only_break(then) {
            (otherwise, true, self.destination(then[0]))
        } else {
            self.region(otherwise);
            let label = self.new_label(Regs::new());
            self.program.nodes.push(Node::Label(label));
            (then, false, (label, Regs::new()))
        };
        self.region(in_line);
        self.branch(value, when, label, args);
    }

    /// Jumps if the condition of an `if` is `when`.
    fn branch(&mut self, value: Value, mut when: bool, mut label: usize, mut args: Regs) {
        // With a plain jump just behind, the branch should be the one of the two that does not fall through.
        let heads = &self.loop_heads;
        if let [.., after, Node::Jump { condition: None, label: other, args: other_args }] = &mut self.program.nodes[..]
            && (heads.contains(other) || matches!(after, Node::Label(next) if *next == label))
        {
            std::mem::swap(&mut label, other);
            std::mem::swap(&mut args, other_args);
            when = !when;
        }
        self.in_order(value, |this| {
            let condition = this.condition(this.func[value].args[0]);
            let condition = Some(if when { condition } else { condition.opposite() });
            this.program.nodes.push(Node::Jump { condition, label, args });
        });
    }
}
