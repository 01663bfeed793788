//! Runs loops in which each work-item walks along its own row of memory several iterations at a time.
//!
//! One iteration's accesses are a gather. Those of a strip of iterations are a short vector per work-item and a
//! transposition, which costs a fifth as much. On one lane they are a plain vector. If the loop would end within a
//! strip, the original loop does the rest.

use jetcl_ir::{Args, BinaryOp, CompareOp, ConvertOp, Function, Inst, Label, Op, Space, Value};
use jetcl_passes::{Copier, Exit, Folder, Rewrite, next_values};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Plan;
use crate::shapes::Shapes;
use crate::steps::{Step, Steps};

const LARGEST_STRIP: usize = 600;
/// Packing takes most of these away again.
const LARGEST_SCALAR_STRIP: usize = 2400;

/// A loop that can run in strips.
pub(crate) struct Walk {
    exit: Exit,
    /// Where the exit stands in the body.
    position: usize,
    /// The loop goes on while this holds.
    test: (CompareOp, Value, Value),
    /// How much nearer its two sides come in each iteration.
    approach: i64,
    inside: FxHashSet<Value>,
    /// The accesses that move a few elements in each iteration, and how many.
    pub accesses: FxHashMap<Value, i64>,
}

impl Walk {
    pub fn of(func: &Function, shapes: &Shapes, label: Label) -> Option<Walk> {
        next_values(func, label)?;
        let (mut inside, mut is_plain) = (func[label].params.iter().copied().collect::<FxHashSet<_>>(), true);
        func.walk(label, &mut |value, inst| {
            is_plain &=
                !matches!(inst.op, Op::Loop(_) | Op::Barrier) && !matches!(inst.op, Op::Break(to) if to < label);
            inside.insert(value);
            inside.extend(inst.op.construct().into_iter().flat_map(|inner| func[inner].results.iter().copied()));
        });
        let (exit, position) = Exit::only_one(func, label).filter(|_| is_plain && !shapes.diverges(label))?;
        let step = |value, is_exact| Stepper { func, inside: &inside, label, is_exact }.step(value, 12);
        let test = exit.stays_while(func)?;
        let (test, approach) = match (test, step(test.1, true)?, step(test.2, true)?) {
            ((CompareOp::Ne, a, b), down @ ..0, 0) => ((CompareOp::Ne, b, a), -down),
            (_, up @ 1.., 0) if test.0 != CompareOp::Eq => (test, up),
            (_, 0, down @ ..0) if test.0 != CompareOp::Eq => (test, -down),
            _ => return None,
        };
        let mut accesses = FxHashMap::default();
        for &value in &func[label].body {
            if let Op::Load(access) | Op::Store(access) = func[value].op
                && let Some(step @ 1..) = step(func[value].args[0], false).map(i64::abs)
                && access.space != Space::Private
                && step <= 8 * i64::from(access.bytes)
            {
                accesses.insert(value, (step / i64::from(access.bytes.max(4))).max(1));
            }
        }
        Some(Walk { exit, position, test, approach, inside, accesses })
    }

    /// How many iterations a strip should have, if any access gains.
    fn strip_length(&self, func: &Function, steps: &Steps, plan: &Plan) -> Option<usize> {
        let gains = |access: Value| plan.lanes == 1 || is_far_apart(steps.get(func[access].args[0], plan.axes[0]));
        let (lanes, room) =
            if plan.lanes == 1 { (plan.target.lanes, LARGEST_SCALAR_STRIP) } else { (plan.lanes, LARGEST_STRIP) };
        let elements = self.accesses.iter().filter(|(access, _)| gains(**access)).map(|(_, &count)| count).min()?;
        let length = ((i64::from(lanes) / elements) as usize).min(room / self.inside.len());
        (length >= 2).then(|| 1 << length.ilog2())
    }
}

/// Whether the lanes of an access with this step are each in a row of their own.
pub(crate) fn is_far_apart(step: Step) -> bool {
    match step {
        Step::Fixed(bytes) | Step::Mostly(bytes) => bytes.unsigned_abs() > 16,
        _ => true,
    }
}

/// Finds how much a value changes in each iteration of a loop.
struct Stepper<'a> {
    func: &'a Function,
    inside: &'a FxHashSet<Value>,
    label: Label,
    /// Whether the step must hold even where a narrower integer wraps.
    is_exact: bool,
}

