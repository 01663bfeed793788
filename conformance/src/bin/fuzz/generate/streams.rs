//! Kernels that are written for a CPU: a few work-items, each with a long loop over a block of its own.

use super::expressions::number;
use super::statements::assign;
use super::{Duty, Generator, Role};
use crate::case::*;

/// The elements on both sides of a block that its work-item owns too.
const MARGIN: i64 = 20;
const LONGEST: i64 = 70;

impl Generator<'_> {
    pub(super) fn streaming_kernel(&mut self) {
        for launch in &mut self.case.launches {
            (launch.global, launch.local, launch.runs) = ([self.rng.u64(1..20), 1, 1], Some([1; 3]), launch.runs + 1);
        }
        self.define_ids();
        let scalars = [(); 2].map(|()| self.data_scalar());
        let arrays = [0, 0, 1].map(|which| self.new_array(scalars[which], Space::Global, Role::Aside));
        let lanes = self.pick(&[1, 1, 1, 2, 3, 4]);
        let (header, turn) = self.long_loop();
        let start = self.variable(self.ids[2]).to(turn.ty) * ((LONGEST + 2 * MARGIN) * lanes as i64);
        let at = |generator: &mut Self| {
            let (array, shift) = (generator.pick(&arrays), generator.pick(&[0, 0, 0, 0, 0, 1, -1, 4, -15, 16, -17]));
            let index = start.clone() + (turn.clone() + MARGIN) * lanes as i64 + shift;
            let form = if lanes == 1 { Form::Subscript } else { Form::Unaligned };
            Expression::new(generator.case.arrays[array].element.times(lanes), Operator::Element(array, form), [index])
        };
        let mut body = Vec::new();
        for _ in 0..self.rng.u8(1..4) {
            let (first, second) = (at(self), at(self));
            let second = match self.rng.u8(..5) {
                0 => self.value(first.ty, false, 1),
                1 => {
                    let part = (turn.clone() % self.pick(&[4, 7]) + turn.clone() / 8).to(first.ty.scalar.times(1));
                    if lanes == 1 { part } else { Expression::new(first.ty, Operator::Compose, vec![part; lanes]) }
                }
                _ => second.to(first.ty),
            };
            let (value, kind) = (self.accumulate(first, second), self.rng.u8(..5));
            if kind < 3 {
                body.push(assign(at(self), value));
                continue;
            }
            let initial = self.value(value.ty, false, 1);
            let total = self.define(Duty::Data, initial);
            let total = self.variable(total);
            let more = match kind == 3 || value.ty.scalar.is_float() {
                true => self.accumulate(total.clone(), value),
                false => total.clone().call(self.pick(&["min", "max"]), [value]),
            };
            body.push(assign(total, more));
        }
        self.case.body.push(Statement::new(Kind::For, header, [body]));
        self.store_results();
    }

    /// A loop's header, and a number below `LONGEST` that tells its iterations apart.
    fn long_loop(&mut self) -> ([Expression; 4], Expression) {
        let ty = self.pick(&[self.index_type, Type::INT, Type::UINT]);
        let (counter, fixed) = (self.new_variable(ty, Duty::Reserved), number(ty, self.rng.i64(0..LONGEST)));
        let length = self.pick(&[fixed, (self.variable(4) * 4).to(ty), (self.variable(3) * 8 + 1).to(ty)]);
        // Some counters end at the greatest number, and some wrap or change sign.
        let edge = if ty == Type::INT { i64::from(i32::MAX) } else { -1 };
        let first = match self.rng.u8(..6) {
            0 => number(ty, edge - 1) - length.clone(),
            1 => number(ty, -30),
            2 => self.variable(self.ids[2]).to(ty) * 64,
            _ => number(ty, 0),
        };
        let (end, step) = (first.clone() + length, self.pick(&[1, 1, 1, 1, 2]));
        let header = match self.rng.u8(..6) {
            0 => [end, counter.clone().compared(self.pick(&[">", "!="]), first.clone()), counter.clone() - 1],
            1 => [first.clone(), counter.clone().compared("!=", end), counter.clone() + 1],
            2 => [first.clone(), counter.clone().compared("<=", end), counter.clone() + 1],
            _ => [first.clone(), counter.clone().compared("<", end), counter.clone() + step],
        };
        let [start, test, next] = header;
        ([counter.clone(), start, test, next], counter - first)
    }
}
