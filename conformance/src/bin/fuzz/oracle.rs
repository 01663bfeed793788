//! Runs a case's tree directly. A group's work-items go through each statement together, which is one of the orders
//! that OpenCL allows, and any order gives the same result as long as nothing races.

use crate::arithmetic::{Undefined, apply, convert};
use crate::case::*;
use crate::memory::{Memory, Use, Visit};

const MOST_STEPS: u64 = 150_000;
const SUB_GROUP_SIZE: usize = 16;

type Components = [u64; 4];
type Outcome<T = ()> = Result<T, Undefined>;

/// What a case should do.
pub struct Expected {
    /// By array.
    pub lengths: Vec<usize>,
    /// Before the first launch and after each, by array. Only buffers and tables have contents.
    pub contents: Vec<Vec<Vec<u64>>>,
}

pub fn evaluate(case: &Case) -> Outcome<Expected> {
    let new_memory = |(&array, index)| Memory::new(array, case.seed.wrapping_mul(31) + index);
    let mut states: Vec<Vec<Memory>> = vec![case.arrays.iter().zip(0..).map(new_memory).collect()];
    let (mut lengths, mut steps) = (vec![1; case.arrays.len()], 0);
    for launch in &case.launches {
        let mut arrays = states[states.len() - 1].clone();
        arrays.iter_mut().for_each(Memory::start_launch);
        let local = launch.local.unwrap_or(launch.global);
        for (id, number) in points(std::array::from_fn(|axis| launch.global[axis].div_ceil(local[axis]))).zip(0..) {
            let size = std::array::from_fn(|axis| local[axis].min(launch.global[axis] - id[axis] * local[axis]));
            let mut variables = vec![[0; 4]; case.variables.len()];
            variables
                .iter_mut()
                .zip(launch.parameters)
                .for_each(|(variable, value)| variable[0] = (value as u32).into());
            let privates =
                if case.arrays.iter().any(|array| array.space == Space::Private) { &states[0][..] } else { &[] };
            let item = |id| Item { id, variables: variables.clone(), privates: privates.to_vec(), result: [0; 4] };
            let items: Vec<Item> = points(size).map(item).collect();
            let everyone = (0..items.len()).collect();
            let mut group = Group {
                case,
                launch,
                id,
                size,
                number,
                phase: 0,
                finished: 0,
                calls: 0,
                items,
                arrays: &mut arrays,
                steps: &mut steps,
            };
            group.block(&case.body, everyone, &mut Jumps::default())?;
            for memories in group.items.iter().map(|item| &item.privates[..]).chain([&group.arrays[..]]) {
                lengths
                    .iter_mut()
                    .zip(memories)
                    .for_each(|(length, memory)| *length = memory.elements.len().max(*length));
            }
            let locals = arrays
                .iter_mut()
                .zip(&case.arrays)
                .filter(|(_, array)| matches!(array.space, Space::Local | Space::LocalArgument));
            locals.for_each(|(memory, _)| memory.forget());
        }
        states.push(arrays);
    }
    let contents = |(mut memory, &length): (Memory, &usize)| {
        memory.grow(length);
        memory.elements.into_iter().flatten().collect()
    };
    let contents = states.into_iter().map(|state| state.into_iter().zip(&lengths).map(contents).collect()).collect();
    Ok(Expected { lengths, contents })
}

/// In linear order.
fn points([width, height, depth]: [u64; 3]) -> impl Iterator<Item = [u64; 3]> {
    (0..width * height * depth).map(move |index| [index % width, index / width % height, index / width / height])
}

struct Item {
    id: [u64; 3],
    variables: Vec<Components>,
    privates: Vec<Memory>,
    /// What it last returned.
    result: Components,
}

struct Group<'a> {
    case: &'a Case,
    launch: &'a Launch,
    id: [u64; 3],
    size: [u64; 3],
    number: u32,
    phase: u32,
    /// How many have left the kernel. As on a GPU, JetCL lets the others go on through barriers.
    finished: usize,
    /// How many calls are under way.
    calls: u32,
    items: Vec<Item>,
    arrays: &'a mut [Memory],
    steps: &'a mut u64,
}

/// The work-items that are on their way out of a loop's body.
#[derive(Default)]
struct Jumps {
    broken: Vec<usize>,
    continued: Vec<usize>,
}

