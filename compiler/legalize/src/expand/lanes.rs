//! Recipes for moving lanes and for masks, and the last resort of working lane by lane.

use jetcl_ir::BinaryOp::*;
use jetcl_ir::{Args, CompareOp, Op, Scalar, Type, UnaryOp, Value};

use super::Expander;
use crate::Masks;

impl Expander<'_> {
    pub(super) fn lane_by_lane(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        assert!(ty.is_vector(), "the target lacks `{op}` on {ty}");
        (0..ty.lanes).fold(self.new.constant(ty, 0), |vector, lane| {
            let scalars: Args = args.iter().map(|&arg| self.lane(arg, lane)).collect();
            let scalar = self.emit(op, ty.lane(), &scalars);
            self.emit(Op::Insert(lane), ty, &[vector, scalar])
        })
    }

    /// A lane of a vector, or a scalar itself.
    pub(super) fn lane(&mut self, value: Value, lane: u8) -> Value {
        let func = self.new.func();
        let inst = &func[value];
        match func.constant_lanes(value) {
            _ if !inst.ty.is_vector() => value,
            Some(lanes) => self.new.constant(inst.ty.lane(), lanes[usize::from(lane)]),
            None if inst.op == Op::Splat => inst.args[0],
            None => self.emit(Op::Extract(lane), inst.ty.lane(), &[value]),
        }
    }

    pub(super) fn expand_lane_operation(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        Some(match (op, args) {
            (Op::Select, &[condition, if_true, if_false]) => {
                let is_spread = self.ty(condition).is_vector();
                let mask = if is_spread { condition } else { self.splat(condition, ty.lanes) };
                if !ty.is_bool() {
                    return (!is_spread).then(|| self.select(mask, if_true, if_false));
                }
                let others = self.unary(UnaryOp::Not, mask);
                let (taken, left) = (self.binary(And, mask, if_true), self.binary(And, others, if_false));
                self.binary(Or, taken, left)
            }
            (Op::Splat, &[truth]) => {
                let bits = self.bits_if(truth, u64::MAX);
                if self.target.masks() == Masks::Registers {
                    return Some(self.emit(Op::BitsToMask, ty, &[bits]));
                }
                let lanes = self.splat(bits, ty.lanes);
                self.compare(CompareOp::SLt, lanes, 0)
            }
            (Op::Extract(lane), &[mask]) => {
                let bits = self.emit(Op::MaskToBits, Type::I32, &[mask]);
                let bit = self.binary(And, bits, 1 << lane);
                self.compare(CompareOp::Ne, bit, 0)
            }
            (Op::Insert(lane), &[mask, truth]) => {
                let place: Vec<u64> = (0..ty.lanes).map(|other| (other == lane).into()).collect();
                let (place, truths) = (self.new.constant_lanes(ty, &place), self.splat(truth, ty.lanes));
                self.select(place, truths, mask)
            }
            (Op::MaskToBits, &[truth]) => self.bits_if(truth, 1),
            (Op::BitsToMask, &[bits]) => {
                let places: Vec<u64> = (0..ty.lanes).map(|lane| 1 << lane).collect();
                let places = self.new.constant_lanes(ty.with_scalar(Scalar::I32), &places);
                let bits = self.splat(bits, ty.lanes);
                let bits = self.binary(And, bits, places);
                self.compare(CompareOp::Eq, bits, places)
            }
            (Op::Shuffle, &[a, b, indices]) => self.shuffle_by_selects(a, b, indices),
            _ => return None,
        })
    }

    fn bits_if(&mut self, truth: Value, bits: u64) -> Value {
        let bits = self.new.constant(Type::I32, bits);
        self.select(truth, bits, 0)
    }

    /// Each bit of the indices halves the lanes that are still in question.
    fn shuffle_by_selects(&mut self, a: Value, b: Value, indices: Value) -> Value {
        let (source_lanes, lanes) = (self.ty(a).lanes, self.ty(indices).lanes);
        let mut candidates = Vec::new();
        for index in 0..2 * source_lanes {
            let scalar = self.lane(if index < source_lanes { a } else { b }, index % source_lanes);
            candidates.push(self.splat(scalar, lanes));
        }
        for bit in 0..=source_lanes.ilog2() {
            let bit = self.binary(And, indices, 1 << bit);
            let is_even = self.compare(CompareOp::Eq, bit, 0);
            candidates = candidates.chunks(2).map(|pair| self.select(is_even, pair[0], pair[1])).collect();
        }
        candidates[0]
    }
}
