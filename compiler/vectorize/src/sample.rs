//! Evaluates a kernel's pure values for the launch that a variant is made for, to foresee which way guards go and how
//! long loops run. It guides choices only; no result depends on it.

use jetcl_ir::{Function, Op, Query, Value, eval};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// One launch.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: [u64; 3],
    pub arguments: &'a [u8],
    pub threads: u64,
}

/// One work-item of a sample.
#[derive(Clone)]
pub(crate) struct Probe<'a> {
    func: &'a Function,
    sample: &'a Sample<'a>,
    position: [u64; 3],
    values: FxHashMap<Value, Option<u64>>,
}

impl Sample<'_> {
    /// Work-items from the middle part of the range, and from both ends of a group.
    pub(crate) fn probes<'a>(&'a self, func: &'a Function) -> [Probe<'a>; 4] {
        [(4, 1), (3, 0), (5, 2), (4, 2)].map(|(eighths, halves)| {
            let position = [0, 1, 2].map(|axis| {
                let (global, local) = (self.global[axis], self.local[axis]);
                (global / 8 * eighths / local * local + (local - 1) * halves / 2).min(global - 1)
            });
            Probe { func, sample: self, position, values: FxHashMap::default() }
        })
    }
}

impl Probe<'_> {
    /// Takes a loop's parameter to have some value.
    pub fn suppose(&mut self, param: Value, bits: Option<u64>) {
        self.values.insert(param, bits);
    }

    /// A value's bits, if it follows from the ids and arguments by a few instructions.
    pub fn get(&mut self, value: Value) -> Option<u64> {
        self.within(value, 24)
    }

    fn within(&mut self, value: Value, depth: u32) -> Option<u64> {
        if let Some(&known) = self.values.get(&value) {
            return known;
        }
        let bits = self.evaluate(value, depth.checked_sub(1)?);
        self.values.insert(value, bits);
        bits
    }

    fn evaluate(&mut self, value: Value, depth: u32) -> Option<u64> {
        let (func, sample) = (self.func, self.sample);
        let inst = &func[value];
        match inst.op {
            Op::Const(bits) => Some(bits),
            Op::Argument { offset, bytes } => {
                let bytes = sample.arguments.get(offset as usize..offset as usize + usize::from(bytes))?;
                Some(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
            }
            Op::Query(query, dimension) => {
                let axis = usize::from(dimension);
                let (position, local) = (self.position[axis], sample.local[axis]);
                match query {
                    Query::GlobalId => Some(sample.offset[axis] + position),
                    Query::LocalId => Some(position % local),
                    Query::GroupId => Some(position / local),
                    Query::GlobalSize => Some(sample.global[axis]),
                    Query::LocalSize | Query::EnqueuedLocalSize => Some(local),
                    Query::NumGroups => Some(sample.global[axis].div_ceil(local)),
                    Query::GlobalOffset => Some(sample.offset[axis]),
                    _ => None,
                }
            }
            op if op.is_pure() => {
                let args: Option<SmallVec<[u64; 3]>> = inst.args.iter().map(|&arg| self.within(arg, depth)).collect();
                eval::lane(op, func.ty(*inst.args.last()?), inst.ty, &args?)
            }
            _ => None,
        }
    }
}
