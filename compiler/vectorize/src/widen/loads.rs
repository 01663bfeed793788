//! Widens loads, in the cheapest way that their addresses allow: a scalar or vector load, loads and shuffles for a
//! constant pattern, a permutation of a small table or of a window that the lanes turn out to lie in, a short vector per
//! lane, and last a gather. Neighbouring loads, like the parts of a `float4`, are done together.

use jetcl_ir::{Access, Args, BinaryOp, CompareOp, Op, Type, Value};
use jetcl_passes::memory;

use super::Widener;
use super::forms::Form;
use super::windows::{Batch, Elements, Row};
use crate::route::{Source, Wanted, concatenate, route};
use crate::steps::Step;

/// How far ahead neighbours are sought.
const LOOKAHEAD: usize = 400;

impl Widener<'_> {
    pub(super) fn load(&mut self, value: Value, access: Access) {
        let (from, rows) = (self.copier.from, self.rows(value));
        let mut members = vec![value];
        if !self.is_plain(rows[0], access) {
            let read = memory::read_by(from, &from[value]).expect("it is a load");
            let can_pass = |other: &Value| {
                let inst = &from[*other];
                inst.op.construct().is_none()
                    && !memory::written_by(from, inst.op, &inst.args).iter().any(|write| write.may_overlap(read))
            };
            // Far ones would only be held in registers for longer.
            let is_near = |other: &Value| {
                self.are_neighbors(value, *other) && self.distances(&[value, *other])[1].unsigned_abs() < 128
            };
            members.extend(
                self.following
                    .iter()
                    .copied()
                    .take(LOOKAHEAD)
                    .take_while(can_pass)
                    .filter(|other| !self.is_done(*other))
                    .filter(is_near),
            );
        }
        let distances = self.distances(&members);
        let batch = Batch {
            access,
            ty: from.ty(value).with_lanes(self.plan.lanes),
            distances: &distances,
            source: from[value].args[0],
        };
        let loaded = self.read(batch, &rows);
        for (position, &member) in members.iter().enumerate() {
            self.define(member, |widener, copy| {
                let value = widener.copier.out.bitcast(from.ty(member), loaded[copy][position]);
                widener.forms.of(&mut widener.copier.out, value)
            });
            self.mark_done(member);
        }
    }

    /// For each row, a scalar or a vector for each instruction.
    fn read(&mut self, batch: Batch<'_>, rows: &[Row]) -> Vec<Args> {
        if let Some(words) = batch.words(4) {
            let loaded = self.read(batch.as_words(Type::I32, &words), rows);
            return loaded.iter().map(|values| self.take_apart(batch, &words, values)).collect();
        }
        let mut loaded = vec![Args::new(); rows.len()];
        for set in self.by_base(rows, batch.access) {
            let chosen: Vec<Row> = set.iter().map(|&position| rows[position]).collect();
            let values = match chosen[0].address {
                _ if self.is_plain(chosen[0], batch.access) => self.read_plain(batch, chosen[0]),
                Form::Affine(_) => self.read_pattern(batch, &chosen),
                _ => self.read_irregular(batch, chosen[0]),
            };
            set.iter()
                .zip(values.chunks(batch.distances.len()))
                .for_each(|(&position, values)| loaded[position] = values.into());
        }
        loaded
    }

    /// The elements in wider words that were loaded from some distances.
    fn take_apart(&mut self, batch: Batch<'_>, words: &[i64], values: &[Value]) -> Args {
        let out = &mut self.copier.out;
        let part = |&distance: &i64| {
            let index = words.partition_point(|&start| start <= distance) - 1;
            let shifted = out.binary_with(BinaryOp::LShr, values[index], 8 * (distance - words[index]));
            let narrow = out.resize(Type::I32, shifted);
            let bits = out.binary_with(BinaryOp::And, narrow, (1 << (8 * batch.bytes())) - 1);
            out.bitcast(batch.ty, bits)
        };
        batch.distances.iter().map(part).collect()
    }

    fn read_plain(&mut self, batch: Batch<'_>, row: Row) -> Args {
        let Form::Affine(affine) = row.address else { unreachable!("a plain row is affine") };
        let ty = if affine.is_uniform() { batch.ty.lane() } else { batch.ty };
        let load = |&distance: &i64| {
            let mut address = self.copier.out.offset(affine.base, affine.shift.wrapping_add(distance));
            let is_safe = self.copier.out.truth(row.mask) == Some(true) || {
                let is_readable = self.is_readable(address, 0, batch.bytes() * i64::from(ty.lanes));
                is_readable.is_some_and(|is_readable| self.copier.out.truth(is_readable) == Some(true))
            };
            if !is_safe && ty.is_vector() {
                return self.copier.out.emit(Op::Load(batch.access), ty, &[address, row.mask]);
            } else if !is_safe {
                let (runs, harmless) = (self.copier.out.any(row.mask), self.harmless_address());
                address = self.copier.out.select(runs, address, harmless);
            }
            self.copier.out.load(batch.access, ty, address)
        };
        batch.distances.iter().map(load).collect()
    }

    fn read_pattern(&mut self, batch: Batch<'_>, rows: &[Row]) -> Args {
        let gather = |widener: &mut Self| rows.iter().flat_map(|&row| widener.gather(batch, row)).collect();
        let Some(elements) = self.cover(batch, rows).filter(|elements| !elements.windows.is_empty()) else {
            return gather(self);
        };
        let (first, last) = (elements.windows[0].start, elements.windows[elements.windows.len() - 1].last);
        let mut is_safe = self.copier.out.boolean(true);
        let masks: Args =
            rows.iter().map(|row| row.mask).filter(|&mask| !self.copier.out.inst(mask).op.is_constant()).collect();
        if !masks.is_empty() {
            is_safe = self
                .is_readable(elements.base, first * batch.bytes(), (last + 1) * batch.bytes())
                .unwrap_or_else(|| {
                    let out = &mut self.copier.out;
                    let common = masks.iter().fold(masks[0], |common, &mask| out.and(common, mask));
                    out.all(common)
                });
        }
        self.either(is_safe, |widener| widener.read_windows(batch, &elements, first, last), gather)
    }

    /// Reads nothing before the first or after the last element, between which everything belongs to one object.
    fn read_windows(&mut self, batch: Batch<'_>, elements: &Elements, first: i64, last: i64) -> Args {
        let mut windows = elements.windows.clone();
        let mut pieces = Vec::new();
        for window in &mut windows {
            window.start = window.start.min(last + 1 - i64::from(window.width)).max(first);
            let mask = self.first_lanes(window.width, last + 1 - window.start);
            let address = self.copier.out.offset(elements.base, window.start * batch.bytes());
            pieces.push(self.copier.out.emit(
                Op::Load(batch.access),
                batch.ty.with_lanes(window.width),
                &[address, mask],
            ));
        }
        let out = &mut self.copier.out;
        let mut places: Vec<Source> = pieces.iter().map(|&piece| (piece, 0)).collect();
        for width in [1, 2, 4, 8].into_iter().filter(|&width| width < batch.ty.lanes) {
            let chosen: Vec<usize> = (0..windows.len()).filter(|&index| windows[index].width == width).collect();
            if !chosen.is_empty() {
                let joined =
                    concatenate(out, &chosen.iter().map(|&index| pieces[index]).collect::<Vec<_>>(), batch.ty.lanes);
                chosen.into_iter().zip(joined).for_each(|(index, place)| places[index] = place);
            }
        }
        let source = |element: i64| {
            let index = windows.partition_point(|window| window.last < element);
            (places[index].0, places[index].1 + (element - windows[index].start) as u8)
        };
        // A row whose lanes are all off may get anything.
        let fill = |mut wanted: Wanted| {
            if wanted.iter().all(Option::is_none) {
                wanted[0] = Some(places[0]);
            }
            wanted
        };
        let wanted: Vec<Wanted> = elements
            .lanes
            .iter()
            .map(|lanes| fill(lanes.iter().map(|element| element.map(source)).collect()))
            .collect();
        route(out, &wanted).into()
    }

    fn read_irregular(&mut self, batch: Batch<'_>, row: Row) -> Args {
        if let Some(values) = self.look_up(batch, row).or_else(|| self.read_nearby(batch, row)) {
            return values;
        }
        let Form::Indexed { index, .. } = row.address else { unreachable!("an irregular row is indexed") };
        // Wide indices are often even, as they are only wide for want of a proof.
        let is_worth_testing = self.plan.speculates || self.copier.out.ty(index).lane() == Type::I64;
        let Some((is_even, even)) = is_worth_testing.then(|| self.expect_even(batch, row)).flatten() else {
            return self.gather(batch, row);
        };
        let read_even = |widener: &mut Self| {
            let values = widener.read(batch, &[even]).remove(0);
            values.into_iter().map(|value| widener.copier.out.splat(value, batch.ty.lanes)).collect()
        };
        self.either(is_even, read_even, |widener| widener.gather(batch, row))
    }

    /// A row's base and its 32-bit indices in elements, if a shuffle can take them.
    pub(super) fn element_indices(&mut self, batch: Batch<'_>, row: Row) -> Option<(Value, Value)> {
        let (base, index, scale) = self.forms.indexed(&mut self.copier.out, row.address);
        let out = &mut self.copier.out;
        let spare = (out.range(index).zeros + scale.ilog2()).checked_sub(batch.access.bytes.ilog2());
        spare.filter(|_| self.plan.target.permutes && out.ty(index).lane() == Type::I32)?;
        Some(match i64::from(scale) / batch.bytes() {
            0 => (base, out.binary_with(BinaryOp::AShr, index, (batch.access.bytes / scale).ilog2().into())),
            factor => (base, out.binary_with(BinaryOp::Mul, index, factor)),
        })
    }

    /// Tests whether every lane lies in the vector that starts at the first or the one that ends at the last, as they do
    /// when they are clamped, resampled, or wrap once into another row.
    fn read_nearby(&mut self, batch: Batch<'_>, row: Row) -> Option<Args> {
        let step = self.steps.get(batch.source, self.plan.axes[0]);
        let is_likely =
            step == Step::Smooth || matches!(step, Step::Mostly(step) if (0..=2 * batch.bytes()).contains(&step));
        let (least, count) = batch.span().filter(|&(_, count)| self.plan.speculates && is_likely && count <= 3)?;
        let ((base, index), lanes) = (self.element_indices(batch, row)?, batch.ty.lanes);
        let mut window = |lane: u8| {
            let out = &mut self.copier.out;
            let anchor = out.extract(index, lane);
            let first = out.binary_with(BinaryOp::Sub, anchor, lane.into());
            let (start, firsts) = (out.index(base, first, batch.access.bytes.into()), out.splat(first, lanes));
            let relative = out.binary(BinaryOp::Sub, index, firsts);
            let is_inside = out.compare_with(CompareOp::ULt, relative, lanes.into());
            Some((
                start,
                relative,
                is_inside,
                self.is_readable(start, least, least + i64::from(lanes + count - 1) * batch.bytes())?,
            ))
        };
        let ((low, in_low, is_low, low_is_readable), (high, in_high, is_high, high_is_readable)) =
            (window(0)?, window(lanes - 1)?);
        let out = &mut self.copier.out;
        let (is_inside, is_off) = (out.or(is_low, is_high), out.not(row.mask));
        let is_served = out.or(is_inside, is_off);
        let (all_are_served, are_readable) = (out.all(is_served), out.and(low_is_readable, high_is_readable));
        let is_nearby = out.and(are_readable, all_are_served);
        let permute = |widener: &mut Self| {
            let out = &mut widener.copier.out;
            let in_high = out.binary_with(BinaryOp::Add, in_high, lanes.into());
            let indices = out.select(is_low, in_low, in_high);
            let permute = |&distance: &i64| {
                let [low, high] = [low, high].map(|start| {
                    let address = out.offset(start, distance);
                    out.load(batch.access, batch.ty, address)
                });
                out.emit(Op::Shuffle, batch.ty, &[low, high, indices])
            };
            batch.distances.iter().map(permute).collect()
        };
        Some(self.either(is_nearby, permute, |widener| widener.gather(batch, row)))
    }

    /// Reads each lane's elements by themselves.
    fn gather(&mut self, batch: Batch<'_>, row: Row) -> Args {
        if let Some(values) = self.gather_within_words(batch, row) {
            return values;
        }
        if let Some((least, count)) =
            batch.span().filter(|_| batch.distances.len() > 2 && matches!(row.address, Form::Indexed { .. }))
        {
            return self.read_short_vectors(batch, row, least, count);
        }
        if let Some(words) =
            batch.words(8).filter(|_| batch.bytes() == 4 && matches!(row.address, Form::Indexed { .. }))
        {
            let pairs = self.gather(batch.as_words(Type::I64, &words), row);
            return self.take_apart(batch, &words, &pairs);
        }
        self.gather_each(batch, row)
    }

    fn gather_each(&mut self, batch: Batch<'_>, row: Row) -> Args {
        let gather = |&distance: &i64| {
            let (base, index, scale) = self.forms.indexed(&mut self.copier.out, row.address.shifted(distance));
            self.copier.out.emit(Op::Gather(batch.access, scale), batch.ty, &[base, index, row.mask])
        };
        batch.distances.iter().map(gather).collect()
    }

    /// Narrow neighbours that a word covers with room to spare, like the bytes of an RGB pixel, as one gather. At the end of
    /// a buffer the word is moved back.
    fn gather_within_words(&mut self, batch: Batch<'_>, row: Row) -> Option<Args> {
        let (least, count) = batch.span().filter(|_| batch.distances.len() > 1)?;
        let spare = Some(4 - i64::from(count) * batch.bytes()).filter(|&spare| spare > 0)?;
        let Form::Indexed { base, index, scale: 1, shift } = row.address.shifted(least) else { return None };
        let (size, _) = self.object_size(base).filter(|_| self.copier.out.ty(index).lane() == Type::I32)?;
        let is_long = self.copier.out.compare_with(CompareOp::SLe, size, 7);
        let is_long = self.copier.out.not(is_long);
        let by_words = |widener: &mut Self| {
            let out = &mut widener.copier.out;
            let (size, ty) = (out.resize(Type::I32, size), out.ty(index));
            let last_start = out.binary_with(BinaryOp::Sub, size, 4 + shift);
            let (last_start, spare, none) = (out.splat(last_start, ty.lanes), out.int(ty, spare), out.int(ty, 0));
            let is_at_end = out.compare(CompareOp::SLt, last_start, index);
            let back = out.select(is_at_end, spare, none);
            let (index, base, bits) = (
                out.binary(BinaryOp::Sub, index, back),
                out.offset(base, shift),
                out.binary_with(BinaryOp::Shl, back, 3),
            );
            let words =
                out.emit(Op::Gather(Access { bytes: 4, ..batch.access }, 1), batch.ty, &[base, index, row.mask]);
            let words = out.binary(BinaryOp::LShr, words, bits);
            widener.take_apart(batch, &[least], &[words])
        };
        Some(self.either(is_long, by_words, |widener| widener.gather_each(batch, row)))
    }

    fn read_short_vectors(&mut self, batch: Batch<'_>, row: Row, least: i64, count: u8) -> Args {
        let mut address = row.address.shifted(least);
        if self.copier.out.truth(row.mask) != Some(true) {
            let (addresses, harmless) = (self.forms.vector(&mut self.copier.out, address), self.harmless_address());
            let harmless = self.copier.out.splat(harmless, batch.ty.lanes);
            address = Form::Vector(self.copier.out.select(row.mask, addresses, harmless));
        }
        let width = count.next_power_of_two();
        let mask = self.first_lanes(width, count.into());
        let load = |lane: u8| {
            let address = self.lane_address(address, lane);
            self.copier.out.emit(Op::Load(batch.access), batch.ty.with_lanes(width), &[address, mask])
        };
        let pieces: Vec<Value> = (0..batch.ty.lanes).map(load).collect();
        let places = concatenate(&mut self.copier.out, &pieces, batch.ty.lanes);
        let column = |&distance: &i64| {
            places
                .iter()
                .map(|&(vector, start)| Some((vector, start + ((distance - least) / batch.bytes()) as u8)))
                .collect()
        };
        route(&mut self.copier.out, &batch.distances.iter().map(column).collect::<Vec<Wanted>>()).into()
    }
}
