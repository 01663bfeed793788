//! Rewrites the accesses of small `local` arrays as whole, aligned vectors and shuffles, so that promotion can keep the
//! arrays in registers. It applies where a whole group runs in step and unrolling has made every address constant.

use jetcl_ir::{Access, CompareOp, EntityRef, Function, Label, Op, Slot, SlotData, Space, Type, Value};
use jetcl_passes::memory::{Location, Locations, split_offset};
use jetcl_passes::{Copier, Folder, Rewrite};

use crate::route::{Wanted, route};

/// Twice the registers: the excess is spilled, which costs no more than the array did.
const MOST_VECTORS: u64 = 64;

#[derive(Clone, Copy, Default)]
struct Uses {
    /// The type of the array's vectors.
    vector: Option<Type>,
    vector_accesses: usize,
    scalar_accesses: usize,
    is_irregular: bool,
}

pub(crate) fn align_local_arrays(func: &Function, lanes: u8) -> Option<Function> {
    let mut uses = vec![Uses::default(); func.slots.len()];
    func.walk(Label::BODY, &mut |value, inst| {
        let direct = direct_access(func, value);
        if let Some((slot, _, ty)) = direct {
            let uses = &mut uses[slot.index()];
            uses.is_irregular |= uses.vector.get_or_insert(ty.with_lanes(lanes)).lane_bits() != ty.lane_bits();
            *if ty.is_vector() { &mut uses.vector_accesses } else { &mut uses.scalar_accesses } += 1;
        }
        let is_derived = inst.op == Op::PtrAdd && split_offset(func, value).0 != value;
        for &arg in &inst.args[usize::from(direct.is_some() || is_derived)..] {
            if let Op::SlotAddr(slot) = func[split_offset(func, arg).0].op {
                uses[slot.index()].is_irregular = true;
            }
        }
    });
    let mut copier = Copier::new(func);
    let replacement = |(data, uses): (&SlotData, Uses)| {
        let vector = uses.vector?;
        let bytes = u64::from(vector.lane_bytes()) * u64::from(lanes);
        // A broadcast is cheaper from memory than from a register.
        let pays =
            !uses.is_irregular && uses.scalar_accesses < uses.vector_accesses && data.size <= MOST_VECTORS * bytes;
        (pays && data.space == Space::Local)
            .then(|| (copier.out.slot(SlotData { size: data.size.next_multiple_of(bytes), ..*data }), vector))
    };
    let arrays: Vec<_> = func.slots.values().zip(uses).map(replacement).collect();
    arrays.iter().flatten().next()?;
    let mut aligner = Aligner { copier, arrays };
    aligner.region(func.body());
    Some(aligner.copier.out.finish())
}

/// The slot, first element and type of an access of whole lanes at a constant offset.
fn direct_access(func: &Function, value: Value) -> Option<(Slot, i64, Type)> {
    let inst = &func[value];
    let (access, ty) = match inst.op {
        Op::Load(access) => (access, inst.ty),
        Op::Store(access) => (access, func.ty(inst.args[1])),
        _ => return None,
    };
    let ((base, offset), bytes) = (split_offset(func, inst.args[0]), i64::from(access.bytes));
    let Op::SlotAddr(slot) = func[base].op else { return None };
    (access.bytes == ty.lane_bytes() && offset % bytes == 0).then_some((slot, offset / bytes, ty))
}

struct Aligner<'a> {
    copier: Copier<'a>,
    /// For each slot that is rewritten, its replacement and the type of its vectors.
    arrays: Vec<Option<(Slot, Type)>>,
}

#[derive(Clone, Copy)]
struct Array {
    slot: Slot,
    vector: Type,
}

impl Array {
    fn access(self) -> Access {
        Access::new(Space::Local, self.vector.lane_bytes())
    }

    /// The address of one of its vectors, unless that is outside it.
    fn address(self, out: &mut Folder, index: i64) -> Option<Value> {
        let offset = index.checked_mul(i64::from(self.vector.lanes) * i64::from(self.vector.lane_bytes()))?;
        let start = out.slot_address(self.slot);
        (0..out.func().slots[self.slot].size as i64).contains(&offset).then(|| out.offset(start, offset))
    }

    fn load(self, out: &mut Folder, first: i64, ty: Type) -> Value {
        let lanes = i64::from(self.vector.lanes);
        let source = |element: i64| {
            let address = self.address(out, element.div_euclid(lanes))?;
            Some((out.load(self.access(), self.vector, address), element.rem_euclid(lanes) as u8))
        };
        let wanted: Wanted = (first..first + i64::from(ty.lanes)).map(source).collect();
        if wanted.iter().all(Option::is_none) {
            return out.int(ty, 0);
        }
        let value = route(out, &[wanted])[0];
        out.bitcast(ty, value)
    }

    fn store(self, out: &mut Folder, first: i64, value: Value, mask: Option<Value>) {
        let (lanes, count) = (i64::from(self.vector.lanes), i64::from(out.ty(value).lanes));
        let value = out.bitcast(self.vector, value);
        for index in first.div_euclid(lanes)..=(first + count - 1).div_euclid(lanes) {
            let Some(address) = self.address(out, index) else { continue };
            let positions = (0..lanes).map(|lane| index * lanes + lane - first);
            let place = |out: &mut Folder, x: Value| match count {
                1 => out.splat(x, lanes as u8),
                _ => out.shuffle(x, x, positions.clone().map(|position| position.rem_euclid(count) as usize)),
            };
            let mut changed =
                out.lanes(self.vector.mask(), positions.clone().map(|position| (0..count).contains(&position).into()));
            if let Some(mut mask) = mask {
                if count != lanes || first % lanes != 0 {
                    let numbers = out.truth_to_number(mask);
                    let placed = place(out, numbers);
                    mask = out.compare_with(CompareOp::Ne, placed, 0);
                }
                changed = out.and(changed, mask);
            }
            let (new, old) = (place(out, value), out.load(self.access(), self.vector, address));
            let merged = out.select(changed, new, old);
            out.store(self.access(), address, merged);
        }
    }
}

impl<'a> Rewrite<'a> for Aligner<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn inst(&mut self, value: Value) {
        let from = self.copier.from;
        let found =
            direct_access(from, value).and_then(|(slot, first, ty)| Some((self.arrays[slot.index()]?, first, ty)));
        let Some(((slot, vector), first, ty)) = found else { return self.copy(value) };
        let (array, args, mask) =
            (Array { slot, vector }, self.copier.args(value), from.mask(value).map(|mask| self.copier.get(mask)));
        if from.ty(value) == Type::VOID {
            array.store(&mut self.copier.out, first, args[1], mask);
        } else {
            // The widener never relies on the zeros of lanes that are off.
            let loaded = array.load(&mut self.copier.out, first, ty);
            self.copier.bind(value, loaded);
        }
    }

    fn written_in(&mut self, label: Label) -> Locations {
        let mut written = jetcl_passes::memory::written_in(self.copier.from, label);
        written.push(Location::anywhere_in(Space::Local));
        written
    }
}