impl Group<'_> {
    /// Gives the work-items that reach the end.
    fn block(&mut self, block: &[Statement], mut active: Vec<usize>, jumps: &mut Jumps) -> Outcome<Vec<usize>> {
        *self.steps += active.len() as u64;
        for statement in block {
            *self.steps += active.len() as u64;
            if !active.is_empty() {
                active = self.statement(statement, active, jumps)?;
            }
        }
        if *self.steps > MOST_STEPS { Err(Undefined("it runs too long")) } else { Ok(active) }
    }

    fn statement(&mut self, statement: &Statement, mut active: Vec<usize>, jumps: &mut Jumps) -> Outcome<Vec<usize>> {
        let (expressions, blocks) = (&statement.expressions[..], &statement.blocks[..]);
        match &statement.kind {
            Kind::Assign => self.assign_all(&expressions[0], &expressions[1], &active)?,
            Kind::Atomic(name) => active.iter().try_for_each(|&item| self.atomic(name, expressions, item))?,
            Kind::Barrier => {
                self.require_everyone(active.len() + self.finished)?;
                self.phase += 1;
            }
            Kind::Collective(scope, collective) => {
                self.require_everyone(active.len())?;
                self.collective(*scope, *collective, &expressions[0], &expressions[1])?;
            }
            Kind::If => {
                let (taken, others) = self.divide(&expressions[0], active)?;
                active = self.block(&blocks[0], taken, jumps)?;
                active.extend(self.block(&blocks[1], others, jumps)?);
            }
            Kind::For | Kind::DoWhile => return self.repeat(statement, active),
            Kind::Switch => return self.switch(&expressions[0], blocks, active, jumps),
            Kind::Graph(targets) => return self.graph(statement, targets, active, jumps),
            Kind::Call { .. } => self.call(&expressions[0], &blocks[0], &active)?,
            Kind::Break => jumps.broken.append(&mut active),
            Kind::Continue => jumps.continued.append(&mut active),
            Kind::Return => {
                self.finished += if self.calls == 0 { active.len() } else { 0 };
                for item in active.drain(..) {
                    self.items[item].result = self.value(&expressions[0], item)?;
                }
            }
        }
        Ok(active)
    }

    fn require_everyone(&self, present: usize) -> Outcome {
        let is_whole = present == self.items.len() && self.launch.local.is_some();
        if is_whole { Ok(()) } else { Err(Undefined("only part of a group reaches a barrier")) }
    }

    /// Those for which a condition holds, and the others.
    fn divide(&mut self, condition: &Expression, active: Vec<usize>) -> Outcome<(Vec<usize>, Vec<usize>)> {
        let mut sides = (Vec::new(), Vec::new());
        for item in active {
            if self.holds(condition, item)? { &mut sides.0 } else { &mut sides.1 }.push(item);
        }
        Ok(sides)
    }

    fn repeat(&mut self, statement: &Statement, mut active: Vec<usize>) -> Outcome<Vec<usize>> {
        let mut jumps = Jumps::default();
        let filter = |this: &mut Self, condition, active, jumps: &mut Jumps| {
            this.divide(condition, active).map(|(staying, leaving)| {
                jumps.broken.extend(leaving);
                staying
            })
        };
        if let [counter, first, condition, _] = &statement.expressions[..] {
            self.assign_all(counter, first, &active)?;
            active = filter(self, condition, active, &mut jumps)?;
        }
        while !active.is_empty() {
            active = self.block(&statement.blocks[0], active, &mut jumps)?;
            active.append(&mut jumps.continued);
            let condition = match &statement.expressions[..] {
                [counter, _, condition, next] => self.assign_all(counter, next, &active).map(|()| condition)?,
                others => &others[0],
            };
            active = filter(self, condition, active, &mut jumps)?;
        }
        Ok(jumps.broken)
    }

    fn switch(
        &mut self,
        selector: &Expression,
        cases: &[Vec<Statement>],
        active: Vec<usize>,
        outer: &mut Jumps,
    ) -> Outcome<Vec<usize>> {
        let mut entering = vec![Vec::new(); cases.len()];
        for item in active {
            entering[(self.value(selector, item)?[0] as usize).min(cases.len() - 1)].push(item);
        }
        let (mut jumps, mut falling) = (Jumps::default(), Vec::new());
        for (case, entering) in cases.iter().zip(entering) {
            falling = self.block(case, [falling, entering].concat(), &mut jumps)?;
        }
        outer.continued.extend(jumps.continued);
        Ok([falling, jumps.broken].concat())
    }

    fn graph(
        &mut self,
        statement: &Statement,
        targets: &[[usize; 2]],
        active: Vec<usize>,
        jumps: &mut Jumps,
    ) -> Outcome<Vec<usize>> {
        let (fuel, end) = (&statement.expressions[0], targets.len());
        let mut waiting = vec![Vec::new(); end + 1];
        waiting[0] = active;
        while let Some(node) = waiting[..end].iter().position(|items| !items.is_empty()) {
            let mut fueled = Vec::new();
            for item in std::mem::take(&mut waiting[node]) {
                let left = self.value(fuel, item)?[0] as u32;
                if left == 0 { &mut waiting[end] } else { &mut fueled }.push(item);
                self.assign(fuel, [left.saturating_sub(1).into(); 4], item)?;
            }
            let finished = self.block(&statement.blocks[node], fueled, jumps)?;
            let (taken, others) = self.divide(&statement.expressions[1 + node], finished)?;
            waiting[targets[node][0]].extend(taken);
            waiting[targets[node][1]].extend(others);
        }
        Ok(waiting.swap_remove(end))
    }

    fn call(&mut self, target: &Expression, body: &[Statement], active: &[usize]) -> Outcome {
        let saved: Vec<_> = active.iter().map(|&item| self.items[item].variables.clone()).collect();
        self.calls += 1;
        for item in self.block(body, active.to_vec(), &mut Jumps::default())? {
            self.items[item].result = [0; 4];
        }
        self.calls -= 1;
        active.iter().zip(saved).try_for_each(|(&item, variables)| {
            self.items[item].variables = variables;
            self.assign(target, self.items[item].result, item)
        })
    }

    fn collective(&mut self, scope: Scope, collective: Collective, target: &Expression, input: &Expression) -> Outcome {
        let values: Vec<u64> =
            (0..self.items.len()).map(|item| Ok(self.value(input, item)?[0])).collect::<Outcome<_>>()?;
        let size = if scope == Scope::SubGroup { SUB_GROUP_SIZE } else { values.len() };
        for (values, first) in values.chunks(size).zip((0..).step_by(size)) {
            let sum = |values: &[u64]| input.ty.scalar.wrap(values.iter().map(|&value| i128::from(value)).sum());
            for member in 0..values.len() {
                let result = match collective {
                    Collective::Sum => sum(values),
                    Collective::InclusiveSum => sum(&values[..=member]),
                    Collective::ExclusiveSum => sum(&values[..member]),
                    Collective::Greatest => values.iter().copied().max().unwrap_or(0),
                    Collective::Any => values.iter().any(|&value| value != 0).into(),
                    Collective::Broadcast => values[0],
                    Collective::Rotate(distance) => values[(member + distance) % values.len()],
                };
                self.assign(target, [result; 4], first + member)?;
            }
        }
        Ok(())
    }

    fn atomic(&mut self, name: &'static str, expressions: &[Expression], item: usize) -> Outcome {
        let (ty, operand) = (expressions[0].ty.scalar, self.value(&expressions[1], item)?[0]);
        let (array, index) = self.locate(&expressions[0], item)?;
        let kind = if expressions.len() == 2 { Use::Combine(name) } else { Use::Write };
        let element = self.touch(array, index, kind, item)?;
        let old = element.ok_or(Undefined("memory is not initialised"))?;
        let spelling = [("add", "+"), ("xor", "^"), ("or", "|")].into_iter().find(|pair| pair.0 == name);
        *element = Some(apply(spelling.map_or(name, |pair| pair.1), ty, &[old, operand])?);
        expressions.get(2).map_or(Ok(()), |target| self.assign(target, [old; 4], item))
    }

    fn assign_all(&mut self, place: &Expression, value: &Expression, active: &[usize]) -> Outcome {
        active.iter().try_for_each(|&item| self.value(value, item).and_then(|value| self.assign(place, value, item)))
    }

    fn assign(&mut self, place: &Expression, value: Components, item: usize) -> Outcome {
        match place.operator {
            Operator::Variable(variable) => self.items[item].variables[variable] = value,
            Operator::Swizzle(picks) => {
                let mut whole = self.value(&place.operands[0], item)?;
                (0..place.ty.lanes).for_each(|lane| whole[picks[lane]] = value[lane]);
                self.assign(&place.operands[0], whole, item)?;
            }
            Operator::Element(array, Form::Byte) => {
                let (element, shift) = self.byte(place, array, Use::Write, item)?;
                *element = *element & !(0xff << shift) | value[0] << shift;
            }
            _ => {
                let (array, first) = self.locate(place, item)?;
                for (index, &bits) in (first..).zip(&value[..place.ty.lanes]) {
                    *self.touch(array, index, Use::Write, item)? = Some(bits);
                }
            }
        }
        Ok(())
    }

    /// The array and the first element of an access.
    fn locate(&mut self, access: &Expression, item: usize) -> Outcome<(usize, i128)> {
        let index = access.operands[0].ty.scalar.integer(self.value(&access.operands[0], item)?[0]);
        Ok(match access.operator {
            Operator::Element(array, Form::Vector) => (array, index * access.ty.lanes as i128),
            Operator::Element(array, Form::Field(field)) => (array, 3 * index + field as i128),
            Operator::Element(array, _) => (array, index),
            Operator::EitherElement(first, second) => {
                (if self.holds(&access.operands[1], item)? { first } else { second }, index)
            }
            _ => unreachable!("only accesses are located"),
        })
    }

    /// The element that a byte is in, and the place of its lowest bit.
    fn byte(&mut self, access: &Expression, array: usize, kind: Use, item: usize) -> Outcome<(&mut u64, i128)> {
        let (size, (_, index)) = (self.case.arrays[array].element.bytes() as i128, self.locate(access, item)?);
        let element = self.touch(array, index.div_euclid(size), kind, item)?.as_mut();
        Ok((element.ok_or(Undefined("memory is not initialised"))?, 8 * (index % size)))
    }

    fn touch(&mut self, array: usize, index: i128, kind: Use, item: usize) -> Outcome<&mut Option<u64>> {
        let array = self.launch.buffer_of(array);
        let is_private = self.case.arrays[array].space == Space::Private;
        let memory = if is_private { &mut self.items[item].privates[array] } else { &mut self.arrays[array] };
        memory.touch(index, kind, Visit { group: self.number, phase: self.phase, item: item as u32 })
    }

    fn holds(&mut self, condition: &Expression, item: usize) -> Outcome<bool> {
        Ok(condition.ty.scalar.is_true(self.value(condition, item)?[0]))
    }

    fn value(&mut self, expression: &Expression, item: usize) -> Outcome<Components> {
        let (operands, mut result) = (&expression.operands[..], [0; 4]);
        match expression.operator {
            Operator::Constant(bits) => return Ok([bits; 4]),
            Operator::Variable(variable) => return Ok(self.items[item].variables[variable]),
            Operator::Query(query, axis) => result[0] = self.query(query, axis, item)?,
            Operator::Element(array, Form::Byte) => {
                result[0] = self.byte(expression, array, Use::Read, item).map(|(bits, shift)| *bits >> shift & 0xff)?;
            }
            Operator::Element(..) | Operator::EitherElement(..) => {
                let (array, first) = self.locate(expression, item)?;
                for (index, bits) in (first..).zip(&mut result[..expression.ty.lanes]) {
                    *bits = self.touch(array, index, Use::Read, item)?.ok_or(Undefined("memory is not initialised"))?;
                }
            }
            Operator::Infix("&&") => {
                result[0] = (self.holds(&operands[0], item)? && self.holds(&operands[1], item)?).into()
            }
            Operator::Infix("||") => {
                result[0] = (self.holds(&operands[0], item)? || self.holds(&operands[1], item)?).into()
            }
            Operator::Infix("?") => {
                let side = if self.holds(&operands[0], item)? { 1 } else { 2 };
                return self.value(&operands[side], item);
            }
            operator => {
                let mut values = [[0; 4]; 4];
                for (value, operand) in values.iter_mut().zip(operands) {
                    *value = self.value(operand, item)?;
                }
                let (from, to) = (operands[0].ty.scalar, expression.ty.scalar);
                for (lane, bits) in result.iter_mut().enumerate().take(expression.ty.lanes) {
                    *bits = match operator {
                        Operator::Compose => values[lane][0],
                        Operator::Swizzle(picks) => values[0][picks[lane]],
                        Operator::Infix(name) | Operator::Prefix(name) | Operator::Function(name) => {
                            apply(name, from, &values.map(|value| value[lane])[..operands.len()])?
                        }
                        _ => convert(from, to, operator == Operator::Saturate, values[0][lane])?,
                    };
                }
            }
        }
        Ok(result)
    }

    fn query(&self, query: Query, axis: usize, item: usize) -> Outcome<u64> {
        let (launch, local_id) = (self.launch, self.items[item].id);
        let local = launch.local.unwrap_or(launch.global);
        let place = |axis: usize| self.id[axis] * local[axis] + local_id[axis];
        Ok(match query {
            Query::GlobalId => launch.offset[axis] + place(axis),
            Query::GlobalSize => launch.global[axis],
            Query::GlobalOffset => launch.offset[axis],
            Query::GlobalLinearId => (place(2) * launch.global[1] + place(1)) * launch.global[0] + place(0),
            _ if launch.local.is_none() => return Err(Undefined("the driver chooses the groups")),
            Query::LocalId => local_id[axis],
            Query::LocalSize => self.size[axis],
            Query::LocalLinearId => item as u64,
            Query::GroupId => self.id[axis],
            Query::NumGroups => launch.global[axis].div_ceil(local[axis]),
            Query::SubGroupLocalId => (item % SUB_GROUP_SIZE) as u64,
        })
    }
}
