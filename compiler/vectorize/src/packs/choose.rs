//! Keeps the packs that pay. Those that feed each other stand or fall together.

use jetcl_ir::{BinaryOp, Op, UnaryOp, Value};
use rustc_hash::FxHashSet;

use super::survey::{Operands, Survey};
use super::{Pack, Packs};

/// How often a loop is taken to repeat.
const ITERATIONS: f64 = 8.0;
/// An access of three lanes has a mask, and a load cannot take its data from such a store.
const MASKED_ACCESS: f64 = 1.5;
/// A member that is needed before its pack is made is computed by itself as well.
const RECOMPUTING: f64 = 3.0;

pub(super) fn profitable(survey: &Survey<'_>, packs: Packs) -> Packs {
    let mut ledger =
        Ledger { survey, packs: &packs, leaders: (0..packs.list.len()).collect(), served: FxHashSet::default() };
    let mut gains: Vec<f64> = (0..packs.list.len()).map(|index| ledger.gain(index)).collect();
    let leaders: Vec<usize> = (0..gains.len()).map(|index| ledger.leader(index)).collect();
    for (index, pack) in packs.list.iter().enumerate() {
        let own = std::mem::take(&mut gains[index]) - ledger.cost_of_scalar_uses(pack);
        gains[leaders[index]] += own;
    }
    let mut kept = Packs::default();
    packs.list.into_iter().zip(leaders).filter(|&(_, leader)| gains[leader] > 0.0).for_each(|(pack, _)| kept.add(pack));
    kept
}

/// Counts in simple instructions.
struct Ledger<'a> {
    survey: &'a Survey<'a>,
    packs: &'a Packs,
    /// For each pack, an earlier one that it is tied to, or itself.
    leaders: Vec<usize>,
    /// The users that get an operand within a vector, and those operands.
    served: FxHashSet<(Value, Value)>,
}

impl Ledger<'_> {
    fn runs(&self, value: Value) -> f64 {
        ITERATIONS.powi(self.survey.place(value).loops.min(8) as i32)
    }

    fn gain(&mut self, index: usize) -> f64 {
        let pack = &self.packs.list[index];
        let spared = pack.members.len() as f64 - 1.0;
        let saving = match self.survey.func[pack.last].op {
            Op::Param(_) | Op::Result(_) => 0.0,
            Op::Binary(BinaryOp::FDiv) | Op::Unary(UnaryOp::Sqrt) => 4.0 * spared,
            Op::Load(_) | Op::Store(_) if !pack.members.len().is_power_of_two() => spared - MASKED_ACCESS,
            _ => spared,
        };
        pack.passed_stores.iter().for_each(|&stores| self.tie(index, stores));
        saving * self.runs(pack.last) - pack.operands.iter().map(|it| self.cost_to_supply(index, it)).sum::<f64>()
    }

    fn cost_to_supply(&mut self, index: usize, Operands { values, users }: &Operands) -> f64 {
        let (survey, order) = (self.survey, |value: Value| self.survey.place(value).order);
        let user = users.iter().copied().max_by_key(|&user| order(user)).expect("a pack has members");
        if let Some(sources) = self.packs.sources(values, |pack| order(self.packs.list[pack].last) < order(user)) {
            sources.iter().for_each(|&(source, _)| self.tie(index, source));
            self.served.extend(users.iter().copied().zip(values.iter().copied()));
            return if Packs::is_in_place(&sources) { 0.0 } else { self.runs(user) };
        }
        let scalars = values.iter().filter(|&&value| !survey.func[value].op.is_constant());
        let count = if values.iter().all(|&value| value == values[0]) { 1 } else { scalars.clone().count() };
        let each = if survey.func.ty(values[0]).is_bool() { 3.0 } else { 1.0 };
        // What a loop does not change is put together before it.
        each * count as f64 * scalars.map(|&value| self.runs(value)).fold(0.0, f64::max).min(self.runs(user))
    }

    fn cost_of_scalar_uses(&self, pack: &Pack) -> f64 {
        let (survey, is_load) = (self.survey, matches!(self.survey.func[pack.last].op, Op::Load(_)));
        let cost = |&member: &Value| {
            let users = survey.uses(member).iter().map(|it| it.user).filter(|&it| !self.served.contains(&(it, member)));
            let cost_for = |user: Value| match survey.place(user).order < survey.place(pack.last).order {
                _ if is_load => self.runs(member),
                true => RECOMPUTING * self.runs(member),
                false => self.runs(member).min(self.runs(user)),
            };
            users.map(cost_for).fold(0.0, f64::max)
        };
        pack.members.iter().map(cost).sum()
    }

    fn leader(&mut self, mut index: usize) -> usize {
        while self.leaders[index] != index {
            self.leaders[index] = self.leaders[self.leaders[index]];
            index = self.leaders[index];
        }
        index
    }

    fn tie(&mut self, a: usize, b: usize) {
        let (a, b) = (self.leader(a), self.leader(b));
        self.leaders[a.max(b)] = a.min(b);
    }
}
