//! Turns slots that are only loaded and stored at constant offsets into SSA values.
//!
//! A slot is cut into cells wherever an access starts or ends, so that a union or a copy in other units works too: an
//! access that spans cells joins or splits them with shifts. Vector accesses must match their cell. Each construct
//! then carries the cells that are stored inside it, unless a cell cannot be read before it is stored again.

use jetcl_ir::{Access, Args, BinaryOp, EntityRef, Function, Label, Op, Slot, Space, Type, Value};

use crate::memory::split_offset;
use crate::{Copier, Rewrite};

/// A slot with more cells than this would mostly be spilled.
const MOST_CELLS: usize = 256;

/// Promotes what it can of the slots in some address spaces, unless that is nothing.
pub fn promote_slots(func: &Function, spaces: &[Space]) -> Option<Function> {
    let cells = Cells::of(func, spaces)?;
    let carried = Liveness::carried_cells(func, &cells);
    let mut promoter = Promoter { copier: Copier::new(func), current: vec![None; cells.all.len()], cells, carried };
    promoter.region(func.body());
    Some(promoter.copier.out.finish())
}

#[derive(Clone, Copy)]
struct Cell {
    start: u64,
    bytes: u64,
    ty: Type,
}

struct Cells {
    all: Vec<Cell>,
    /// For each promoted slot, its cells in order.
    of_slot: Vec<Option<std::ops::Range<usize>>>,
}

/// An unmasked load or store at a constant offset in a slot.
fn direct_access(func: &Function, value: Value) -> Option<(Slot, Cell)> {
    let inst = &func[value];
    let (Access { bytes, .. }, ty) = match (inst.op, &inst.args[..]) {
        (Op::Load(access), [_]) => (access, inst.ty),
        (Op::Store(access), &[_, stored]) => (access, func.ty(stored)),
        _ => return None,
    };
    let (base, offset) = split_offset(func, inst.args[0]);
    let Op::SlotAddr(slot) = func[base].op else { return None };
    let cell = Cell { start: offset.try_into().ok()?, bytes: u64::from(bytes) * u64::from(ty.lanes), ty };
    (cell.start + cell.bytes <= func.slots[slot].size).then_some((slot, cell))
}

impl Cells {
    fn of(func: &Function, spaces: &[Space]) -> Option<Cells> {
        let eligible = func.slots.values().map(|slot| spaces.contains(&slot.space).then(Vec::new));
        let mut accesses: Vec<Option<Vec<Cell>>> = eligible.collect();
        accesses.iter().flatten().next()?;
        func.walk(Label::BODY, &mut |value, inst| {
            let direct = direct_access(func, value);
            if let Some((slot, cell)) = direct
                && let Some(list) = &mut accesses[slot.index()]
            {
                list.push(cell);
            }
            let is_derived = inst.op == Op::PtrAdd && split_offset(func, value).0 != value;
            for &arg in &inst.args[usize::from(direct.is_some() || is_derived)..] {
                if let Op::SlotAddr(slot) = func[split_offset(func, arg).0].op {
                    accesses[slot.index()] = None;
                }
            }
        });
        let mut all = Vec::new();
        let mut place = |list: Option<Vec<Cell>>| {
            let cells = cut(&list?).filter(|cells| (1..=MOST_CELLS).contains(&cells.len()))?;
            all.extend_from_slice(&cells);
            Some(all.len() - cells.len()..all.len())
        };
        let of_slot = accesses.into_iter().map(&mut place).collect();
        (!all.is_empty()).then_some(Cells { all, of_slot })
    }

    /// The cells that an access of a promoted slot covers.
    fn covered(&self, func: &Function, value: Value) -> Option<(Cell, std::ops::Range<usize>)> {
        let (slot, access) = direct_access(func, value)?;
        let range = self.of_slot[slot.index()].clone()?;
        let from = |offset: u64| range.start + self.all[range.clone()].partition_point(|cell| cell.start < offset);
        Some((access, from(access.start)..from(access.start + access.bytes)))
    }
}

/// The cells that a slot's accesses cut it into.
fn cut(accesses: &[Cell]) -> Option<Vec<Cell>> {
    let mut bounds: Vec<u64> = accesses.iter().flat_map(|access| [access.start, access.start + access.bytes]).collect();
    bounds.sort_unstable();
    bounds.dedup();
    let mut cells: Vec<Option<Cell>> = vec![None; bounds.len()];
    for access in accesses {
        let first = bounds.partition_point(|&bound| bound < access.start);
        for (index, pair) in bounds.windows(2).enumerate().skip(first) {
            let (start, bytes) = (pair[0], pair[1] - pair[0]);
            if start >= access.start + access.bytes {
                break;
            }
            let plain = Cell { start, bytes, ty: if bytes > 4 { Type::I64 } else { Type::I32 } };
            let cell = if bytes == access.bytes { *access } else { plain };
            let known = cells[index].get_or_insert(cell);
            let is_narrow = cell.bytes < u64::from(cell.ty.lane_bytes()) * u64::from(cell.ty.lanes);
            if known.ty.as_int() != cell.ty.as_int() || access.ty.is_vector() && (bytes != access.bytes || is_narrow) {
                return None;
            }
        }
    }
    Some(cells.into_iter().flatten().collect())
}

