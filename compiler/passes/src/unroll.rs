//! Unrolls loops whose iterations can be counted, and rotates the rest.
//!
//! A loop is counted by running it on the constants at hand, inner loops included, which also tells how many
//! instructions would remain after folding. It gets more room where unrolling makes private arrays' indices constant,
//! because those arrays can then live in registers.

use jetcl_ir::{EntityRef, Function, Label, Op, Space, Value, eval};
use smallvec::SmallVec;

use crate::induction::bounded_counter;
use crate::rewrite::next_values;
use crate::rotate::rotate_loop;
use crate::{Copier, Rewrite, memory};

/// How many instructions unrolling may make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoopBudget {
    /// Of one loop.
    pub plain: usize,
    /// Of one loop that indexes a private array by its counter.
    pub over_array: usize,
    /// Of one loop that holds a barrier.
    pub with_barrier: usize,
    /// Of all loops together.
    pub total: usize,
}

pub fn optimize_loops(func: &Function, budget: LoopBudget) -> Function {
    let mut unroller = Unroller { copier: Copier::new(func), budget, known: vec![None; func.insts.len()], paid: false };
    unroller.region(func.body());
    unroller.copier.out.finish()
}

struct Unroller<'a> {
    copier: Copier<'a>,
    budget: LoopBudget,
    /// The trial run's values.
    known: Vec<Option<u64>>,
    /// Whether an enclosing loop's count included the loops inside it.
    paid: bool,
}

impl<'a> Rewrite<'a> for Unroller<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn inst(&mut self, value: Value) {
        match self.copier.from[value].op {
            Op::Loop(label) => {
                if self.unroll(label, value).is_none() {
                    let paid = std::mem::replace(&mut self.paid, false);
                    rotate_loop(self, label, value)
                        .or_else(|| self.peel(label, value))
                        .unwrap_or_else(|| self.copy(value));
                    self.paid = paid;
                }
            }
            _ => {
                self.copy(value);
                self.note_constants(value);
            }
        }
    }
}

impl Unroller<'_> {
    /// Tells later trial runs which values have turned out constant.
    fn note_constants(&mut self, value: Value) {
        let from = self.copier.from;
        let own = [value];
        let defined = from[value].op.construct().map_or(&own[..], |label| &from[label].results);
        if self.copier.out.is_reachable() {
            for &value in defined {
                let copy = self.copier.get(value);
                self.known[value.index()] = self.copier.out.func().constant(copy);
            }
        }
    }

    fn unroll(&mut self, label: Label, head: Value) -> Option<()> {
        let from = self.copier.from;
        let next = next_values(from, label)?;
        let counted = self.count(label, head);
        // What the trial learned of the loop's values holds for one iteration only.
        forget_loop(from, &mut self.known, label, head);
        let (iterations, size) = counted.or_else(|| self.count_at_most(label, head))?;
        if !self.paid || counted.is_none() {
            self.budget.total = self.budget.total.saturating_sub(size);
        }
        let paid = std::mem::replace(&mut self.paid, counted.is_some());
        let block = self.copier.out.open_block();
        self.copier.bind_label(label, block);
        let mut params = self.copier.args(head);
        let body = &from[label].body[..from[label].body.len() - 1];
        for _ in 0..iterations {
            self.copier.bind_all(&from[label].params, &params);
            for (param, copy) in from[label].params.iter().zip(&params) {
                self.known[param.index()] = self.copier.out.func().constant(*copy);
            }
            self.region(body);
            if !self.copier.out.is_reachable() {
                break;
            }
            params = self.copier.get_all(next);
        }
        self.copier.out.builder.unreachable();
        self.close(label);
        self.note_constants(head);
        self.paid = paid;
        Some(())
    }

    /// Runs the first iteration of a loop that corrects an index, such as `do { reflect } while (outside)`, before it.
    /// That one is usually the last, and its tests can then be guards.
    fn peel(&mut self, label: Label, head: Value) -> Option<()> {
        let (from, mut is_arithmetic) = (self.copier.from, true);
        let (next, body) = (next_values(from, label)?, &from[label].body);
        from.walk(label, &mut |_, inst| {
            is_arithmetic &= inst.op.is_pure() || inst.op.is_terminator() || matches!(inst.op, Op::If(_));
        });
        // What an earlier peeling left starts from a choice.
        let is_index =
            |&first: &Value| from.ty(first).is_int() && !matches!(from[first].op, Op::Select | Op::Result(_));
        let is_small = from.size(label) <= self.budget.plain.min(self.budget.total) / 4;
        (is_arithmetic
            && is_small
            && from[head].args.iter().all(is_index)
            && bounded_counter(&mut self.copier, label, head).is_none())
        .then_some(())?;
        self.budget.total -= from.size(label);
        let (block, initial) = (self.copier.out.open_block(), self.copier.args(head));
        self.copier.bind_label(label, block);
        self.copier.bind_all(&from[label].params, &initial);
        self.copier.region(&body[..body.len() - 1]);
        if self.copier.out.is_reachable() {
            let second = self.copier.get_all(next);
            let (_, params) = self.copier.out.open_loop(&second, &[]);
            self.copier.bind_all(&from[label].params, &params);
            self.copier.region(body);
            self.copier.out.close();
        }
        self.close(label);
        Some(())
    }

    /// How often a loop's body starts, and its unrolled size, if that is worth it.
    fn count(&mut self, label: Label, head: Value) -> Option<(usize, usize)> {
        let LoopBudget { plain, over_array, with_barrier, total } = self.budget;
        let most = plain.max(over_array).max(with_barrier).min(if self.paid { usize::MAX } else { total });
        let (func, known) = (self.copier.from, &mut self.known);
        let mut trial = Trial {
            func,
            known,
            size: 0,
            most,
            steps: 8 * most,
            passed: None,
            indexes_array: false,
            has_barrier: false,
        };
        let (iterations, _) = trial.run_loop(label, head)??;
        let limits = [(true, plain), (trial.indexes_array, over_array), (trial.has_barrier, with_barrier)];
        let fits = limits.iter().any(|&(applies, limit)| applies && trial.size <= limit);
        (fits || self.paid || iterations <= 2).then_some((iterations, trial.size))
    }

    /// The same for a loop that is only known to end within some iterations. Its copies keep their exits.
    fn count_at_most(&mut self, label: Label, head: Value) -> Option<(usize, usize)> {
        let most = self.budget.plain.min(self.budget.total);
        let iterations = bounded_counter(&mut self.copier, label, head)?.iterations.min(most as u64 + 3) as usize;
        let size = iterations * self.copier.from.size(label);
        (size <= if iterations <= 2 { self.budget.total } else { most }).then_some((iterations, size))
    }
}

