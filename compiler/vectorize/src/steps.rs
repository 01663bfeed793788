//! Estimates how each value changes from one work-item to the next in each dimension. It guides choices only; no result
//! depends on it.

use jetcl_ir::{Args, BinaryOp, ConvertOp, EntityRef, Function, Inst, Label, Op, Query, Value};
use jetcl_passes::memory::has_effect;

use crate::shapes::Shapes;

/// From the most regular to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Step {
    Fixed(i64),
    /// By a constant, but where something like a clamp or a remainder steps in.
    Mostly(i64),
    /// By an amount that depends on the launch.
    Even,
    /// By some function of the ids.
    Smooth,
    /// By what is in memory.
    Scattered,
}

pub(crate) const STILL: Step = Step::Fixed(0);

pub(crate) struct Steps(Vec<[Step; 3]>);

impl Steps {
    pub fn of(func: &Function, shapes: &Shapes) -> Steps {
        let mut steps = Steps(
            func.insts.keys().map(|value| [if shapes.varies(value) { Step::Scattered } else { STILL }; 3]).collect(),
        );
        steps.visit(func, shapes, Label::BODY, &mut vec![Args::new(); func.constructs.len()]);
        steps
    }

    /// Gives whether a branch in the construct depends on what is in memory. `breaks` collects each construct's.
    fn visit(&mut self, func: &Function, shapes: &Shapes, label: Label, breaks: &mut [Args]) -> bool {
        let mut is_erratic = false;
        for value in func[label].insts() {
            let inst = &func[value];
            if let Some(inner) = inst.op.construct() {
                if inst.op == Op::Loop(inner) && self.only_corrects(func, inner, &inst.args) {
                    func[inner]
                        .params
                        .iter()
                        .zip(&inst.args)
                        .for_each(|(&param, &first)| self.join(func, param, [first]));
                }
                let is_chosen_by_data =
                    inst.op == Op::If(inner) && self.0[inst.args[0].index()].contains(&Step::Scattered);
                if self.visit(func, shapes, inner, breaks) || is_chosen_by_data {
                    is_erratic = true;
                    continue;
                }
                for (index, &result) in func[inner].results.iter().enumerate() {
                    self.join(func, result, breaks[inner.index()].iter().map(|&jump| func[jump].args[index]));
                }
            } else if let Op::Break(target) = inst.op {
                breaks[target.index()].push(value);
            } else if shapes.varies(value) {
                self.0[value.index()] = [0, 1, 2].map(|axis| self.derive(func, inst, axis));
            }
        }
        is_erratic
    }

    /// Whether a loop is like one that reflects an index into its range.
    fn only_corrects(&self, func: &Function, label: Label, initial: &[Value]) -> bool {
        const LARGEST: usize = 64;
        let (mut size, mut reads) = (0, false);
        func.walk(label, &mut |_, inst| {
            (size, reads) = (size + 1, reads || has_effect(inst.op) || matches!(inst.op, Op::Load(_)))
        });
        size <= LARGEST && !reads && initial.iter().all(|first| !self.0[first.index()].contains(&Step::Scattered))
    }

    /// A varying parameter or result is a choice among the values that it is passed.
    fn join(&mut self, func: &Function, receiver: Value, passed: impl IntoIterator<Item = Value, IntoIter: Clone>) {
        let passed = passed.into_iter();
        // Uniform values, which lanes pass at different times, say nothing of where a work-item is.
        let is_placed = passed.clone().any(|value| self.0[value.index()] != [STILL; 3]);
        self.0[receiver.index()] = [0, 1, 2].map(|axis| {
            let (own, steps) = (self.get(receiver, axis), passed.clone().map(|value| self.get(value, axis)));
            match steps.clone().max() {
                _ if own == STILL => own,
                Some(worst) if worst < Step::Scattered && func.ty(receiver).is_bool() => Step::Smooth,
                Some(worst) if worst < Step::Even && is_placed => steps.fold(STILL, Step::or),
                _ => own,
            }
        });
    }

    pub fn get(&self, value: Value, axis: usize) -> Step {
        self.0[value.index()][axis]
    }

