//! Generates cases that are nearly always free of races.
//!
//! Inputs are read anywhere. Each work-item owns a few elements of each output. A local array is either owned in the
//! same way or only read, and changes between the two at barriers. Barriers stand only where control flow is uniform.

mod accesses;
mod expressions;
mod idioms;
mod statements;
mod streams;

use fastrand::Rng;

use crate::case::*;
use expressions::{number, query};

/// How a work-item's elements are spread over an array.
#[derive(Clone, Copy)]
enum Layout {
    /// This many side by side.
    Adjacent(u64),
    /// This many, each a whole range of work-items apart.
    Planes(u64),
}

#[derive(Clone, Copy)]
enum Role {
    Input,
    /// A global or local array, and the variable that says which elements a work-item owns.
    Owned(Layout, usize),
    /// A local array between barriers where nothing writes it.
    Shared(Layout, usize),
    Private(u64),
    /// A table of this length.
    Table(u64),
    /// Touched only by this atomic.
    Counters(&'static str),
    /// Left alone by random statements.
    Aside,
}

/// What a variable may be used for.
#[derive(Clone, Copy, PartialEq)]
enum Duty {
    /// Anything that varies.
    Data,
    /// Anything that a group agrees on.
    UniformData,
    /// A small number that is not negative, such as an id or a loop's counter. It is not assigned.
    Index {
        is_uniform: bool,
    },
    /// It is written as a pointer into the first input, and only moves forward.
    Pointer,
    Reserved,
}

/// Where a statement stands.
#[derive(Clone, Copy)]
struct Context {
    depth: u32,
    /// A group's work-items all get here together.
    is_uniform: bool,
    /// `break` is allowed, and whether it has to be uniform. Likewise `continue` and `return`.
    breaks: Option<bool>,
    continues: Option<bool>,
    returns: Option<(Type, bool)>,
}

struct Generator<'a> {
    rng: &'a mut Rng,
    case: Case,
    duties: Vec<Duty>,
    roles: Vec<Role>,
    /// The kernel may look at its group.
    is_grouped: bool,
    /// It may have barriers.
    is_cooperative: bool,
    /// The type that most indices have.
    index_type: Type,
    /// The few types that this kernel's data has.
    palette: Vec<Scalar>,
    /// The variables for x, y, the linear id, the number of work-items, and those two within the group.
    ids: [usize; 6],
    statements_left: usize,
}

pub fn generate(rng: &mut Rng) -> Case {
    let is_cooperative = rng.u8(..5) < 2;
    let common = [Scalar::Uint, Scalar::Int, Scalar::Float];
    let mut generator = Generator {
        case: Case {
            variables: vec![Type::INT; PARAMETERS],
            pointers: Vec::new(),
            arrays: Vec::new(),
            body: Vec::new(),
            launches: Vec::new(),
            has_huge_buffers: rng.u8(..12) == 0,
            seed: rng.u64(..1 << 32),
        },
        duties: [vec![Duty::Index { is_uniform: true }; PARAMETERS - 1], vec![Duty::UniformData]].concat(),
        roles: Vec::new(),
        is_grouped: is_cooperative || rng.u8(..4) == 0,
        is_cooperative,
        index_type: [Type::INT, Type::INT, Type::INT, Type::UINT, Type::SIZE][rng.usize(..5)],
        palette: vec![
            common[rng.usize(..3)],
            common[rng.usize(..3)],
            if rng.u8(..6) == 0 { Scalar::Uchar } else { Scalar::ALL[rng.usize(..10)] },
        ],
        ids: [0; 6],
        statements_left: rng.usize(2..16),
        rng,
    };
    generator.launches();
    generator.kernel();
    generator.alias_buffers();
    generator.case
}

