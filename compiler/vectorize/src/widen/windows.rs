//! Plans accesses at constant offsets from one base as a few vector accesses, and tells what may be read unmasked.

use jetcl_ir::{Access, BinaryOp, CompareOp, Op, Type, Value};
use jetcl_passes::memory;
use smallvec::SmallVec;

use super::forms::{Form, Offsets};
use super::{SLACK, Widener};
use crate::steps::Step;

/// A gather or scatter of one vector costs about this many loads or stores with their shuffles.
pub(super) const WINDOWS_PER_GATHER: usize = 8;

/// Consecutive elements that one vector access covers.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub start: i64,
    /// The last element that is wanted.
    pub last: i64,
    pub width: u8,
}

/// The accesses of some neighbouring instructions in one copy.
#[derive(Clone, Copy)]
pub(super) struct Row {
    /// The addresses of the first instruction.
    pub address: Form,
    pub mask: Value,
}

/// What the accesses of a batch of rows have in common.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a> {
    pub access: Access,
    /// The type of a vector of elements.
    pub ty: Type,
    /// How far each instruction is from the first, in bytes.
    pub distances: &'a [i64],
    /// The first instruction's address in the source.
    pub source: Value,
}

/// The elements that some rows touch.
pub(super) struct Elements {
    /// The address of element 0.
    pub base: Value,
    /// For each row and each of its instructions, the element of each lane that may be on.
    pub lanes: Vec<SmallVec<[Option<i64>; 16]>>,
    pub windows: Vec<Window>,
    pub has_repeats: bool,
}

impl Batch<'_> {
    pub fn bytes(self) -> i64 {
        self.access.bytes.into()
    }

    /// The least distance, and how many elements reach from there to the greatest, if a vector holds them.
    pub fn span(self) -> Option<(i64, u8)> {
        let (least, most) = (*self.distances.iter().min()?, *self.distances.iter().max()?);
        let count = most.checked_sub(least)? / self.bytes() + 1;
        let is_aligned = self.distances.iter().all(|distance| distance % self.bytes() == 0);
        (is_aligned && count <= self.ty.lanes.into()).then_some((least, count as u8))
    }

    pub fn as_words(self, word: Type, distances: &[i64]) -> Batch<'_> {
        let access = Access { bytes: word.lane_bytes(), ..self.access };
        Batch { access, ty: word.with_lanes(self.ty.lanes), distances, source: self.source }
    }

    /// The distances of the words of `bytes` that the instructions fill, if they fill whole ones.
    pub fn words(self, bytes: i64) -> Option<Vec<i64>> {
        let mut sorted = self.distances.to_vec();
        sorted.sort_unstable();
        let words = sorted.chunks((bytes / self.bytes()).max(1) as usize);
        let fills = |word: &[i64]| {
            word.iter().copied().eq((word[0]..word[0].saturating_add(bytes)).step_by(self.bytes() as usize))
        };
        (bytes > self.bytes() && words.clone().all(fills)).then(|| words.map(|word| word[0]).collect())
    }
}

