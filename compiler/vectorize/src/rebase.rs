//! Splits a loop's counters and pointers into where they start and how far they have come:
//! `loop (i = id) { ..; i += n }` becomes `loop (d = 0) { i = id + d; ..; d += n }`.
//!
//! The distance is then uniform, `i` is plainly affine in the id, and a pointer shows which object it points into. The
//! sum may pass through inner constructs, whose parameters and results then carry distances too.

use jetcl_ir::{Args, BinaryOp, EntityRef, Function, Label, Op, Value};
use jetcl_passes::{Copier, Rewrite, next_values};

use crate::shapes::Shapes;

const LARGEST_WEB: usize = 256;

pub(crate) fn rebase_counters(func: &Function) -> Option<Function> {
    let mut heads = vec![None; func.constructs.len()];
    let mut breaks = vec![Args::new(); func.constructs.len()];
    let mut loops = Vec::new();
    func.walk(Label::BODY, &mut |value, inst| match inst.op {
        Op::Loop(label) => {
            heads[label.index()] = Some(value);
            loops.push((label, value));
        }
        Op::Break(label) => breaks[label.index()].push(value),
        _ => {}
    });
    loops.first()?;
    let shapes = Shapes::of(func);
    let mut origins = vec![None; func.insts.len()];
    for (label, head) in loops {
        for (index, &param) in func[label].params.iter().enumerate() {
            let mut web = Web {
                func,
                shapes: &shapes,
                heads: &heads,
                breaks: &breaks,
                members: vec![param],
                is_pointer: false,
                is_even: true,
            };
            // Nothing about a range that was read from memory gets more regular.
            let is_ragged = shapes.diverges(label) && matches!(func[func[head].args[index]].op, Op::Load(_));
            if func.ty(param).is_int()
                && origins[param.index()].is_none()
                && next_values(func, label).is_some_and(|next| web.includes(next[index]))
                && (web.is_pointer || web.is_even && shapes.varies(param) && !is_ragged)
                && web.members.iter().all(|member| origins[member.index()].is_none())
            {
                let origin = Origin { value: func[head].args[index], is_pointer: web.is_pointer };
                web.members.iter().for_each(|member| origins[member.index()] = Some(origin));
            }
        }
    }
    origins.iter().flatten().next()?;
    let mut rebaser = Rebaser { copier: Copier::new(func), distances: vec![None; origins.len()], origins };
    rebaser.region(func.body());
    Some(rebaser.copier.out.finish())
}

#[derive(Clone, Copy)]
struct Origin {
    value: Value,
    is_pointer: bool,
}

/// The values through which a loop's parameter comes round again with only things added to it.
struct Web<'a> {
    func: &'a Function,
    shapes: &'a Shapes,
    heads: &'a [Option<Value>],
    breaks: &'a [Args],
    members: Vec<Value>,
    is_pointer: bool,
    /// Whether all work-items add the same.
    is_even: bool,
}

impl Web<'_> {
    fn includes(&mut self, value: Value) -> bool {
        if self.members.contains(&value) {
            return true;
        }
        // Nothing older than the parameter can come from it.
        if value < self.members[0] && !matches!(self.func[value].op, Op::Result(_)) || self.members.len() == LARGEST_WEB
        {
            return false;
        }
        self.members.push(value);
        let (func, inst) = (self.func, &self.func[value]);
        let position = |list: &[Value]| list.iter().position(|&other| other == value).expect("it is in its construct");
        match inst.op {
            Op::PtrAdd => {
                self.is_pointer = true;
                self.includes(inst.args[0])
            }
            Op::Binary(BinaryOp::Add | BinaryOp::Sub) if !self.shapes.varies(inst.args[1]) => {
                self.includes(inst.args[0])
            }
            Op::Binary(BinaryOp::Add) if !self.shapes.varies(inst.args[0]) => self.includes(inst.args[1]),
            Op::Result(label) => {
                self.is_even &= !self.shapes.diverges(label);
                let index = position(&func[label].results);
                self.breaks[label.index()].iter().all(|&jump| self.includes(func[jump].args[index]))
            }
            Op::Param(label) if func[self.members[0]].op != inst.op => {
                let (index, head) = (position(&func[label].params), self.heads[label.index()]);
                head.is_some_and(|head| self.includes(func[head].args[index]))
                    && next_values(func, label).is_some_and(|next| self.includes(next[index]))
            }
            _ => false,
        }
    }
}

struct Rebaser<'a> {
    copier: Copier<'a>,
    origins: Vec<Option<Origin>>,
    distances: Vec<Option<Value>>,
}

impl Rebaser<'_> {
    fn define(&mut self, value: Value, origin: Origin, distance: Value) {
        let op = if origin.is_pointer { Op::PtrAdd } else { Op::Binary(BinaryOp::Add) };
        let start = self.copier.get(origin.value);
        let sum = self.copier.out.emit(op, self.copier.from.ty(value), &[start, distance]);
        self.distances[value.index()] = Some(distance);
        self.copier.bind(value, sum);
    }

    fn origin(&self, value: Value) -> Option<Value> {
        self.origins[value.index()].map(|origin| origin.value)
    }
}

impl<'a> Rewrite<'a> for Rebaser<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn inst(&mut self, value: Value) {
        let Some(origin) = self.origins[value.index()] else { return self.copy(value) };
        let inst = &self.copier.from[value];
        let member = usize::from(self.origin(inst.args[0]) != Some(origin.value));
        let (distance, step) = (self.distances[inst.args[member].index()], self.copier.get(inst.args[1 - member]));
        let op = if inst.op == Op::Binary(BinaryOp::Sub) { BinaryOp::Sub } else { BinaryOp::Add };
        let distance = self.copier.out.binary(op, distance.expect("members follow their operands"), step);
        self.define(value, origin, distance);
    }

    fn outgoing(&mut self, label: Label, jump: Value) -> Args {
        let from = self.copier.from;
        let receivers = if from[jump].op == Op::Break(label) { &from[label].results } else { &from[label].params };
        let mut values = self.copier.args(jump);
        for ((passed, &arg), &receiver) in values.iter_mut().zip(&from[jump].args).zip(receivers) {
            match self.origin(receiver) {
                Some(origin) if origin == arg => *passed = self.copier.out.int(from.ty(arg), 0),
                Some(_) => *passed = self.distances[arg.index()].expect("members follow their operands"),
                None => {}
            }
        }
        values
    }

    fn incoming(&mut self, _: Label, receivers: &[Value], values: &[Value]) {
        for (&receiver, &value) in receivers.iter().zip(values) {
            match self.origins[receiver.index()] {
                Some(origin) => self.define(receiver, origin, value),
                None => self.copier.bind(receiver, value),
            }
        }
    }
}
