//! Takes bounds tests and clamps out of a tile's fast version.
//!
//! A *guard* is a comparison, minimum or maximum of values that are affine in the ids. Where the sample launch shows
//! that it nearly always goes one way, the tile checks its extreme lanes once, in scalar code, and then assumes it.
//! A division is one too: where all lanes have one quotient, that is a scalar and the remainder stays affine.

use std::collections::BTreeMap;

use jetcl_ir::{BinaryOp, CompareOp, EntityRef, Label, Op, Query, Type, Value};
use jetcl_passes::{Folder, Rewrite};

use super::Widener;
use super::forms::Form;
use crate::steps::Step;

pub(super) enum Guard {
    /// With the comparison that must hold in no lane.
    Choice { value: Value, failure: (CompareOp, Value, Value), outcome: Outcome },
    /// With the divisor that the sample has.
    Division { value: Value, divisor: u64 },
}

pub(super) enum Outcome {
    Truth(bool),
    Operand(Value),
}

/// Scalar conditions, one of which holds wherever a comparison might hold in some lane. Each list keeps the extremes of
/// the constants that were seen with some bases.
#[derive(Default)]
struct Doubts {
    /// `a - b + constant < 0`, and whether the two are unsigned.
    less: BTreeMap<(Value, Value, bool), i64>,
    /// `a - b + constant == 0`.
    equal: BTreeMap<(Value, Value), (i64, i64)>,
    /// `a + constant` wraps.
    wraps: BTreeMap<(Value, bool), (i64, i64)>,
}

