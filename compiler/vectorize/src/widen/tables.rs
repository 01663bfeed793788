//! Looks lanes up in a small table by reading it whole and permuting it, which beats a gather up to about 16 vectors.

use jetcl_ir::{Access, Args, BinaryOp, CompareOp, Op, Type, Value};
use jetcl_passes::{Folder, memory};

use super::Widener;
use super::windows::{Batch, Row};

impl Widener<'_> {
    pub(super) fn look_up(&mut self, batch: Batch<'_>, row: Row) -> Option<Args> {
        let (base, index) = self.element_indices(batch, row)?;
        let tables: Vec<(Value, Value, i64)> =
            batch.distances.iter().map(|&distance| self.table(batch, base, distance, index)).collect::<Option<_>>()?;
        Some(
            tables
                .into_iter()
                .map(|(start, index, bytes)| read_table(&mut self.copier.out, batch, start, index, bytes))
                .collect(),
        )
    }

    /// The start and size of what an index can reach in its object, if that is small, and the index from there.
    fn table(&mut self, batch: Batch<'_>, base: Value, distance: i64, index: Value) -> Option<(Value, Value, i64)> {
        let (object, offset) = memory::split_offset(self.copier.out.func(), base);
        let (size, _) = self.object_size(object)?;
        let (out, offset) =
            (&mut self.copier.out, offset.checked_add(distance).filter(|offset| offset.unsigned_abs() < 1 << 30)?);
        let (size, range) = (out.signed_constant(size)?, out.range(index));
        let (first, end) =
            ((offset + range.low * batch.bytes()).max(0), (offset + (range.high + 1) * batch.bytes()).min(size));
        let vector_bytes = i64::from(batch.ty.lanes) * i64::from(batch.ty.lane_bytes());
        // A wide element takes two registers, and AVX2 permutes one register at a time.
        let most_vectors =
            if self.plan.target.lanes == 16 && vector_bytes <= 64 && self.plan.speculates { 16 } else { 4 };
        // Narrow elements are read as words, of which the last must be whole.
        let bytes = (end - first + 3) & !3;
        let suits =
            offset % batch.bytes() == 0 && first < end && first + bytes <= size && bytes <= most_vectors * vector_bytes;
        suits.then(|| {
            (out.offset(object, first), out.binary_with(BinaryOp::Add, index, (offset - first) / batch.bytes()), bytes)
        })
    }
}

fn read_table(out: &mut Folder, batch: Batch<'_>, start: Value, index: Value, bytes: i64) -> Value {
    let (access, lanes) = (Access { bytes: batch.ty.lane_bytes(), ..batch.access }, i64::from(batch.ty.lanes));
    let (per_word, words) = (i64::from(access.bytes) / batch.bytes(), bytes / i64::from(access.bytes));
    let load = |first: i64| {
        let (address, mask) = (
            out.offset(start, first * i64::from(access.bytes)),
            out.lanes(batch.ty.mask(), (first..first + lanes).map(|word| (word < words).into())),
        );
        out.emit(Op::Load(access), batch.ty, &[address, mask])
    };
    let vectors: Args = (0..words.max(1)).step_by(lanes as usize).map(load).collect();
    let word = out.binary_with(BinaryOp::LShr, index, per_word.ilog2().into());
    let mut parts: Args =
        vectors.chunks(2).map(|pair| out.emit(Op::Shuffle, batch.ty, &[pair[0], pair[pair.len() - 1], word])).collect();
    let mut bit = 2 * lanes;
    while parts.len() > 1 {
        let tested = out.binary_with(BinaryOp::And, word, bit);
        let is_high = out.compare_with(CompareOp::Ne, tested, 0);
        (parts, bit) =
            (parts.chunks(2).map(|pair| out.select(is_high, pair[pair.len() - 1], pair[0])).collect(), 2 * bit);
    }
    if per_word == 1 {
        return parts[0];
    }
    debug_assert_eq!(batch.ty.lane(), Type::I32);
    // Shift counts are taken modulo the width.
    let position = out.binary_with(BinaryOp::Mul, index, 8 * batch.bytes());
    let shifted = out.binary(BinaryOp::LShr, parts[0], position);
    out.binary_with(BinaryOp::And, shifted, (1 << (8 * batch.bytes())) - 1)
}
