//! Copies a function through a [`Folder`]. A pass overrides the copying of the instructions that it cares about.

use jetcl_ir::{Args, EntityRef, Function, Label, Loc, Op, UnaryOp, Value};

use crate::memory::{self, Locations};
use crate::{Folder, induction};

/// Folds a function once more.
pub fn simplify(func: &Function) -> Function {
    let mut copier = Copier::new(func);
    copier.region(func.body());
    copier.out.finish()
}

/// A function being copied, and what its values and labels have become.
pub struct Copier<'a> {
    pub from: &'a Function,
    pub out: Folder,
    values: Vec<Option<Value>>,
    labels: Vec<Label>,
}

/// The part of a copier that belongs to one source function.
pub(crate) struct Source<'a>(&'a Function, Vec<Option<Value>>, Vec<Label>);

impl<'a> Copier<'a> {
    /// Starts a copy with the same signature and slots.
    pub fn new(from: &'a Function) -> Copier<'a> {
        Copier::with_output(from, Folder::like(from))
    }

    /// Starts a copy into a function whose first parameters stand for the source's.
    pub fn with_output(from: &'a Function, out: Folder) -> Copier<'a> {
        let params: Args = out.func().params().into();
        let mut copier = Copier { from, out, values: Vec::new(), labels: Vec::new() };
        copier.enter(from);
        copier.bind_all(from.params(), &params);
        copier
    }

    /// Turns to another source, and gives the state of the present one.
    pub(crate) fn enter(&mut self, from: &'a Function) -> Source<'a> {
        self.resume(Source(from, vec![None; from.insts.len()], vec![Label::BODY; from.constructs.len()]))
    }

    pub(crate) fn resume(&mut self, Source(from, values, labels): Source<'a>) -> Source<'a> {
        use std::mem::replace;
        Source(replace(&mut self.from, from), replace(&mut self.values, values), replace(&mut self.labels, labels))
    }

    /// What a source value has become.
    pub fn get(&mut self, value: Value) -> Value {
        self.values[value.index()].unwrap_or_else(|| {
            let constant = self.out.builder.import_constant(self.from, value);
            let constant = constant.unwrap_or_else(|| panic!("{value} is used before it is copied"));
            *self.values[value.index()].insert(constant)
        })
    }

    /// What a source value has become, if it has been copied.
    pub fn copied(&self, value: Value) -> Option<Value> {
        self.values[value.index()]
    }

    pub fn get_all(&mut self, values: &[Value]) -> Args {
        values.iter().map(|&value| self.get(value)).collect()
    }

    /// What the operands of a source instruction have become.
    pub fn args(&mut self, value: Value) -> Args {
        self.get_all(&self.from[value].args)
    }

    pub fn bind(&mut self, value: Value, copy: Value) {
        self.values[value.index()] = Some(copy);
    }

    pub fn bind_all(&mut self, values: &[Value], copies: &[Value]) {
        values.iter().zip(copies).for_each(|(&value, &copy)| self.bind(value, copy));
    }

    pub fn label(&self, label: Label) -> Label {
        self.labels[label.index()]
    }

    pub fn bind_label(&mut self, label: Label, copy: Label) {
        self.labels[label.index()] = copy;
    }

    /// Gives the instructions to come the line of a source instruction, if it has one.
    pub fn locate(&mut self, value: Value) {
        if self.from[value].loc != Loc::NONE {
            self.out.builder.loc = self.from[value].loc;
        }
    }

    /// Copies an instruction that is neither a construct nor a jump.
    pub fn copy(&mut self, value: Value) -> Value {
        let (inst, args) = (&self.from[value], self.args(value));
        let copy = self.out.emit(inst.op, inst.ty, &args);
        self.bind(value, copy);
        copy
    }
}

impl<'a> Rewrite<'a> for Copier<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        self
    }
}

/// A pass that copies. It may carry values of its own along control flow, after the source's.
pub trait Rewrite<'a> {
    fn copier(&mut self) -> &mut Copier<'a>;

    /// Rewrites one instruction of any kind.
    fn inst(&mut self, value: Value) {
        self.copy(value);
    }

    /// The values that a jump or a loop's head passes to the copy of a construct.
    fn outgoing(&mut self, label: Label, jump: Value) -> Args {
        let mut values = self.copier().args(jump);
        self.carry(label, &mut values);
        values
    }

    /// Gives a construct's results or parameters what `outgoing` passed.
    fn incoming(&mut self, label: Label, receivers: &[Value], values: &[Value]) {
        self.copier().bind_all(receivers, values);
        self.receive(label, &values[receivers.len()..]);
    }

    /// Makes a source value stand for the same as another.
    fn alias(&mut self, value: Value, other: Value) {
        let copy = self.copier().get(other);
        self.copier().bind(value, copy);
    }

    /// Adds the pass's own values to those of a jump to a construct, or of a loop's start.
    fn carry(&mut self, _label: Label, _values: &mut Args) {}

    /// Takes back what `carry` added, after a construct, at the head of a loop or in an `if`'s second region.
    fn receive(&mut self, _label: Label, _values: &[Value]) {}

    /// What the copy of a loop may write.
    fn written_in(&mut self, label: Label) -> Locations {
        memory::written_in(self.copier().from, label)
    }

    fn region(&mut self, region: &'a [Value]) {
        for &value in region {
            if !self.copier().out.is_reachable() {
                break;
            }
            self.copier().locate(value);
            self.inst(value);
        }
    }

    /// Copies one instruction of any kind, and rewrites its contents.
    fn copy(&mut self, value: Value) {
        let from = self.copier().from;
        match from[value].op {
            Op::Block(label) => self.copy_as_block(label, &from[label].body),
            Op::If(label) => self.copy_if(label, from[value].args[0]),
            Op::Loop(label) => self.copy_loop(label, value),
            Op::EachItem(label) => {
                let copy = self.copier().out.open_each_item();
                self.copier().bind_label(label, copy);
                self.region(&from[label].body);
                self.close(label);
            }
            Op::Break(label) | Op::Continue(label) => {
                let values = self.outgoing(label, value);
                let copier = self.copier();
                if from[value].op == Op::Break(label) {
                    copier.out.jump(copier.label(label), &values);
                } else {
                    copier.out.repeat(&values);
                }
            }
            Op::Unreachable => self.copier().out.builder.unreachable(),
            _ => drop(Copier::copy(self.copier(), value)),
        }
    }

    fn copy_as_block(&mut self, label: Label, region: &'a [Value]) {
        let copy = self.copier().out.open_block();
        self.copier().bind_label(label, copy);
        self.region(region);
        self.close(label);
    }

    fn copy_if(&mut self, label: Label, condition: Value) {
        let copier = self.copier();
        let construct = &copier.from[label];
        let (mut condition, mut first, mut second) = (copier.get(condition), &construct.body, &construct.otherwise);
        if copier.out.inst(condition).op == Op::Unary(UnaryOp::Not) {
            (condition, first, second) = (copier.out.inst(condition).args[0], second, first);
        }
        if let Some(holds) = copier.out.truth(condition) {
            return self.copy_as_block(label, if holds { first } else { second });
        }
        let copy = copier.out.open_if(condition);
        copier.bind_label(label, copy);
        let mut before = Args::new();
        self.carry(label, &mut before);
        self.region(first);
        self.copier().out.otherwise();
        self.receive(label, &before);
        self.region(second);
        self.close(label);
    }

    fn copy_loop(&mut self, label: Label, head: Value) {
        let from = self.copier().from;
        let (construct, initial) = (&from[label], self.outgoing(label, head));
        let Some(next) = next_values(from, label) else {
            self.incoming(label, &construct.params, &initial);
            return self.copy_as_block(label, &construct.body);
        };
        let written = self.written_in(label);
        let (copy, params) = self.copier().out.open_loop(&initial, &written);
        self.copier().bind_label(label, copy);
        self.incoming(label, &construct.params, &params);
        induction::note_ranges(self.copier(), label, head, copy);
        for ((&param, &first), &next) in construct.params.iter().zip(&from[head].args).zip(next) {
            if next == param || next == first {
                self.alias(param, first);
            }
        }
        self.region(&construct.body);
        self.close(label);
    }

    /// Closes the copy of a construct, and binds its results.
    fn close(&mut self, label: Label) {
        let (results, from) = (self.copier().out.close(), self.copier().from);
        if self.copier().out.is_reachable() {
            self.incoming(label, &from[label].results, &results);
        }
    }
}

/// The values that a loop's parameters take in the next iteration, unless it has none.
pub fn next_values(func: &Function, label: Label) -> Option<&[Value]> {
    let last = &func[*func[label].body.last()?];
    matches!(last.op, Op::Continue(_)).then_some(&last.args)
}
