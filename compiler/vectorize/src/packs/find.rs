//! Finds packs, after Larsen and Amarasinghe (2000): from runs of neighbouring accesses, back through operands and on
//! through users.

use jetcl_ir::{Args, Label, Op, Type, Value};
use jetcl_passes::memory::{Footprint, split_offset};
use rustc_hash::FxHashMap;

use super::survey::{Survey, Use};
use super::{Pack, Packs};

/// How many instructions an access may be moved past.
const FURTHEST_MOVE: usize = 2500;
const MOST_USES: usize = 32;
/// A list this long that is no pack may be two.
const LEAST_HALVED: usize = 6;

pub(super) fn find_packs(survey: &Survey<'_>) -> Packs {
    let func = survey.func;
    let mut finder = Finder { survey, packs: Packs::default() };
    let mut runs = finder.runs_in(func.body());
    func.walk(Label::BODY, &mut |_, inst| {
        if let Some(label) = inst.op.construct() {
            runs.extend([&func[label].body, &func[label].otherwise].into_iter().flat_map(|it| finder.runs_in(it)));
        }
    });
    // A load can only pass a store that is known to move further.
    let (stores, loads): (Vec<Args>, _) = runs.into_iter().partition(|run| func.ty(run[0]) == Type::VOID);
    stores.into_iter().for_each(|run| finder.grow_back(run));
    loads.iter().for_each(|run| finder.grow_on(run));
    let mut next = 0;
    while let Some(pack) = finder.packs.list.get(next) {
        finder.grow_on(&pack.members.clone());
        next += 1;
    }
    finder.packs
}

struct Finder<'a> {
    survey: &'a Survey<'a>,
    packs: Packs,
}

