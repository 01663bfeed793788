//! Orders each region's instructions so that fewer values are live at once, in place.
//!
//! Loads, broadcasts and address arithmetic make a value without ending another's life, so each waits until just before
//! its first use, or moves into the one branch that uses it. Everything else keeps its order, which already
//! interleaves independent chains, unless there are too many of those.

use jetcl_ir::{EntityRef, Function, Label, Op, Value};

use crate::batches::{Registers, order_in_batches};
use crate::memory::{self, Location};

pub fn schedule(func: &mut Function, registers: Registers) {
    let mut uses = vec![0u32; func.insts.len()];
    func.walk(Label::BODY, &mut |_, inst| inst.args.iter().for_each(|arg| uses[arg.index()] += 1));
    let mut scheduler =
        Scheduler { waiting: vec![false; func.insts.len()], inner_uses: vec![0; func.insts.len()], uses, registers };
    scheduler.construct(func, Label::BODY);
}

struct Scheduler {
    registers: Registers,
    uses: Vec<u32>,
    waiting: Vec<bool>,
    /// Scratch counts, all zero between calls of `sink_into`.
    inner_uses: Vec<u32>,
}

impl Scheduler {
    fn construct(&mut self, func: &mut Function, label: Label) {
        let body = std::mem::take(&mut func.constructs[label].body);
        func.constructs[label].body = self.region(func, body);
        let otherwise = std::mem::take(&mut func.constructs[label].otherwise);
        func.constructs[label].otherwise = self.region(func, otherwise);
        let inner: Vec<Label> = func[label].insts().filter_map(|value| func[value].op.construct()).collect();
        inner.into_iter().for_each(|inner| self.construct(func, inner));
    }

    fn region(&mut self, func: &mut Function, mut region: Vec<Value>) -> Vec<Value> {
        order_in_batches(func, &mut region, self.registers);
        let (mut order, mut delayed, mut loads) = (Vec::with_capacity(region.len()), Vec::new(), Vec::new());
        for value in region {
            let inst = &func[value];
            if let Some(label) = inst.op.construct() {
                // Loads go first: the construct may write, and their latency is better spent before a branch.
                self.release_loads(func, &mut loads, &[Location::ANYWHERE], &mut order);
                inst.args.iter().for_each(|&arg| self.release(func, arg, &mut order));
                delayed.retain(|delayed: &Value| self.waiting[delayed.index()]);
                if !matches!(inst.op, Op::Loop(_)) && !delayed.is_empty() {
                    self.sink_into(func, label, &delayed);
                }
                delayed.drain(..).for_each(|delayed| self.release(func, delayed, &mut order));
            } else if self.can_wait(func, value) {
                self.waiting[value.index()] = true;
                delayed.push(value);
                loads.extend(memory::read_by(func, inst).map(|location| (value, location)));
                continue;
            } else {
                inst.args.iter().for_each(|&arg| self.release(func, arg, &mut order));
                self.release_loads(func, &mut loads, &memory::written_by(func, inst.op, &inst.args), &mut order);
            }
            order.push(value);
        }
        order
    }

    fn can_wait(&self, func: &Function, value: Value) -> bool {
        let inst = &func[value];
        match inst.op {
            Op::Load(access) => !access.volatile,
            Op::Splat | Op::Extract(_) | Op::PtrAdd | Op::PtrIndex(_) => true,
            // So can what frees no register by running early, if it starts no long chain.
            op => {
                let is_leaf = |arg: Value| matches!(func[arg].op, Op::Load(_) | Op::Splat) && self.waiting[arg.index()];
                op.is_pure() && inst.args.iter().all(|&arg| is_leaf(arg) || func[arg].op.is_constant())
            }
        }
    }

    /// Emits a waiting instruction after those that it needs.
    fn release(&mut self, func: &Function, value: Value, order: &mut Vec<Value>) {
        if std::mem::replace(&mut self.waiting[value.index()], false) {
            func[value].args.iter().for_each(|&arg| self.release(func, arg, order));
            order.push(value);
        }
    }

    fn release_loads(
        &mut self,
        func: &Function,
        loads: &mut Vec<(Value, Location)>,
        written: &[Location],
        order: &mut Vec<Value>,
    ) {
        /// More loads than this are released at any write, which keeps the pass linear.
        const MOST_WAITING: usize = 256;
        if !written.is_empty() {
            let is_crowded = loads.len() > MOST_WAITING || written.contains(&Location::ANYWHERE);
            loads.retain(|&(load, read)| {
                if is_crowded || written.iter().any(|write| write.may_overlap(read)) {
                    self.release(func, load, order);
                }
                self.waiting[load.index()]
            });
        }
    }

    /// Moves waiting instructions to the head of a region of a construct that holds all their uses.
    fn sink_into(&mut self, func: &mut Function, label: Label, delayed: &[Value]) {
        for first in [true, false] {
            let region = if first { &func[label].body } else { &func[label].otherwise };
            let mut counted = Vec::new();
            let mut count = |inner_uses: &mut [u32], args: &[Value]| {
                args.iter().for_each(|arg| inner_uses[arg.index()] += 1);
                counted.extend_from_slice(args);
            };
            for &value in region {
                count(&mut self.inner_uses, &func[value].args);
                if let Some(inner) = func[value].op.construct() {
                    func.walk(inner, &mut |_, inst| count(&mut self.inner_uses, &inst.args));
                }
            }
            let mut sunk = Vec::new();
            for &value in delayed.iter().rev() {
                if self.waiting[value.index()] && self.inner_uses[value.index()] == self.uses[value.index()] {
                    self.waiting[value.index()] = false;
                    count(&mut self.inner_uses, &func[value].args);
                    sunk.push(value);
                }
            }
            counted.into_iter().for_each(|value| self.inner_uses[value.index()] = 0);
            let construct = &mut func.constructs[label];
            (if first { &mut construct.body } else { &mut construct.otherwise }).splice(..0, sunk.into_iter().rev());
        }
    }
}
