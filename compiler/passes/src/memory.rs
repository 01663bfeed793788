//! Which memory an access can touch.

use jetcl_ir::{Function, GlobalId, Inst, Label, Op, Slot, Space, Value};
use smallvec::SmallVec;

/// Longer chains of pointer arithmetic count as unknown, which keeps the passes linear.
const LONGEST_CHAIN: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Slot(Slot),
    Global(GlobalId),
    /// The buffers of one class.
    Buffer(u16),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub object: Object,
    pub space: Space,
}

pub type Locations = SmallVec<[Location; 4]>;

impl Location {
    pub const ANYWHERE: Location = Location::anywhere_in(Space::Generic);

    pub const fn anywhere_in(space: Space) -> Location {
        Location { object: Object::Unknown, space }
    }

    pub fn of(func: &Function, address: Value, space: Space) -> Location {
        let object = match func[root(func, address)].op {
            Op::SlotAddr(slot) => Object::Slot(slot),
            Op::GlobalAddr(global) => Object::Global(global),
            Op::Buffer { class, .. } => Object::Buffer(class),
            _ => Object::Unknown,
        };
        Location { object, space }
    }

    pub fn may_overlap(self, other: Location) -> bool {
        if self.space == Space::Constant || other.space == Space::Constant {
            false
        } else if self.object != Object::Unknown && other.object != Object::Unknown {
            self.object == other.object
        } else {
            self.space == other.space || self.space == Space::Generic || other.space == Space::Generic
        }
    }
}

/// What a load, a store or a gather touches.
pub struct Footprint {
    pub is_store: bool,
    location: Location,
    /// A base and the bytes from it, unless it is a gather.
    span: Option<(Value, i64, i64)>,
}

impl Footprint {
    /// Nothing for any other instruction, or a volatile one.
    pub fn of(func: &Function, value: Value) -> Option<Footprint> {
        let inst = &func[value];
        let (Op::Load(access) | Op::Store(access) | Op::Gather(access, _)) = inst.op else { return None };
        let (is_store, (base, start)) = (inst.op == Op::Store(access), split_offset(func, inst.args[0]));
        let lanes = if is_store { func.ty(inst.args[1]) } else { inst.ty }.lanes;
        let span = (!matches!(inst.op, Op::Gather(..)))
            .then(|| (base, start, start.saturating_add(i64::from(access.bytes) * i64::from(lanes))));
        (!access.volatile).then(|| Footprint {
            is_store,
            location: Location::of(func, inst.args[0], access.space),
            span,
        })
    }

    /// Whether the two must keep their order.
    pub fn conflicts_with(&self, other: &Footprint) -> bool {
        match (self.span, other.span) {
            _ if !self.is_store && !other.is_store => false,
            (Some(a), Some(b)) if a.0 == b.0 => a.1 < b.2 && b.1 < a.2,
            _ => self.location.may_overlap(other.location),
        }
    }
}

/// The pointer that an address was derived from.
pub fn root(func: &Function, mut address: Value) -> Value {
    for _ in 0..LONGEST_CHAIN {
        match func[address].op {
            Op::PtrAdd | Op::PtrIndex(_) => address = func[address].args[0],
            _ => break,
        }
    }
    address
}

/// An address as a base and a constant distance from it.
pub fn split_offset(func: &Function, address: Value) -> (Value, i64) {
    let (mut base, mut distance) = (address, 0i64);
    while func[base].op == Op::PtrAdd
        && let Some(step) = func.constant(func[base].args[1])
    {
        (base, distance) = (func[base].args[0], distance.wrapping_add(step as i64));
    }
    (base, distance)
}

/// What a load or a gather reads.
pub fn read_by(func: &Function, inst: &Inst) -> Option<Location> {
    match inst.op {
        Op::Load(access) | Op::Gather(access, _) => Some(Location::of(func, inst.args[0], access.space)),
        _ => None,
    }
}

/// What an instruction writes, or lets other work-items' writes show in. Says nothing of a construct's contents.
pub fn written_by(func: &Function, op: Op, args: &[Value]) -> Locations {
    let shared = [Space::Local, Space::Global].map(Location::anywhere_in);
    match op {
        Op::Store(access) | Op::Scatter(access, _) => [Location::of(func, args[0], access.space)].into_iter().collect(),
        // One thread runs the whole group, so its local atomics order nothing.
        Op::Atomic(_, Space::Local) => [Location::of(func, args[0], Space::Local)].into_iter().collect(),
        Op::Atomic(_, Space::Global) | Op::Fence | Op::Barrier | Op::SubGroupBarrier => shared.into_iter().collect(),
        Op::Atomic(..) | Op::Call(_) | Op::CallHost => [Location::ANYWHERE].into_iter().collect(),
        _ => Locations::new(),
    }
}

/// What the instructions in a construct write.
pub fn written_in(func: &Function, label: Label) -> Locations {
    const MOST: usize = 32;
    let mut all = Locations::new();
    func.walk(label, &mut |_, inst| {
        for location in written_by(func, inst.op, &inst.args) {
            if !all.contains(&location) && !all.contains(&Location::ANYWHERE) {
                all.push(if all.len() < MOST { location } else { Location::ANYWHERE });
            }
        }
    });
    all
}

/// Whether an instruction matters even if its value is not used. Constructs and jumps are not judged here.
pub fn has_effect(op: Op) -> bool {
    match op {
        Op::Load(access) | Op::Gather(access, _) => access.volatile,
        Op::Store(_) | Op::Scatter(..) | Op::Atomic(..) | Op::Fence | Op::Call(_) | Op::CallHost => true,
        Op::Barrier | Op::SubGroupBarrier => true,
        _ => false,
    }
}