impl Stepper<'_> {
    fn step(&self, value: Value, depth: u32) -> Option<i64> {
        let (func, inst) = (self.func, &self.func[value]);
        let step = |index: usize| self.step(inst.args[index], depth.checked_sub(1)?);
        let constant = |inst: &Inst| func.constant(inst.args[1]).map(|bits| inst.ty.signed(bits));
        let step = match inst.op {
            _ if !self.inside.contains(&value) => 0,
            Op::Param(_) => {
                let index = func[self.label].params.iter().position(|&param| param == value)?;
                let next = &func[next_values(func, self.label)?[index]];
                (next.op == Op::Binary(BinaryOp::Add) && next.args[0] == value).then(|| constant(next))??
            }
            Op::Binary(BinaryOp::Add) | Op::PtrAdd => step(0)? + step(1)?,
            Op::Binary(BinaryOp::Sub) => step(0)? - step(1)?,
            Op::Binary(BinaryOp::Mul) => step(0)?.checked_mul(constant(inst)?)?,
            Op::Binary(BinaryOp::Shl) => step(0)? << constant(inst)?.min(32),
            Op::Convert(ConvertOp::Truncate) => step(0)?,
            _ if self.is_exact => return None,
            Op::PtrIndex(scale) => step(0)? + step(1)? * i64::from(scale),
            Op::Convert(_) if inst.ty.is_int() => step(0)?,
            _ => return None,
        };
        (step.unsigned_abs() < 1 << 20).then_some(step)
    }
}

pub(crate) fn run_in_strips(func: &Function, plan: &Plan) -> Option<Function> {
    let shapes = Shapes::under(func, plan);
    let (steps, mut walks) = (Steps::of(func, &shapes), FxHashMap::default());
    func.walk(Label::BODY, &mut |_, inst| {
        if let Op::Loop(label) = inst.op
            && let Some(walk) = Walk::of(func, &shapes, label)
            && let Some(length) = walk.strip_length(func, &steps, plan)
        {
            walks.insert(label, (walk, length));
        }
    });
    walks.keys().next()?;
    let mut pass = Stripper { copier: Copier::new(func), walks, splits_totals: plan.lanes == 1, totals: Vec::new() };
    pass.region(func.body());
    Some(pass.copier.out.finish())
}

struct Stripper<'a> {
    copier: Copier<'a>,
    walks: FxHashMap<Label, (Walk, usize)>,
    splits_totals: bool,
    /// Those of the strip that is being emitted.
    totals: Vec<Total>,
}

/// An integer that a loop only gathers, such as a sum. Each iteration of a strip has its own part of it.
struct Total {
    /// Which parameter it is, and the source's next value for that.
    index: usize,
    next: Value,
    op: BinaryOp,
    /// The parts of all iterations but the last, which has the parameter.
    parts: Args,
}

impl Total {
    fn with(&self, out: &mut Folder, last_part: Value) -> Value {
        self.parts.iter().fold(last_part, |total, &part| out.binary(self.op, total, part))
    }
}

impl<'a> Rewrite<'a> for Stripper<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn inst(&mut self, value: Value) {
        let from = self.copier.from;
        let Some((label, (walk, length))) =
            from[value].op.construct().and_then(|label| self.walks.remove_entry(&label))
        else {
            return self.copy(value);
        };
        let (initial, written) = (self.copier.args(value), self.written_in(label));
        let (done, rest) = (self.copier.out.open_block(), self.copier.out.open_block());
        self.copier.bind_label(label, done);
        self.strips(label, &walk, length, initial, rest);
        let remaining = self.copier.out.close();
        if self.copier.out.is_reachable() {
            let (_, params) = self.copier.out.open_loop(&remaining, &written);
            let next = self.iteration(label, &params, None);
            self.copier.out.repeat(&next);
            self.copier.out.close();
        }
        self.close(label);
    }

    fn outgoing(&mut self, _: Label, jump: Value) -> Args {
        let mut values = self.copier.args(jump);
        for (value, source) in values.iter_mut().zip(&self.copier.from[jump].args) {
            let total = self.totals.iter().find(|total| total.next == *source);
            total.into_iter().for_each(|total| *value = total.with(&mut self.copier.out, *value));
        }
        values
    }
}

