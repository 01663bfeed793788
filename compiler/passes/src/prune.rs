//! Drops instructions, results, loop parameters and whole constructs that nothing needs, in place.
//!
//! Marks from the effects outwards, so values that only feed each other round a loop go too. A loop that can be left is
//! taken to end.

use jetcl_ir::{Args, EntityRef, Function, Label, Op, Value};

use crate::memory::has_effect;

pub fn prune(func: &mut Function) {
    let mut marker = Marker::new(func);
    marker.run();
    let live = marker.live;
    sweep(func, Label::BODY, &live);
}

struct Marker<'a> {
    func: &'a Function,
    live: Vec<bool>,
    pending: Vec<Value>,
    /// The construct that each instruction stands in.
    parents: Vec<Label>,
    /// The instruction that runs each construct.
    heads: Vec<Option<Value>>,
    jumps: Vec<Args>,
    /// Which parameter or result of its construct a value is.
    positions: Vec<u32>,
}

impl<'a> Marker<'a> {
    fn new(func: &'a Function) -> Marker<'a> {
        let (values, labels) = (func.insts.len(), func.constructs.len());
        let mut marker = Marker {
            func,
            live: vec![false; values],
            pending: Vec::new(),
            parents: vec![Label::BODY; values],
            heads: vec![None; labels],
            jumps: vec![Args::new(); labels],
            positions: vec![0; values],
        };
        marker.survey(Label::BODY);
        marker
    }

    fn survey(&mut self, label: Label) {
        let func = self.func;
        for list in [&func[label].params, &func[label].results] {
            list.iter().zip(0..).for_each(|(value, position)| self.positions[value.index()] = position);
        }
        for value in func[label].insts() {
            self.parents[value.index()] = label;
            match func[value].op {
                Op::Break(Label::BODY) => self.mark(value),
                Op::Break(target) | Op::Continue(target) => self.jumps[target.index()].push(value),
                op if has_effect(op) => self.mark(value),
                op => {
                    if let Some(inner) = op.construct() {
                        self.heads[inner.index()] = Some(value);
                        self.survey(inner);
                        if !self.jumps[inner.index()].iter().any(|&jump| func[jump].op == Op::Break(inner)) {
                            self.mark(value);
                        }
                    }
                }
            }
        }
    }

    fn mark(&mut self, value: Value) {
        if !std::mem::replace(&mut self.live[value.index()], true) {
            self.pending.push(value);
        }
    }

    fn mark_construct(&mut self, label: Label) {
        if let Some(head) = self.heads[label.index()] {
            self.mark(head);
        }
    }

    /// Marks one value of the jumps of one kind to a construct.
    fn mark_passed(&mut self, label: Label, kind: Op, position: usize) {
        for index in 0..self.jumps[label.index()].len() {
            let jump = &self.func[self.jumps[label.index()][index]];
            if jump.op == kind {
                self.mark(jump.args[position]);
            }
        }
        self.mark_construct(label);
    }

    fn run(&mut self) {
        let func = self.func;
        while let Some(value) = self.pending.pop() {
            let (inst, position) = (&func[value], self.positions[value.index()] as usize);
            match inst.op {
                Op::Result(label) => self.mark_passed(label, Op::Break(label), position),
                Op::Param(label) => {
                    if let Some(head) = self.heads[label.index()] {
                        self.mark(func[head].args[position]);
                        self.mark_passed(label, Op::Continue(label), position);
                    }
                }
                Op::Loop(_) | Op::Continue(_) => {}
                Op::Break(label) if label != Label::BODY => {}
                _ => inst.args.iter().for_each(|&arg| self.mark(arg)),
            }
            if let Some(label) = inst.op.construct() {
                (0..self.jumps[label.index()].len()).for_each(|index| self.mark(self.jumps[label.index()][index]));
            }
            self.mark_construct(self.parents[value.index()]);
        }
    }
}

fn sweep(func: &mut Function, label: Label, live: &[bool]) {
    let construct = &mut func.constructs[label];
    let mut regions = [std::mem::take(&mut construct.body), std::mem::take(&mut construct.otherwise)];
    for region in &mut regions {
        region.retain(|value| live[value.index()] || func[*value].op == Op::Unreachable);
        for &value in region.iter() {
            let op = func[value].op;
            let receivers = match op {
                Op::Loop(target) | Op::Continue(target) => Some(&func.constructs[target].params),
                Op::Break(target) if target != Label::BODY => Some(&func.constructs[target].results),
                _ => None,
            };
            if let Some(receivers) = receivers {
                let mut kept = receivers.iter().map(|receiver| live[receiver.index()]);
                func.insts[value].args.retain(|_| kept.next() == Some(true));
            }
            if let Some(inner) = op.construct() {
                sweep(func, inner, live);
            }
        }
    }
    let construct = &mut func.constructs[label];
    [construct.body, construct.otherwise] = regions;
    if label != Label::BODY {
        construct.params.retain(|param| live[param.index()]);
        construct.results.retain(|result| live[result.index()]);
    }
}
