//! Jumps and labels. A label chooses what is in each register, and each jump to it gets the moves that make it so.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{Allocator, Edge, Holders, Move, NEVER, Place, Set, Step, bit, members};
use crate::machine::{Class, Condition, Freedom, Node, Reg};

/// A jump whose label is yet to come.
pub(super) struct Arrival<'a> {
    edge: usize,
    holders: Holders,
    args: &'a [Reg],
}

pub(super) struct OpenLoop {
    label: usize,
    pub start: u32,
    pub end: u32,
    /// What is in the registers at its head.
    pub holders: Holders,
    /// The registers that hold something there.
    pub promised: Set,
}

/// How much more a use counts for each loop that it is in, as a power of two.
const LOOP_WEIGHT: u32 = 3;

fn find(holders: &Holders, value: Reg) -> Reg {
    holders.iter().position(|&held| held == value).map_or(Reg::NONE, |index| Reg(index as u32))
}

impl<'a> Allocator<'a> {
    pub(super) fn jump(&mut self, condition: Option<Condition>, label: usize, args: &'a [Reg]) {
        let arrival = Arrival { edge: self.edges.len(), holders: self.holders, args };
        self.edges.push(Edge { label, moves: Vec::new() });
        self.is_reachable = condition.is_some();
        if let Some(open) = self.loops.last().filter(|open| open.label == label) {
            let (holders, start) = (open.holders, open.start);
            self.connect(&arrival, label, &holders);
            self.move_early(arrival.edge, start);
            return self.steps.push(Step::Jump(condition, arrival.edge));
        }
        self.steps.push(Step::Jump(condition, arrival.edge));
        if self.arrivals[label].is_empty() && self.liveness.loop_end(label).is_none() {
            for (&param, &arg) in self.program.labels[label].iter().zip(args) {
                let wanted = self.preference(param);
                self.favorites[param.index()] = if wanted.is_some() { wanted } else { self.location(arg) };
            }
        }
        self.arrivals[label].push(arrival);
        self.refresh(args.iter().fold(0, |set, &arg| set | bit(self.location(arg))));
    }

    /// Makes the moves of a loop's backward jump before it, if they overwrite nothing that the way out needs.
    fn move_early(&mut self, edge: usize, loop_start: u32) {
        let mut overwritten = 0;
        for step in &self.edges[edge].moves {
            let Place::Reg(reg) = step.to else { return };
            overwritten |= bit(reg) & self.occupied;
        }
        let is_dead =
            |value: Reg| self.liveness.definition(value) >= loop_start && self.liveness.end(value) <= self.position;
        if members(overwritten).all(|reg| is_dead(self.holders[reg.index()])) {
            members(overwritten).for_each(|reg| self.release(reg));
            self.steps.extend(self.edges[edge].moves.drain(..).map(Step::Move));
        }
    }

    pub(super) fn leave_finished_loop(&mut self) {
        if self.loops.pop_if(|open| open.end == self.position).is_some() {
            self.refresh(self.occupied);
        }
    }

    pub(super) fn label(&mut self, label: usize) {
        let arrivals = std::mem::take(&mut self.arrivals[label]);
        self.is_reachable = !arrivals.is_empty();
        let Some(first) = arrivals.first() else { return };
        members(self.occupied).for_each(|reg| self.release(reg));
        for (&value, reg) in first.holders.iter().zip(0..).filter(|(value, _)| value.is_some()) {
            let is_kept_by_loop = |open: &OpenLoop| open.holders[reg as usize] == value;
            let is_in = |other: &Arrival<'_>| other.holders[reg as usize] == value || other.holders.contains(&value);
            let is_invariant = self
                .loops
                .last()
                .is_some_and(|open| is_kept_by_loop(open) && self.liveness.definition(value) < open.start);
            if is_invariant || arrivals[1..].iter().all(is_in) {
                self.hold(value, Reg(reg));
            }
        }
        self.refresh(self.occupied);

        let loop_end = self.liveness.loop_end(label);
        let is_innermost_loop = match loop_end {
            Some(end) => self.plan_loop(label, end, first),
            None => {
                self.place_params(label, &arrivals, |_| true);
                false
            }
        };
        let holders = self.holders;
        arrivals.iter().for_each(|arrival| self.connect(arrival, label, &holders));
        self.steps.push(Step::Label { label, is_innermost_loop });
        for &param in &self.program.labels[label] {
            if self.location(param).is_some() {
                self.steps.push(Step::Defined(param, self.location(param)));
            }
        }
        if let Some(end) = loop_end {
            self.loops.push(OpenLoop { label, start: self.position, end, holders, promised: self.occupied });
        }
        self.refresh(self.occupied);
    }

