//! Expressions for data and conditions, and shorthands for building trees.

use super::{Duty, Generator};
use crate::case::*;

pub(super) fn number(ty: Type, value: i64) -> Expression {
    let bits = if ty.scalar.is_float() { ty.scalar.round(value as f64) } else { ty.scalar.wrap(value.into()) };
    Expression::new(ty, Operator::Constant(bits), [])
}

pub(super) fn query(query: Query, axis: usize) -> Expression {
    Expression::new(Type::SIZE, Operator::Query(query, axis), [])
}

/// An expression, which is converted to the type of the one beside it, or a number of that type.
pub(super) trait Operand {
    fn beside(self, other: &Expression) -> Expression;
}

impl Operand for Expression {
    fn beside(self, other: &Expression) -> Expression {
        self.to(other.ty)
    }
}

impl Operand for i64 {
    fn beside(self, other: &Expression) -> Expression {
        number(other.ty, self)
    }
}

macro_rules! infix_operators {
    ($($trait:ident $method:ident $name:literal,)*) => {
        $(impl<T: Operand> std::ops::$trait<T> for Expression {
            type Output = Expression;

            fn $method(self, other: T) -> Expression {
                self.infix($name, other)
            }
        })*
    };
}
infix_operators! {
    Add add "+", Sub sub "-", Mul mul "*", Div div "/", Rem rem "%",
    BitAnd bitand "&", BitOr bitor "|", BitXor bitxor "^",
}

impl Expression {
    pub(super) fn to(self, ty: Type) -> Expression {
        match self.ty == ty {
            true => self,
            false if self.ty.scalar.is_float() && !ty.scalar.is_float() => {
                Expression::new(ty, Operator::Saturate, [self])
            }
            false => Expression::new(ty, Operator::Convert, [self]),
        }
    }

    pub(super) fn infix(self, name: &'static str, other: impl Operand) -> Expression {
        let other = other.beside(&self);
        Expression::new(self.ty, Operator::Infix(name), [self, other])
    }

    pub(super) fn compared(self, name: &'static str, other: impl Operand) -> Expression {
        Expression { ty: Type::INT, ..self.infix(name, other) }
    }

    pub(super) fn call(self, name: &'static str, others: impl IntoIterator<Item = Expression>) -> Expression {
        let ty = self.ty;
        let operands: Vec<Expression> =
            [self].into_iter().chain(others.into_iter().map(|other| other.to(ty))).collect();
        Expression::new(ty, Operator::Function(name), operands)
    }

    /// `self ? if_true : if_false`
    pub(super) fn choose(self, if_true: Expression, if_false: impl Operand) -> Expression {
        let if_false = if_false.beside(&if_true);
        Expression::new(if_true.ty, Operator::Infix("?"), [self, if_true, if_false])
    }
}