impl Finder<'_> {
    /// The accesses of consecutive elements in a region, in order of address.
    fn runs_in(&self, region: &[Value]) -> Vec<Args> {
        let func = self.survey.func;
        let (mut groups, mut open) = (Vec::<FxHashMap<i64, Value>>::new(), FxHashMap::default());
        for &value in region {
            match func[value].op {
                op @ (Op::Load(_) | Op::Store(_)) => {
                    let (base, offset) = split_offset(func, func[value].args[0]);
                    let index = open.entry((op, base)).or_insert(groups.len());
                    if groups.get(*index).is_none_or(|group| group.contains_key(&offset)) {
                        *index = groups.len();
                        groups.push(FxHashMap::default());
                    }
                    groups[*index].insert(offset, value);
                }
                op if op.is_pure() => {}
                _ => open = FxHashMap::default(),
            }
        }
        let mut runs = Vec::new();
        for group in groups {
            let mut accesses: Vec<Value> = group.into_values().collect();
            accesses.sort_unstable_by_key(|&access| self.offset(access));
            let whole_runs = accesses.chunk_by(|&a, &b| self.follows(a, b));
            runs.extend(
                whole_runs.flat_map(|run| run.chunks(Type::MAX_LANES)).filter(|run| run.len() > 1).map(Args::from),
            );
        }
        runs
    }

    fn offset(&self, access: Value) -> i64 {
        split_offset(self.survey.func, self.survey.func[access].args[0]).1
    }

    /// Whether an access is of the element after another's.
    fn follows(&self, earlier: Value, later: Value) -> bool {
        let func = self.survey.func;
        let (Op::Load(access) | Op::Store(access)) = func[earlier].op else { return false };
        let [(base, start), next] = [earlier, later].map(|value| split_offset(func, func[value].args[0]));
        !access.volatile
            && next == (base, start.wrapping_add(access.bytes.into()))
            && self.packed_type(earlier) == self.packed_type(later)
    }

    fn packed_type(&self, value: Value) -> Type {
        let inst = &self.survey.func[value];
        if let Op::Store(_) = inst.op { self.survey.func.ty(inst.args[1]) } else { inst.ty }
    }

    fn grow_back(&mut self, seed: Args) {
        let mut pending = vec![seed];
        while let Some(list) = pending.pop() {
            let is_first = |(position, value): &(usize, &Value)| !list[..*position].contains(value);
            let members: Args = list.iter().enumerate().filter(is_first).map(|(_, &value)| value).collect();
            match self.pack(members.clone()) {
                Some(pack) => {
                    pending.extend(pack.operands.iter().map(|operands| operands.values.clone()));
                    self.packs.add(pack);
                }
                None if self.packs.sources(&members, |_| true).is_some() => {}
                None => pending.extend(halves(&members).map(Args::from)),
            }
        }
    }

    /// Packs what uses some values alike. Front ends emit a vector's components in turn, so the nth such use of one
    /// goes with the nth of each other.
    fn grow_on(&mut self, values: &[Value]) {
        let (survey, count) = (self.survey, self.packs.list.len());
        let uses = |value: Value| survey.uses(value).iter().take(MOST_USES);
        for (position, &model) in uses(values[0]).enumerate() {
            let is_like = |other: &&Use| self.are_like_uses(model, **other);
            let nth = uses(values[0]).take(position).filter(is_like).count();
            let users = values.iter().map(|&value| self.receiver(*uses(value).filter(is_like).nth(nth)?));
            if let Some(users) = users.collect() {
                self.grow_back(users);
            }
        }
        if self.packs.list.len() == count {
            halves(values).for_each(|half| self.grow_on(half));
        }
    }

    fn are_like_uses(&self, a: Use, b: Use) -> bool {
        let is_any_operand = match self.survey.func[a.user].op {
            Op::Binary(op) => op.is_commutative(),
            Op::Loop(_) | Op::Continue(_) | Op::Break(_) => true,
            _ => false,
        };
        self.survey.are_alike(a.user, b.user) && (is_any_operand || a.operand == b.operand)
    }

    /// The value that a use makes.
    fn receiver(&self, Use { user, operand }: Use) -> Option<Value> {
        let func = self.survey.func;
        match func[user].op {
            Op::Loop(label) | Op::Continue(label) => Some(func[label].params[operand]),
            Op::Break(label) => func[label].results.get(operand).copied(),
            _ => Some(user),
        }
    }

    fn pack(&self, mut members: Args) -> Option<Pack> {
        let (survey, op, ty) = (self.survey, self.survey.func[members[0]].op, self.packed_type(members[0]));
        let is_load = matches!(op, Op::Load(_));
        let operand_type = |value: Value| survey.func[value].args.last().map(|&arg| survey.func.ty(arg));
        let is_free_and_alike = |&member: &Value| {
            (is_load || !self.packs.lanes.contains_key(&member))
                && survey.are_alike(member, members[0])
                && operand_type(member) == operand_type(members[0])
        };
        (members.len() > 1 && members.iter().all(is_free_and_alike)).then_some(())?;
        let last = members.iter().copied().max_by_key(|&member| survey.place(member).order)?;
        let mut passed_stores = Vec::new();
        if let Op::Load(_) | Op::Store(_) = op {
            members.sort_unstable_by_key(|&access| self.offset(access));
            let is_new = !self.packs.by_members.contains_key(&members);
            (is_new && members.windows(2).all(|pair| self.follows(pair[0], pair[1]))).then_some(())?;
            passed_stores = self.move_to(last, &members)?;
        }
        let operands = survey.operands(&members)?;
        let is_chain = op.is_pure() && operands.iter().flat_map(|it| &it.values).any(|value| members.contains(value));
        let ty = ty.with_lanes(members.len().next_power_of_two() as u8);
        (!is_chain).then_some(Pack { members, ty, last, operands, passed_stores })
    }

    /// Whether accesses can wait for the last of them. Gives the packs of stores that must then wait too.
    fn move_to(&self, last: Value, accesses: &[Value]) -> Option<Vec<usize>> {
        let (survey, func, end) = (self.survey, self.survey.func, self.survey.place(last));
        let start = accesses.iter().map(|&access| survey.place(access).position).min()?;
        let (mut waiting, mut passed_stores) = (Vec::<Footprint>::new(), Vec::new());
        let between = Some(&end.region[start..end.position]).filter(|it| it.len() <= FURTHEST_MOVE)?;
        for &value in between.iter().filter(|&&value| !func[value].op.is_pure()) {
            let other = Footprint::of(func, value)?;
            if accesses.contains(&value) {
                waiting.push(other);
            } else if waiting.iter().any(|own| own.conflicts_with(&other)) {
                let &(pack, _) = self.packs.lanes.get(&value).filter(|_| !waiting[0].is_store)?;
                (survey.place(self.packs.list[pack].last).order > end.order).then_some(())?;
                passed_stores.push(pack);
            }
        }
        Some(passed_stores)
    }
}

fn halves(values: &[Value]) -> impl Iterator<Item = &[Value]> {
    values.chunks((values.len().next_power_of_two() / 2).max(1)).filter(|_| values.len() >= LEAST_HALVED)
}