impl Widener<'_> {
    pub(super) fn find_guards(&self, region: Label) -> Vec<Guard> {
        let (from, mut guards) = (self.copier.from, Vec::new());
        let mut probes = self.sample.probes(from);
        // Values from outside the region are at hand from its start.
        let mut is_late = vec![false; from.insts.len()];
        // What depends on local ids alone goes the same way in every group, and so both ways in some tile.
        let mut is_global = vec![false; from.insts.len()];
        from.walk(Label::BODY, &mut |value, inst| {
            is_global[value.index()] = matches!(inst.op, Op::Query(Query::GlobalId | Query::GroupId, _))
                || inst.args.iter().any(|arg| is_global[arg.index()]);
        });
        from.walk(region, &mut |value, inst| {
            if let Some(label) = inst.op.construct() {
                from[label].params.iter().chain(&from[label].results).for_each(|value| is_late[value.index()] = true);
            }
            let is_special = matches!(inst.op, Op::Any | Op::Possibly | Op::Query(Query::Active, _));
            is_late[value.index()] =
                !inst.op.is_pure() || is_special || inst.args.iter().any(|arg| is_late[arg.index()]);
            // In a whole group the local ids are constants, so any function of them is affine.
            let worst = if self.plan.lockstep { Step::Smooth } else { Step::Even };
            let is_regular = |&arg: &Value| (0..3).all(|axis| self.steps.get(arg, axis) <= worst);
            if !is_late[value.index()] && self.shapes.varies(value) && inst.args.iter().all(is_regular) {
                let mut is_always = |holds: &dyn Fn(&mut crate::sample::Probe<'_>) -> Option<bool>| {
                    probes.iter_mut().all(|probe| holds(probe) == Some(true))
                };
                guards.extend(match (inst.op, &inst.args[..]) {
                    (Op::Compare(op), &[a, b]) if !op.is_float() && is_global[value.index()] => {
                        let truth = [true, false]
                            .into_iter()
                            .find(|&truth| is_always(&|probe| Some(probe.get(value)? == u64::from(truth))));
                        truth.map(|truth| Guard::Choice {
                            value,
                            failure: if truth { opposite(op, a, b) } else { (op, a, b) },
                            outcome: Outcome::Truth(truth),
                        })
                    }
                    (Op::Binary(op @ (BinaryOp::SMin | BinaryOp::SMax | BinaryOp::UMin | BinaryOp::UMax)), &[a, b])
                        if is_global[value.index()] =>
                    {
                        let less =
                            if matches!(op, BinaryOp::SMin | BinaryOp::SMax) { CompareOp::SLt } else { CompareOp::ULt };
                        let sides = [(a, b), (b, a)]
                            .into_iter()
                            .find(|&(side, _)| is_always(&|probe| Some(probe.get(value)? == probe.get(side)?)));
                        sides.map(|(side, other)| {
                            let failure = if matches!(op, BinaryOp::SMin | BinaryOp::UMin) {
                                (less, other, side)
                            } else {
                                (less, side, other)
                            };
                            Guard::Choice { value, failure, outcome: Outcome::Operand(side) }
                        })
                    }
                    (Op::Binary(op), &[_, b]) if inst.ty == Type::I32 && !self.shapes.varies(b) => {
                        let divisor =
                            probes[0].get(b).and_then(|bits| divisor_of(op, bits, from.constant(b).is_some()));
                        divisor.map(|divisor| Guard::Division { value, divisor })
                    }
                    _ => None,
                });
            }
        });
        guards
    }

    /// Leaves for the general version unless the guards go the expected way, and defines them so.
    pub(super) fn assume_guards(&mut self, guards: &[Guard], general: Label) {
        let mut doubts = Doubts::default();
        for guard in guards {
            let (Guard::Choice { value, .. } | Guard::Division { value, .. }) = *guard;
            self.copier.from[value].args.iter().for_each(|&arg| self.emit_ahead(arg));
            let assumed = match *guard {
                Guard::Choice { failure: (op, a, b), ref outcome, .. } => {
                    self.doubt(&mut doubts, op, a, b).map(|()| match *outcome {
                        Outcome::Operand(side) => self.alias(value, side),
                        Outcome::Truth(truth) => {
                            let truth = self.copier.out.boolean(truth);
                            self.define(value, |widener, _| widener.forms.of(&mut widener.copier.out, truth));
                        }
                    })
                }
                Guard::Division { divisor, .. } => self.assume_one_quotient(value, divisor, general),
            };
            assumed.iter().for_each(|()| self.mark_done(value));
        }
        for doubt in doubts.conditions(&mut self.copier.out) {
            self.copier.out.jump_if(doubt, general, &[]);
        }
    }

    fn assume_one_quotient(&mut self, value: Value, sample_divisor: u64, general: Label) -> Option<()> {
        let inst = &self.copier.from[value];
        let Op::Binary(op) = inst.op else { return None };
        self.emit_ahead(value);
        if (0..self.tile.copies).all(|copy| matches!(self.form(value, copy), Form::Affine(_))) {
            return Some(());
        }
        let (mut dividends, mut extremes) = (Vec::new(), BTreeMap::new());
        for copy in 0..self.tile.copies {
            let Form::Affine(dividend) = self.form(inst.args[0], copy) else { return None };
            // Rows of a tile may have different quotients, but vectors side by side must not.
            let key = (dividend.base, copy / self.tile.across);
            widen(extremes.entry(key).or_insert((i64::MAX, i64::MIN)), self.forms.offsets(dividend).into_iter());
            dividends.push((key, dividend));
        }
        let span = extremes.values().map(|(least, most)| (most - least + 1) as u64).max()?;
        let is_likely = sample_divisor >= 8 * span
            || sample_divisor.is_multiple_of(span) && extremes.values().all(|(least, _)| least % span as i64 == 0);
        if span == 1 || !is_likely {
            return None;
        }
        let (operand, out) = (self.copier.get(inst.args[1]), &mut self.copier.out);
        let divisor = if matches!(op, BinaryOp::And | BinaryOp::LShr | BinaryOp::AShr) {
            out.int(Type::I32, sample_divisor as i64)
        } else {
            operand
        };
        let mut firsts = BTreeMap::new();
        for (&key, &(least, most)) in &extremes {
            let first = out.binary_with(BinaryOp::Add, key.0, least);
            let remainder = out.binary(BinaryOp::URem, first, divisor);
            let (last_remainder, limit) = (
                out.binary_with(BinaryOp::Add, remainder, most - least),
                out.int(Type::I32, i64::from(i32::MAX) - (most - least)),
            );
            // With both natural, every kind of division is the unsigned one.
            for doubt in
                [out.compare(CompareOp::ULt, limit, first), out.compare(CompareOp::SLe, divisor, last_remainder)]
            {
                out.jump_if(doubt, general, &[]);
            }
            firsts.insert(key, (out.binary(BinaryOp::UDiv, first, divisor), remainder, least));
        }
        self.define(value, |widener, copy| {
            let (key, dividend) = dividends[copy];
            let ((quotient, remainder, least), offsets) = (firsts[&key], widener.forms.offsets(dividend));
            match op {
                BinaryOp::URem | BinaryOp::SRem | BinaryOp::And => widener.forms.affine(
                    &mut widener.copier.out,
                    remainder,
                    offsets.into_iter().map(|offset| offset - least),
                ),
                _ => widener.forms.of(&mut widener.copier.out, quotient),
            }
        });
        Some(())
    }

    /// A `Possibly` of a comparison, from its extreme lanes.
    pub(super) fn possibly(&mut self, value: Value) -> Option<Value> {
        let (from, mut doubts) = (self.copier.from, Doubts::default());
        let test = &from[from[value].args[0]];
        let (Op::Possibly, Op::Compare(op)) = (from[value].op, test.op) else { return None };
        self.doubt(&mut doubts, op, test.args[0], test.args[1])?;
        let out = &mut self.copier.out;
        let never = out.boolean(false);
        Some(doubts.conditions(out).into_iter().fold(never, |any, doubt| out.or(any, doubt)))
    }

    fn emit_ahead(&mut self, value: Value) {
        let inst = &self.copier.from[value];
        let is_at_hand = self.copier.copied(value).is_some_and(|copy| self.copier.out.builder.is_visible(copy));
        if inst.op.is_pure() && !self.is_done(value) && (self.shapes.varies(value) || !is_at_hand) {
            inst.args.iter().for_each(|&arg| self.emit_ahead(arg));
            self.inst(value);
            self.mark_done(value);
        }
    }

    /// Adds the conditions under which a comparison might hold, if both sides are affine.
    fn doubt(&mut self, doubts: &mut Doubts, op: CompareOp, a: Value, b: Value) -> Option<()> {
        use CompareOp::*;
        let mut sides = Vec::new();
        for copy in 0..self.tile.copies {
            let (Form::Affine(a), Form::Affine(b)) = (self.form(a, copy), self.form(b, copy)) else { return None };
            sides.push([(a.base, self.forms.offsets(a)), (b.base, self.forms.offsets(b))]);
        }
        let is_modest = sides.iter().flatten().flat_map(|side| &side.1).all(|offset| offset.unsigned_abs() < 1 << 40);
        if !is_modest || !matches!(op, Eq | SLt | SLe | ULt | ULe) {
            return None;
        }
        let is_unsigned = matches!(op, ULt | ULe);
        for [(a, first), (b, second)] in sides {
            let differences = first.iter().zip(&second).map(|(a, b)| a - b);
            if op == Eq {
                widen(doubts.equal.entry((a, b)).or_insert((i64::MAX, i64::MIN)), differences);
                continue;
            }
            let least = doubts.less.entry((a, b, is_unsigned)).or_insert(i64::MAX);
            *least =
                differences.map(|difference| difference - i64::from(matches!(op, SLe | ULe))).fold(*least, i64::min);
            for (base, offsets) in [(a, &first), (b, &second)] {
                widen(doubts.wraps.entry((base, is_unsigned)).or_insert((0, 0)), offsets.iter().copied());
            }
        }
        Some(())
    }
}

