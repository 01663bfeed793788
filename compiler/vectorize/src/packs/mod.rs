//! Vectorises within a work-item, for plans with one lane: the components of a `float4`, or the iterations in a strip
//! of a loop, become the lanes of one instruction.
//!
//! A *pack* is values that are computed alike. Its vector is made where its last member stands. The members are copied
//! as scalars too, and those that nothing needs are pruned, so only accesses need a proof that they can move.

mod choose;
mod find;
mod survey;

use jetcl_ir::{Args, Function, Label, Op, Type, Value};
use jetcl_passes::{Copier, Rewrite};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::route::{Wanted, shuffle};
use survey::Operands;
pub(crate) use survey::Survey;

struct Pack {
    members: Args,
    /// Of the vector that it makes or stores, which may have lanes to spare.
    ty: Type,
    last: Value,
    operands: Vec<Operands>,
    /// For loads, the packs of stores that they move past, and that must therefore move as well.
    passed_stores: Vec<usize>,
}

/// A pack's index, and a lane of it.
type Lane = (usize, u8);

#[derive(Default)]
struct Packs {
    list: Vec<Pack>,
    /// Where each member first stands. Only a load can be in several packs, as those of a stencil are.
    lanes: FxHashMap<Value, Lane>,
    by_members: FxHashMap<Args, usize>,
}

impl Packs {
    fn add(&mut self, pack: Pack) {
        let index = self.list.len();
        pack.members.iter().zip(0..).for_each(|(&member, lane)| _ = self.lanes.entry(member).or_insert((index, lane)));
        self.by_members.insert(pack.members.clone(), index);
        self.list.push(pack);
    }

    /// The lanes that hold some values, if one shuffle of packs that are ready can gather them.
    fn sources(&self, values: &[Value], is_ready: impl Fn(usize) -> bool) -> Option<SmallVec<[Lane; 16]>> {
        if let Some(&pack) = self.by_members.get(values).filter(|&&pack| is_ready(pack)) {
            return Some((0..values.len() as u8).map(|lane| (pack, lane)).collect());
        }
        let sources: SmallVec<[Lane; 16]> = values
            .iter()
            .map(|value| self.lanes.get(value).copied().filter(|it| is_ready(it.0)))
            .collect::<Option<_>>()?;
        let (first, ty) = (sources[0].0, self.list[sources[0].0].ty);
        let second = sources.iter().map(|source| source.0).find(|&pack| pack != first).unwrap_or(first);
        let is_whole = Packs::is_in_place(&sources) && values.len().next_power_of_two() == ty.lanes.into();
        let can_shuffle =
            !ty.is_bool() && self.list[second].ty == ty && sources.iter().all(|it| [first, second].contains(&it.0));
        (is_whole || can_shuffle).then_some(sources)
    }

    fn is_in_place(sources: &[Lane]) -> bool {
        sources.iter().zip(0..).all(|(&source, lane)| source == (sources[0].0, lane))
    }
}

pub(crate) fn pack_within_items(func: &Function) -> Option<Function> {
    let survey = Survey::of(func);
    let packs = Some(choose::profitable(&survey, find::find_packs(&survey))).filter(|packs| !packs.list.is_empty())?;
    let (mut carried, mut ending) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
    for (index, pack) in packs.list.iter().enumerate() {
        match func[pack.last].op {
            op @ (Op::Param(_) | Op::Result(_)) => carried.entry(op).or_default().push(index),
            _ => ending.entry(pack.last).or_default().push(index),
        }
    }
    let vectors = vec![None; packs.list.len()];
    let mut packer =
        Packer { copier: Copier::new(func), survey: &survey, packs: &packs, carried: &carried, ending, vectors };
    packer.region(func.body());
    Some(packer.copier.out.finish())
}

struct Packer<'a> {
    copier: Copier<'a>,
    survey: &'a Survey<'a>,
    packs: &'a Packs,
    /// The packs among each construct's parameters or results, whose vectors are passed after the scalars.
    carried: &'a FxHashMap<Op, Vec<usize>>,
    /// The other packs, by their last members.
    ending: FxHashMap<Value, Vec<usize>>,
    vectors: Vec<Option<Value>>,
}

