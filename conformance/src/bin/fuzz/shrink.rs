//! Makes a failing case smaller, one change at a time, for as long as it still fails.

use crate::case::*;

pub fn shrink(mut case: Case, mut still_fails: impl FnMut(&Case) -> bool) -> Case {
    loop {
        let mut has_shrunk = false;
        for change in [Changer::launches, Changer::statements, Changer::expressions] {
            let mut position = 0;
            loop {
                let (mut smaller, mut changer) = (case.clone(), Changer { skips: position });
                if change(&mut changer, &mut smaller).is_some() {
                    break;
                }
                if still_fails(&smaller) {
                    (case, has_shrunk) = (smaller, true);
                } else {
                    position += 1;
                }
            }
        }
        if !has_shrunk {
            return case;
        }
    }
}

/// Walks a case past a number of possible changes, and makes the next. A walk gives `None` once it has made one.
struct Changer {
    skips: usize,
}

fn jumps(block: &[Statement]) -> bool {
    let is_jump = |statement: &Statement| matches!(statement.kind, Kind::Break | Kind::Continue | Kind::Return);
    block.iter().any(|statement| is_jump(statement) || statement.blocks.iter().any(|block| jumps(block)))
}

impl Changer {
    fn offer(&mut self, is_possible: bool, change: impl FnOnce()) -> Option<()> {
        if is_possible && self.skips == 0 {
            change();
            return None;
        }
        self.skips -= usize::from(is_possible);
        Some(())
    }

    fn launches(&mut self, case: &mut Case) -> Option<()> {
        self.offer(case.has_huge_buffers, || case.has_huge_buffers = false)?;
        let launches = &mut case.launches;
        for index in (0..launches.len()).rev() {
            self.offer(launches.len() > 1, || _ = launches.remove(index))?;
        }
        self.offer(launches.iter().any(|launch| launch.alias.is_some()), || {
            launches.iter_mut().for_each(|launch| launch.alias = None)
        })?;
        self.offer(launches.iter().any(|launch| launch.offset != [0; 3]), || {
            launches.iter_mut().for_each(|launch| launch.offset = [0; 3])
        })?;
        for launch in launches.iter_mut() {
            self.offer(launch.runs > 1, || launch.runs -= 1)?;
        }
        for axis in 0..3 {
            let smaller = |launch: &Launch| {
                launch.local.map_or(launch.global[axis] / 2, |local| local[axis]).clamp(1, launch.global[axis])
            };
            let is_possible = launches.iter().any(|launch| smaller(launch) < launch.global[axis]);
            self.offer(is_possible, || launches.iter_mut().for_each(|launch| launch.global[axis] = smaller(launch)))?;
        }
        Some(())
    }

    fn statements(&mut self, case: &mut Case) -> Option<()> {
        self.block(&mut case.body)
    }

    fn block(&mut self, block: &mut Vec<Statement>) -> Option<()> {
        for index in (0..block.len()).rev() {
            self.offer(true, || drop(block.remove(index)))?;
            for inner in 0..block[index].blocks.len() {
                let can_stand_alone = block[index].kind == Kind::If || !jumps(&block[index].blocks[inner]);
                self.offer(can_stand_alone, || drop(block.splice(index..=index, block[index].blocks[inner].clone())))?;
                self.block(&mut block[index].blocks[inner])?;
            }
        }
        Some(())
    }

    fn expressions(&mut self, case: &mut Case) -> Option<()> {
        self.expressions_in(&mut case.body)
    }

    fn expressions_in(&mut self, block: &mut [Statement]) -> Option<()> {
        for statement in block {
            for (index, expression) in statement.expressions.iter_mut().enumerate() {
                match expression.operator {
                    Operator::Swizzle(_) if statement.kind.writes(index) => {}
                    _ if statement.kind.writes(index) => {
                        expression.operands.iter_mut().try_for_each(|operand| self.expression(operand))?
                    }
                    _ => self.expression(expression)?,
                }
            }
            statement.blocks.iter_mut().try_for_each(|block| self.expressions_in(block))?;
        }
        Some(())
    }

    fn expression(&mut self, expression: &mut Expression) -> Option<()> {
        let (ty, is_constant) = (expression.ty, matches!(expression.operator, Operator::Constant(_)));
        for bits in [0, if ty.scalar.is_float() { ty.scalar.round(1.0) } else { 1 }] {
            self.offer(!is_constant, || *expression = Expression::new(ty, Operator::Constant(bits), []))?;
        }
        for index in 0..expression.operands.len() {
            self.offer(expression.operands[index].ty == ty, || *expression = expression.operands[index].clone())?;
        }
        expression.operands.iter_mut().try_for_each(|operand| self.expression(operand))
    }
}
