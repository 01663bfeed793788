//! Arrays, and indices of the shapes that a vectoriser treats specially.

use super::expressions::number;
use super::{Duty, Generator, Layout, Role};
use crate::case::*;

pub(super) fn element(case: &Case, array: usize, index: Expression) -> Expression {
    Expression::new(case.arrays[array].element.times(1), Operator::Element(array, Form::Subscript), [index])
}

impl Generator<'_> {
    pub(super) fn declare_arrays(&mut self) {
        for _ in 0..self.rng.u8(1..4) {
            let (element, space) = (self.data_scalar(), if self.chance(6) { Space::Constant } else { Space::Global });
            self.new_array(element, space, Role::Input);
        }
        let locals = if self.is_cooperative { self.rng.usize(1..3) } else { 0 };
        for space in [vec![Space::Global; self.rng.usize(1..3)], vec![Space::Local; locals]].concat() {
            let (element, owner) = (self.data_scalar(), self.owner(space == Space::Local));
            let layout = self.pick(&[
                Layout::Adjacent(1),
                Layout::Adjacent(1),
                Layout::Adjacent(2),
                Layout::Adjacent(3),
                Layout::Adjacent(4),
                Layout::Planes(2),
            ]);
            let space = if space == Space::Local && self.chance(3) { Space::LocalArgument } else { space };
            let array = self.new_array(element, space, Role::Owned(layout, owner));
            let (Layout::Adjacent(slots) | Layout::Planes(slots)) = layout;
            for slot in 0..if space == Space::Global { 0 } else { slots } {
                let index = self.owned_index(array, layout, owner, number(self.index_type, slot as i64));
                self.initialize(array, index);
            }
        }
        if self.chance(3) {
            let (element, length) = (self.data_scalar(), self.pick(&[2, 4, 4, 8, 12]));
            let array = self.new_array(element, Space::Private, Role::Private(length));
            let counter = self.new_variable(Type::INT, Duty::Index { is_uniform: true });
            let value = self.value_without(array, element.times(1));
            let store = Statement::new(Kind::Assign, [self::element(&self.case, array, counter.clone()), value], []);
            let header =
                [counter.clone(), number(Type::INT, 0), counter.clone().compared("<", length as i64), counter + 1];
            self.case.body.push(Statement::new(Kind::For, header, [vec![store]]));
        }
        if self.chance(4) {
            let (element, length) = (self.data_scalar(), self.pick(&[4, 16, 20, 32, 64, 100, 256, 257]));
            self.new_array(element, Space::Table, Role::Table(length));
        }
        if self.chance(4) {
            let name = self.pick(&["add", "add", "max", "min", "xor", "or"]);
            let array = self.new_array(Scalar::Uint, Space::Global, Role::Counters(name));
            let (bin, weight) = (self.below(40, false, 1), self.value(Type::UINT, false, 0));
            self.case.body.push(Statement::new(Kind::Atomic(name), [element(&self.case, array, bin), weight], []));
        }
    }

    fn initialize(&mut self, array: usize, index: Expression) {
        let place = element(&self.case, array, index);
        let value = self.value_without(array, place.ty);
        self.case.body.push(Statement::new(Kind::Assign, [place, value], []));
    }

    /// A value that does not read an array.
    fn value_without(&mut self, array: usize, ty: Type) -> Expression {
        let role = std::mem::replace(&mut self.roles[array], Role::Aside);
        let value = self.value(ty, false, 2);
        self.roles[array] = role;
        value
    }

    /// A variable that differs between all work-items, or all those of a group.
    fn owner(&mut self, is_local: bool) -> usize {
        let [id, count] = [0, 1].map(|which| self.ids[2 + 2 * usize::from(is_local) + which]);
        let has_offset = self.case.launches.iter().any(|launch| launch.offset != [0; 3]);
        let value = match self.rng.u8(..10) {
            0 if is_local || !has_offset => self.variable(count) - 1 - self.variable(id),
            1 if !is_local => self.variable(id) ^ self.variable(4),
            2 if !is_local => self.variable(id) + self.variable(3),
            3 if is_local => (self.variable(id) + self.variable(3)) % self.variable(count),
            _ => return id,
        };
        self.define(Duty::Index { is_uniform: false }, value)
    }

    fn group_or_launch_size(&self, array: usize) -> Expression {
        self.variable(self.ids[if self.case.arrays[array].space == Space::Global { 3 } else { 5 }])
    }

    fn owned_index(&mut self, array: usize, layout: Layout, owner: usize, slot: Expression) -> Expression {
        let is_global = self.case.arrays[array].space == Space::Global;
        match layout {
            Layout::Adjacent(1) => self.variable(owner),
            Layout::Adjacent(slots) => self.variable(owner) * slots as i64 + slot,
            // An owner may lie a little beyond the number of work-items.
            Layout::Planes(_) if is_global => (self.group_or_launch_size(array) + 32) * slot + self.variable(owner),
            Layout::Planes(_) => self.group_or_launch_size(array) * slot + self.variable(owner),
        }
    }

    /// An id, a parameter or a counter.
    pub(super) fn term(&mut self, is_uniform: bool) -> Expression {
        let wants_uniform = is_uniform || self.chance(3);
        let term = self.variable_where(|duty, _| duty == Duty::Index { is_uniform: wants_uniform });
        term.expect("there are parameters and ids").to(self.index_type)
    }

    /// A number from 0 up to a limit.
    pub(super) fn below(&mut self, limit: u64, is_uniform: bool, depth: u32) -> Expression {
        let any = match self.rng.u8(..4) {
            0 => return number(self.index_type, self.rng.u64(..limit) as i64),
            1 => self.value(Type::UINT, is_uniform, depth),
            2 => self.term(true),
            _ => self.term(is_uniform),
        };
        if limit.is_power_of_two() { any & (limit as i64 - 1) } else { any % limit as i64 }.to(self.index_type)
    }

    /// An index into an input.
    fn free_index(&mut self, is_uniform: bool, depth: u32) -> Expression {
        let [x, y] = [0, 1].map(|axis| if is_uniform { self.term(true) } else { self.variable(self.ids[axis]) });
        let (width, height) = (self.variable(0), self.variable(1));
        let mut sum = if is_uniform || self.rng.bool() { self.term(is_uniform) } else { self.variable(self.ids[2]) };
        sum = match self.rng.u8(..8) {
            0 => sum * self.pick(&[2, 3, 4]),
            1 => sum * self.variable(2),
            2 => sum + self.term(true) * self.pick(&[width.clone(), number(Type::INT, 16)]),
            _ => sum,
        };
        match self.rng.u8(..4) {
            0 => sum = sum + self.term(true),
            1 => sum = sum + self.rng.i64(1..5),
            _ => {}
        }
        let near =
            |this: &mut Self, place: Expression| place.to(Type::INT) + this.below(5, true, 0) - this.rng.i64(0..4);
        match self.rng.u8(..24) {
            0 | 1 => {
                let [x, y] = [(x, width.clone()), (y, height)]
                    .map(|(place, size)| near(self, place).call("clamp", [number(Type::INT, 0), size - 1]));
                y * width + x
            }
            2 => near(self, sum).call("max", [number(Type::INT, 0)]),
            3 => sum.call("min", [width]),
            4 => y * width + x,
            5 => sum ^ self.term(true),
            6 => sum & self.pick(&[7, 15, 31, 127, !1, !15]),
            7 => sum % self.pick(&[width, number(Type::INT, 24), self.variable(4)]),
            8 => sum / self.pick(&[self.variable(2), number(Type::INT, 2), number(Type::INT, 16)]),
            9 => (sum + self.pick(&[0, 200, 250])).to(Scalar::Uchar.times(1)).to(Type::INT),
            10 => (sum + 120).to(Scalar::Char.times(1)).to(Type::INT) + 128,
            11 => ((sum.to(Type::UINT) - 9).to(Type::SIZE) + 9) & 0x1ff,
            12 => (sum.to(Type::UINT) + 0x7fff_fff5).to(Type::INT).to(Scalar::Long.times(1)).infix(">>", 24) + 128,
            13 => sum.call("max", [width.clone()]) * 2 - width,
            16 => (sum.to(Scalar::Float.times(1)) * self.pick(&[2, 3, 5]) / 4).to(Type::INT),
            17 => sum.clone() * 2 - (sum & (self.variable(4) - 1)),
            18 | 19 => {
                let divisor = self.pick(&[width, number(Type::INT, 50), number(Type::INT, 64), self.variable(4) * 8]);
                sum.clone() / divisor.clone() * self.pick(&[0, 3, 70]) + sum % divisor
            }
            20 => sum.infix(">>", self.rng.i64(4..8)),
            14 | 15 => {
                let length = self.pick(&[16, 64, 200, 256]);
                self.below(length, is_uniform, depth)
            }
            _ => sum,
        }
    }

    pub(super) fn array_where(&mut self, accepts: impl Fn(Role, Array) -> bool) -> Option<usize> {
        let choices: Vec<usize> =
            (0..self.roles.len()).filter(|&at| accepts(self.roles[at], self.case.arrays[at])).collect();
        self.rng.choice(choices)
    }

    pub(super) fn load(&mut self, ty: Type, is_uniform: bool, depth: u32) -> Option<Expression> {
        let array = self.array_where(|role, _| match role {
            Role::Input | Role::Shared(..) | Role::Table(_) => true,
            Role::Owned(..) | Role::Private(_) => !is_uniform,
            Role::Counters(_) | Role::Aside => false,
        })?;
        let access = match self.roles[array] {
            Role::Input => self.input(array, ty.lanes, is_uniform, depth),
            Role::Table(length) => {
                let index = self.below(length, is_uniform, depth);
                element(&self.case, array, index)
            }
            Role::Shared(layout, _) => self.shared_element(array, layout, is_uniform, depth),
            _ => self.own_place(array, ty.lanes, depth),
        };
        Some(if access.ty.lanes == ty.lanes {
            access.to(ty)
        } else {
            Expression::new(ty, Operator::Compose, vec![access.to(ty.scalar.times(1)); ty.lanes])
        })
    }

    /// Several elements of an input at small distances from one index, as in a stencil or a struct.
    pub(super) fn neighbors(&mut self, is_uniform: bool) -> Option<Expression> {
        let (array, index) = (self.array_where(|role, _| matches!(role, Role::Input))?, self.free_index(is_uniform, 0));
        let index = if self.chance(3) { index * self.pick(&[2, 3, 3, 4]) } else { index };
        let (first, step) = (self.rng.i64(0..3), self.pick(&[1, 1, 1, 2, 5]));
        let loads: Vec<Expression> =
            (0..self.rng.i64(2..6)).map(|at| element(&self.case, array, index.clone() + (first + at * step))).collect();
        loads.into_iter().reduce(|sum, load| self.accumulate(sum, load))
    }

    fn input(&mut self, array: usize, lanes: usize, is_uniform: bool, depth: u32) -> Expression {
        let (this, index) = (self.case.arrays[array], self.free_index(is_uniform, depth));
        let access =
            |lanes, form, index| Expression::new(this.element.times(lanes), Operator::Element(array, form), [index]);
        let twin = self.array_where(|role, other| {
            matches!(role, Role::Input) && (other.element, other.space) == (this.element, this.space)
        });
        let pointer = self.variable_where(|duty, _| duty == Duty::Pointer).filter(|_| array == 0 && !is_uniform);
        match (lanes, self.rng.u8(..12)) {
            (1, 6..) if let Some(pointer) = pointer => access(1, Form::Subscript, pointer + self.below(3, true, 0)),
            (1, 4) if !this.element.is_float() => {
                Expression { ty: Scalar::Uchar.times(1), ..access(1, Form::Byte, index) }
            }
            (2 | 4, 0..8) => access(lanes, Form::Vector, index),
            (2.., _) => access(lanes, Form::Unaligned, index),
            (_, 0) => access(1, Form::Field(self.rng.usize(..3)), index),
            (_, 1) => Expression::new(
                this.element.times(1),
                Operator::Swizzle([self.rng.usize(..4); 4]),
                [access(4, Form::Vector, index)],
            ),
            (_, 2) => {
                // A stencil's guard, without which the load would be out of bounds.
                let (index, back) = (index.to(Type::INT), self.rng.i64(1..20));
                let load = access(1, Form::Subscript, index.clone() - back);
                Expression::new(load.ty, Operator::Convert, [index.compared(">=", back).choose(load, 0)])
            }
            (_, 3) if let Some(twin) = twin => Expression::new(
                this.element.times(1),
                Operator::EitherElement(array, twin),
                [index, self.condition(is_uniform, 0)],
            ),
            _ => access(1, Form::Subscript, index),
        }
    }

    fn shared_element(&mut self, array: usize, layout: Layout, is_uniform: bool, depth: u32) -> Expression {
        let (Layout::Adjacent(slots) | Layout::Planes(slots)) = layout;
        let (id, count) =
            (if is_uniform { self.term(true) } else { self.variable(self.ids[4]) }, self.variable(self.ids[5]));
        let length = count.clone() * slots as i64;
        let index = match self.rng.u8(..8) {
            // A row or a column of a tile.
            6 => (id / 16 * 16 + self.term(true)) % length,
            7 => ((id & 15) + self.term(true) * 16) % length,
            0 => (id ^ self.term(true)).call("min", [length - 1]),
            1 => (id + self.term(true)).call("min", [length - 1]),
            2 if !is_uniform => count - 1 - id,
            3 => (id.to(Type::INT) - self.term(true)).call("clamp", [number(Type::INT, 0), length - 1]),
            _ => self.free_index(is_uniform, depth) % length,
        };
        element(&self.case, array, index)
    }

    /// One of a work-item's own elements, or all of them as a vector if that has these lanes.
    pub(super) fn own_place(&mut self, array: usize, lanes: usize, depth: u32) -> Expression {
        let ty = self.case.arrays[array].element.times(1);
        let access =
            |lanes, form, index| Expression::new(ty.scalar.times(lanes), Operator::Element(array, form), [index]);
        let role = self.roles[array];
        match role {
            Role::Private(length) if !ty.scalar.is_float() && self.chance(5) => {
                let index = self.below(length * ty.scalar.bytes() as u64, false, depth);
                Expression { ty: Scalar::Uchar.times(1), ..access(1, Form::Byte, index) }
            }
            Role::Private(length) => {
                let index = self.below(length, false, depth);
                let other =
                    self.array_where(|role, other| matches!(role, Role::Owned(..)) && other.element == ty.scalar);
                match other.filter(|_| self.chance(6)) {
                    // The other array is only pointed at, which makes the pointer generic and this array escape.
                    Some(other) => Expression::new(
                        ty,
                        Operator::EitherElement(array, other),
                        [index, self.variable(2).compared(">", 0)],
                    ),
                    None => access(1, Form::Subscript, index),
                }
            }
            Role::Owned(Layout::Adjacent(3), owner) if lanes == 3 => {
                access(3, Form::Unaligned, self.variable(owner) * 3)
            }
            Role::Owned(Layout::Adjacent(3), owner) if self.rng.bool() => {
                access(1, Form::Field(self.rng.usize(..3)), self.variable(owner))
            }
            Role::Owned(Layout::Adjacent(slots @ 2..), owner) if slots == lanes as u64 => {
                access(lanes, Form::Vector, self.variable(owner))
            }
            Role::Owned(layout @ (Layout::Adjacent(slots) | Layout::Planes(slots)), owner) => {
                let slot = self.below(slots, false, depth);
                access(1, Form::Subscript, self.owned_index(array, layout, owner, slot))
            }
            _ => unreachable!("a work-item owns nothing of this array"),
        }
    }
}