impl Generator<'_> {
    pub(super) fn data_scalar(&mut self) -> Scalar {
        self.palette[self.rng.usize(..self.palette.len())]
    }

    pub(super) fn variable_where(&mut self, accepts: impl Fn(Duty, Type) -> bool) -> Option<Expression> {
        let choices: Vec<usize> =
            (0..self.duties.len()).filter(|&at| accepts(self.duties[at], self.case.variables[at])).collect();
        // The latest, such as a loop's counter, is the likeliest.
        let choice = if self.chance(3) { choices.last().copied() } else { self.rng.choice(choices) };
        choice.map(|index| self.variable(index))
    }

    pub(super) fn value(&mut self, ty: Type, is_uniform: bool, depth: u32) -> Expression {
        if depth == 0 {
            return self.leaf(ty, is_uniform);
        }
        let depth = self.rng.u32(..depth).max(self.rng.u32(..depth));
        match self.rng.u8(..12) {
            0 => {
                let condition = self.condition(is_uniform, depth);
                let [a, b] = [(); 2].map(|()| self.value(ty, is_uniform, depth));
                // A narrow scalar is promoted on the way.
                Expression::new(ty, Operator::Convert, [condition.choose(a, b)])
            }
            1 => {
                let from = self.data_scalar().times(ty.lanes);
                let value = self.value(from, is_uniform, depth);
                if !ty.scalar.is_float() && self.chance(3) {
                    Expression::new(ty, Operator::Saturate, [value])
                } else {
                    value.to(ty)
                }
            }
            2 if ty.lanes > 1 => self.compose(ty, is_uniform, depth),
            2 if self.chance(3) => self.condition(is_uniform, depth).to(ty),
            3 if ty.lanes == 1 => self.neighbors(is_uniform).map_or_else(|| number(ty, 1), |sum| sum.to(ty)),
            3 | 4 => self.load(ty, is_uniform, depth).unwrap_or_else(|| self.leaf(ty, is_uniform)),
            _ if ty.scalar.is_float() => self.float_arithmetic(ty, is_uniform, depth),
            _ => self.integer_arithmetic(ty, is_uniform, depth),
        }
    }

    fn compose(&mut self, ty: Type, is_uniform: bool, depth: u32) -> Expression {
        let parts: Vec<Expression> = (0..ty.lanes).map(|_| self.value(ty.scalar.times(1), is_uniform, depth)).collect();
        Expression::new(ty, Operator::Compose, parts)
    }

    fn leaf(&mut self, ty: Type, is_uniform: bool) -> Expression {
        let kind = self.rng.u8(..8);
        let is_usable = |duty, _| match duty {
            Duty::Data => !is_uniform && kind < 5,
            Duty::UniformData => kind < 5,
            Duty::Index { is_uniform: is_same } => (is_same || !is_uniform) && kind == 5,
            Duty::Pointer | Duty::Reserved => false,
        };
        let variable = match kind {
            0..3 => self.variable_where(|duty, other| is_usable(duty, other) && other.scalar == ty.scalar),
            5 if self.chance(3) => {
                // An id that wraps from one work-item to the next, and is then extended.
                let (start, narrow) = (
                    self.pick(&[0x7fff_fff5, -9, 0x7ff5]),
                    self.pick(&[Scalar::Int, Scalar::Int, Scalar::Uint, Scalar::Short]),
                );
                Some(
                    (self.term(is_uniform).to(Type::UINT) + start)
                        .to(narrow.times(1))
                        .to(Scalar::Long.times(1))
                        .infix("*", 0x10001)
                        .infix(">>", 24),
                )
            }
            6 => self.load(ty, is_uniform, 0),
            _ => self.variable_where(is_usable),
        };
        match variable {
            None => self.constant(ty),
            Some(variable) if variable.ty.lanes == 1 && ty.lanes > 1 => {
                Expression::new(ty, Operator::Compose, vec![variable.to(ty.scalar.times(1)); ty.lanes])
            }
            Some(variable) if variable.ty.lanes != ty.lanes || ty.lanes > 1 && self.chance(4) => {
                let picks = [(); 4].map(|()| self.rng.usize(..variable.ty.lanes));
                Expression::new(variable.ty.scalar.times(ty.lanes), Operator::Swizzle(picks), [variable]).to(ty)
            }
            Some(variable) => variable.to(ty),
        }
    }

    fn constant(&mut self, ty: Type) -> Expression {
        let near_power = (1_i64 << self.rng.u32(..8 * ty.scalar.bytes() as u32)).wrapping_add(self.rng.i64(-1..=1));
        let value = [self.rng.i64(-2..10), self.rng.i64(0..3), near_power, self.rng.i64(..)][self.rng.usize(..4)];
        match ty.scalar.is_float() {
            true => Expression::new(
                ty,
                Operator::Constant(ty.scalar.round((value % 100) as f64 / self.pick(&[1.0, -4.0, 10.0]))),
                [],
            ),
            false => number(ty, value),
        }
    }

    fn float_arithmetic(&mut self, ty: Type, is_uniform: bool, depth: u32) -> Expression {
        let (a, name) = (
            self.value(ty, is_uniform, depth),
            self.pick(&["+", "+", "-", "*", "*", "/", "fma", "fma", "one", "negate"]),
        );
        match name {
            "one" => a.call(self.pick(&["fabs", "floor", "rint", "sqrt"]), []),
            "negate" => Expression::new(ty, Operator::Prefix("-"), [a]),
            "fma" => a.call(name, [(); 2].map(|()| self.value(ty, is_uniform, depth))),
            _ => a.infix(name, self.value(ty, is_uniform, depth)),
        }
    }

    /// Works in a type that neither is promoted nor overflows, and converts back.
    fn integer_arithmetic(&mut self, ty: Type, is_uniform: bool, depth: u32) -> Expression {
        let [a, b] = [(); 2].map(|()| self.value(ty, is_uniform, depth));
        let wide = if ty.scalar.bytes() < 4 { Scalar::Int.times(ty.lanes) } else { ty };
        let unsigned = if ty.scalar.bytes() < 8 { Scalar::Uint } else { Scalar::Ulong }.times(ty.lanes);
        match self.rng.u8(..16) {
            0..6 => a.to(unsigned).infix(self.pick(&["+", "+", "-", "*"]), b),
            6..9 => a.to(wide).infix(self.pick(&["&", "|", "^", "^"]), b),
            9 if self.rng.bool() => a.to(unsigned).infix("<<", self.rng.i64(0..40)),
            9 => a.to(unsigned).infix("<<", b),
            10 if self.rng.bool() => a.to(wide).infix(">>", self.rng.i64(0..40)),
            10 => a.to(wide).infix(">>", b),
            11 if self.rng.bool() => {
                a.to(wide).infix(self.pick(&["/", "%"]), self.pick(&[1, 2, 3, 7, 10, 16, 641, -5, -8, 1_000_003]))
            }
            11 => {
                let divisor = b.to(wide);
                let divisor = if ty.scalar.is_signed() || wide != ty { (divisor | 1) & !2 } else { divisor | 1 };
                a.to(wide).infix(self.pick(&["/", "%"]), divisor)
            }
            12 => Expression::new(wide, Operator::Prefix("~"), [a.to(wide)]),
            13 if self.rng.bool() => a.call(self.pick(&["popcount", "clz"]), []),
            13 => a.call("bitselect", [b, self.value(ty, is_uniform, 0)]),
            _ => a.call(self.pick(&["min", "max", "add_sat", "mul_hi", "rotate"]), [b]),
        }
        .to(ty)
    }

    pub(super) fn condition(&mut self, is_uniform: bool, depth: u32) -> Expression {
        let relation = self.pick(&["<", "<", "<=", ">", ">=", "==", "!="]);
        let condition = match self.rng.u8(..10) {
            0 | 1 if depth > 0 => {
                let [a, b] = [(); 2].map(|()| self.condition(is_uniform, depth - 1));
                a.compared(self.pick(&["&&", "||"]), b)
            }
            2 if !is_uniform => {
                // A stencil's test for the interior.
                let axis = self.rng.usize(..2);
                let (place, margin) = (self.variable(self.ids[axis]).to(Type::INT), self.rng.i64(0..3));
                place.clone().compared(">=", margin).compared("&&", (place + margin).compared("<", self.variable(axis)))
            }
            0..3 => self.term(is_uniform).compared(relation, self.term(true)),
            3 | 6 if !is_uniform && let Some(pointer) = self.variable_where(|duty, _| duty == Duty::Pointer) => {
                pointer.compared(relation, self.term(false) + self.term(true))
            }
            3 => self.term(is_uniform).compared(relation, self.rng.i64(0..20)),
            4 => (self.term(is_uniform) & self.pick(&[1, 3, 4, 16, 17])).compared(relation, 0),
            5 => (self.term(is_uniform) - self.rng.i64(0..4)).compared(relation, self.term(is_uniform)),
            _ => {
                let ty = self.data_scalar().times(1);
                let [a, b] = [depth, 0].map(|depth| self.value(ty, is_uniform, depth));
                a.compared(relation, b)
            }
        };
        if self.chance(10) { Expression::new(Type::INT, Operator::Prefix("!"), [condition]) } else { condition }
    }
}