impl Stripper<'_> {
    /// Emits the loop over strips, which leaves for `rest` with the parameters of the first iteration that it leaves out.
    fn strips(&mut self, label: Label, walk: &Walk, length: usize, mut initial: Args, rest: Label) {
        let (count, written) = (initial.len(), self.written_in(label));
        self.totals = if self.splits_totals { totals_of(self.copier.from, label, walk) } else { Vec::new() };
        for total in &self.totals {
            let (first, repeats) = (initial[total.index], matches!(total.op, BinaryOp::Add | BinaryOp::Xor));
            let neutral = if repeats { self.copier.out.int(self.copier.out.ty(first), 0) } else { first };
            initial.extend(std::iter::repeat_n(neutral, length - 1));
        }
        let (_, mut params) = self.copier.out.open_loop(&initial, &written);
        self.totals.iter_mut().zip(params[count..].chunks(length - 1)).for_each(|(it, parts)| it.parts = parts.into());
        params.truncate(count);
        let ends_early = self.ends_within(label, walk, &params, length - 1);
        self.copier.out.when(ends_early, |out| {
            let mut whole = params.clone();
            self.totals.iter().for_each(|total| whole[total.index] = total.with(out, params[total.index]));
            out.jump(rest, &whole);
        });
        for turn in 0..length - 1 {
            self.swap_parts(&mut params, turn);
            params = self.iteration(label, &params, Some(walk.position));
            self.swap_parts(&mut params, turn);
        }
        let mut next = self.iteration(label, &params, None);
        next.extend(self.totals.drain(..).flat_map(|total| total.parts));
        self.copier.out.repeat(&next);
        self.copier.out.close();
    }

    fn swap_parts(&mut self, params: &mut [Value], turn: usize) {
        self.totals.iter_mut().for_each(|total| std::mem::swap(&mut params[total.index], &mut total.parts[turn]));
    }

    /// Whether the loop may end in one of its next iterations. If the test holds in the first, its sides are as far
    /// apart as their unsigned difference, and nothing wraps before they meet.
    fn ends_within(&mut self, label: Label, walk: &Walk, params: &[Value], iterations: usize) -> Value {
        self.copier.bind_all(&self.copier.from[label].params, params);
        let (op, [low, high]) = (walk.test.0, [walk.test.1, walk.test.2].map(|side| self.copy_ahead(walk, side)));
        let out = &mut self.copier.out;
        let (holds, gap) = (out.compare(op, low, high), out.binary(BinaryOp::Sub, high, low));
        let near = if matches!(op, CompareOp::SLe | CompareOp::ULe) { CompareOp::ULt } else { CompareOp::ULe };
        let (fails, is_near) = (out.not(holds), out.compare_with(near, gap, walk.approach * (iterations as i64 - 1)));
        out.or(fails, is_near)
    }

    /// Copies a value that follows from the loop's counters, before its turn.
    fn copy_ahead(&mut self, walk: &Walk, value: Value) -> Value {
        let inst = &self.copier.from[value];
        if !walk.inside.contains(&value) || !inst.op.is_pure() {
            return self.copier.get(value);
        }
        inst.args.iter().for_each(|&arg| _ = self.copy_ahead(walk, arg));
        Copier::copy(&mut self.copier, value)
    }

    /// Copies the body but for the instruction at one position, and gives the next parameters.
    fn iteration(&mut self, label: Label, params: &[Value], skipped: Option<usize>) -> Args {
        let from = self.copier.from;
        let body = &from[label].body[..from[label].body.len() - 1];
        self.copier.bind_all(&from[label].params, params);
        self.region(&body[..skipped.unwrap_or(body.len())]);
        self.region(skipped.map_or(&[], |position| &body[position + 1..]));
        if self.copier.out.is_reachable() {
            self.copier.get_all(next_values(from, label).unwrap_or_default())
        } else {
            params.into()
        }
    }
}

fn totals_of(func: &Function, label: Label, walk: &Walk) -> Vec<Total> {
    use BinaryOp::*;
    let mut uses = FxHashMap::<Value, usize>::default();
    func.walk(label, &mut |user, inst| {
        // The exit may take the next value, to which the other parts are then added.
        let counted = inst.args.iter().filter(|&&arg| user != walk.exit.jump || func[arg].op == Op::Param(label));
        counted.for_each(|&arg| *uses.entry(arg).or_default() += 1);
    });
    let total = |(index, (&param, &next)): (usize, (&Value, &Value))| match func[next].op {
        Op::Binary(op @ (Add | And | Or | Xor | SMin | SMax | UMin | UMax)) => {
            let is_only_gathered = func[next].args.contains(&param) && uses[&param] == 1 && uses[&next] == 1;
            (is_only_gathered && func.ty(param).is_int()).then(|| Total { index, next, op, parts: Args::new() })
        }
        _ => None,
    };
    let next = next_values(func, label).unwrap_or_default();
    func[label].params.iter().zip(next).enumerate().filter_map(total).collect()
}