/// Finds the cells that each construct has to carry.
struct Liveness<'a> {
    func: &'a Function,
    cells: &'a Cells,
    /// The open regions, by number.
    open: Vec<u32>,
    regions: u32,
    /// For each cell that has been met, the depth and number of a region that holds all its accesses and stores it first.
    homes: Vec<Option<(usize, u32)>>,
    stored: Vec<Vec<u32>>,
    depths: Vec<usize>,
}

impl<'a> Liveness<'a> {
    fn carried_cells(func: &'a Function, cells: &'a Cells) -> Vec<Vec<u32>> {
        let labels = func.constructs.len();
        let (homes, stored, depths) = (vec![None; cells.all.len()], vec![Vec::new(); labels], vec![0; labels]);
        let mut liveness = Liveness { func, cells, open: Vec::new(), regions: 0, homes, stored, depths };
        liveness.visit(Label::BODY, Self::find_home);
        liveness.visit(Label::BODY, Self::note_store);
        liveness.stored
    }

    fn visit(&mut self, label: Label, access: fn(&mut Self, Label, usize, bool)) {
        let func = self.func;
        self.depths[label.index()] = self.open.len();
        for region in [&func[label].body, &func[label].otherwise] {
            self.regions += 1;
            self.open.push(self.regions);
            for &value in region {
                if let Some(inner) = func[value].op.construct() {
                    self.visit(inner, access);
                    for index in 0..self.stored[inner.index()].len() {
                        self.note_store(label, self.stored[inner.index()][index] as usize, true);
                    }
                } else if let Some((_, covered)) = self.cells.covered(func, value) {
                    covered.for_each(|cell| access(self, label, cell, matches!(func[value].op, Op::Store(_))));
                }
            }
            self.open.pop();
        }
        self.stored[label.index()].sort_unstable();
        self.stored[label.index()].dedup();
    }

    fn find_home(&mut self, _: Label, cell: usize, is_store: bool) {
        let depth = self.open.len() - 1;
        self.homes[cell] = Some(match self.homes[cell] {
            None if is_store => (depth, self.open[depth]),
            Some((depth, region)) if self.open.get(depth) == Some(&region) => (depth, region),
            _ => (0, self.open[0]),
        });
    }

    fn note_store(&mut self, label: Label, cell: usize, is_store: bool) {
        if is_store && self.homes[cell].is_some_and(|(depth, _)| depth < self.depths[label.index()]) {
            self.stored[label.index()].push(cell as u32);
        }
    }
}

struct Promoter<'a> {
    copier: Copier<'a>,
    cells: Cells,
    carried: Vec<Vec<u32>>,
    /// What each cell holds. The bits above a narrow cell's bytes are arbitrary.
    current: Vec<Option<Value>>,
}

impl Promoter<'_> {
    fn read(&mut self, cell: usize) -> Value {
        self.current[cell].unwrap_or_else(|| self.copier.out.int(self.cells.all[cell].ty, 0))
    }

    fn load(&mut self, access: Cell, covered: std::ops::Range<usize>) -> Value {
        let mut whole = None;
        for index in covered {
            let (cell, mut part) = (self.cells.all[index], self.read(index));
            let out = &mut self.copier.out;
            if cell.bytes < cell.ty.lane_bytes().into() {
                part = out.binary_with(BinaryOp::And, part, (1 << (8 * cell.bytes)) - 1);
            }
            if cell.bytes < access.bytes {
                part = out.bitcast(cell.ty.as_int(), part);
                part = out.resize_unsigned(access.ty.as_int(), part);
                part = out.binary_with(BinaryOp::Shl, part, 8 * (cell.start - access.start) as i64);
            }
            whole = Some(whole.map_or(part, |whole| out.or(whole, part)));
        }
        self.copier.out.bitcast(access.ty, whole.expect("an access covers a cell"))
    }

    fn store(&mut self, access: Cell, covered: std::ops::Range<usize>, whole: Value) {
        for index in covered {
            let (cell, out, mut part) = (self.cells.all[index], &mut self.copier.out, whole);
            if cell.bytes < access.bytes {
                part = out.bitcast(access.ty.as_int(), part);
                part = out.binary_with(BinaryOp::LShr, part, 8 * (cell.start - access.start) as i64);
                part = out.resize(cell.ty.as_int(), part);
            }
            self.current[index] = Some(out.bitcast(cell.ty, part));
        }
    }
}

impl<'a> Rewrite<'a> for Promoter<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn inst(&mut self, value: Value) {
        let from = self.copier.from;
        match (self.cells.covered(from, value), &from[value].args[..]) {
            (Some((access, covered)), &[_, stored]) => {
                let stored = self.copier.get(stored);
                self.store(access, covered, stored);
            }
            (Some((access, covered)), _) => {
                let loaded = self.load(access, covered);
                self.copier.bind(value, loaded);
            }
            (None, _) => self.copy(value),
        }
    }

    fn carry(&mut self, label: Label, values: &mut Args) {
        for index in 0..self.carried[label.index()].len() {
            values.push(self.read(self.carried[label.index()][index] as usize));
        }
    }

    fn receive(&mut self, label: Label, values: &[Value]) {
        for (&cell, &value) in self.carried[label.index()].iter().zip(values) {
            self.current[cell as usize] = Some(value);
        }
    }
}
