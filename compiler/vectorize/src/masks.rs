//! Makes the control flow in each `EachItem` uniform, by turning divergent branches into masks. The code stays scalar:
//! a mask is a `bool`, and `Any` asks about all the lanes that run in step.
//!
//! A break of a divergent construct *parks* its lanes: it notes their results, and the other lanes go on. Real control
//! goes to the *landing*, the end of the innermost divergent region, and does so too wherever no lane is left. Only
//! effects and results are masked. Lanes that are off compute garbage, which is harmless as nothing traps.

use jetcl_ir::{Args, BinaryOp, EntityRef, Function, Label, Op, Query, Space, Type, UnaryOp, Value};
use jetcl_passes::{Copier, Exit, Rewrite, next_values};
use rustc_hash::FxHashMap;

use crate::Plan;
use crate::shapes::Shapes;
use crate::steps::Steps;

/// Code that costs more than this many simple instructions is worth a test and a branch to skip.
const WORTH_SKIPPING: usize = 14;

/// If the plan speculates, a loop whose lanes all leave at about the same time first runs without masks.
pub(crate) fn linearize(func: &Function, plan: &Plan) -> Function {
    let shapes = Shapes::along(func, plan.tile_dimensions());
    let steps = plan.speculates.then(|| Steps::of(func, &shapes));
    let carried = vec![0; func.constructs.len()];
    let (state, open, landings, unchanged) = Default::default();
    let mut masker = Masker {
        copier: Copier::new(func),
        shapes,
        steps,
        state,
        open,
        landings,
        carried,
        unchanged,
        gated: FxHashMap::default(),
        loop_depth: 0,
    };
    masker.region(func.body());
    masker.copier.out.finish()
}

struct Masker<'a> {
    copier: Copier<'a>,
    shapes: Shapes,
    steps: Option<Steps>,
    /// The mask, then for each open divergent construct the lanes parked there and their results. Empty outside an
    /// `EachItem`.
    state: Vec<Value>,
    open: Vec<Open>,
    /// The copies that control lands after, with how much of the state each carries.
    landings: Vec<(Label, usize)>,
    /// How much of the state each uniform construct carries.
    carried: Vec<usize>,
    /// The state that each open uniform construct started with, if it carries none because no lane can leave it.
    unchanged: Vec<(Label, Vec<Value>)>,
    /// The masks that are some lanes and a uniform condition, which a branch can test instead.
    gated: FxHashMap<Value, (Value, Value)>,
    loop_depth: u32,
}

/// A divergent construct.
struct Open {
    label: Label,
    /// Where its part of the state starts.
    start: usize,
    entry_mask: Value,
    loop_depth: u32,
    has_parked: bool,
    /// For each result, the loop parameter that can hold it, as lanes leave with that parameter's next value.
    holders: Vec<Option<usize>>,
    /// The same where lanes leave with the parameter as it is, which then stops changing for them.
    frozen: Vec<Option<usize>>,
}

impl<'a> Rewrite<'a> for Masker<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn region(&mut self, region: &'a [Value]) {
        for (position, &value) in region.iter().enumerate() {
            if !self.copier.out.is_reachable() {
                break;
            }
            self.copier.locate(value);
            self.inst(value);
            if self.copier.from[value].op.construct().is_some_and(|label| self.shapes.loses_items(label)) {
                self.skip_if_costly(&region[position + 1..]);
            }
        }
    }

    fn inst(&mut self, value: Value) {
        let from = self.copier.from;
        match from[value].op {
            Op::EachItem(label) => self.each_item(label),
            _ if self.state.is_empty() => self.copy(value),
            Op::Block(label) if self.shapes.diverges(label) => {
                self.enter(label);
                self.landing(|masker| masker.region(&from[label].body));
                self.leave();
            }
            Op::If(label) if self.shapes.diverges(label) => self.divergent_if(label, value),
            Op::Loop(label) => {
                self.require_lanes();
                if self.shapes.diverges(label) {
                    self.divergent_loop(label, value)
                } else {
                    self.uniform_construct(label, value)
                }
            }
            Op::Block(label) | Op::If(label) => self.uniform_construct(label, value),
            Op::Break(label) if self.shapes.diverges(label) => {
                self.park(label, value, self.state[0]);
                self.land();
            }
            Op::Continue(label) => {
                // A uniform loop that has lost its lanes might never end.
                if self.shapes.loses_items(label) {
                    self.require_lanes();
                }
                self.copy(value);
            }
            // Only lanes that are off can get here.
            Op::Unreachable if !self.landings.is_empty() => self.land(),
            _ => self.operation(value),
        }
    }

    fn carry(&mut self, label: Label, values: &mut Args) {
        values.extend_from_slice(&self.state[..self.carried[label.index()]]);
    }

    fn receive(&mut self, label: Label, values: &[Value]) {
        // The state has gone through inner constructs, whose copies of it are not visible here.
        let values = self.unchanged.last().filter(|(open, _)| *open == label).map_or(values, |(_, state)| state);
        self.state[..values.len()].copy_from_slice(values);
    }
}

