//! Bounds a loop's counter from its start, its step and the loop's test, as the loop is being copied.
//!
//! The folder can then divide the counter by shifting and compare it at compile time, and a loop such as
//! `for (i = local_id; i < 272; i += 256)` can be unrolled though its start is no constant.

use jetcl_ir::{BinaryOp, CompareOp, Function, Label, Op, Value};

use crate::{Copier, Exit, Range, next_values};

const MOST_EXITS: usize = 4;

pub(crate) struct Counter {
    /// Which of the loop's parameters it is.
    pub index: usize,
    pub range: Range,
    /// The body starts at most this often.
    pub iterations: u64,
}

/// Tells the folder what is known of the parameters of a loop whose copy has just been opened.
pub(crate) fn note_ranges(copier: &mut Copier<'_>, label: Label, head: Value, copy: Label) {
    let (from, counter) = (copier.from, bounded_counter(copier, label, head));
    for (index, &param) in from[label].params.iter().enumerate() {
        let is_bounded = |counter: &&Counter| counter.index == index;
        let range = counter.as_ref().filter(is_bounded).map(|counter| counter.range).or_else(|| {
            let step = from.constant(step_of(from, label, index)?)?;
            let zeros = range_before(copier, from[head].args[index])?.zeros.min(step.trailing_zeros());
            Some(Range { zeros, ..Range::full(from.ty(param)) })
        });
        // Some passes keep something else in a parameter's place.
        if let (Some(range), Some(own)) = (range, copier.copied(param))
            && copier.out.inst(own).op == Op::Param(copy)
        {
            copier.out.limit(own, range);
        }
    }
}

pub(crate) fn bounded_counter(copier: &mut Copier<'_>, label: Label, head: Value) -> Option<Counter> {
    let from = copier.from;
    let exits = from[label].body.iter().filter_map(|&value| Exit::of(from, value, label)).take(MOST_EXITS);
    exits.filter_map(|exit| exit.stays_while(from)).find_map(|test @ (_, tested, _)| {
        counter_in(copier, label, head, test, tested, None).or_else(|| {
            let (Op::Binary(BinaryOp::Add), &[a, b]) = (from[tested].op, &from[tested].args[..]) else { return None };
            [(a, b), (b, a)].into_iter().find_map(|(x, origin)| counter_in(copier, label, head, test, x, Some(origin)))
        })
    })
}

/// The test's lesser side is `moving` plus any `origin`, where `moving` may be a counter or its next value.
fn counter_in(
    copier: &mut Copier<'_>,
    label: Label,
    head: Value,
    (op, _, bound): (CompareOp, Value, Value),
    moving: Value,
    origin: Option<Value>,
) -> Option<Counter> {
    let (from, next) = (copier.from, next_values(copier.from, label)?);
    let index = (0..next.len()).find(|&index| from[label].params[index] == moving || next[index] == moving)?;
    let start = range_before(copier, from[head].args[index])?;
    let mut fixed = |value: Value| range_before(copier, Some(value).filter(|&value| !is_within(from, label, value))?);
    let (step, bound) = (fixed(step_of(from, label, index)?)?, fixed(bound)?);
    let origin = origin.map_or(Some(Range::exactly(0)), fixed)?;

    let (whole, is_strict) = (Range::full(from.ty(moving)), matches!(op, CompareOp::SLt | CompareOp::ULt));
    let floor = match op {
        CompareOp::SLt | CompareOp::SLe => whole.low,
        CompareOp::ULt | CompareOp::ULe if bound.is_natural() => 0,
        _ => return None,
    };
    let last_passed = i128::from(bound.high) - i128::from(origin.low) - i128::from(is_strict);
    let high = (last_passed + if moving == next[index] { 0 } else { step.high.into() }).max(start.high.into());
    let never_wraps = step.is_natural()
        && i128::from(start.low) + i128::from(origin.low) >= floor.into()
        && high + i128::from(step.high) + i128::from(origin.high.max(0)) <= whole.high.into();
    never_wraps.then(|| Counter {
        index,
        range: Range { low: start.low, high: high as i64, zeros: start.zeros.min(step.zeros) },
        iterations: (high as i64).abs_diff(start.low).checked_div(step.low as u64).map_or(u64::MAX, |it| it + 1),
    })
}

/// What each iteration adds to a parameter.
fn step_of(func: &Function, label: Label, index: usize) -> Option<Value> {
    let (param, next) = (func[label].params[index], &func[next_values(func, label)?[index]]);
    let (Op::Binary(BinaryOp::Add), &[a, b]) = (next.op, &next.args[..]) else { return None };
    [(a, b), (b, a)].into_iter().find(|&(own, _)| own == param).map(|(_, step)| step)
}

/// Whether a value that is visible in a loop's own body is made there.
fn is_within(func: &Function, label: Label, value: Value) -> bool {
    match func[value].op {
        Op::Const(_) => false,
        Op::Param(own) => own == label,
        // Labels are numbered in the order that they open.
        Op::Result(inner) => inner > label,
        _ => func[label].body.contains(&value),
    }
}

/// The range of a value from before the loop, if it has one copy.
fn range_before(copier: &mut Copier<'_>, value: Value) -> Option<Range> {
    let constant = copier.from.constant(value).map(|bits| Range::exactly(copier.from.ty(value).signed(bits)));
    constant.or_else(|| Some(copier.out.range(copier.copied(value)?)))
}