    /// Whether a value is a sum of multiples of the ids.
    pub fn is_affine(&self, value: Value) -> bool {
        self.0[value.index()].iter().all(|step| matches!(step, Step::Fixed(_) | Step::Even))
    }

    /// The same, but for where a clamp or a remainder steps in.
    pub fn is_mostly_affine(&self, value: Value) -> bool {
        self.0[value.index()].iter().all(|&step| step <= Step::Even)
    }

    fn derive(&self, func: &Function, inst: &Inst, axis: usize) -> Step {
        use BinaryOp::*;
        let arg = |index: usize| self.get(inst.args[index], axis);
        let constant = || func.constant(inst.args[1]).map(|bits| inst.ty.signed(bits));
        let worst = inst.args.iter().map(|&arg| self.get(arg, axis)).filter(|&step| step != STILL).max();
        match (inst.op, worst) {
            (Op::Query(Query::GlobalId | Query::LocalId, dimension), _) => {
                Step::Fixed((usize::from(dimension) == axis).into())
            }
            (Op::Query(Query::Lane, _), _) => Step::Fixed(1),
            (Op::Atomic(..) | Op::Call(_), _) => Step::Scattered,
            (Op::Load(access), _) if access.space == jetcl_ir::Space::Private => Step::Scattered,
            (_, None) => STILL,
            (Op::Binary(Add) | Op::PtrAdd, _) => arg(0).plus(arg(1)),
            (Op::Binary(Sub), _) => arg(0).plus(arg(1).times(-1)),
            (Op::PtrIndex(scale), _) => arg(0).plus(arg(1).times(scale.into())),
            (Op::Binary(Mul), _) if constant().is_some() => arg(0).times(constant().unwrap_or(1)),
            (Op::Binary(Shl), _) if constant().is_some() => arg(0).times(1 << constant().unwrap_or(0).min(40)),
            (Op::Binary(Mul), Some(step @ (Step::Fixed(_) | Step::Mostly(_) | Step::Even)))
                if arg(0) == STILL || arg(1) == STILL =>
            {
                if step == Step::Mostly(0) {
                    step
                } else {
                    Step::Even
                }
            }
            (Op::Convert(ConvertOp::SignExtend | ConvertOp::ZeroExtend | ConvertOp::Truncate), Some(step)) => step,
            (
                Op::Binary(LShr | AShr | UDiv | SDiv | UMulHigh | SMulHigh),
                Some(Step::Fixed(1..=4) | Step::Mostly(0..=4)),
            ) => Step::Mostly(0),
            (
                Op::Binary(SMin | SMax | UMin | UMax | URem | SRem | And),
                Some(Step::Fixed(step) | Step::Mostly(step)),
            ) => Step::Mostly(step),
            (Op::Load(_), _) => Step::Scattered,
            (Op::Select, _) if arg(1).max(arg(2)) < Step::Even && arg(0) != Step::Scattered => arg(1).or(arg(2)),
            (_, Some(step)) => step.max(Step::Smooth),
        }
    }
}

impl Step {
    fn plus(self, other: Step) -> Step {
        match (self, other) {
            (Step::Fixed(a), Step::Fixed(b)) => Step::Fixed(a.wrapping_add(b)),
            (Step::Fixed(a) | Step::Mostly(a), Step::Fixed(b) | Step::Mostly(b)) => Step::Mostly(a.wrapping_add(b)),
            _ => self.max(other),
        }
    }

    /// Of a choice between two values that step by constants. One that goes forward is the likelier.
    fn or(self, other: Step) -> Step {
        let amount = |step| if let Step::Fixed(amount) | Step::Mostly(amount) = step { amount } else { 0 };
        Step::Mostly(std::cmp::min_by_key(amount(self), amount(other), |&amount| (amount == 0, amount < 0)))
    }

    fn times(self, factor: i64) -> Step {
        match self {
            Step::Fixed(step) => Step::Fixed(step.wrapping_mul(factor)),
            Step::Mostly(step) => Step::Mostly(step.wrapping_mul(factor)),
            other => other,
        }
    }
}
