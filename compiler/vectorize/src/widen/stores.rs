//! Widens stores: to a scalar or vector store, to shuffles and stores for a constant pattern, or to a scatter.
//! Neighbouring stores are held back until the last of them, and done together.

use std::collections::BTreeMap;

use jetcl_ir::{Args, BinaryOp, CompareOp, Op, Space, Type, UnaryOp, Value};
use jetcl_passes::memory;

use super::Widener;
use super::forms::Form;
use super::windows::{Batch, Elements, Row};
use crate::route::{Source, Wanted, route};

impl Widener<'_> {
    /// Emits the stores held back, unless an instruction can pass them.
    pub(super) fn flush_stores_before(&mut self, next: Value) {
        let Some(&first) = self.stores.first() else { return };
        let (from, inst) = (self.copier.from, &self.copier.from[next]);
        let Op::Store(access) = from[first].op else { unreachable!("only stores are held back") };
        let written = memory::Location::of(from, from[first].args[0], access.space);
        let rows = self.rows(first);
        let is_apart = |other: &Value| self.distances(&[*other, next])[1].unsigned_abs() >= access.bytes.into();
        let joins = !self.is_plain(rows[0], access)
            && self.are_neighbors(first, next)
            && self.stores.len() < 32
            && self.stores.iter().all(is_apart);
        let passes = !self.is_plain(rows[0], access)
            && (inst.op.is_pure() || memory::read_by(from, inst).is_some_and(|read| !read.may_overlap(written)));
        if joins || passes {
            return;
        }
        let members = std::mem::take(&mut self.stores);
        let (distances, ty) = (self.distances(&members), from.ty(from[first].args[1]));
        let mut stored = |copy: usize, member: Value| {
            let (form, out) = (self.form(from[member].args[1], copy), &mut self.copier.out);
            let value = self.forms.scalar(out, form).unwrap_or_else(|| self.forms.vector(out, form));
            out.bitcast(ty, value)
        };
        let values: Vec<Args> =
            (0..rows.len()).map(|copy| members.iter().map(|&member| stored(copy, member)).collect()).collect();
        self.copier.locate(first);
        self.write(
            Batch { access, ty: ty.with_lanes(self.plan.lanes), distances: &distances, source: from[first].args[0] },
            &rows,
            &values,
        );
    }

    /// Stores a scalar or a vector for each row and instruction.
    fn write(&mut self, batch: Batch<'_>, rows: &[Row], values: &[Args]) {
        if let Some(words) = batch.words(4) {
            let packed: Vec<Args> = values.iter().map(|values| self.put_together(batch, &words, values)).collect();
            return self.write(batch.as_words(Type::I32, &words), rows, &packed);
        }
        let is_shared = |row: &Row| matches!((row.address, rows[0].address), (Form::Affine(a), Form::Affine(b)) if a.base == b.base);
        // The lanes that run have made sure of a private index that they all share.
        let owns_all_lanes =
            batch.access.space == Space::Private && rows.iter().all(is_shared) && self.is_interleaved(batch.source);
        for set in self.by_base(rows, batch.access) {
            let (chosen, values): (Vec<Row>, Vec<Args>) =
                set.iter().map(|&position| (rows[position], values[position].clone())).unzip();
            match chosen[0].address {
                _ if self.is_plain(chosen[0], batch.access) => {
                    self.write_plain(batch, chosen[0], &values[0], owns_all_lanes)
                }
                Form::Affine(_) => self.write_pattern(batch, &chosen, &values),
                _ => self.write_irregular(batch, chosen[0], &values[0]),
            }
        }
    }

    /// Whether an address is a uniform index into an interleaved private object.
    fn is_interleaved(&self, address: Value) -> bool {
        let from = self.copier.from;
        let is_slot = matches!(from[memory::root(from, address)].op, Op::SlotAddr(_));
        is_slot
            && self.steps.is_affine(address)
            && (0..3).all(|axis| self.steps.get(address, axis) == self.steps.get(address, 0))
    }

    fn put_together(&mut self, batch: Batch<'_>, words: &[i64], values: &[Value]) -> Args {
        let out = &mut self.copier.out;
        let mut packed: Args = words.iter().map(|_| out.int(batch.ty, 0)).collect();
        for (&distance, &value) in batch.distances.iter().zip(values) {
            let (index, value) =
                (words.partition_point(|&start| start <= distance) - 1, out.splat(value, batch.ty.lanes));
            let bits = out.binary_with(BinaryOp::And, value, (1 << (8 * batch.bytes())) - 1);
            let placed = out.binary_with(BinaryOp::Shl, bits, 8 * (distance - words[index]));
            packed[index] = out.or(packed[index], placed);
        }
        packed
    }

    fn write_plain(&mut self, batch: Batch<'_>, row: Row, values: &[Value], owns_all_lanes: bool) {
        let (Form::Affine(affine), out) = (row.address, &mut self.copier.out) else {
            unreachable!("a plain row is affine")
        };
        for (&distance, &value) in batch.distances.iter().zip(values) {
            let address = out.offset(affine.base, affine.shift.wrapping_add(distance));
            if affine.is_uniform() {
                let runs = out.any(row.mask);
                out.when(runs, |out| {
                    let bits = out.emit(Op::MaskToBits, Type::I32, &[row.mask]);
                    let (lane, vector) = (out.unary(UnaryOp::Ctz, bits), out.splat(value, batch.ty.lanes));
                    let lanes = out.splat(lane, batch.ty.lanes);
                    let moved =
                        if vector == value { out.emit(Op::Shuffle, batch.ty, &[vector, vector, lanes]) } else { value };
                    let scalar = out.extract(moved, 0);
                    out.store(batch.access, address, scalar);
                });
                continue;
            }
            let value = out.splat(value, batch.ty.lanes);
            if owns_all_lanes && out.truth(row.mask).is_none() {
                // A load cannot take its data from a masked store that is still in flight.
                let old = out.load(batch.access, batch.ty, address);
                let merged = out.select(row.mask, value, old);
                out.store(batch.access, address, merged);
            } else {
                out.emit(Op::Store(batch.access), Type::VOID, &[address, value, row.mask]);
            }
        }
    }

    fn write_pattern(&mut self, batch: Batch<'_>, rows: &[Row], values: &[Args]) {
        let is_static = rows.iter().all(|row| self.copier.out.inst(row.mask).op.is_constant());
        let suits_masks =
            |elements: &Elements| !elements.has_repeats && elements.windows.iter().all(|window| window.width > 1);
        let Some(elements) = self.cover(batch, rows).filter(|elements| is_static || suits_masks(elements)) else {
            return rows.iter().zip(values).for_each(|(&row, values)| self.scatter(batch, row, values));
        };
        let out = &mut self.copier.out;
        let mut sources: BTreeMap<i64, [Source; 2]> = BTreeMap::new();
        for (index, lanes) in elements.lanes.iter().enumerate() {
            let (row, member) = (index / batch.distances.len(), index % batch.distances.len());
            let vector = out.splat(values[row][member], batch.ty.lanes);
            let mask = if is_static { vector } else { out.truth_to_number(rows[row].mask) };
            sources.extend(
                lanes.iter().zip(0..).filter_map(|(&element, lane)| Some((element?, [(vector, lane), (mask, lane)]))),
            );
        }
        let mut arrange = |part: usize| {
            let contents = |window: &super::windows::Window| -> Wanted {
                (window.start..window.start + i64::from(window.width))
                    .map(|element| Some(sources.get(&element)?[part]))
                    .collect()
            };
            let wanted: Vec<Wanted> = elements.windows.iter().map(contents).collect();
            (route(out, &wanted), wanted)
        };
        let ((vectors, wanted), masks) = (arrange(0), (!is_static).then(|| arrange(1).0));
        for (index, window) in elements.windows.iter().enumerate() {
            let mut mask = out
                .lanes(Type::BOOL.with_lanes(window.width), wanted[index].iter().map(|source| source.is_some().into()));
            if let Some(masks) = &masks {
                let is_on = out.compare_with(CompareOp::Ne, masks[index], 0);
                mask = out.and(mask, is_on);
            }
            let address = out.offset(elements.base, window.start * batch.bytes());
            out.emit(Op::Store(batch.access), Type::VOID, &[address, vectors[index], mask]);
        }
    }

    fn write_irregular(&mut self, batch: Batch<'_>, row: Row, values: &Args) {
        let Some((is_even, even)) = self.expect_even(batch, row) else { return self.scatter(batch, row, values) };
        let write_even = |widener: &mut Self| {
            widener.write(batch, &[even], std::slice::from_ref(values));
            Args::new()
        };
        self.either(is_even, write_even, |widener| {
            widener.scatter(batch, row, values);
            Args::new()
        });
    }

    /// Writes each lane's elements by themselves: as a short vector if there are several and every lane is on.
    fn scatter(&mut self, batch: Batch<'_>, row: Row, values: &[Value]) {
        let values: Args = values.iter().map(|&value| self.copier.out.splat(value, batch.ty.lanes)).collect();
        let span = batch.span().filter(|_| values.len() > 1 && self.copier.out.truth(row.mask) == Some(true));
        let Some((least, count)) = span else {
            for (&distance, value) in batch.distances.iter().zip(values) {
                let (base, index, scale) = self.forms.indexed(&mut self.copier.out, row.address.shifted(distance));
                self.copier.out.emit(Op::Scatter(batch.access, scale), Type::VOID, &[base, index, value, row.mask]);
            }
            return;
        };
        let width = count.next_power_of_two();
        let member = |element: u8| {
            batch.distances.iter().position(|&distance| distance == least + i64::from(element) * batch.bytes())
        };
        let contents = |lane: u8| (0..width).map(|element| Some((values[member(element)?], lane))).collect();
        let vectors = route(&mut self.copier.out, &(0..batch.ty.lanes).map(contents).collect::<Vec<Wanted>>());
        let mask = self
            .copier
            .out
            .lanes(Type::BOOL.with_lanes(width), (0..width).map(|element| member(element).is_some().into()));
        for (vector, lane) in vectors.into_iter().zip(0..) {
            let address = self.lane_address(row.address.shifted(least), lane);
            self.copier.out.emit(Op::Store(batch.access), Type::VOID, &[address, vector, mask]);
        }
    }
}
