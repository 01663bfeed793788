//! Runs loops in which each work-item walks along its own row of memory several iterations at a time.
//!
//! One iteration's accesses are a gather. Those of a strip of iterations are a short vector per work-item and a
//! transposition, which costs a fifth as much. Before each strip the loop's test is run ahead; if the loop would end
//! within the strip, the original loop does the rest.

use jetcl_ir::{Args, BinaryOp, Function, Label, Op, Space, Value};
use jetcl_passes::{Copier, Exit, Rewrite, next_values};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Plan;
use crate::shapes::Shapes;
use crate::steps::{Step, Steps};

const LARGEST_STRIP: usize = 600;
const LARGEST_TEST: usize = 6;

/// A loop that can run in strips.
pub(crate) struct Walk {
    exit: Exit,
    /// Where the exit stands in the body.
    position: usize,
    /// The instructions that compute the test from the loop's counters.
    test: Vec<Value>,
    size: usize,
    /// The accesses that move a few elements in each iteration, and how many.
    pub accesses: FxHashMap<Value, i64>,
}

impl Walk {
    pub fn of(func: &Function, shapes: &Shapes, label: Label) -> Option<Walk> {
        let (construct, next) = (&func[label], next_values(func, label)?);
        let (mut inside, mut is_innermost) = (construct.params.iter().copied().collect::<FxHashSet<_>>(), true);
        func.walk(label, &mut |value, inst| {
            is_innermost &= !matches!(inst.op, Op::Loop(_) | Op::Barrier);
            inside.insert(value);
            inside.extend(inst.op.construct().into_iter().flat_map(|inner| func[inner].results.iter().copied()));
        });
        let (exit, position) = Exit::only_one(func, label)
            .filter(|_| is_innermost && !shapes.diverges(label) && !shapes.is_left_early(label))?;
        let (mut test, mut pending) = (Vec::new(), vec![exit.condition]);
        while let Some(value) = pending.pop().filter(|_| test.len() <= LARGEST_TEST) {
            if inside.contains(&value) && !test.contains(&value) {
                match construct.params.iter().position(|&param| param == value) {
                    Some(index) => pending.push(next[index]),
                    None => pending.extend(func[value].op.is_pure().then_some(&func[value].args)?),
                }
                test.push(value);
            }
        }
        let (mut accesses, is_short) = (FxHashMap::default(), test.len() <= LARGEST_TEST);
        for &value in &construct.body {
            if let Op::Load(access) | Op::Store(access) = func[value].op
                && let Some(step @ 1..) =
                    step_per_iteration(func, &inside, label, func[value].args[0], 12).map(i64::abs)
                && access.space != Space::Private
                && step <= 8 * i64::from(access.bytes)
            {
                accesses.insert(value, (step / i64::from(access.bytes.max(4))).max(1));
            }
        }
        let test = construct.body.iter().copied().filter(|value| test.contains(value)).collect();
        is_short.then_some(Walk { exit, position, test, size: inside.len(), accesses })
    }

    /// How many iterations a strip should have, if any access gains.
    fn strip_length(&self, func: &Function, steps: &Steps, axis: usize, lanes: u8) -> Option<usize> {
        let gains = self.accesses.iter().filter(|(access, _)| is_far_apart(steps.get(func[**access].args[0], axis)));
        let length =
            gains.map(|(_, &elements)| (i64::from(lanes) / elements) as usize).max()?.min(LARGEST_STRIP / self.size);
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

fn step_per_iteration(
    func: &Function,
    inside: &FxHashSet<Value>,
    label: Label,
    value: Value,
    depth: u32,
) -> Option<i64> {
    let inst = &func[value];
    let step = |index: usize| step_per_iteration(func, inside, label, inst.args[index], depth.checked_sub(1)?);
    let constant = |inst: &jetcl_ir::Inst| func.constant(inst.args[1]).map(|bits| inst.ty.signed(bits));
    let step = match inst.op {
        _ if !inside.contains(&value) => 0,
        Op::Param(_) => {
            let next = &func[next_values(func, label)?[func[label].params.iter().position(|&param| param == value)?]];
            (next.op == Op::Binary(BinaryOp::Add) && next.args[0] == value).then(|| constant(next))??
        }
        Op::Binary(BinaryOp::Add) | Op::PtrAdd => step(0)? + step(1)?,
        Op::PtrIndex(scale) => step(0)? + step(1)? * i64::from(scale),
        Op::Binary(BinaryOp::Mul) => step(0)?.checked_mul(constant(inst)?)?,
        Op::Binary(BinaryOp::Shl) => step(0)? << constant(inst)?.min(32),
        Op::Convert(_) if inst.ty.is_int() => step(0)?,
        _ => return None,
    };
    (step.unsigned_abs() < 1 << 20).then_some(step)
}

pub(crate) fn run_in_strips(func: &Function, plan: &Plan) -> Option<Function> {
    let (shapes, mut walks) = (Shapes::along(func, plan.tile_dimensions()), FxHashMap::default());
    let steps = Steps::of(func, &shapes);
    func.walk(Label::BODY, &mut |_, inst| {
        if let Op::Loop(label) = inst.op
            && let Some(walk) = Walk::of(func, &shapes, label)
            && let Some(length) = walk.strip_length(func, &steps, plan.axes[0], plan.lanes)
        {
            walks.insert(label, (walk, length));
        }
    });
    walks.keys().next()?;
    let mut pass = Stripper { copier: Copier::new(func), walks };
    pass.region(func.body());
    Some(pass.copier.out.finish())
}

struct Stripper<'a> {
    copier: Copier<'a>,
    walks: FxHashMap<Label, (Walk, usize)>,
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
        let (_, params) = self.copier.out.open_loop(&initial, &written);
        let ends_early = self.ends_within(label, &walk, &params, length - 1);
        self.copier.out.jump_if(ends_early, rest, &params);
        let next = (1..=length)
            .fold(params, |params, count| self.iteration(label, &params, (count < length).then_some(walk.position)));
        self.copier.out.repeat(&next);
        self.copier.out.close();
        let remaining = self.copier.out.close();
        if self.copier.out.is_reachable() {
            let (_, params) = self.copier.out.open_loop(&remaining, &written);
            let next = self.iteration(label, &params, None);
            self.copier.out.repeat(&next);
            self.copier.out.close();
        }
        self.close(label);
    }
}

impl Stripper<'_> {
    fn ends_within(&mut self, label: Label, walk: &Walk, params: &[Value], iterations: usize) -> Value {
        let (from, copier) = (self.copier.from, &mut self.copier);
        let (mut params, mut ends) = (Args::from_slice(params), copier.out.boolean(false));
        for _ in 0..iterations {
            copier.bind_all(&from[label].params, &params);
            walk.test.iter().for_each(|&value| _ = copier.copy(value));
            let condition = copier.get(walk.exit.condition);
            let leaves = if walk.exit.leaves_on { condition } else { copier.out.not(condition) };
            ends = copier.out.or(ends, leaves);
            // The test reads no other parameter.
            for (param, &next) in params.iter_mut().zip(next_values(from, label).unwrap_or_default()) {
                if walk.test.contains(&next)
                    || from[next].op.is_constant()
                    || copier.copied(next).is_some_and(|copy| copier.out.builder.is_visible(copy))
                {
                    *param = copier.get(next);
                }
            }
        }
        ends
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
