//! Rules for operations across lanes. Constant shuffles and blends merge while they draw on at most two vectors.

use jetcl_ir::{CompareOp, Op, Type, Value};
use smallvec::SmallVec;

use super::Folder;

/// A lane of a vector.
type Source = (Value, u8);
type Sources = SmallVec<[Source; 16]>;

impl Folder {
    /// A scalar in every lane. A vector stays as it is.
    pub fn splat(&mut self, x: Value, lanes: u8) -> Value {
        if self.ty(x).lanes == lanes { x } else { self.emit(Op::Splat, self.ty(x).with_lanes(lanes), &[x]) }
    }

    pub fn extract(&mut self, x: Value, lane: u8) -> Value {
        if self.ty(x).is_vector() { self.emit(Op::Extract(lane), self.ty(x).lane(), &[x]) } else { x }
    }

    /// Picks lanes from `a` followed by `b`.
    pub fn shuffle(&mut self, a: Value, b: Value, indices: impl IntoIterator<Item = usize>) -> Value {
        let indices: SmallVec<[i64; 16]> = indices.into_iter().map(|index| index as i64).collect();
        let lanes = indices.len() as u8;
        let indices = self.lanes(Type::I32.with_lanes(lanes), indices);
        self.emit(Op::Shuffle, self.ty(a).with_lanes(lanes), &[a, b, indices])
    }

    /// Whether a mask has a true lane.
    pub fn any(&mut self, mask: Value) -> Value {
        match self.scalar_truth(mask) {
            Some(truth) => truth,
            None => {
                let bits = self.emit(Op::MaskToBits, Type::I32, &[mask]);
                self.compare_with(CompareOp::Ne, bits, 0)
            }
        }
    }

    /// Whether a mask has no false lane.
    pub fn all(&mut self, mask: Value) -> Value {
        match self.scalar_truth(mask) {
            Some(truth) => truth,
            None => {
                let bits = self.emit(Op::MaskToBits, Type::I32, &[mask]);
                self.compare_with(CompareOp::Eq, bits, (1 << self.ty(mask).lanes) - 1)
            }
        }
    }

    fn scalar_truth(&self, mask: Value) -> Option<Value> {
        if self.ty(mask).is_vector() { self.operand(mask, Op::Splat) } else { Some(mask) }
    }

    pub(super) fn simplify_lanes(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        match (op, args) {
            (Op::Splat, &[x]) => Some(self.builder.constant(ty, self.func().constant(x)?)),
            (Op::Extract(lane), &[x]) => {
                if let Some(lanes) = self.func().constant_lanes(x) {
                    return Some(self.builder.constant(ty, lanes[usize::from(lane)]));
                }
                let traced = self.shuffle_sources(x).map(|sources| sources[usize::from(lane)]);
                self.operand(x, Op::Splat).or_else(|| traced.map(|(vector, lane)| self.extract(vector, lane)))
            }
            (Op::MaskToBits, &[mask]) => {
                let bits = self.func().constant_lanes(mask)?.iter().rev().fold(0, |bits, lane| bits << 1 | lane);
                Some(self.builder.constant(ty, bits))
            }
            (Op::BitsToMask, &[bits]) => {
                let bits = self.signed_constant(bits)?;
                Some(self.lanes(ty, (0..ty.lanes).map(|lane| bits >> lane & 1)))
            }
            (Op::Shuffle, &[a, b, indices]) => {
                let sources = self.pick(a, b, indices)?;
                Some(self.assemble(ty, sources))
            }
            _ => None,
        }
    }

    /// A `select` by a constant mask.
    pub(super) fn blend(&mut self, ty: Type, mask: Value, a: Value, b: Value) -> Option<Value> {
        let mask = self.func().constant_lanes(mask)?;
        let sources = mask.iter().zip(0..).map(|(&first, lane)| (if first != 0 { a } else { b }, lane));
        Some(self.assemble(ty, sources.collect()))
    }

    fn pick(&self, a: Value, b: Value, indices: Value) -> Option<Sources> {
        let lanes = u64::from(self.ty(a).lanes);
        let source = |&index: &u64| (if index % (2 * lanes) < lanes { a } else { b }, (index % lanes) as u8);
        Some(self.func().constant_lanes(indices)?.iter().map(source).collect())
    }

    fn shuffle_sources(&self, x: Value) -> Option<Sources> {
        let inst = self.inst(x);
        if inst.op == Op::Shuffle { self.pick(inst.args[0], inst.args[1], inst.args[2]) } else { None }
    }

    /// The vector with these lanes, which come from at most two vectors of one type.
    fn assemble(&mut self, ty: Type, mut sources: Sources) -> Value {
        let (first, second) = self.two_vectors(&sources).expect("a shuffle has two sources");
        for through in [[first, second], [first, first], [second, second]] {
            let inner = through.map(|vector| self.shuffle_sources(vector));
            let trace = |&(vector, lane): &Source| match through
                .iter()
                .position(|&x| x == vector)
                .and_then(|at| inner[at].as_ref())
            {
                Some(sources) => sources[usize::from(lane)],
                None => (vector, lane),
            };
            let traced: Sources = sources.iter().map(trace).collect();
            if traced != sources && self.two_vectors(&traced).is_some() {
                sources = traced;
                break;
            }
        }
        let (a, b) = self.two_vectors(&sources).expect("checked above");
        let lanes = self.ty(a).lanes;
        if let (Some(first), Some(second)) = (self.func().constant_lanes(a), self.func().constant_lanes(b)) {
            let bits =
                |&(vector, lane): &Source| (if vector == a { &first } else { &second })[usize::from(lane)] as i64;
            return self.lanes(ty, sources.iter().map(bits));
        }
        if a == b {
            if let Some(scalar) = self.operand(a, Op::Splat) {
                return self.splat(scalar, ty.lanes);
            }
            if sources.iter().map(|source| source.1).eq(0..lanes) {
                return a;
            }
        }
        let indices = sources.iter().map(|&(vector, lane)| i64::from(if vector == a { lane } else { lanes + lane }));
        let indices = self.lanes(Type::I32.with_lanes(ty.lanes), indices);
        self.builder.emit(Op::Shuffle, ty, &[a, b, indices])
    }

    fn two_vectors(&self, sources: &[Source]) -> Option<(Value, Value)> {
        let first = sources[0].0;
        let second = sources.iter().map(|source| source.0).find(|&vector| vector != first).unwrap_or(first);
        let fits =
            self.ty(first) == self.ty(second) && sources.iter().all(|source| [first, second].contains(&source.0));
        fits.then_some((first.min(second), first.max(second)))
    }
}
