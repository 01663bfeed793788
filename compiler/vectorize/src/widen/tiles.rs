//! The loops over groups and over a group's tiles, and the ids that follow from them.
//!
//! A region is emitted up to twice. The fast version runs whole tiles whose guards hold. The general version runs the
//! rest, one masked vector at a time.

use jetcl_ir::{BinaryOp, CompareOp, Label, Op, Query, Slot, Type, Value};
use jetcl_passes::Rewrite;
use jetcl_passes::memory::Location;

use super::forms::Form;
use super::guards::Guard;
use super::{Widener, instance_bytes};
use crate::{Grouping, SMALL_IDS};

/// The current group, by dimension.
#[derive(Default)]
pub(super) struct Group {
    ids: Vec<Value>,
    /// The global id of its first work-item.
    origins: Vec<Value>,
    sizes: Vec<Value>,
    /// How far its loops run, in the plan's order of axes.
    extents: Vec<Value>,
}

#[derive(Default)]
pub(super) struct Tile {
    /// Counts the tiles emitted, from 1.
    pub number: u32,
    pub copies: usize,
    /// How many of the copies stand side by side.
    pub across: usize,
    /// The local ids of its first work-item, in the plan's order of axes.
    position: Vec<Value>,
    /// What each part of the position is a multiple of.
    steps: [i64; 3],
    is_whole: bool,
}

impl<'a> Widener<'a> {
    pub(super) fn each_group(&mut self) {
        let (from, written) = (self.copier.from, self.written_in(Label::BODY));
        let &[_, _, first, end] = self.copier.out.func().params() else { unreachable!("the signature is fixed") };
        self.count([first, end], 1, &written, &mut |widener, number| {
            widener.locate_group(number);
            widener.copy_as_block(Label::BODY, from.body());
        });
    }

    fn locate_group(&mut self, mut number: Value) {
        let (grid, out, mut group) = (&self.grid, &mut self.copier.out, Group::default());
        for dimension in 0..3 {
            let queries = [Query::NumGroups, Query::EnqueuedLocalSize, Query::GlobalSize, Query::GlobalOffset];
            let [count, size, global, offset] = queries.map(|query| grid.query(out, query, dimension));
            let (id, rest) = match (dimension + 1).cmp(&grid.dimensions) {
                std::cmp::Ordering::Less => {
                    (out.binary(BinaryOp::URem, number, count), out.binary(BinaryOp::UDiv, number, count))
                }
                _ => (number, out.int(Type::I64, 0)),
            };
            let [mut id, size, global, offset] =
                [id, size, global, offset].map(|value| out.resize(grid.id_type(), value));
            if grid.small_ids {
                id = out.binary_with(BinaryOp::And, id, SMALL_IDS as i64 - 1);
            }
            let start = out.binary(BinaryOp::Mul, id, size);
            let left = out.binary(BinaryOp::Sub, global, start);
            let size = if grid.local.is_some() || dimension >= grid.dimensions {
                size
            } else {
                out.binary(BinaryOp::UMin, size, left)
            };
            group.ids.push(id);
            group.origins.push(out.add(start, offset));
            group.sizes.push(out.resize(Type::I32, size));
            number = rest;
        }
        let mut extents = group.sizes.clone();
        if self.plan.grouping == Grouping::Flattened {
            let one = out.int(Type::I32, 1);
            extents =
                vec![extents.into_iter().fold(one, |total, size| out.binary(BinaryOp::Mul, total, size)), one, one];
        }
        group.extents = self.plan.axes.iter().map(|&axis| extents[axis]).collect();
        self.group = group;
    }

    /// Runs `body` from the first bound, which is below the second.
    fn count(
        &mut self,
        [start, end]: [Value; 2],
        step: i64,
        written: &[Location],
        body: &mut dyn FnMut(&mut Self, Value),
    ) {
        let out = &mut self.copier.out;
        let length = out.binary(BinaryOp::Sub, end, start);
        if out.signed_constant(length).is_some_and(|length| length <= step) {
            return body(self, start);
        }
        let (label, counter) = out.open_loop(&[start], written);
        body(self, counter[0]);
        let out = &mut self.copier.out;
        let next = out.binary_with(BinaryOp::Add, counter[0], step);
        let is_over = out.compare(CompareOp::ULe, end, next);
        out.jump_if(is_over, label, &[]);
        out.repeat(&[next]);
        out.close();
    }

