//! Moves a loop's test from its top to its bottom:
//! `loop { if !c break; body }` becomes `if c { loop { body; if !c break } }`.
//!
//! An iteration then takes one jump, and the body is sure to run, so its loads can be hoisted. The test is copied
//! three times, so it must be a few integer instructions.

use jetcl_ir::{Args, CompareOp, Function, Label, Op, Value};

use crate::rewrite::next_values;
use crate::{Copier, Rewrite};

const LARGEST_TEST: usize = 12;

/// An `if` that does nothing but leave a construct.
pub struct Exit {
    pub condition: Value,
    /// The value of the condition on which it leaves.
    pub leaves_on: bool,
    /// The break.
    pub jump: Value,
}

impl Exit {
    /// The exit of a loop that has one only, after which nothing happens but computing, and its place in the body.
    pub fn only_one(func: &Function, label: Label) -> Option<(Exit, usize)> {
        let body = &func[label].body;
        let position = body[..body.len() - 1].iter().rposition(|&value| !func[value].op.is_pure())?;
        let mut exits = 0;
        func.walk(label, &mut |_, inst| exits += usize::from(inst.op == Op::Break(label)));
        Some((Exit::of(func, body[position], label).filter(|_| exits == 1)?, position))
    }

    /// The comparison of integers, with its operands, under which it does not leave.
    pub fn stays_while(&self, func: &Function) -> Option<(CompareOp, Value, Value)> {
        let test = &func[self.condition];
        let (Op::Compare(op), &[a, b]) = (test.op, &test.args[..]) else { return None };
        let (op, swaps) = if self.leaves_on { op.negated()? } else { (op, false) };
        (!op.is_float()).then_some(if swaps { (op, b, a) } else { (op, a, b) })
    }

    pub fn of(func: &Function, value: Value, target: Label) -> Option<Exit> {
        let Op::If(label) = func[value].op else { return None };
        let (&[first], &[second]) = (&func[label].body[..], &func[label].otherwise[..]) else { return None };
        let leaves_on = func[first].op == Op::Break(target);
        let (jump, stay) = if leaves_on { (first, second) } else { (second, first) };
        let is_exit = func[jump].op == Op::Break(target) && func[stay].op == Op::Break(label);
        (is_exit && func[label].results.is_empty()).then(|| Exit { condition: func[value].args[0], leaves_on, jump })
    }
}

/// Copies a loop in rotated form, if it has a test at its top and none at its bottom.
pub(crate) fn rotate_loop<'a>(pass: &mut impl Rewrite<'a>, label: Label, head: Value) -> Option<()> {
    let from = pass.copier().from;
    let (construct, next) = (&from[label], next_values(from, label)?);
    let body = &construct.body[..construct.body.len() - 1];
    let length =
        body.iter().take(LARGEST_TEST).position(|&value| !from[value].op.is_pure() || from.ty(value).is_float())?;
    let (test, exit, rest) = (&body[..length], Exit::of(from, body[length], label)?, &body[length + 1..]);
    let last_impure = rest.iter().rev().find(|&&value| !from[value].op.is_pure());
    if rest.is_empty() || last_impure.is_some_and(|&value| Exit::of(from, value, label).is_some()) {
        return None;
    }
    let run_test = |copier: &mut Copier<'a>, params: &[Value]| {
        copier.bind_all(&construct.params, params);
        test.iter().for_each(|&value| _ = copier.copy(value));
        let condition = copier.get(exit.condition);
        (if exit.leaves_on { copier.out.not(condition) } else { condition }, copier.args(exit.jump))
    };

    let written = pass.written_in(label);
    let copier = pass.copier();
    let initial = copier.args(head);
    let (enters, skipped_results) = run_test(copier, &initial);
    let is_sure = copier.out.truth(enters) == Some(true);
    let guard = if is_sure { copier.out.open_block() } else { copier.out.open_if(enters) };
    let (copy, params) = copier.out.open_loop(&initial, &written);
    copier.bind_label(label, copy);
    let changes = |index: usize| next[index] != construct.params[index];
    let params: Args =
        (0..params.len()).map(|index| if changes(index) { params[index] } else { initial[index] }).collect();
    run_test(copier, &params);
    pass.region(rest);

    let copier = pass.copier();
    if copier.out.is_reachable() {
        let next = copier.get_all(next);
        let (goes_on, results) = run_test(copier, &next);
        copier.out.jump_unless(goes_on, copy, &results);
        copier.out.repeat(&next);
    }
    let results = copier.out.close();
    copier.out.jump(guard, &results);
    if !is_sure {
        copier.out.otherwise();
        copier.out.jump(guard, &skipped_results);
    }
    pass.close(label);
    Some(())
}
