//! Keeps a place in memory that a loop updates in every iteration in a slot while the loop runs, from where promotion
//! takes it into a register: `loop { c[i] += .. }` becomes `t = c[i]; loop { t += .. }; c[i] = t`.

use jetcl_ir::{Access, Function, Label, Op, SlotData, Space, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::memory::{self, Location, Locations};
use crate::{Copier, Rewrite};

const MOST_CELLS: usize = 16;

#[derive(Clone, Copy)]
struct Cell {
    address: Value,
    access: Access,
    ty: Type,
}

pub fn hold_cells_across_loops(func: &Function) -> Option<Function> {
    let mut cells = FxHashMap::default();
    func.walk(Label::BODY, &mut |_, inst| {
        if let Op::Loop(label) = inst.op {
            cells.extend(find_cells(func, label).map(|found| (label, found)));
        }
    });
    cells.keys().next()?;
    let mut holder = Holder { copier: Copier::new(func), cells, held: FxHashMap::default() };
    holder.region(func.body());
    Some(holder.copier.out.finish())
}

/// The places that a loop stores to before it can leave, and that nothing else in it touches.
fn find_cells(func: &Function, label: Label) -> Option<Vec<Cell>> {
    let certain = func[label].body.iter().map(|&value| &func[value]).take_while(|inst| inst.op.construct().is_none());
    let cell = |inst: &jetcl_ir::Inst| match inst.op {
        Op::Store(access) if !access.volatile => {
            Some(Cell { address: inst.args[0], access, ty: func.ty(inst.args[1]) })
        }
        _ => None,
    };
    let mut cells: Vec<Cell> = certain.filter_map(cell).take(MOST_CELLS).collect();
    cells.first()?;
    let mut inside: FxHashSet<Value> = func[label].params.iter().copied().collect();
    func.walk(label, &mut |value, inst| {
        inside.insert(value);
        cells.retain(|cell| match inst.op {
            Op::Break(target) => target >= label,
            _ => !inside.contains(&cell.address) && is_apart_or_same(func, value, cell),
        });
    });
    let mut addresses = FxHashSet::default();
    cells.retain(|cell| addresses.insert(cell.address));
    (!cells.is_empty()).then_some(cells)
}

fn is_apart_or_same(func: &Function, value: Value, cell: &Cell) -> bool {
    let (inst, location) = (&func[value], Location::of(func, cell.address, cell.access.space));
    let (Op::Load(access) | Op::Store(access)) = inst.op else {
        return !memory::written_by(func, inst.op, &inst.args).iter().any(|write| write.may_overlap(location));
    };
    let [(base, offset), (cell_base, cell_offset)] =
        [inst.args[0], cell.address].map(|address| memory::split_offset(func, address));
    if inst.args[0] == cell.address {
        access == cell.access
    } else if base == cell_base {
        !(1 - i64::from(access.bytes)..cell.access.bytes.into()).contains(&offset.wrapping_sub(cell_offset))
    } else {
        !Location::of(func, inst.args[0], access.space).may_overlap(location)
    }
}

struct Holder<'a> {
    copier: Copier<'a>,
    cells: FxHashMap<Label, Vec<Cell>>,
    /// The address of the slot that stands in for each source address.
    held: FxHashMap<Value, Value>,
}

impl<'a> Rewrite<'a> for Holder<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn inst(&mut self, value: Value) {
        let inst = &self.copier.from[value];
        match (inst.op, inst.args.first().and_then(|address| self.held.get(address))) {
            (Op::Load(access), Some(&slot)) => {
                let loaded = self.copier.out.load(private(access), inst.ty, slot);
                self.copier.bind(value, loaded);
            }
            (Op::Store(access), Some(&slot)) => {
                let stored = self.copier.get(inst.args[1]);
                self.copier.out.store(private(access), slot, stored);
            }
            (Op::Loop(label), _) => self.copy_loop_holding(value, label),
            _ => self.copy(value),
        }
    }

    fn written_in(&mut self, label: Label) -> Locations {
        let mut written = memory::written_in(self.copier.from, label);
        written.push(Location::anywhere_in(Space::Private));
        written
    }
}

impl Holder<'_> {
    fn copy_loop_holding(&mut self, head: Value, label: Label) {
        let mut cells = self.cells.remove(&label).unwrap_or_default();
        cells.retain(|cell| !self.held.contains_key(&cell.address));
        for cell in &cells {
            let (address, out) = (self.copier.get(cell.address), &mut self.copier.out);
            let slot = out.slot(SlotData { size: cell.access.bytes.into(), align: 8, space: Space::Private });
            let (slot, initial) = (out.slot_address(slot), out.load(cell.access, cell.ty, address));
            out.store(private(cell.access), slot, initial);
            self.held.insert(cell.address, slot);
        }
        self.copy(head);
        for cell in &cells {
            let (address, slot) =
                (self.copier.get(cell.address), self.held.remove(&cell.address).expect("it was held"));
            let last = self.copier.out.load(private(cell.access), cell.ty, slot);
            self.copier.out.store(cell.access, address, last);
        }
    }
}

fn private(access: Access) -> Access {
    Access::new(Space::Private, access.bytes)
}