    /// Runs `body` at each step of a box.
    fn sweep(
        &mut self,
        bounds: [[Value; 2]; 3],
        steps: [i64; 3],
        label: Label,
        body: &mut dyn FnMut(&mut Self, [Value; 3]),
    ) {
        let written = self.written_in(label);
        self.count(bounds[2], steps[2], &written, &mut |widener, z| {
            widener.count(bounds[1], steps[1], &written, &mut |widener, y| {
                widener.count(bounds[0], steps[0], &written, &mut |widener, x| body(widener, [x, y, z]));
            });
        });
    }

    pub(super) fn each_item(&mut self, label: Label) {
        let (plan, zero) = (self.plan, self.copier.out.int(Type::I32, 0));
        let extents = [0, 1, 2].map(|axis| self.group.extents[axis]);
        let (vector, tile) = (plan.vector_shape(), plan.tile_shape());
        let guards = if plan.speculates { self.find_guards(label) } else { Vec::new() };
        if plan.lockstep {
            return self.whole_group(label, &guards);
        }
        let has_fast_version = plan.lanes > 1 && (tile != vector || plan.speculates);
        self.sweep(extents.map(|extent| [zero, extent]), tile, label, &mut |widener, position| {
            let done = widener.copier.out.open_block();
            let ends = [0, 1, 2].map(|axis| widener.copier.out.binary_with(BinaryOp::Add, position[axis], tile[axis]));
            if has_fast_version {
                let general = widener.copier.out.open_block();
                for axis in (0..2).filter(|&axis| !widener.divides(tile[axis], axis)).collect::<Vec<_>>() {
                    let is_short = widener.copier.out.compare(CompareOp::SLt, extents[axis], ends[axis]);
                    widener.copier.out.jump_if(is_short, general, &[]);
                }
                widener.start_tile(position, tile, true);
                widener.assume_guards(&guards, general);
                widener.copy_as_block(label, &widener.copier.from[label].body);
                widener.copier.out.jump(done, &[]);
                widener.copier.out.close();
            }
            if widener.copier.out.is_reachable() {
                let mut end = |axis: usize| {
                    if tile[axis] == vector[axis] {
                        ends[axis]
                    } else {
                        widener.copier.out.binary(BinaryOp::SMin, ends[axis], extents[axis])
                    }
                };
                let bounds = [0, 1, 2].map(|axis| [position[axis], end(axis)]);
                widener.sweep(bounds, vector, label, &mut |widener, position| {
                    widener.start_tile(
                        position,
                        vector,
                        widener.divides(vector[0], 0) && widener.divides(vector[1], 1),
                    );
                    widener.copy_as_block(label, &widener.copier.from[label].body);
                });
            }
            widener.copier.out.close();
        });
    }

    /// With barriers in the region, the general version has to be as wide as the fast one.
    fn whole_group(&mut self, label: Label, guards: &[Guard]) {
        const LARGEST_TO_DOUBLE: usize = 4000;
        let (from, zero, done) = (self.copier.from, self.copier.out.int(Type::I32, 0), self.copier.out.open_block());
        if !guards.is_empty() && from.size(label) * self.plan.copies() <= LARGEST_TO_DOUBLE {
            let general = self.copier.out.open_block();
            self.start_tile([zero; 3], self.plan.tile_shape(), false);
            self.assume_guards(guards, general);
            self.copy_as_block(label, &from[label].body);
            self.copier.out.jump(done, &[]);
            self.copier.out.close();
        }
        self.start_tile([zero; 3], self.plan.tile_shape(), false);
        self.copy_as_block(label, &from[label].body);
        self.copier.out.close();
    }

    /// Whether a length is known to divide the group's extent along an axis.
    fn divides(&self, length: i64, axis: usize) -> bool {
        length == 1
            || self.copier.out.signed_constant(self.group.extents[axis]).is_some_and(|extent| extent % length == 0)
    }

    fn start_tile(&mut self, position: [Value; 3], shape: [i64; 3], is_whole: bool) {
        let vector = self.plan.vector_shape();
        let (across, down) = ((shape[0] / vector[0]) as usize, (shape[1] / vector[1]) as usize);
        self.tile = Tile {
            number: self.tile.number + 1,
            copies: across * down,
            across,
            position: position.into(),
            steps: shape,
            is_whole,
        };
    }

    /// How far each lane of a copy is from the tile's first work-item along an axis.
    pub(super) fn lane_offsets(&self, copy: usize, axis: usize) -> impl Iterator<Item = i64> + use<> {
        let ([width, height, _], across) = (self.plan.vector_shape(), self.tile.across);
        let corner = [(copy % across) as i64 * width, (copy / across) as i64 * height, 0];
        (0..width * height).map(move |lane| corner[axis] + [lane % width, lane / width, 0][axis])
    }

