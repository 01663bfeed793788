//! Functions: arenas of instructions and constructs.

use std::ops::Index;

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

use crate::{Op, Space, Type};

/// An instruction, and the value that it gives.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

/// Names a construct.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(u32);
entity_impl!(Label, "L");

/// Names an object in a function's memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(u32);
entity_impl!(Slot, "slot");

/// Names the lanes of a constant vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LaneList(u32);
entity_impl!(LaneList, "lanes");

impl Label {
    /// The function's body, whose parameters are the function's.
    pub const BODY: Label = Label(0);
}

pub type Args = SmallVec<[Value; 4]>;

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub result_types: Vec<Type>,
    pub insts: PrimaryMap<Value, Inst>,
    pub constructs: PrimaryMap<Label, Construct>,
    pub slots: PrimaryMap<Slot, SlotData>,
    pub lane_lists: PrimaryMap<LaneList, Box<[u64]>>,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub args: Args,
    pub loc: Loc,
}

/// The parts of a block, an `if`, a loop or the function's body.
#[derive(Clone, Debug, Default)]
pub struct Construct {
    pub params: Args,
    /// Empty for the function's body.
    pub results: Args,
    pub body: Vec<Value>,
    /// What an `if` runs when its condition is false. Empty for the others.
    pub otherwise: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotData {
    pub size: u64,
    pub align: u32,
    /// `Private` from front ends. A `Local` slot is one object for the whole group.
    pub space: Space,
}

/// A line of the user's source. Built-ins have none, and take their caller's when they are inlined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loc {
    /// An index into [`crate::Module::files`].
    pub file: u32,
    /// Counts from 1.
    pub line: u32,
}

impl Loc {
    pub const NONE: Loc = Loc { file: 0, line: 0 };
}

impl Function {
    pub fn params(&self) -> &[Value] {
        &self[Label::BODY].params
    }

    pub fn body(&self) -> &[Value] {
        &self[Label::BODY].body
    }

    pub fn ty(&self, value: Value) -> Type {
        self[value].ty
    }

    /// The bits of a constant that is the same in every lane.
    pub fn constant(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// Every lane of a constant.
    pub fn constant_lanes(&self, value: Value) -> Option<SmallVec<[u64; 16]>> {
        match self[value].op {
            Op::Const(bits) => Some(smallvec::smallvec![bits; self.ty(value).lanes.into()]),
            Op::ConstLanes(list) => Some(SmallVec::from_slice(&self.lane_lists[list])),
            _ => None,
        }
    }

    /// The mask of an access that has one.
    pub fn mask(&self, access: Value) -> Option<Value> {
        self[access].args.get(self[access].op.mask_position()?).copied()
    }

    /// Visits the instructions of a construct in program order, each inner construct before its contents.
    pub fn walk(&self, label: Label, visit: &mut impl FnMut(Value, &Inst)) {
        for value in self[label].insts() {
            visit(value, &self[value]);
            if let Some(inner) = self[value].op.construct() {
                self.walk(inner, visit);
            }
        }
    }

    /// How many instructions a construct holds, at any depth.
    pub fn size(&self, label: Label) -> usize {
        let mut count = 0;
        self.walk(label, &mut |_, _| count += 1);
        count
    }
}

impl Construct {
    /// The instructions that stand directly in its regions.
    pub fn insts(&self) -> impl DoubleEndedIterator<Item = Value> + '_ {
        self.body.iter().chain(&self.otherwise).copied()
    }
}

impl Index<Value> for Function {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.insts[value]
    }
}

impl Index<Label> for Function {
    type Output = Construct;

    fn index(&self, label: Label) -> &Construct {
        &self.constructs[label]
    }
}
