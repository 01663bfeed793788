//! Statements and control flow.

use super::accesses::element;
use super::expressions::{number, query};
use super::{Context, Duty, Generator, Role};
use crate::case::*;

const DEEPEST: u32 = 4;

pub(super) fn assign(place: Expression, value: Expression) -> Statement {
    let value = value.to(place.ty);
    Statement::new(Kind::Assign, [place, value], [])
}

pub(super) fn barrier() -> Statement {
    Statement::new(Kind::Barrier, [], [])
}

pub(super) fn when(condition: Expression, block: Vec<Statement>) -> Statement {
    Statement::new(Kind::If, [condition], [block, Vec::new()])
}

impl Context {
    /// Inside a construct that is entered by a condition.
    fn within(self, is_uniform: bool) -> Context {
        Context { depth: self.depth + 1, is_uniform: self.is_uniform && is_uniform, ..self }
    }

    /// Inside a loop. It is uniform only if every way round it and out of it is.
    pub(super) fn looping(self, is_uniform: bool) -> Context {
        let inner = self.within(is_uniform);
        Context { breaks: Some(inner.is_uniform), continues: Some(inner.is_uniform), ..inner }
    }
}

impl Generator<'_> {
    /// Local arrays end in the roles that they started in.
    pub(super) fn block(&mut self, context: Context) -> Vec<Statement> {
        let (roles, mut block) = (self.roles.clone(), Vec::new());
        let mut has_barrier = false;
        for _ in 0..self.rng.usize(1..if context.depth == 0 { 8 } else { 4 }) {
            self.statements_left = self.statements_left.saturating_sub(1);
            // A jump would skip the barrier that restores the roles.
            let context =
                if has_barrier { Context { breaks: None, continues: None, returns: None, ..context } } else { context };
            if self.is_cooperative && context.is_uniform && self.chance(4) {
                has_barrier = true;
                self.change_phase();
                block.push(barrier());
            }
            self.statement(context, &mut block);
        }
        if has_barrier {
            self.roles[..roles.len()].copy_from_slice(&roles);
            block.push(barrier());
        }
        block
    }

    fn change_phase(&mut self) {
        for (role, array) in self.roles.iter_mut().zip(&self.case.arrays) {
            *role = match *role {
                _ if array.space == Space::Global || self.rng.u8(..4) == 0 => continue,
                Role::Owned(layout, owner) => Role::Shared(layout, owner),
                Role::Shared(layout, owner) => Role::Owned(layout, owner),
                other => other,
            };
        }
    }

    fn statement(&mut self, context: Context, block: &mut Vec<Statement>) {
        let can_nest = context.depth < DEEPEST && self.statements_left > 0;
        let is_uniform = self.chance(if self.is_cooperative && context.is_uniform { 2 } else { 4 });
        let statement = match self.rng.u8(..32) {
            0..5 if can_nest => {
                let condition = self.condition(is_uniform, 1);
                let then = self.block(context.within(is_uniform));
                let otherwise = if self.chance(3) { self.block(context.within(is_uniform)) } else { Vec::new() };
                Some(Statement::new(Kind::If, [condition], [then, otherwise]))
            }
            28 => self.walk_row(),
            5..10 if can_nest => Some(self.counted_loop(context, is_uniform)),
            10 if can_nest && self.rng.bool() => Some(self.do_while(context, is_uniform, block)),
            10 if can_nest => Some(self.switch(context, is_uniform)),
            11 if can_nest && self.rng.bool() => Some(self.graph(context, is_uniform, block)),
            11 | 12 if can_nest => self.call(context),
            13..16 => self.jump(context),
            16 | 17 if self.is_cooperative && context.is_uniform => return self.cooperate(block),
            18 if self.is_cooperative && context.is_uniform => self.collective(),
            18 | 19 => self.atomic(),
            20..24 => self.store(),
            24 => return (0..4).for_each(|_| block.extend(self.store())),
            25 | 26 => self.variable_where(|duty, _| duty == Duty::Pointer).map(|pointer| {
                let step = self.below(5, is_uniform, 0);
                assign(pointer.clone(), pointer + step)
            }),
            27 if self.is_grouped => self.store_for_group(),
            _ => None,
        };
        block.extend(statement.or_else(|| self.assignment(context)).or_else(|| self.store()));
    }

    pub(super) fn data_variable(&mut self) -> Option<Expression> {
        self.variable_where(|duty, _| duty == Duty::Data)
    }

    fn assignment(&mut self, context: Context) -> Option<Statement> {
        let is_uniform = context.is_uniform && self.chance(5);
        let mut place =
            self.variable_where(|duty, _| duty == if is_uniform { Duty::UniformData } else { Duty::Data })?;
        if matches!(place.operator, Operator::Variable(..PARAMETERS)) {
            return None;
        }
        if place.ty.lanes > 1 && self.chance(3) {
            let picks = [self.rng.usize(..place.ty.lanes); 4];
            place = Expression::new(place.ty.scalar.times(1), Operator::Swizzle(picks), [place]);
        }
        let value = self.value(place.ty, is_uniform, 3);
        Some(assign(place.clone(), if self.chance(3) { value } else { self.accumulate(place, value) }))
    }

    /// Keeps what a place held in play.
    pub(super) fn accumulate(&mut self, old: Expression, value: Expression) -> Expression {
        let ty = old.ty;
        let unsigned = if ty.scalar.bytes() < 8 { Scalar::Uint } else { Scalar::Ulong }.times(ty.lanes);
        match self.rng.u8(..3) {
            _ if ty.scalar.is_float() => old + value,
            0 => old.to(unsigned) * 3 + value,
            1 => old.to(unsigned) ^ value,
            _ => old.to(unsigned) + value,
        }
        .to(ty)
    }

    fn store(&mut self) -> Option<Statement> {
        let array = self.array_where(|role, _| matches!(role, Role::Owned(..) | Role::Private(_)))?;
        let lanes = self.rng.usize(1..=4);
        let place = self.own_place(array, lanes, 1);
        let value = self.value(place.ty, false, 2);
        Some(assign(place.clone(), if self.rng.bool() { value } else { self.accumulate(place, value) }))
    }

    /// One work-item writes a result for its group.
    fn store_for_group(&mut self) -> Option<Statement> {
        let (value, which) = (self.data_variable().filter(|value| value.ty.lanes == 1)?, self.pick(&[0, 0, 0, 5, 17]));
        let array = self.new_array(value.ty.scalar, Space::Global, Role::Aside);
        let group = (0..3)
            .fold(number(Type::SIZE, 0), |id, axis| id * query(Query::NumGroups, axis) + query(Query::GroupId, axis));
        Some(when(
            self.variable(self.ids[4]).compared("==", which),
            vec![assign(element(&self.case, array, group), value)],
        ))
    }

    fn atomic(&mut self) -> Option<Statement> {
        let array = self.array_where(|role, array| {
            matches!(role, Role::Counters(_) | Role::Owned(..)) && array.element == Scalar::Uint
        })?;
        let [is_uniform_place, is_uniform_value] = [(); 2].map(|()| self.chance(3));
        let value = self.value(Type::UINT, is_uniform_value, 1);
        if let Role::Counters(name) = self.roles[array] {
            let index = self.below(8, is_uniform_place, 1);
            return Some(Statement::new(Kind::Atomic(name), [element(&self.case, array, index), value], []));
        }
        let old = self.variable_where(|duty, ty| duty == Duty::Data && ty == Type::UINT)?;
        Some(Statement::new(
            Kind::Atomic(self.pick(&["add", "max", "xor"])),
            [self.own_place(array, 1, 0), value, old],
            [],
        ))
    }

    fn collective(&mut self) -> Option<Statement> {
        use Collective::*;
        let ty = self.pick(&[Type::UINT, Type::UINT, Type::SIZE]);
        let (value, target) = (self.value(ty, false, 1), self.new_variable(ty, Duty::Data));
        let scope = self.pick(&[Scope::WorkGroup, Scope::SubGroup]);
        let collective = self.pick(&[Sum, Sum, Greatest, InclusiveSum, ExclusiveSum, Any, Broadcast]);
        let collective =
            if scope == Scope::SubGroup && self.chance(3) { Rotate(self.rng.usize(..16)) } else { collective };
        Some(Statement::new(Kind::Collective(scope, collective), [target, value], []))
    }

    fn jump(&mut self, context: Context) -> Option<Statement> {
        let (kind, must_be_uniform) = match self.rng.u8(..5) {
            0 | 1 => (Kind::Break, context.breaks?),
            2 | 3 => (Kind::Continue, context.continues?),
            _ => (Kind::Return, context.returns?.1),
        };
        if must_be_uniform && !context.is_uniform {
            return None;
        }
        let is_uniform = must_be_uniform || self.chance(4);
        let mut block: Vec<Statement> =
            self.chance(3).then(|| self.assignment(context.within(is_uniform))).flatten().into_iter().collect();
        let value = context
            .returns
            .filter(|_| kind == Kind::Return)
            .map(|(ty, _)| self.value(ty, false, u32::from(ty != Type::INT)));
        block.push(Statement::new(kind, Vec::from_iter(value), []));
        Some(when(self.condition(is_uniform, 1), block))
    }

    fn counted_loop(&mut self, context: Context, is_uniform: bool) -> Statement {
        // A loop that every work-item counts alike may still be left by each in its own time.
        let has_uniform_bounds = is_uniform || self.rng.bool();
        let counter = self.new_variable(self.index_type, Duty::Reserved);
        let (variable, zero) = (self.duties.len() - 1, number(self.index_type, 0));
        let count = self.pick(&[2, 3, 4, 5, 8, 9]);
        let limit = if self.chance(3) {
            self.pick(&[self.variable(2), self.variable(3)]).to(zero.ty)
        } else {
            self.below(count, has_uniform_bounds, 1) + 1
        };
        let (first, condition, next) = match self.rng.u8(..10) {
            0 | 1 if !has_uniform_bounds => {
                let ids = if self.is_grouped && self.rng.bool() { 4 } else { 2 };
                let (id, stride) = (self.variable(self.ids[ids]), self.variable(self.ids[ids + 1]));
                (
                    id,
                    counter.clone().compared("<", self.variable(0) * self.variable(2) + self.variable(3)),
                    counter.clone() + stride,
                )
            }
            0 => (limit * 4, counter.clone().compared(">", 0), counter.clone().infix(">>", 1)),
            1 => (zero + 1, counter.clone().compared("<", limit * 3), counter.clone() * 2),
            6 => {
                let (center, reach) = (self.term(has_uniform_bounds) + 3, self.rng.i64(1..4));
                let [low, high] = [center.clone() - reach, center + reach];
                match self.rng.bool() {
                    true => (
                        low,
                        counter.clone().compared(self.pick(&["<", "<="]), high),
                        counter.clone() + self.pick(&[1, 1, 2]),
                    ),
                    false => (high, counter.clone().compared(">", low), counter.clone() - 1),
                }
            }
            2 => (limit, counter.clone().compared(">", 0), counter.clone() - 1),
            3 => (
                self.below(3, has_uniform_bounds, 0),
                counter.clone().compared("<=", limit),
                counter.clone() + self.pick(&[1, 2, 3]),
            ),
            4 | 5 => (zero, counter.clone().compared("<", count as i64), counter.clone() + 1),
            _ => (zero, counter.clone().compared(self.pick(&["<", "<", "!="]), limit), counter.clone() + 1),
        };
        let inner = context.looping(is_uniform);
        // Those still in the loop agree on the counter, which is all that the body can tell.
        self.duties[variable] = Duty::Index { is_uniform: has_uniform_bounds };
        let body = self.block(inner);
        self.duties[variable] =
            if self.chance(3) { Duty::Index { is_uniform: inner.is_uniform } } else { Duty::Reserved };
        Statement::new(Kind::For, [counter, first, condition, next], [body])
    }

    /// A variable that is set to a small count just before a statement.
    fn fuel(&mut self, is_uniform: bool, block: &mut Vec<Statement>) -> Expression {
        let (count, fuel) = (self.below(8, is_uniform, 0) + 1, self.new_variable(Type::UINT, Duty::Reserved));
        block.push(assign(fuel.clone(), count));
        fuel
    }

    fn do_while(&mut self, context: Context, is_uniform: bool, block: &mut Vec<Statement>) -> Statement {
        let fuel = self.fuel(is_uniform, block);
        let body = [vec![assign(fuel.clone(), fuel.clone() - 1)], self.block(context.looping(is_uniform))].concat();
        Statement::new(Kind::DoWhile, [fuel.compared("!=", 0).compared("&&", self.condition(is_uniform, 1))], [body])
    }

    fn switch(&mut self, context: Context, is_uniform: bool) -> Statement {
        let inner = context.within(is_uniform);
        let inner = Context { breaks: Some(inner.is_uniform), ..inner };
        let mut cases: Vec<Vec<Statement>> = (0..self.rng.u8(2..4)).map(|_| self.block(inner)).collect();
        cases
            .iter_mut()
            .filter(|_| self.rng.u8(..4) > 0)
            .for_each(|case| case.push(Statement::new(Kind::Break, [], [])));
        Statement::new(Kind::Switch, [self.below(4, is_uniform, 1)], cases)
    }

    fn graph(&mut self, context: Context, is_uniform: bool, block: &mut Vec<Statement>) -> Statement {
        let (fuel, count) = (self.fuel(is_uniform, block), self.rng.usize(2..4));
        let blocks: Vec<Vec<Statement>> = (0..count).map(|_| self.block(context.within(is_uniform))).collect();
        let conditions: Vec<Expression> =
            [fuel].into_iter().chain((0..count).map(|_| self.condition(is_uniform, 0))).collect();
        let targets = (0..count).map(|node| [self.rng.usize(..=count), node + 1]).collect();
        Statement::new(Kind::Graph(targets), conditions, blocks)
    }

    fn call(&mut self, context: Context) -> Option<Statement> {
        let (target, is_uniform) = (self.data_variable()?, context.is_uniform && self.rng.bool());
        let returns = Some((target.ty, is_uniform));
        let mut body = self.block(Context { breaks: None, continues: None, returns, ..context.within(is_uniform) });
        body.push(Statement::new(Kind::Return, [self.value(target.ty, false, 2)], []));
        Some(Statement::new(Kind::Call { is_inlined: self.rng.bool() }, [target], [body]))
    }
}