impl<'a> Rewrite<'a> for Packer<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn inst(&mut self, value: Value) {
        if !(matches!(self.copier.from[value].op, Op::Store(_)) && self.packs.lanes.contains_key(&value)) {
            self.copy(value);
        }
        self.ending.remove(&value).into_iter().flatten().for_each(|index| self.emit(index));
    }

    fn outgoing(&mut self, label: Label, jump: Value) -> Args {
        let receivers =
            if self.copier.from[jump].op == Op::Break(label) { Op::Result(label) } else { Op::Param(label) };
        let mut values = self.copier.args(jump);
        for &index in self.carried.get(&receivers).into_iter().flatten() {
            values.push(self.vector(&self.survey.passed(jump, &self.packs.list[index].members).values));
        }
        values
    }

    fn incoming(&mut self, _: Label, receivers: &[Value], values: &[Value]) {
        self.copier.bind_all(receivers, values);
        let carried = receivers.first().and_then(|&receiver| self.carried.get(&self.copier.from[receiver].op));
        carried.into_iter().flatten().zip(&values[receivers.len()..]).for_each(|(&index, &it)| self.define(index, it));
    }
}

impl Packer<'_> {
    fn emit(&mut self, index: usize) {
        let pack = &self.packs.list[index];
        let (inst, count) = (&self.copier.from[pack.members[0]], pack.members.len());
        let mut args = Args::new();
        for (position, Operands { values, .. }) in pack.operands.iter().enumerate() {
            let stays_scalar = inst.op == Op::Select && position == 0 && values.iter().all(|&it| it == values[0]);
            args.push(if stays_scalar { self.copier.get(values[0]) } else { self.vector(values) });
        }
        if inst.op.is_pure() {
            let vector = self.copier.out.emit(inst.op, pack.ty, &args);
            return self.define(index, vector);
        }
        args.insert(0, self.copier.get(inst.args[0]));
        args.push(self.copier.out.lanes(pack.ty.mask(), (0..pack.ty.lanes.into()).map(|lane| (lane < count).into())));
        // A member of a load is cheaper to load again than to extract.
        let ty = if inst.ty == Type::VOID { inst.ty } else { pack.ty };
        self.vectors[index] = Some(self.copier.out.emit(inst.op, ty, &args));
    }

    fn define(&mut self, index: usize, vector: Value) {
        self.vectors[index] = Some(vector);
        for (&member, lane) in self.packs.list[index].members.iter().zip(0..) {
            let scalar = self.copier.out.extract(vector, lane);
            self.copier.bind(member, scalar);
        }
    }

    /// A vector whose first lanes are these source values.
    fn vector(&mut self, values: &[Value]) -> Value {
        let lanes = values.len().next_power_of_two();
        if let Some(sources) = self.packs.sources(values, |pack| self.vectors[pack].is_some()) {
            let mut wanted: Wanted = sources.iter().map(|&(pack, lane)| Some((self.vectors[pack]?, lane))).collect();
            wanted.resize(lanes, None);
            return shuffle(&mut self.copier.out, &wanted);
        }
        let (scalars, out) = (self.copier.get_all(values), &mut self.copier.out);
        let (ty, first) = (out.ty(scalars[0]).with_lanes(lanes as u8), scalars[0]);
        let constant = |lane: usize| out.func().constant(*scalars.get(lane)?);
        let constants: SmallVec<[Option<u64>; 16]> = (0..lanes).map(constant).collect();
        let (start, is_done): (_, &dyn Fn(usize) -> bool) = match constants.iter().flatten().next() {
            Some(&any) => {
                (out.lanes(ty, constants.iter().map(|it| it.unwrap_or(any) as i64)), &|lane| constants[lane].is_some())
            }
            None => (out.splat(first, ty.lanes), &|lane| scalars[lane] == first),
        };
        let missing = (0..scalars.len()).filter(|&lane| !is_done(lane));
        missing.fold(start, |vector, lane| out.emit(Op::Insert(lane as u8), ty, &[vector, scalars[lane]]))
    }
}