impl Masker<'_> {
    fn each_item(&mut self, label: Label) {
        let (from, copy) = (self.copier.from, self.copier.out.open_each_item());
        self.copier.bind_label(label, copy);
        self.state.push(self.copier.out.emit(Op::Query(Query::Active, 0), Type::BOOL, &[]));
        if self.shapes.diverges(label) {
            self.enter(label);
            self.landing(|masker| masker.region(&from[label].body));
            self.leave();
        } else {
            self.region(&from[label].body);
        }
        self.state.clear();
        self.copier.out.close();
    }

    fn uniform_construct(&mut self, label: Label, head: Value) {
        let is_loop = u32::from(self.copier.from[head].op == Op::Loop(label));
        if self.shapes.loses_items(label) {
            self.carried[label.index()] = self.state.len();
        } else {
            self.unchanged.push((label, self.state.clone()));
        }
        self.loop_depth += is_loop;
        self.copy(head);
        self.loop_depth -= is_loop;
        self.unchanged.pop_if(|(open, _)| *open == label);
    }

    /// An instruction that does not jump. Effects get the mask as their last operand.
    fn operation(&mut self, value: Value) {
        let (inst, mut args, mask) = (&self.copier.from[value], self.copier.args(value), self.state[0]);
        match inst.op {
            Op::Load(_) if !self.shapes.varies(inst.args[0]) => self.require_lanes(),
            Op::Load(access) | Op::Store(access) => {
                // So that the widener may trust a uniform index in a private array.
                if access.space == Space::Private {
                    self.require_lanes();
                }
                args.push(mask);
            }
            Op::Atomic(..) | Op::Call(_) => args.push(mask),
            Op::SubGroupBallot => args[0] = self.copier.out.and(args[0], mask),
            Op::SubGroupScan(..) => args[0] = self.copier.out.select(mask, args[0], args[1]),
            _ => return self.copy(value),
        }
        let copy = self.copier.out.emit(inst.op, inst.ty, &args);
        self.copier.bind(value, copy);
    }

    fn divergent_if(&mut self, label: Label, head: Value) {
        let (from, entry) = (self.copier.from, self.state[0]);
        let (construct, condition) = (&from[label], self.copier.get(from[head].args[0]));
        self.enter(label);
        if !self.shapes.varies(from[head].args[0]) {
            self.landing(|masker| {
                let before = masker.state.clone();
                masker.copier.out.open_if(condition);
                masker.region(&construct.body);
                masker.copier.out.otherwise();
                masker.state = before;
                masker.region(&construct.otherwise);
                masker.copier.out.close();
            });
            return self.leave();
        }
        let mut arms = [(true, &construct.body), (false, &construct.otherwise)];
        // A lone break can note results for all the lanes here, as those that do not take it will note their own later.
        arms.sort_by_key(|(_, region)| {
            region.len() > 1 || from[region[0]].op == Op::Break(label) && construct.results.is_empty()
        });
        for (position, (holds, region)) in arms.into_iter().enumerate() {
            self.state[0] = self.restrict(entry, from[head].args[0], holds);
            match from[region[0]].op {
                Op::Break(target) if position == 0 => self.park(target, region[0], entry),
                _ => self.landing(|masker| {
                    masker.skip_if_costly(region);
                    masker.region(region);
                }),
            }
        }
        self.leave();
    }

    /// The lanes of a mask in which a condition has some value. A uniform part of the condition is applied last.
    fn restrict(&mut self, mask: Value, condition: Value, holds: bool) -> Value {
        let inst = &self.copier.from[condition];
        match (inst.op, &inst.args[..]) {
            (Op::Unary(UnaryOp::Not), &[opposite]) => self.restrict(mask, opposite, !holds),
            (Op::Binary(op), &[a, b])
                if op == if holds { BinaryOp::And } else { BinaryOp::Or }
                    && !(self.shapes.varies(a) && self.shapes.varies(b)) =>
            {
                let (varying, uniform) = if self.shapes.varies(a) { (a, b) } else { (b, a) };
                let (lanes, all) = (self.restrict(mask, varying, holds), self.copier.out.boolean(true));
                let gate = self.restrict(all, uniform, holds);
                let gated = self.copier.out.and(lanes, gate);
                self.gated.insert(gated, (lanes, gate));
                gated
            }
            _ => {
                let copy = self.copier.get(condition);
                let lanes = if holds { copy } else { self.copier.out.not(copy) };
                self.copier.out.and(mask, lanes)
            }
        }
    }

    fn divergent_loop(&mut self, label: Label, head: Value) {
        let from = self.copier.from;
        let (construct, mut initial) = (&from[label], self.copier.args(head));
        let (next, exit) = (next_values(from, label), Exit::only_one(from, label));
        self.enter(label);
        if let (Some(next), Some((exit, _))) = (next, &exit) {
            let holds = |result: &Value| {
                (0..next.len()).find(|&index| next[index] == *result && self.shapes.varies(construct.params[index]))
            };
            self.open.last_mut().expect("just entered").holders = from[exit.jump].args.iter().map(holds).collect();
        }
        if exit.is_none() {
            self.open.last_mut().expect("just entered").frozen = self.unchanged_results(label);
        }
        self.loop_depth += 1;
        self.landing(|masker| {
            if let Some((exit, position)) = exit.filter(|(exit, _)| masker.is_worth_splitting(label, exit)) {
                initial = masker.unmasked_iterations(label, &initial, &exit, position);
                masker.require_lanes();
            }
            initial.extend_from_slice(&masker.state);
            let written = masker.written_in(label);
            let (_, params) = masker.copier.out.open_loop(&initial, &written);
            masker.copier.bind_all(&construct.params, &params);
            masker.state.copy_from_slice(&params[construct.params.len()..]);
            let open = masker.open.last().expect("the loop is open");
            for (result, frozen) in open.frozen.iter().enumerate() {
                frozen.iter().for_each(|&param| masker.state[open.start + 1 + result] = params[param]);
            }
            masker.region(&construct.body[..construct.body.len() - usize::from(next.is_some())]);
            if let Some(next) = next.filter(|_| masker.copier.out.is_reachable()) {
                masker.require_lanes();
                let mut next = masker.copier.get_all(next);
                let open = masker.open.last().expect("the loop is open");
                for (result, holder) in open.holders.iter().enumerate() {
                    holder.iter().for_each(|&param| next[param] = masker.state[open.start + 1 + result]);
                }
                for &param in open.frozen.iter().flatten() {
                    next[param] = masker.copier.out.select(masker.state[0], next[param], params[param]);
                }
                next.extend_from_slice(&masker.state);
                masker.copier.out.repeat(&next);
            }
            masker.copier.out.close();
        });
        self.loop_depth -= 1;
        self.leave();
    }

    /// For each result of a loop, the varying parameter that every exit passes for it.
    fn unchanged_results(&self, label: Label) -> Vec<Option<usize>> {
        let (from, mut common) = (self.copier.from, None::<Vec<Option<usize>>>);
        from.walk(label, &mut |_, inst| {
            if inst.op == Op::Break(label) {
                let param =
                    |arg: &Value| from[label].params.iter().position(|param| param == arg && self.shapes.varies(*arg));
                let common = common.get_or_insert_with(|| inst.args.iter().map(param).collect());
                common
                    .iter_mut()
                    .zip(&inst.args)
                    .for_each(|(common, arg)| *common = common.filter(|_| *common == param(arg)));
            }
        });
        common.unwrap_or_default()
    }

    fn is_worth_splitting(&self, label: Label, exit: &Exit) -> bool {
        let (from, test) = (self.copier.from, &self.copier.from[exit.condition]);
        let mut has_inner_loop = false;
        from.walk(label, &mut |_, inst| {
            has_inner_loop |= matches!(inst.op, Op::Loop(inner) if self.shapes.diverges(inner))
        });
        matches!(test.op, Op::Compare(_))
            && !has_inner_loop
            && !self.shapes.is_left_early(label)
            && next_values(from, label).is_some()
            && self.steps.as_ref().is_some_and(|steps| test.args.iter().all(|&side| steps.is_mostly_affine(side)))
    }

    /// Runs a loop for as long as no lane is off. Gives its parameters from there on.
    fn unmasked_iterations(&mut self, label: Label, initial: &[Value], exit: &Exit, position: usize) -> Args {
        let (from, written) = (self.copier.from, self.written_in(label));
        let (construct, start) = (&from[label], self.open.last().expect("the loop is open").start);
        let out = &mut self.copier.out;
        let (rest, idle) = (out.open_block(), out.not(self.state[0]));
        let is_partial = out.emit(Op::Any, Type::BOOL, &[idle]);
        out.jump_if(is_partial, rest, &[initial, &self.state].concat());
        let (_, params) = out.open_loop(initial, &written);
        self.state[0] = out.boolean(true);
        self.copier.bind_all(&construct.params, &params);
        self.region(&construct.body[..position]);
        self.region(&construct.body[position + 1..construct.body.len() - 1]);
        if self.copier.out.is_reachable() {
            let (condition, results) = (self.copier.get(exit.condition), self.copier.args(exit.jump));
            let next = self.copier.get_all(next_values(from, label).expect("the loop repeats"));
            let out = &mut self.copier.out;
            let leaves = if exit.leaves_on { condition } else { out.not(condition) };
            (self.state[0], self.state[start]) = (out.not(leaves), leaves);
            self.state[start + 1..].copy_from_slice(&results);
            let may_end = out.emit(Op::Possibly, Type::BOOL, &[leaves]);
            out.jump_if(may_end, rest, &[&next[..], &self.state].concat());
            out.repeat(&next);
        }
        self.copier.out.close();
        let values = self.copier.out.close();
        if self.copier.out.is_reachable() {
            self.state.copy_from_slice(&values[initial.len()..]);
            return values[..initial.len()].into();
        }
        initial.into()
    }

    fn enter(&mut self, label: Label) {
        let (from, start, loop_depth) = (self.copier.from, self.state.len(), self.loop_depth);
        self.open.push(Open {
            label,
            start,
            entry_mask: self.state[0],
            loop_depth,
            has_parked: false,
            holders: Vec::new(),
            frozen: Vec::new(),
        });
        let types = std::iter::once(Type::BOOL).chain(from[label].results.iter().map(|&result| from.ty(result)));
        self.state.extend(types.map(|ty| self.copier.out.int(ty, 0)));
    }

    /// Resumes the lanes parked at the innermost divergent construct.
    fn leave(&mut self) {
        let Open { label, start, entry_mask, .. } = self.open.pop().expect("a construct is open");
        self.copier.bind_all(&self.copier.from[label].results, &self.state[start + 1..]);
        self.state[0] = if self.shapes.loses_items(label) { self.state[start] } else { entry_mask };
        self.state.truncate(start);
    }

    /// Parks the running lanes. Results are noted for `lanes`, which include them.
    fn park(&mut self, label: Label, jump: Value, lanes: Value) {
        let (from, results) = (self.copier.from, self.copier.args(jump));
        let open = self.open.iter_mut().rfind(|open| open.label == label).expect("a break names an open construct");
        let is_first = !std::mem::replace(&mut open.has_parked, true) && open.loop_depth == self.loop_depth;
        self.state[open.start] = self.copier.out.or(self.state[open.start], self.state[0]);
        for (index, result) in results.into_iter().enumerate() {
            let noted = &mut self.state[open.start + 1 + index];
            let holder = open.holders.get(index).copied().flatten();
            let earlier = holder.map_or(*noted, |param| self.copier.get(from[label].params[param]));
            *noted = if is_first || matches!(open.frozen.get(index), Some(Some(_))) {
                result
            } else {
                self.copier.out.select(lanes, result, earlier)
            };
        }
    }

    /// Emits code after which control lands.
    fn landing(&mut self, body: impl FnOnce(&mut Self)) {
        self.landings.push((self.copier.out.open_block(), self.state.len()));
        body(self);
        self.land();
        self.landings.pop();
        let state = self.copier.out.close();
        self.state[..state.len()].copy_from_slice(&state);
    }

    fn land(&mut self) {
        let &(label, carried) = self.landings.last().expect("divergent code has a landing");
        self.copier.out.jump(label, &self.state[..carried]);
    }

    /// Lands if no lane is running.
    fn require_lanes(&mut self) {
        if let Some(&(label, carried)) = self.landings.last() {
            if let Some(&(lanes, gate)) = self
                .gated
                .get(&self.state[0])
                .filter(|parts| [parts.0, parts.1].iter().all(|&part| self.copier.out.builder.is_visible(part)))
            {
                self.copier.out.jump_unless(gate, label, &self.state[..carried]);
                self.state[0] = lanes;
            }
            let runs = self.copier.out.emit(Op::Any, Type::BOOL, &[self.state[0]]);
            self.copier.out.jump_unless(runs, label, &self.state[..carried]);
        }
    }

    fn skip_if_costly(&mut self, region: &[Value]) {
        let from = self.copier.from;
        let cost = region.iter().take(WORTH_SKIPPING + 1).map(|&value| match from[value].op {
            Op::Block(label) | Op::If(label) => from[label].insts().count().min(WORTH_SKIPPING),
            Op::Loop(_) | Op::Atomic(..) | Op::Call(_) => WORTH_SKIPPING + 1,
            Op::Binary(BinaryOp::FDiv) | Op::Unary(UnaryOp::Sqrt) => 5,
            Op::Load(_) | Op::Store(_) => 3,
            _ => 1,
        });
        if self.copier.out.is_reachable() && cost.sum::<usize>() > WORTH_SKIPPING {
            self.require_lanes();
        }
    }
}