impl Widener<'_> {
    pub(super) fn rows(&mut self, access: Value) -> Vec<Row> {
        let copies = self.tile.copies;
        let row = |copy| {
            let address = match self.form(self.copier.from[access].args[0], copy) {
                Form::Vector(index) => {
                    Form::Indexed { base: self.copier.out.int(Type::I64, 0), index, scale: 1, shift: 0 }
                }
                address => address,
            };
            let mask = self.mask(access, copy);
            self.in_memory_order(access, Row { address, mask })
        };
        (0..copies).map(row).collect()
    }

    /// Whether each of a row's instructions is one plain access.
    pub(super) fn is_plain(&self, row: Row, access: Access) -> bool {
        matches!(row.address, Form::Affine(affine) if affine.is_uniform() || self.forms.has_step(affine, access.bytes.into()))
    }

    /// Sorts rows into sets that can be planned together, keeping their positions.
    pub(super) fn by_base(&self, rows: &[Row], access: Access) -> Vec<Vec<usize>> {
        let base = |row: Row| match row.address {
            Form::Affine(affine) if !self.is_plain(row, access) => Some(affine.base),
            _ => None,
        };
        let mut sets: Vec<Vec<usize>> = Vec::new();
        for (position, &row) in rows.iter().enumerate() {
            match sets.iter_mut().find(|set| base(row).is_some() && base(rows[set[0]]) == base(row)) {
                Some(set) => set.push(position),
                None => sets.push(vec![position]),
            }
        }
        sets
    }

    /// Covers the elements of rows that are affine over one base, unless gathering would be quicker.
    pub(super) fn cover(&mut self, batch: Batch<'_>, rows: &[Row]) -> Option<Elements> {
        let Form::Affine(first) = rows[0].address else { return None };
        let (mut lanes, misalignment) = (Vec::new(), first.shift.rem_euclid(batch.bytes()));
        for row in rows {
            let Form::Affine(address) = row.address else { return None };
            let (offsets, known) = (self.forms.offsets(address), self.copier.out.func().constant_lanes(row.mask));
            for &distance in batch.distances {
                let element = |(lane, offset): (usize, &i64)| {
                    let offset =
                        offset.checked_add(distance).filter(|offset| offset.unsigned_abs() < 1 << 40)? - misalignment;
                    let is_on = known.as_ref().is_none_or(|mask| mask[lane] != 0);
                    (offset % batch.bytes() == 0).then_some(is_on.then_some(offset / batch.bytes()))
                };
                lanes.push(offsets.iter().enumerate().map(element).collect::<Option<SmallVec<_>>>()?);
            }
        }
        let mut elements: Vec<i64> = lanes.iter().flatten().flatten().copied().collect();
        elements.sort_unstable();
        let mut windows: Vec<Window> = Vec::new();
        for &element in &elements {
            match windows.last_mut().filter(|window| element - window.start < batch.ty.lanes.into()) {
                Some(window) => {
                    (window.last, window.width) = (element, ((element - window.start + 1) as u8).next_power_of_two())
                }
                None => windows.push(Window { start: element, last: element, width: 1 }),
            }
        }
        let (base, has_repeats) =
            (self.copier.out.offset(first.base, misalignment), elements.windows(2).any(|pair| pair[0] == pair[1]));
        (windows.len() <= WINDOWS_PER_GATHER * lanes.len()).then_some(Elements { base, lanes, windows, has_repeats })
    }

    /// The size of the object that a pointer is the start of, and how far outside it may be read.
    pub(super) fn object_size(&mut self, root: Value) -> Option<(Value, u64)> {
        let out = &mut self.copier.out;
        match out.inst(root).op {
            Op::Buffer { .. } => Some((out.inst(root).args[1], 0)),
            _ => crate::addresses::object_size(out.func(), self.module, root)
                .map(|size| (out.int(Type::I64, size as i64), SLACK)),
        }
    }

    /// Whether the bytes from `start` to `end` past an address can be read, where its object is known.
    pub(super) fn is_readable(&mut self, address: Value, start: i64, end: i64) -> Option<Value> {
        let (size, slack) = self.object_size(memory::root(self.copier.out.func(), address))?;
        let out = &mut self.copier.out;
        let offset = out.offset_in_object(address);
        let least = out.int(Type::I64, (-(slack as i64)).wrapping_sub(start));
        let most = out.binary_with(BinaryOp::Add, size, (slack as i64).wrapping_sub(end));
        let (after_start, before_end) =
            (out.compare(CompareOp::SLe, least, offset), out.compare(CompareOp::SLe, offset, most));
        Some(out.and(after_start, before_end))
    }

    /// A test that a row's addresses step evenly, as its source suggests that they mostly do, and the row if they do.
    pub(super) fn expect_even(&mut self, batch: Batch<'_>, row: Row) -> Option<(Value, Row)> {
        let Form::Indexed { base, index, scale, shift } = row.address else { return None };
        let mut offsets: Offsets = smallvec::smallvec![0; batch.ty.lanes.into()];
        for axis in (0..2).filter(|&axis| self.plan.vector_shape()[axis] > 1) {
            let (Step::Fixed(step) | Step::Mostly(step)) = self.steps.get(batch.source, self.plan.axes[axis]) else {
                return None;
            };
            let step = (step % i64::from(scale) == 0 && step.unsigned_abs() < 1 << 20).then_some(step)?;
            offsets.iter_mut().zip(self.lane_offsets(0, axis)).for_each(|(offset, along)| *offset += along * step);
        }
        let out = &mut self.copier.out;
        let (first, expected) =
            (out.extract(index, 0), out.lanes(out.ty(index), offsets.iter().map(|offset| offset / i64::from(scale))));
        let firsts = out.splat(first, batch.ty.lanes);
        let expected = out.add(firsts, expected);
        let differs = out.compare(CompareOp::Ne, index, expected);
        let differs = out.and(differs, row.mask);
        let (is_uneven, start) = (out.any(differs), self.element_address(base, first, scale));
        let address = self.forms.affine(&mut self.copier.out, start, offsets).shifted(shift);
        Some((self.copier.out.not(is_uneven), Row { address, ..row }))
    }

    /// The address of one lane of a gather.
    pub(super) fn element_address(&mut self, base: Value, index: Value, scale: u8) -> Value {
        let out = &mut self.copier.out;
        if out.ty(index) == Type::I32 {
            return out.index(base, index, scale.into());
        }
        let offset = out.binary_with(BinaryOp::Mul, index, scale.into());
        out.emit(Op::PtrAdd, Type::I64, &[base, offset])
    }

    /// An address that can be read whatever the mask.
    pub(super) fn harmless_address(&mut self) -> Value {
        self.copier.out.emit(Op::Query(jetcl_ir::Query::Arguments, 0), Type::I64, &[])
    }

    /// A mask of `width` lanes of which the first `count` are on.
    pub(super) fn first_lanes(&mut self, width: u8, count: i64) -> Value {
        self.copier.out.lanes(Type::BOOL.with_lanes(width), (0..width.into()).map(|lane: i64| (lane < count).into()))
    }
}