    /// Puts parameters where their arguments are, or failing that in any free register.
    fn place_params(&mut self, label: usize, arrivals: &[Arrival<'a>], is_wanted: impl Fn(Reg) -> bool) {
        let is_loop = self.liveness.loop_end(label).is_some();
        let params = self.program.labels[label].iter().copied().enumerate().filter(|&(_, param)| is_wanted(param));
        let mut displaced = Vec::new();
        for (index, param) in params {
            if self.liveness.next_use(param, self.position) == NEVER {
                continue;
            }
            let sources =
                arrivals.iter().fold(0, |set, arrival| set | bit(find(&arrival.holders, arrival.args[index])));
            let is_constant = |arrival: &Arrival<'_>| self.program.constant(arrival.args[index]).is_some();
            match self.choose(param, sources & !self.occupied) {
                Some(reg) => self.hold(param, reg),
                None if is_loop || sources != 0 || arrivals.iter().any(is_constant) => displaced.push(param),
                None => {}
            }
        }
        for param in displaced {
            if let Some(reg) = self.choose(param, self.class_of(param) & !self.occupied) {
                self.hold(param, reg);
            }
        }
    }

    /// Chooses what a loop keeps in registers, and tells whether it is an innermost one.
    fn plan_loop(&mut self, label: usize, end: u32, entry: &Arrival<'a>) -> bool {
        let (invariants, is_innermost) = self.invariants(end);
        let (mut kept, mut in_memory) = (Vec::new(), Vec::new());
        for class in [Class::Vector, Class::General, Class::Mask] {
            let (program, position) = (self.program, self.position);
            let is_of_class = |value: &Reg| program.info(*value).class == class;
            let registers = self.classes[class as usize].count_ones() as usize;
            let mut params: Vec<Reg> = program.labels[label].iter().copied().filter(is_of_class).collect();
            params.retain(|&param| self.liveness.next_use(param, position) != NEVER);
            let needed = params.len() + self.liveness.growth(class as usize, position, end);
            let invariants: Vec<Reg> = invariants.iter().copied().filter(is_of_class).collect();
            let mut room = registers.saturating_sub(needed);
            if invariants.len() > room {
                // Those that are left out pass through a register now and then.
                room = room.saturating_sub(1);
            }
            kept.extend(invariants.iter().take(room));

            let mut idle: Vec<Reg> = members(self.occupied & self.classes[class as usize]).collect();
            idle.sort_by_key(|reg| self.next_uses[reg.index()]);
            let idle =
                idle.into_iter().map(|reg| self.holders[reg.index()]).filter(|value| !invariants.contains(value));
            kept.extend(
                idle.filter(|&value| program.constant(value).is_none()).take(room.saturating_sub(invariants.len())),
            );

            params.sort_by_cached_key(|&param| Reverse(self.liveness.next_use(param, position)));
            in_memory.extend(params.iter().take(needed.saturating_sub(registers)));
        }
        for reg in members(self.occupied) {
            if !kept.contains(&self.holders[reg.index()]) {
                self.release(reg);
            }
        }
        in_memory.sort_unstable_by_key(|param: &Reg| param.0);
        let is_wanted = |param: Reg| in_memory.binary_search_by_key(&param.0, |param| param.0).is_err();
        self.place_params(label, std::slice::from_ref(entry), is_wanted);
        for value in kept {
            if !self.location(value).is_some()
                && let Some(reg) = self.choose(value, self.class_of(value) & !self.occupied)
            {
                self.hold(value, reg);
            }
        }
        for reg in members(self.occupied) {
            self.favorites[self.holders[reg.index()].index()] = reg;
        }
        let Node::Jump { args, .. } = &self.program.nodes[end as usize - 1] else { unreachable!("a jump ends a loop") };
        for (&param, &next) in self.program.labels[label].iter().zip(args) {
            if !self.location(param).is_some() && self.liveness.next_use(param, self.position) != NEVER {
                self.slots.keep_parameter(self.program, &self.liveness, param, next, end);
            }
        }
        is_innermost
    }

    /// The values from before a loop that it uses, those that gain most from a register first.
    fn invariants(&self, end: u32) -> (Vec<Reg>, bool) {
        let mut gains: FxHashMap<Reg, u64> = FxHashMap::default();
        let (mut inner_ends, mut is_innermost) = (Vec::new(), true);
        for (node, position) in self.program.nodes[self.position as usize..end as usize].iter().zip(self.position + 1..)
        {
            let mut note = |value: Reg, gain: u64| {
                if value.is_some() && self.liveness.definition(value) < self.position {
                    *gains.entry(value).or_default() += gain << (LOOP_WEIGHT * inner_ends.len().min(8) as u32);
                }
            };
            let is_variable = |value: Reg| value.is_some() && self.program.constant(value).is_none();
            match node {
                Node::Inst(inst) => {
                    let [tied, reg, vvvv, mask, first, second] = inst.uses();
                    // A tied constant is made where it is wanted, which is as quick as a copy.
                    if is_variable(tied) || !matches!(inst.freedom, Freedom::None | Freedom::Gather) {
                        note(tied, 2);
                    }
                    let can_stay_in_memory = inst.rm == crate::machine::Operand::Reg(first);
                    note(first, if can_stay_in_memory { 2 } else { 3 });
                    [reg, vvvv, mask, second].into_iter().for_each(|value| note(value, 3));
                }
                Node::Jump { args, .. } => args.iter().filter(|&&arg| is_variable(arg)).for_each(|&arg| note(arg, 1)),
                Node::Label(label) => {
                    inner_ends.extend(self.liveness.loop_end(*label));
                    is_innermost &= inner_ends.is_empty();
                }
                _ => {}
            }
            inner_ends.pop_if(|end| *end == position);
        }
        let mut invariants: Vec<(Reg, u64)> = gains.into_iter().collect();
        invariants
            .sort_unstable_by_key(|&(value, gain)| (Reverse(gain), self.program.constant(value).is_some(), value.0));
        (invariants.into_iter().map(|(value, _)| value).collect(), is_innermost)
    }

    /// Finds the moves that take the registers from one jump's state to its label's.
    fn connect(&mut self, arrival: &Arrival<'_>, label: usize, wanted: &Holders) {
        let params = &self.program.labels[label];
        let is_param = |value: Reg| {
            params.first().is_some_and(|&first| self.liveness.definition(first) == self.liveness.definition(value))
        };
        let (mut needs, mut busy) = (Vec::new(), 0);
        for (index, &value) in wanted.iter().enumerate() {
            let reg = Reg(index as u32);
            if value.is_some() {
                busy |= bit(reg);
                if value != arrival.holders[index] && !is_param(value) {
                    needs.push((value, Place::Reg(reg)));
                }
            }
        }
        for (&param, &arg) in params.iter().zip(arrival.args) {
            let reg = find(wanted, param);
            if reg.is_some() {
                needs.push((arg, Place::Reg(reg)));
            } else if self.liveness.end(param) > self.liveness.definition(param) {
                needs.push((arg, Place::Home(self.slots.reserve(param))));
            }
        }
        let moves = needs.into_iter().map(|(value, to)| {
            let reg = find(&arrival.holders, value);
            Move { value, from: if reg.is_some() { Place::Reg(reg) } else { Place::Home(self.slots.read(value)) }, to }
        });
        let moves = moves.collect();
        self.edges[arrival.edge].moves = self.sequence(moves, busy);
    }
}
