//! Spares the transpositions in code that does the same to each component of a short vector, as `y[i] = exp(x[i])` does
//! on `float16`.
//!
//! There it does not matter which lane of which component's instruction handles an element. So the first component's
//! instructions take the first vector of elements in memory order, the second's the next, and so on, and every access is
//! a plain one. Only addresses and masks change. All of a kernel's stores must be of this kind, or none is changed.

use jetcl_ir::{Args, BinaryOp, CompareOp, EntityRef, Function, Label, Op, Type, Value};
use jetcl_passes::memory::{self, split_offset};
use rustc_hash::FxHashMap;

use super::Widener;
use super::forms::Form;
use super::windows::Row;
use crate::Plan;
use crate::packs::Survey;
use crate::shapes::Shapes;
use crate::steps::{Step, Steps};

/// The accesses that are taken in memory order.
#[derive(Default)]
pub(super) struct Components {
    count: usize,
    /// Which component each access is for.
    accesses: FxHashMap<Value, usize>,
}

/// Grows *packs*, lists of values that are computed alike, from the stores back to the loads.
struct Packer<'a> {
    func: &'a Function,
    steps: &'a Steps,
    axis: usize,
    /// The shapes within one vector.
    shapes: Shapes,
    survey: Survey<'a>,
    /// For each value, how many of its uses are by packs.
    packed_uses: Vec<usize>,
    packs: FxHashMap<Value, Args>,
    found: Components,
}

impl Components {
    pub fn of(func: &Function, steps: &Steps, plan: &Plan) -> Components {
        let (axis, mut stores) = (plan.axes[0], Vec::new());
        func.walk(Label::BODY, &mut |value, inst| stores.extend(matches!(inst.op, Op::Store(_)).then_some(value)));
        let count = stores.first().and_then(|&store| components_per_item(func, steps, axis, store));
        let Some(count) = count.filter(|&count| plan.width == plan.lanes && stores.len() % count == 0) else {
            return Components::default();
        };
        let (shapes, found) = (
            Shapes::along(func, [0, 1, 2].map(|other| other == axis)),
            Components { count, accesses: FxHashMap::default() },
        );
        let (survey, packed_uses) = (Survey::of(func), vec![0; func.insts.len()]);
        let mut packer = Packer { func, steps, axis, shapes, survey, packed_uses, packs: FxHashMap::default(), found };
        let mut pending: Vec<Args> = stores.chunks(count).map(Args::from_slice).collect();
        while let Some(pack) = pending.pop() {
            if packer.add(&pack, &mut pending).is_none() {
                return Components::default();
            }
        }
        let is_closed =
            packer.packs.keys().all(|&value| packer.packed_uses[value.index()] == packer.survey.uses(value).len());
        if is_closed { packer.found } else { Components::default() }
    }

    pub fn includes(&self, access: Value) -> bool {
        self.accesses.contains_key(&access)
    }
}

fn components_per_item(func: &Function, steps: &Steps, axis: usize, access: Value) -> Option<usize> {
    let (Op::Load(access_kind) | Op::Store(access_kind), Step::Fixed(step)) =
        (func[access].op, steps.get(func[access].args[0], axis))
    else {
        return None;
    };
    let bytes = i64::from(access_kind.bytes);
    (!access_kind.volatile && step % bytes == 0 && (2..=16).contains(&(step / bytes)))
        .then_some((step / bytes) as usize)
}

impl Packer<'_> {
    /// Takes a pack in, and adds the packs of its operands to `pending`.
    fn add(&mut self, pack: &Args, pending: &mut Vec<Args>) -> Option<()> {
        let (func, first) = (self.func, &self.func[pack[0]]);
        if pack.iter().all(|&value| value == pack[0]) {
            return (!self.shapes.varies(pack[0])).then_some(());
        } else if let Some(known) = self.packs.get(&pack[0]) {
            return (known == pack).then_some(());
        }
        for &value in pack {
            let is_alike = (func[value].op, func.ty(value)) == (first.op, first.ty) && self.shapes.varies(value);
            (is_alike && self.packs.insert(value, pack.clone()).is_none()).then_some(())?;
        }
        if let Op::Load(_) | Op::Store(_) = first.op {
            self.add_accesses(pack)?;
        }
        for operands in self.survey.operands(pack)? {
            operands.values.iter().for_each(|operand| self.packed_uses[operand.index()] += 1);
            pending.push(operands.values);
        }
        Some(())
    }

    /// They must be of consecutive elements, with nothing between them that touches the same memory.
    fn add_accesses(&mut self, pack: &Args) -> Option<()> {
        let (func, first) = (self.func, &self.func[pack[0]]);
        let (Op::Load(access) | Op::Store(access)) = first.op else { return None };
        let ((base, start), head) = (split_offset(func, first.args[0]), self.survey.place(pack[0]));
        let stretch = head.region.get(head.position..=self.survey.place(*pack.last()?).position)?;
        let is_in_turn = |(&value, index): (&Value, i64)| {
            split_offset(func, func[value].args[0]) == (base, start.wrapping_add(index * i64::from(access.bytes)))
                && func.mask(value) == func.mask(pack[0])
                && stretch.contains(&value)
        };
        (pack.iter().zip(0..).all(is_in_turn)
            && components_per_item(func, self.steps, self.axis, pack[0]) == Some(pack.len()))
        .then_some(())?;
        let location = memory::Location::of(func, base, access.space);
        let is_harmless = |value: &Value| {
            let (inst, is_store) = (&func[*value], first.ty == Type::VOID);
            let mut touched = memory::written_by(func, inst.op, &inst.args)
                .into_iter()
                .chain(memory::read_by(func, inst).filter(|_| is_store));
            pack.contains(value) || inst.op.construct().is_none() && !touched.any(|other| other.may_overlap(location))
        };
        stretch.iter().all(is_harmless).then(|| self.found.accesses.extend(pack.iter().copied().zip(0..)))
    }
}

impl Widener<'_> {
    /// An access's row, with the lanes dealt in memory order if it is one of the components.
    pub(super) fn in_memory_order(&mut self, access: Value, row: Row) -> Row {
        let (Some(&component), Op::Load(kind) | Op::Store(kind)) =
            (self.components.accesses.get(&access), self.copier.from[access].op)
        else {
            return row;
        };
        let (count, lanes, out) = (self.components.count, usize::from(self.plan.lanes), &mut self.copier.out);
        let items = (component * lanes..(component + 1) * lanes).map(|element| element / count);
        let moves = (component * lanes..)
            .map(|element| ((element % count) as i64 - component as i64) * i64::from(kind.bytes))
            .take(lanes);
        let address = if let Form::Affine(affine) = row.address {
            let offsets = self.forms.offsets(affine);
            self.forms.affine(
                out,
                affine.base,
                items.clone().zip(moves).map(|(item, bytes)| offsets[item].wrapping_add(bytes)),
            )
        } else {
            let addresses = self.forms.vector(out, row.address);
            let (dealt, moves) =
                (out.shuffle(addresses, addresses, items.clone()), out.lanes(out.ty(addresses), moves));
            Form::Indexed {
                base: out.int(Type::I64, 0),
                index: out.binary(BinaryOp::Add, dealt, moves),
                scale: 1,
                shift: 0,
            }
        };
        let numbers = out.truth_to_number(row.mask);
        let dealt = out.shuffle(numbers, numbers, items);
        Row { address, mask: out.compare_with(CompareOp::Ne, dealt, 0) }
    }
}