    pub(super) fn query(&mut self, value: Value, query: Query, dimension: u8) {
        let (ty, index) = (self.copier.from.ty(value), usize::from(dimension));
        match query {
            Query::GroupId | Query::LocalSize => {
                let known = if query == Query::GroupId { self.group.ids[index] } else { self.group.sizes[index] };
                let known = self.copier.out.resize(ty, known);
                self.copier.bind(value, known);
            }
            Query::LocalId | Query::GlobalId => {
                let axis = self.plan.axes.iter().position(|&axis| axis == index).expect("the axes are a permutation");
                let base = self.first_id(query, axis, ty);
                self.define(value, |widener, copy| {
                    let offsets = widener.lane_offsets(copy, axis);
                    widener.forms.affine(&mut widener.copier.out, base, offsets)
                });
            }
            Query::Lane => {
                let zero = self.copier.out.int(ty, 0);
                self.define(value, |widener, _| {
                    widener.forms.affine(&mut widener.copier.out, zero, 0..widener.plan.lanes.into())
                });
            }
            Query::Active => self.define(value, Self::active_lanes),
            _ => Rewrite::copy(self, value),
        }
    }

    /// The id of the tile's first work-item, with a mask that changes nothing but shows its range and alignment.
    fn first_id(&mut self, query: Query, axis: usize, ty: Type) -> Value {
        let (dimension, out) = (self.plan.axes[axis], &mut self.copier.out);
        let (mut id, mut step) = (out.resize(ty, self.tile.position[axis]), self.tile.steps[axis]);
        let mut limit = out
            .signed_constant(self.group.extents[axis])
            .map_or(self.grid.group_capacity.into(), |extent| extent as u64);
        if query == Query::GlobalId {
            let origin = out.resize(ty, self.group.origins[dimension]);
            let known = self.grid.global.filter(|_| self.grid.zero_offset).map(|global| global[dimension]);
            (id, limit) = (out.add(origin, id), if self.grid.small_ids { known.unwrap_or(SMALL_IDS) } else { 0 });
            // A span is whole tiles long.
            if self.plan.grouping != Grouping::Spans || !self.grid.zero_offset {
                step |= 1 << out.range(origin).zeros.min(30);
            }
        }
        let below_limit = if limit == 0 { -1 } else { limit.next_power_of_two() as i64 - 1 };
        if self.plan.lanes == 1 {
            id
        } else {
            out.binary_with(BinaryOp::And, id, below_limit & -1 << step.trailing_zeros())
        }
    }

    fn active_lanes(&mut self, copy: usize) -> Form {
        let ty = Type::I32.with_lanes(self.plan.lanes);
        let mut active = self.copier.out.int(ty.mask(), 1);
        for axis in (0..2).filter(|&axis| !self.tile.is_whole && self.tile.steps[axis] > 1) {
            let offsets = self.lane_offsets(copy, axis);
            let out = &mut self.copier.out;
            let left = out.binary(BinaryOp::Sub, self.group.extents[axis], self.tile.position[axis]);
            let (offsets, left) = (out.lanes(ty, offsets), out.splat(left, ty.lanes));
            let is_inside = out.compare(CompareOp::SLt, offsets, left);
            active = out.and(active, is_inside);
        }
        self.forms.of(&mut self.copier.out, active)
    }

    /// Each vector has its own instance of a private slot: by its place in the group if there are regions, else in the tile.
    pub(super) fn private_slot(&mut self, value: Value, slot: Slot) {
        let bytes = instance_bytes(self.copier.from.slots[slot]);
        let (out, vector) = (&mut self.copier.out, self.plan.vector_shape());
        let (mut first, mut row_length) = (out.int(Type::I32, 0), self.tile.across as i64);
        for axis in (0..3).rev().filter(|_| self.has_regions) {
            let padded = out.binary_with(BinaryOp::Add, self.group.extents[axis], vector[axis] - 1);
            let [count, index] =
                [padded, self.tile.position[axis]].map(|items| out.binary_with(BinaryOp::UDiv, items, vector[axis]));
            let outer = out.binary(BinaryOp::Mul, first, count);
            // A group of unknown size is a single row.
            (first, row_length) = (out.add(outer, index), out.signed_constant(count).unwrap_or(0));
        }
        let (start, first) = (out.slot_address(slot), out.resize(Type::I64, first));
        let offset = out.binary_with(BinaryOp::Mul, first, bytes as i64);
        let start = out.emit(Op::PtrAdd, Type::I64, &[start, offset]);
        self.define(value, |widener, copy| {
            let instance = (copy / widener.tile.across) as i64 * row_length + (copy % widener.tile.across) as i64;
            widener.forms.of(&mut widener.copier.out, start).shifted(instance * bytes as i64)
        });
    }
}