impl Doubts {
    fn conditions(self, out: &mut Folder) -> Vec<Value> {
        let extend = |out: &mut Folder, x: Value, is_unsigned: bool| {
            if is_unsigned { out.resize_unsigned(Type::I64, x) } else { out.resize(Type::I64, x) }
        };
        let mut conditions = Vec::new();
        for ((a, b, is_unsigned), least) in self.less {
            let (a, b) = (extend(out, a, is_unsigned), extend(out, b, is_unsigned));
            let a = out.binary_with(BinaryOp::Add, a, least);
            conditions.push(out.compare(CompareOp::SLt, a, b));
        }
        for ((a, b), (least, most)) in self.equal {
            let gap = out.binary(BinaryOp::Sub, b, a);
            let gap = out.binary_with(BinaryOp::Sub, gap, least);
            conditions.push(out.compare_with(
                CompareOp::ULe,
                gap,
                (most - least).min(out.ty(gap).all_ones().min(1 << 62) as i64),
            ));
        }
        for ((base, is_unsigned), (least, most)) in self.wraps {
            // A 64-bit base must also leave room for the sums above.
            let half: i64 = if out.ty(base) == Type::I32 { 1 << 31 } else { 1 << 60 };
            let (low, high) = if is_unsigned { (0, 2 * half - 1) } else { (-half, half - 1) };
            let base = extend(out, base, is_unsigned);
            let [low, high] = [low - least, high - most].map(|bound| out.int(Type::I64, bound));
            conditions.extend([out.compare(CompareOp::SLt, base, low), out.compare(CompareOp::SLt, high, base)]);
        }
        conditions
    }
}

/// What an operation divides by, if it is a division or a remainder.
fn divisor_of(op: BinaryOp, operand: u64, is_constant: bool) -> Option<u64> {
    match op {
        BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem => Some(operand),
        BinaryOp::And if is_constant => Some(operand + 1).filter(|divisor| divisor.is_power_of_two()),
        BinaryOp::LShr | BinaryOp::AShr if is_constant => Some(1 << operand),
        _ => None,
    }
    .filter(|&divisor| divisor <= 1 << 30)
}

fn widen(extremes: &mut (i64, i64), values: impl Iterator<Item = i64>) {
    *extremes = values.fold(*extremes, |(least, most), value| (least.min(value), most.max(value)));
}

fn opposite(op: CompareOp, a: Value, b: Value) -> (CompareOp, Value, Value) {
    let (op, swaps) = op.negated().expect("an integer comparison has an opposite");
    if swaps { (op, b, a) } else { (op, a, b) }
}
