//! Makes loops between two offsets from one value countable: `for (i = x - 2; i <= x + 2; i++)` gets a second counter,
//! from -2, and tests that one.

use jetcl_ir::{Args, BinaryOp, CompareOp, Function, Label, Op, Value};
use rustc_hash::FxHashMap;

use crate::{Copier, Exit, Ranges, Rewrite, next_values};

struct Counter {
    start: i64,
    step: i64,
    end: i64,
    /// The loop's test, and which of its operands the counter is.
    test: (Value, usize),
    current: Option<Value>,
}

pub fn add_relative_counters(func: &Function) -> Option<Function> {
    let (mut counters, mut ranges) = (FxHashMap::default(), Ranges::default());
    func.walk(Label::BODY, &mut |head, inst| {
        if let Op::Loop(label) = inst.op {
            let mut exits = func[label].body.iter().filter_map(|&value| Exit::of(func, value, label));
            counters.extend(
                exits
                    .find_map(|exit| find_counter(func, &mut ranges, label, head, &exit))
                    .map(|counter| (label, counter)),
            );
        }
    });
    counters.keys().next()?;
    let tests = counters.iter().map(|(&label, counter)| (counter.test.0, label)).collect();
    let mut pass = Counting { copier: Copier::new(func), counters, tests };
    pass.region(func.body());
    Some(pass.copier.out.finish())
}

/// A value as another plus a constant.
fn split_sum(func: &Function, value: Value) -> (Value, i64) {
    let inst = &func[value];
    let constant = (inst.op == Op::Binary(BinaryOp::Add)).then(|| func.constant(inst.args[1])).flatten();
    constant.map_or((value, 0), |bits| (inst.args[0], inst.ty.signed(bits)))
}

fn find_counter(func: &Function, ranges: &mut Ranges, label: Label, head: Value, exit: &Exit) -> Option<Counter> {
    const FURTHEST: i64 = 1 << 20;
    let test = &func[exit.condition];
    let side = test.args.iter().position(|&arg| func[arg].op == Op::Param(label))?;
    let Op::Compare(op @ (CompareOp::SLt | CompareOp::SLe | CompareOp::ULt | CompareOp::ULe)) = test.op else {
        return None;
    };
    let index = func[label].params.iter().position(|&param| param == test.args[side])?;
    let [(origin, start), (stepped, step), (other, end)] =
        [func[head].args[index], next_values(func, label)?[index], test.args[1 - side]]
            .map(|value| split_sum(func, value));
    let heads_for_the_end = step != 0 && (step > 0) == ((side == 0) != exit.leaves_on);
    if origin != other
        || stepped != test.args[side]
        || !heads_for_the_end
        || [start, step, end].iter().any(|number| number.unsigned_abs() > FURTHEST as u64)
    {
        return None;
    }
    ranges.extend(func);
    let (least, most) = (start.min(end + step.min(0)), start.max(end + step.max(0)));
    let floor = if matches!(op, CompareOp::ULt | CompareOp::ULe) { 0 } else { i64::from(i32::MIN) };
    let never_wraps = ranges.get(origin).within(floor - least, i64::from(i32::MAX) - most);
    never_wraps.then_some(Counter { start, step, end, test: (exit.condition, side), current: None })
}

struct Counting<'a> {
    copier: Copier<'a>,
    counters: FxHashMap<Label, Counter>,
    tests: FxHashMap<Value, Label>,
}

impl<'a> Rewrite<'a> for Counting<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn inst(&mut self, value: Value) {
        let Some(counter) = self.tests.get(&value).map(|label| &self.counters[label]) else { return self.copy(value) };
        let (out, current) = (&mut self.copier.out, counter.current.expect("the test is in its loop"));
        let mut sides = [out.int(jetcl_ir::Type::I32, counter.end); 2];
        sides[counter.test.1] = current;
        let is_strict = matches!(self.copier.from[value].op, Op::Compare(CompareOp::SLt | CompareOp::ULt));
        let test = out.compare(if is_strict { CompareOp::SLt } else { CompareOp::SLe }, sides[0], sides[1]);
        self.copier.bind(value, test);
    }

    fn outgoing(&mut self, label: Label, jump: Value) -> Args {
        let mut values = self.copier.args(jump);
        match (self.counters.get(&label), self.copier.from[jump].op) {
            (Some(counter), Op::Loop(_)) => values.push(self.copier.out.int(jetcl_ir::Type::I32, counter.start)),
            (Some(&Counter { current: Some(current), step, .. }), Op::Continue(_)) => {
                values.push(self.copier.out.binary_with(BinaryOp::Add, current, step))
            }
            _ => {}
        }
        values
    }

    fn receive(&mut self, label: Label, values: &[Value]) {
        if let (Some(counter), &[current]) = (self.counters.get_mut(&label), values) {
            counter.current = Some(current);
        }
    }
}