impl Generator<'_> {
    fn chance(&mut self, one_in: u8) -> bool {
        self.rng.u8(..one_in) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn new_variable(&mut self, ty: Type, duty: Duty) -> Expression {
        self.case.variables.push(ty);
        self.duties.push(duty);
        self.variable(self.duties.len() - 1)
    }

    fn variable(&self, index: usize) -> Expression {
        Expression::new(self.case.variables[index], Operator::Variable(index), [])
    }

    /// Adds a variable with a value, at the end of the kernel so far.
    fn define(&mut self, duty: Duty, value: Expression) -> usize {
        let variable = self.new_variable(value.ty, duty);
        self.case.body.push(Statement::new(Kind::Assign, [variable, value], []));
        self.duties.len() - 1
    }

    fn new_array(&mut self, element: Scalar, space: Space, role: Role) -> usize {
        self.case.arrays.push(Array { element, space });
        self.roles.push(role);
        self.roles.len() - 1
    }

    fn shape(&mut self, dimensions: usize) -> Launch {
        let sizes: &[[u64; 3]] = match dimensions {
            1 => &[
                [16, 1, 1],
                [32, 1, 1],
                [64, 1, 1],
                [64, 1, 1],
                [128, 1, 1],
                [256, 1, 1],
                [8, 1, 1],
                [1, 1, 1],
                [7, 1, 1],
                [24, 1, 1],
                [50, 1, 1],
            ],
            2 => &[
                [16, 4, 1],
                [16, 16, 1],
                [16, 8, 1],
                [8, 8, 1],
                [32, 2, 1],
                [4, 4, 1],
                [5, 3, 1],
                [1, 16, 1],
                [16, 1, 1],
                [18, 2, 1],
            ],
            _ => &[[4, 4, 2], [16, 2, 2], [3, 2, 3], [8, 1, 4]],
        };
        let local = self.pick(sizes);
        let (is_ragged, has_offset) = (self.chance(if self.is_cooperative { 5 } else { 3 }), self.chance(5));
        // A small kernel can afford the range that wide tiles need.
        let is_large = self.statements_left < 7 && self.chance(3);
        let (mut global, mut offset) = ([1; 3], [0; 3]);
        for axis in 0..dimensions {
            global[axis] = local[axis] * self.rng.u64(1..=(4 - dimensions as u64) << u32::from(is_large))
                + if is_ragged { self.rng.u64(..local[axis]) } else { 0 };
            offset[axis] = if has_offset { self.pick(&[0, 1, 5, 16, 250, 0x7fff_fff0, 0xffff_fff8]) } else { 0 };
        }
        let [width, height] = [0, 1].map(|axis| (global[axis] - self.pick(&[0, 0, 1, 3]).min(global[axis] - 1)) as i32);
        let parameters =
            [width, height, self.rng.i32(1..5), self.rng.i32(0..9), self.pick(&[1, 2, 4, 8, 16, 17]), self.rng.i32(..)];
        let local = (self.is_grouped || self.rng.bool()).then_some(local);
        Launch { dimensions, global, local, offset, parameters, alias: None, runs: self.pick(&[1, 1, 1, 2, 4, 9]) }
    }

    /// Launches that mostly repeat, so that the driver comes to rely on their arguments, and then change.
    fn launches(&mut self) {
        let dimensions = self.pick(&[1, 1, 1, 2, 2, 2, 3]);
        if self.statements_left < 6 && self.chance(8) {
            // So many shapes that the driver stops assuming any.
            self.case.launches = (0..12).map(|_| Launch { runs: 1, ..self.shape(dimensions) }).collect();
            return;
        }
        let mut launch = self.shape(dimensions);
        for _ in 0..self.pick(&[1, 1, 1, 2, 2, 3]) {
            self.case.launches.push(launch.clone());
            let other = self.shape(dimensions);
            launch.runs = other.runs.min(2);
            match self.rng.usize(..8) {
                0 | 1 => launch = other,
                parameter @ 2..PARAMETERS => launch.parameters[parameter] = other.parameters[parameter],
                _ => {}
            }
        }
    }

    fn alias_buffers(&mut self) {
        let arrays = &self.case.arrays;
        let [a, b] = [(); 2].map(|()| self.rng.usize(..arrays.len()));
        if a != b
            && arrays[a].element == arrays[b].element
            && [a, b].iter().all(|&array| arrays[array].space == Space::Global)
        {
            let first = self.rng.usize(..self.case.launches.len());
            self.case.launches[first..].iter_mut().for_each(|launch| launch.alias = Some((a, b)));
        }
    }

    fn kernel(&mut self) {
        if !self.is_cooperative && self.chance(6) {
            return self.streaming_kernel();
        }
        self.define_ids();
        if !self.is_cooperative && self.chance(6) {
            return self.componentwise_kernel();
        }
        self.declare_arrays();
        for _ in 0..self.rng.u8(2..6) {
            let (is_uniform, lanes) = (self.chance(4), self.pick(&[1, 1, 1, 1, 1, 2, 3, 4]));
            let ty = self.data_scalar().times(lanes);
            let value = self.value(ty, is_uniform, 1);
            self.define(if is_uniform { Duty::UniformData } else { Duty::Data }, value);
        }
        if self.chance(4) {
            let start = self.term(false).to(Scalar::Long.times(1));
            let pointer = self.define(Duty::Pointer, start);
            self.case.pointers.push((pointer, 0));
        }
        let returns = Some((Type::INT, self.is_cooperative && !self.chance(3)));
        let context = Context { depth: 0, is_uniform: true, breaks: None, continues: None, returns };
        while self.statements_left > 0 {
            if self.is_cooperative && self.chance(6) {
                let leave = Statement::new(Kind::Return, [number(Type::INT, 0)], []);
                let condition = self.condition(false, 0);
                self.case.body.push(statements::when(condition, vec![leave]));
            }
            let statements = self.block(context);
            self.case.body.extend(statements);
        }
        self.store_results();
    }

    fn define_ids(&mut self) {
        let ty = self.index_type;
        let has_offset = self.case.launches.iter().any(|launch| launch.offset != [0; 3]);
        let is_huge = self.case.launches.iter().any(|launch| launch.offset.iter().any(|&offset| offset > 1000));
        let is_plain = !has_offset || !is_huge && self.rng.bool();
        let dimensions = self.case.launches[0].dimensions;
        let place = |axis| match is_plain {
            true => query(Query::GlobalId, axis).to(ty),
            false => (query(Query::GlobalId, axis) - query(Query::GlobalOffset, axis)).to(ty),
        };
        let [varying, uniform] = [false, true].map(|is_uniform| Duty::Index { is_uniform });
        let [x, y] = [0, 1].map(|axis| self.define(varying, place(axis)));
        let product = |what| (1..dimensions).fold(query(what, 0), |size, axis| size * query(what, axis)).to(ty);
        let id = match dimensions {
            1 => self.variable(x),
            2 if !self.chance(4) => self.variable(y) * query(Query::GlobalSize, 0).to(ty) + self.variable(x),
            _ => query(Query::GlobalLinearId, 0).to(ty),
        };
        let (id, count) = (self.define(varying, id), self.define(Duty::Reserved, product(Query::GlobalSize)));
        self.ids = [x, y, id, count, id, count];
        if self.is_grouped {
            let local_id = match dimensions {
                1 => query(Query::LocalId, 0).to(ty),
                2 if self.rng.bool() => {
                    query(Query::LocalId, 1).to(ty) * query(Query::LocalSize, 0).to(ty)
                        + query(Query::LocalId, 0).to(ty)
                }
                _ => query(Query::LocalLinearId, 0).to(ty),
            };
            (self.ids[4], self.ids[5]) =
                (self.define(varying, local_id), self.define(Duty::Reserved, product(Query::LocalSize)));
            self.define(uniform, query(Query::GroupId, 0).to(ty));
            if self.chance(3) {
                // The same for the whole group, though the compiler cannot tell.
                let first = query(Query::GlobalId, 0) - query(Query::GlobalOffset, 0) - query(Query::LocalId, 0);
                self.define(uniform, (first % 7).to(ty));
            }
            let other = self.pick(&[Query::LocalId, Query::LocalId, Query::SubGroupLocalId, Query::NumGroups]);
            let axis = self.rng.usize(..dimensions);
            self.define(varying, query(other, axis).to(ty));
        }
        if !self.is_cooperative && self.rng.bool() {
            let is_outside = |id, limit| self.variable(id).compared(">=", self.variable(limit).to(ty));
            let is_outside =
                if dimensions > 1 { is_outside(x, 0).compared("||", is_outside(y, 1)) } else { is_outside(x, 0) };
            let leave = Statement::new(Kind::Return, [number(Type::INT, 0)], []);
            self.case.body.push(statements::when(is_outside, vec![leave]));
        }
    }

    /// Sends most variables to outputs of their own.
    fn store_results(&mut self) {
        for variable in PARAMETERS..self.duties.len() {
            let ty = self.case.variables[variable];
            if matches!(self.duties[variable], Duty::Data | Duty::UniformData) && !self.chance(5) {
                let array = self.new_array(ty.scalar, Space::Global, Role::Aside);
                let (form, id) = (
                    [Form::Subscript, Form::Vector, Form::Unaligned, Form::Vector][ty.lanes - 1],
                    self.variable(self.ids[2]),
                );
                let index = if form == Form::Unaligned { id * 3 } else { id };
                let place = Expression::new(ty, Operator::Element(array, form), [index]);
                self.case.body.push(Statement::new(Kind::Assign, [place, self.variable(variable)], []));
            }
        }
    }
}