fn forget_loop(func: &Function, known: &mut [Option<u64>], label: Label, head: Value) {
    let mut forget = |value: Value| {
        known[value.index()] = None;
        if let Some(label) = func[value].op.construct() {
            func[label].params.iter().chain(&func[label].results).for_each(|value| known[value.index()] = None);
        }
    };
    forget(head);
    func.walk(label, &mut |value, _| forget(value));
}

/// A run on constants, which gives up with `None` when it grows too large.
struct Trial<'a> {
    func: &'a Function,
    known: &'a mut [Option<u64>],
    size: usize,
    most: usize,
    steps: usize,
    /// The outermost construct that a decided `if` could have left in this iteration.
    passed: Option<Label>,
    indexes_array: bool,
    has_barrier: bool,
}

/// How a region ends.
#[derive(Clone, Copy)]
struct Ending {
    /// The jump that ends it on the path where no undecided jump is taken.
    jump: Value,
    /// The outermost construct that an undecided jump names.
    undecided: Option<Label>,
}

impl Trial<'_> {
    fn get(&self, value: Value) -> Option<u64> {
        self.func.constant(value).or(self.known[value.index()])
    }

    fn pass(&mut self, receivers: &[Value], jump: Value) {
        let values: SmallVec<[Option<u64>; 8]> = self.func[jump].args.iter().map(|&arg| self.get(arg)).collect();
        receivers.iter().zip(values).for_each(|(receiver, value)| self.known[receiver.index()] = value);
    }

    /// Gives the inner `None` for a loop that cannot be counted, as an iteration decided none of its exits.
    fn run_loop(&mut self, label: Label, head: Value) -> Option<Option<(usize, Ending)>> {
        let (construct, mut jump, mut undecided, outer) = (&self.func[label], head, None, self.passed);
        for iterations in 1.. {
            self.pass(&construct.params, jump);
            self.passed = None;
            let ending = self.run(&construct.body)?;
            let is_tested = std::mem::replace(&mut self.passed, outer).is_some_and(|target| target <= label);
            (jump, undecided) = (ending.jump, outermost(undecided, ending.undecided));
            if self.func[jump].op != Op::Continue(label) {
                return Some(Some((iterations, Ending { jump, undecided })));
            } else if !is_tested {
                break;
            }
        }
        Some(None)
    }

    /// Passes over a loop that stays one. Gives the outermost construct that it may leave.
    fn skip_loop(&mut self, label: Label, head: Value) -> Option<Label> {
        forget_loop(self.func, self.known, label, head);
        let mut target = None;
        self.func.walk(label, &mut |value, _| target = outermost(target, self.target(value)));
        target.filter(|&target| target < label)
    }

    fn run_branch(&mut self, taken: &[Value], other: &[Value]) -> Option<Ending> {
        self.passed = outermost(self.passed, other.last().and_then(|&jump| self.target(jump)));
        self.run(taken)
    }

    fn run(&mut self, region: &[Value]) -> Option<Ending> {
        let (func, mut undecided) = (self.func, None);
        for &value in region {
            self.steps = self.steps.checked_sub(1).filter(|_| self.size <= self.most)?;
            let inst = &func[value];
            let Some(label) = inst.op.construct() else {
                if inst.op.is_terminator() {
                    return Some(Ending { jump: value, undecided });
                }
                self.evaluate(value);
                continue;
            };
            let ending = match (inst.op, inst.args.first().and_then(|&condition| self.get(condition))) {
                (Op::Loop(_), _) => match self.run_loop(label, value)? {
                    Some((_, ending)) => ending,
                    None => {
                        undecided = outermost(undecided, self.skip_loop(label, value));
                        continue;
                    }
                },
                (Op::If(_), Some(0)) => self.run_branch(&func[label].otherwise, &func[label].body)?,
                (Op::If(_), Some(_)) => self.run_branch(&func[label].body, &func[label].otherwise)?,
                (Op::If(_), None) => {
                    let endings = [self.run(&func[label].body)?, self.run(&func[label].otherwise)?];
                    self.size += 1;
                    let targets = endings.iter().flat_map(|ending| [ending.undecided, self.target(ending.jump)]);
                    undecided = outermost(undecided, targets.flatten().min().filter(|&target| target < label));
                    func[label].results.iter().for_each(|result| self.known[result.index()] = None);
                    continue;
                }
                _ => self.run(&func[label].body)?,
            };
            undecided = outermost(undecided, ending.undecided.filter(|&target| target < label));
            if ending.undecided.is_some_and(|target| target <= label) {
                // An undecided jump may have ended this construct, so the run goes on after it, knowing nothing.
                undecided = outermost(undecided, self.target(ending.jump).filter(|&target| target < label));
                func[label].results.iter().for_each(|result| self.known[result.index()] = None);
            } else if func[ending.jump].op == Op::Break(label) {
                self.pass(&func[label].results, ending.jump);
            } else {
                return Some(Ending { jump: ending.jump, undecided });
            }
        }
        None
    }

    fn target(&self, jump: Value) -> Option<Label> {
        if let Op::Break(label) = self.func[jump].op { Some(label) } else { None }
    }

    fn evaluate(&mut self, value: Value) {
        let (func, inst) = (self.func, &self.func[value]);
        let bits: Option<SmallVec<[u64; 4]>> = inst.args.iter().map(|&arg| self.get(arg)).collect();
        let result =
            bits.zip(inst.args.last()).and_then(|(bits, &last)| eval::lane(inst.op, func.ty(last), inst.ty, &bits));
        let is_decided_choice = inst.op == Op::Select && self.get(inst.args[0]).is_some();
        let is_counted_offset = inst.op == Op::PtrAdd && self.get(inst.args[1]).is_some();
        self.known[value.index()] = result;
        self.size += usize::from(result.is_none() && !is_decided_choice && !is_counted_offset);
        self.has_barrier |= inst.op == Op::Barrier;
        if is_counted_offset && func.constant(inst.args[1]).is_none() {
            let root = func[memory::root(func, value)].op;
            self.indexes_array |= matches!(root, Op::SlotAddr(slot) if func.slots[slot].space == Space::Private);
        }
    }
}

/// Labels are numbered in the order that they open, so the least of two enclosing ones is the outer.
fn outermost(a: Option<Label>, b: Option<Label>) -> Option<Label> {
    a.into_iter().chain(b).min()
}
