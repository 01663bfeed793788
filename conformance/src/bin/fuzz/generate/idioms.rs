//! Loops that real kernels are made of, which chance would seldom put together.

use super::accesses::element;
use super::expressions::number;
use super::statements::{assign, barrier, when};
use super::{Duty, Generator, Role};
use crate::case::*;

impl Generator<'_> {
    /// Code on short vectors that treats every component alike, or nearly.
    pub(super) fn componentwise_kernel(&mut self) {
        let (lanes, scalars) = (self.rng.usize(2..=4), [(); 3].map(|()| self.data_scalar()));
        let arrays = scalars.map(|scalar| self.new_array(scalar, Space::Global, Role::Aside));
        let (id, form) =
            (self.variable(self.ids[2]), if lanes == 3 || self.chance(4) { Form::Unaligned } else { Form::Vector });
        let at = |which: usize, index: Expression| {
            let index = if form == Form::Unaligned { index * lanes as i64 } else { index };
            Expression::new(scalars[which].times(lanes), Operator::Element(arrays[which], form), [index])
        };
        let (sum, step) =
            (self.new_variable(scalars[1].times(lanes), Duty::Reserved), self.new_variable(id.ty, Duty::Reserved));
        let mut body = vec![assign(sum.clone(), at(self.rng.usize(..2), id.clone()))];
        for _ in 0..self.rng.u8(1..4) {
            let term = match self.rng.u8(..10) {
                0..5 => at(0, id.clone() + step.clone() * self.variable(3)).to(sum.ty),
                5 => at(0, step.clone()).to(sum.ty),
                kind => self.value(sum.ty, kind < 9, 1),
            };
            let update = assign(sum.clone(), self.accumulate(sum.clone(), term));
            let is_uniform = !self.chance(5);
            let header = [
                step.clone(),
                number(step.ty, 0),
                step.clone().compared("<", self.below(4, is_uniform, 0)),
                step.clone() + 1,
            ];
            body.push(match self.rng.u8(..4) {
                0 => Statement::new(Kind::For, header, [vec![update]]),
                1 => when(self.condition(is_uniform, 0), vec![update]),
                _ => update,
            });
        }
        for output in 1..self.rng.usize(2..4) {
            body.push(assign(at(output, id.clone()), sum.clone()));
        }
        if self.chance(6) {
            let (first, counters) = (
                Expression::new(sum.ty.scalar.times(1), Operator::Swizzle([0; 4]), [sum]),
                self.new_array(Scalar::Uint, Space::Global, Role::Aside),
            );
            body.push(Statement::new(
                Kind::Atomic("add"),
                [element(&self.case, counters, id), first.to(Type::UINT)],
                [],
            ));
        }
        if self.chance(3) {
            body = vec![when(self.condition(false, 0), body)];
        }
        self.case.body.extend(body);
    }

    /// Each work-item goes along a row of its own, or down a column, and may write another.
    pub(super) fn walk_row(&mut self) -> Option<Statement> {
        let input = self.array_where(|role, array| matches!(role, Role::Input) && array.space == Space::Global)?;
        let (ty, id) = (self.case.arrays[input].element.times(1), self.variable(self.ids[2]));
        let length = self
            .pick(&[self.variable(4), self.variable(3) * 3, number(Type::INT, 16), number(Type::INT, 21)])
            .to(id.ty);
        let (step, sum) = (self.new_variable(id.ty, Duty::Reserved), self.new_variable(ty, Duty::Data));
        let place = match self.rng.u8(..5) {
            0 => step.clone() * self.variable(self.ids[3]) + id.clone(),
            1 => (id.clone() * length.clone() + step.clone()) * 2,
            _ => id.clone() * length.clone() + step.clone(),
        };
        let home = self.chance(3).then(|| self.new_array(ty.scalar, Space::Global, Role::Aside));
        let total = home.map_or(sum, |array| element(&self.case, array, id));
        let more = self.accumulate(total.clone(), element(&self.case, input, place.clone()));
        let mut body = vec![assign(total.clone(), more)];
        if self.chance(3) {
            let output = self.new_array(ty.scalar, Space::Global, Role::Aside);
            body.push(assign(element(&self.case, output, place), total));
        }
        Some(Statement::new(
            Kind::For,
            [step.clone(), number(step.ty, 0), step.clone().compared("<", length), step + 1],
            [body],
        ))
    }

    /// Shares a local array, between barriers of its own.
    pub(super) fn cooperate(&mut self, block: &mut Vec<Statement>) {
        let kind = self.rng.u8(..5);
        let scalar = if kind == 4 { Scalar::Uint } else { self.data_scalar() };
        let value = self.value(scalar.times(1), false, 1);
        let space = self.pick(&[Space::Local, Space::LocalArgument]);
        let array = self.new_array(scalar, space, Role::Aside);
        let at = |index| Expression::new(scalar.times(1), Operator::Element(array, Form::Subscript), [index]);
        let (me, count) = (self.variable(self.ids[4]), self.variable(self.ids[5]));
        let (step, held) =
            (self.new_variable(self.index_type, Duty::Reserved), self.new_variable(value.ty, Duty::Data));
        let halving =
            |first: Expression| [step.clone(), first, step.clone().compared(">", 0), step.clone().infix(">>", 1)];
        let doubling = [step.clone(), number(step.ty, 1), step.clone().compared("<", count.clone()), step.clone() * 2];
        block.extend([assign(at(me.clone()), value), barrier()]);
        let mut last = me.clone();
        match kind {
            0 => {
                let sum = self.accumulate(at(me.clone()), at(me.clone() + step.clone()));
                let body =
                    vec![when(me.clone().compared("<", step.clone()), vec![assign(at(me.clone()), sum)]), barrier()];
                block.push(Statement::new(Kind::For, halving(count.clone() / 2), [body]));
                last = self.pick(&[me.clone(), number(Type::INT, 0)]);
            }
            1 => {
                let earlier = me.clone().compared(">=", step.clone()).choose(at(me.clone() - step.clone()), 0);
                let sum = self.accumulate(at(me.clone()), held.clone());
                let body = vec![assign(held.clone(), earlier), barrier(), assign(at(me.clone()), sum), barrier()];
                block.push(Statement::new(Kind::For, doubling, [body]));
            }
            2 => {
                let other = me.clone() ^ step.clone();
                let (mine, theirs) = (at(me.clone()), at(other.clone()));
                let swap = vec![
                    assign(held.clone(), mine.clone()),
                    assign(mine.clone(), theirs.clone()),
                    assign(theirs.clone(), held.clone()),
                ];
                let is_misplaced = mine.compared(">", theirs).compared("==", self.condition(false, 0));
                let is_leader =
                    other.clone().compared(">", me.clone()).compared("&&", other.compared("<", count.clone()));
                let body = vec![when(is_leader, vec![when(is_misplaced, swap)]), barrier()];
                block.push(Statement::new(Kind::For, self.pick(&[halving(number(step.ty, 32)), doubling]), [body]));
            }
            3 => last = (me.clone() * self.pick(&[3, 16, 17]) + me.clone() / 16) % count.clone(),
            _ => {
                let bin = self.below(16, false, 1) % count.clone();
                let add = Statement::new(Kind::Atomic("add"), [at(bin), self.value(Type::UINT, false, 0)], []);
                let across =
                    [step.clone(), me.clone(), step.clone().compared("<", self.variable(0) * 2), step.clone() + count];
                block.extend([Statement::new(Kind::For, across, [vec![add]]), barrier()]);
            }
        }
        block.extend([assign(held, at(last)), barrier()]);
    }
}
