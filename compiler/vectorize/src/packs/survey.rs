//! Where each value of a function stands and who uses it, and the operands of values that are computed alike.

use jetcl_ir::{Args, EntityRef, Function, Label, Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(crate) struct Survey<'a> {
    pub func: &'a Function,
    places: Vec<Place<'a>>,
    uses: Vec<SmallVec<[Use; 2]>>,
    /// The instructions that pass values to each construct's parameters or results.
    jumps: FxHashMap<Op, Vec<Value>>,
    visited: u32,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Place<'a> {
    pub region: &'a [Value],
    /// In its region, or among its construct's parameters or results.
    pub position: usize,
    /// In the whole function.
    pub order: u32,
    /// How many loops repeat it.
    pub loops: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub user: Value,
    pub operand: usize,
}

/// One operand of each of some values, with the instructions that use them.
pub(crate) struct Operands {
    pub values: Args,
    pub users: Args,
}

impl<'a> Survey<'a> {
    pub fn of(func: &'a Function) -> Survey<'a> {
        let (places, uses) = (vec![Place::default(); func.insts.len()], vec![SmallVec::new(); func.insts.len()]);
        let mut survey = Survey { func, places, uses, jumps: FxHashMap::default(), visited: 0 };
        survey.visit(func.body(), &mut Vec::new());
        survey
    }

    pub fn place(&self, value: Value) -> Place<'a> {
        self.places[value.index()]
    }

    pub fn uses(&self, value: Value) -> &[Use] {
        &self.uses[value.index()]
    }

    /// Whether values are made by one operation in one region.
    pub fn are_alike(&self, a: Value, b: Value) -> bool {
        let kind = |value: Value| (self.func[value].op, self.func.ty(value), self.place(value).region.as_ptr());
        kind(a) == kind(b)
    }

    /// The operands of like values, addresses aside, if the values could be the lanes of one instruction.
    pub fn operands(&self, members: &[Value]) -> Option<Vec<Operands>> {
        let (func, first) = (self.func, &self.func[members[0]]);
        // The folder orders commutative operands by age, which need not be the same in every member.
        let shared = first.args.iter().position(|arg| members.iter().all(|&member| func[member].args.contains(arg)));
        let is_swapped = |args: &[Value]| {
            matches!(first.op, Op::Binary(op) if op.is_commutative())
                && shared.map_or(func[args[0]].op != func[first.args[0]].op, |index| args[index] != first.args[index])
        };
        let operand = |index: usize| {
            let own = |&member: &Value| {
                let args = &func[member].args;
                args[if is_swapped(args) { 1 - index } else { index }]
            };
            Operands { values: members.iter().map(own).collect(), users: members.into() }
        };
        match first.op {
            Op::Load(_) => Some(Vec::new()),
            Op::Store(_) => Some(vec![operand(1)]),
            Op::Param(_) | Op::Result(_) => {
                Some(self.jumps.get(&first.op)?.iter().map(|&jump| self.passed(jump, members)).collect())
            }
            Op::Unary(_) | Op::Binary(_) | Op::Compare(_) | Op::Convert(_) | Op::Fma | Op::Select => {
                Some((0..first.args.len()).map(operand).collect())
            }
            _ => None,
        }
    }

    /// What a jump or a loop's head passes to some parameters or results.
    pub fn passed(&self, jump: Value, receivers: &[Value]) -> Operands {
        let values = receivers.iter().map(|&receiver| self.func[jump].args[self.place(receiver).position]).collect();
        Operands { values, users: smallvec::smallvec![jump; receivers.len()] }
    }

    fn visit(&mut self, region: &'a [Value], open_loops: &mut Vec<Label>) {
        let func = self.func;
        // Labels are numbered in the order that they open. A region that leaves a loop is not repeated by it.
        let loops = match region.last().map(|&jump| func[jump].op) {
            Some(Op::Break(target)) => open_loops.partition_point(|&label| label < target),
            _ => open_loops.len(),
        } as u32;
        for (position, &value) in region.iter().enumerate() {
            let inst = &func[value];
            self.note(value, Place { region, position, order: 0, loops });
            inst.args
                .iter()
                .zip(0..)
                .for_each(|(arg, operand)| self.uses[arg.index()].push(Use { user: value, operand }));
            match inst.op {
                Op::Loop(label) | Op::Continue(label) => self.jumps.entry(Op::Param(label)).or_default().push(value),
                Op::Break(label) => self.jumps.entry(Op::Result(label)).or_default().push(value),
                _ => {}
            }
            let Some(label) = inst.op.construct() else { continue };
            let (construct, depth) = (&func[label], open_loops.len());
            open_loops.extend((inst.op == Op::Loop(label)).then_some(label));
            self.note_all(&construct.params, Place { loops: open_loops.len() as u32, ..self.place(value) });
            self.visit(&construct.body, open_loops);
            self.visit(&construct.otherwise, open_loops);
            open_loops.truncate(depth);
            self.note_all(&construct.results, self.place(value));
        }
    }

    fn note(&mut self, value: Value, place: Place<'a>) {
        self.visited += 1;
        self.places[value.index()] = Place { order: self.visited, ..place };
    }

    fn note_all(&mut self, receivers: &[Value], place: Place<'a>) {
        receivers.iter().zip(0..).for_each(|(&value, position)| self.note(value, Place { position, ..place }));
    }
}
