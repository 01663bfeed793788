//! Runs independent computations one batch after another where running them side by side would spill.
//!
//! The vectoriser interleaves the copies of each instruction, which hides latency but multiplies the live values. Within a
//! stretch of straight code, the copies show as sets of instructions that share nothing but loads and scalars.

use jetcl_ir::{Function, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::memory::Footprint;

/// Accesses beyond this many in a stretch are taken to conflict, which keeps the pass linear.
const MOST_COMPARED: usize = 600;

/// A target's vector registers.
#[derive(Clone, Copy)]
pub struct Registers {
    pub count: u32,
    pub bits: u32,
}

impl Registers {
    fn taken_by(self, ty: Type) -> u32 {
        if ty.is_vector() && !ty.is_bool() { (ty.lane_bits() * u32::from(ty.lanes)).div_ceil(self.bits) } else { 0 }
    }
}

/// Reorders a region, whose loads and broadcasts will later wait for their first use.
pub(crate) fn order_in_batches(func: &Function, region: &mut [Value], registers: Registers) {
    let is_straight = |value: &Value| {
        let op = func[*value].op;
        op.is_pure() || matches!(op, Op::Load(access) | Op::Store(access) | Op::Gather(access, _) if !access.volatile)
    };
    for stretch in
        region.split_mut(|value| !is_straight(value)).filter(|stretch| stretch.len() > 2 * registers.count as usize)
    {
        let positions: FxHashMap<Value, usize> = stretch.iter().copied().zip(0..).collect();
        let inputs: FxHashSet<Value> = stretch
            .iter()
            .flat_map(|&value| &func[value].args)
            .copied()
            .filter(|arg| !positions.contains_key(arg))
            .collect();
        let held: u32 = inputs
            .into_iter()
            .filter(|&input| !func[input].op.is_constant())
            .map(|input| registers.taken_by(func.ty(input)))
            .sum();
        // Inputs that overflow the registers are best loaded, used up and stored a few at a time.
        let room = if 4 * held > 5 * registers.count { registers.count / 8 } else { 3 * registers.count / 4 };
        let batches = pressure(func, stretch, &positions, registers).div_ceil(room) as usize;
        if batches > 1
            && let Some(sets) = independent_sets(func, stretch, &positions)
        {
            reorder(func, stretch, &positions, &sets, batches);
        }
    }
}

/// The most registers taken at once by values that are made and used in a stretch.
fn pressure(func: &Function, stretch: &[Value], positions: &FxHashMap<Value, usize>, registers: Registers) -> u32 {
    let mut lives: Vec<Option<(usize, usize)>> = vec![None; stretch.len()];
    for (position, &value) in stretch.iter().enumerate() {
        for (arg, &defined) in func[value].args.iter().filter_map(|arg| Some((arg, positions.get(arg)?))) {
            let start = if matches!(func[*arg].op, Op::Load(_) | Op::Splat) { position } else { defined };
            lives[defined].get_or_insert((start, 0)).1 = position;
        }
    }
    let mut changes = vec![0i64; stretch.len()];
    for (&value, life) in stretch.iter().zip(lives) {
        if let Some((start, end)) = life {
            changes[start] += i64::from(registers.taken_by(func.ty(value)));
            changes[end] -= i64::from(registers.taken_by(func.ty(value)));
        }
    }
    changes.into_iter().scan(0, |live, change| Some(std::mem::replace(live, *live + change))).max().unwrap_or(0) as u32
}

/// For each instruction the first of its set, or nothing if it needs only what is in no set, and conflicts with none.
fn independent_sets(
    func: &Function,
    stretch: &[Value],
    positions: &FxHashMap<Value, usize>,
) -> Option<Vec<Option<usize>>> {
    let mut parents: Vec<Option<usize>> = vec![None; stretch.len()];
    let find = |parents: &[Option<usize>], mut position: usize| {
        while let Some(parent) = parents[position].filter(|&parent| parent != position) {
            position = parent;
        }
        position
    };
    let join = |parents: &mut [Option<usize>], a: usize, b: usize| {
        let (first, second) = (find(parents, a), find(parents, b));
        [a, b, first, second].into_iter().for_each(|member| parents[member] = Some(first.min(second)));
    };
    let accesses: Vec<(usize, Footprint)> = stretch
        .iter()
        .zip(0..)
        .filter_map(|(&value, position)| Some((position, Footprint::of(func, value)?)))
        .collect();
    let stores = accesses.iter().filter(|(_, access)| access.is_store);
    if stores.clone().count() * accesses.len() > MOST_COMPARED * MOST_COMPARED {
        return None;
    }
    for (position, store) in stores {
        let conflicts = accesses.iter().filter(|(_, other)| store.conflicts_with(other));
        conflicts.for_each(|&(other, _)| join(&mut parents, *position, other));
    }
    for (position, &value) in stretch.iter().enumerate() {
        let inst = &func[value];
        if inst.ty.is_vector() && !matches!(inst.op, Op::Load(_) | Op::Splat) {
            join(&mut parents, position, position);
        }
        for &defined in inst.args.iter().filter_map(|arg| positions.get(arg)) {
            if parents[defined].is_some() {
                join(&mut parents, defined, position);
            }
        }
    }
    Some((0..stretch.len()).map(|position| parents[position].map(|_| find(&parents, position))).collect())
}

fn reorder(
    func: &Function,
    stretch: &mut [Value],
    positions: &FxHashMap<Value, usize>,
    sets: &[Option<usize>],
    batches: usize,
) {
    let mut sizes = vec![0; stretch.len()];
    sets.iter().flatten().for_each(|&set| sizes[set] += 1);
    let total: usize = sizes.iter().sum();
    let before = |sum: &mut usize, size: &usize| Some(std::mem::replace(sum, *sum + size) * batches / total.max(1));
    let batch_of_set: Vec<usize> = sizes.iter().scan(0, before).collect();
    let mut keys: Vec<usize> = sets.iter().map(|set| set.map_or(batches, |set| batch_of_set[set])).collect();
    for (position, &value) in stretch.iter().enumerate().rev() {
        for &defined in func[value].args.iter().filter_map(|arg| positions.get(arg)) {
            keys[defined] = keys[defined].min(keys[position]);
        }
    }
    stretch.sort_by_key(|value| keys[positions[value]]);
}
