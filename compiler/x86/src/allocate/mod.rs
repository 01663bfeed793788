//! Gives virtual registers real ones, in one forward sweep.
//!
//! The registers are a cache. A value that is needed and is not in one is read from its home: the pool for a constant,
//! and otherwise a slot that is then written just after the value's definition. So any value may be dropped at any
//! time, and the one dropped is the one whose next use is furthest away. Values only leave a loop as arguments of a
//! jump, so a definition is never in a deeper loop than the use that made it spill.
//!
//! A loop's head decides what stays in registers throughout, from the pressure inside it. A result goes where its
//! chain of tied uses and jumps will want it, so most loop parameters need no move.

mod edges;
mod forms;
mod liveness;
mod moves;
mod slots;

use jetcl_ir::Loc;

use crate::Isa;
use crate::machine::{Callee, Class, Condition, Freedom, Inst, Node, Operand, Program, Reg};
use crate::opcodes::{Output, Scheme};
use liveness::{Liveness, NEVER};
use slots::Slots;

/// Real registers are numbered from 0 for vectors, from 32 for general ones and from 48 for masks.
const REGISTERS: usize = 56;
pub(crate) const RAX: Reg = Reg(32);
const RDX: Reg = Reg(34);
pub(crate) const RSP: Reg = Reg(36);
const ARGUMENT_REGISTERS: [Reg; 6] = [Reg(39), Reg(38), RDX, Reg(33), Reg(40), Reg(41)];
const CALLEE_SAVED: Set = 0xF028 << 32;
const RAX_AND_RDX: Set = 0b101 << 32;

type Set = u64;
/// The value in each register.
type Holders = [Reg; REGISTERS];

pub(crate) struct Allocation {
    pub steps: Vec<Step>,
    pub edges: Vec<Edge>,
    pub frame_bytes: usize,
    slots: Slots,
}

pub(crate) enum Step {
    Inst(Inst),
    Move(Move),
    /// A value has arrived in a register, and is to be stored if anything reads its slot.
    Defined(Reg, Reg),
    Label {
        label: usize,
        is_innermost_loop: bool,
    },
    Jump(Option<Condition>, usize),
    Call(Callee),
    Fence,
    Return,
    Unreachable,
    Line(Loc),
}

/// The way from one jump to its label.
pub(crate) struct Edge {
    pub label: usize,
    pub moves: Vec<Move>,
}

#[derive(Clone, Copy)]
pub(crate) struct Move {
    /// Gives the class and the size.
    pub value: Reg,
    pub from: Place,
    pub to: Place,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    Reg(Reg),
    Home(Reg),
}

impl Allocation {
    pub fn is_stored(&self, value: Reg) -> bool {
        self.slots.is_read(value)
    }

    pub fn slot_offset(&self, value: Reg) -> i32 {
        self.slots.offset(value)
    }
}

pub(crate) fn allocate_registers(isa: Isa, program: &Program) -> Allocation {
    let mut allocator = Allocator {
        program,
        liveness: Liveness::new(program),
        slots: Slots::new(program),
        classes: [if isa.is_avx512() { 0xFFFF_FFFF } else { 0xFFFF }, 0xFFEF << 32, 0xFE << 48],
        position: 0,
        is_reachable: true,
        holders: [Reg::NONE; REGISTERS],
        next_uses: [NEVER; REGISTERS],
        occupied: 0,
        locations: vec![Reg::NONE; program.regs.len()],
        favorites: vec![Reg::NONE; program.regs.len()],
        loops: Vec::new(),
        arrivals: program.labels.iter().map(|_| Vec::new()).collect(),
        steps: Vec::with_capacity(2 * program.nodes.len() + 16),
        edges: Vec::new(),
    };
    allocator.run();
    let Allocator { steps, edges, mut slots, liveness, .. } = allocator;
    let frame_bytes = slots.lay_out(program, &liveness);
    Allocation { steps, edges, frame_bytes, slots }
}

struct Allocator<'a> {
    program: &'a Program,
    liveness: Liveness,
    slots: Slots,
    /// The registers of each class.
    classes: [Set; 3],
    position: u32,
    is_reachable: bool,
    holders: Holders,
    next_uses: [u32; REGISTERS],
    occupied: Set,
    /// By value: the register that it is in.
    locations: Vec<Reg>,
    /// By value: the register that a label wants it in.
    favorites: Vec<Reg>,
    loops: Vec<edges::OpenLoop>,
    /// By label: the jumps to it so far.
    arrivals: Vec<Vec<edges::Arrival<'a>>>,
    steps: Vec<Step>,
    edges: Vec<Edge>,
}

fn bit(reg: Reg) -> Set {
    if reg.is_some() { 1 << reg.0 } else { 0 }
}

fn members(mut set: Set) -> impl Iterator<Item = Reg> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| Reg(set.trailing_zeros()));
        set &= set.wrapping_sub(1);
        lowest
    })
}

impl<'a> Allocator<'a> {
    fn run(&mut self) {
        for (&param, reg) in self.program.params.iter().zip(ARGUMENT_REGISTERS) {
            self.define(param, reg);
        }
        for node in &self.program.nodes {
            self.position += 1;
            match node {
                Node::Label(label) => self.label(*label),
                _ if !self.is_reachable => {}
                Node::Inst(inst) => self.instruction(*inst),
                Node::Jump { condition, label, args } => self.jump(*condition, *label, args),
                Node::Call { callee, args, result } => self.call(*callee, args, *result),
                Node::Fence => self.steps.push(Step::Fence),
                Node::Line(loc) => self.steps.push(Step::Line(*loc)),
                Node::Return | Node::Unreachable => {
                    self.steps.push(if matches!(node, Node::Return) { Step::Return } else { Step::Unreachable });
                    self.is_reachable = false;
                }
            }
            self.leave_finished_loop();
        }
    }

    fn class_of(&self, value: Reg) -> Set {
        self.classes[self.program.info(value).class as usize]
    }

    fn location(&self, value: Reg) -> Reg {
        if value.is_some() { self.locations[value.index()] } else { Reg::NONE }
    }

    /// Where a value can be read now.
    fn source(&mut self, value: Reg) -> Place {
        let reg = self.location(value);
        if reg.is_some() { Place::Reg(reg) } else { Place::Home(self.slots.read(value)) }
    }

    /// When a value next has to be in a register, after this instruction.
    fn next_use(&mut self, value: Reg) -> u32 {
        let next = self.liveness.next_use(value, self.position);
        match self.loops.last() {
            Some(open) if next > open.end && self.liveness.definition(value) < open.start => {
                if open.holders.contains(&value) { open.end } else { NEVER }
            }
            _ => next,
        }
    }

    fn dies(&mut self, value: Reg) -> bool {
        self.next_use(value) == NEVER
    }

    fn hold(&mut self, value: Reg, reg: Reg) {
        self.holders[reg.index()] = value;
        self.locations[value.index()] = reg;
        self.occupied |= bit(reg);
    }

    fn release(&mut self, reg: Reg) {
        let value = std::mem::replace(&mut self.holders[reg.index()], Reg::NONE);
        if value.is_some() {
            self.locations[value.index()] = Reg::NONE;
            self.occupied &= !bit(reg);
        }
    }

    /// Notes when the values in these registers are next used, and drops those that are not.
    fn refresh(&mut self, set: Set) {
        for reg in members(set & self.occupied) {
            self.next_uses[reg.index()] = self.next_use(self.holders[reg.index()]);
            if self.next_uses[reg.index()] == NEVER {
                self.release(reg);
            }
        }
    }

    fn define(&mut self, value: Reg, reg: Reg) {
        self.hold(value, reg);
        self.steps.push(Step::Defined(value, reg));
        self.refresh(bit(reg));
    }

    /// The register that would save a move later.
    fn preference(&self, mut value: Reg) -> Reg {
        // A longer chain is followed by its later links.
        for _ in 0..32 {
            if !value.is_some() {
                break;
            }
            if self.favorites[value.index()].is_some() {
                return self.favorites[value.index()];
            }
            value = self.liveness.successor(value);
        }
        Reg::NONE
    }

    /// The best of some free registers for a value.
    fn choose(&self, value: Reg, free: Set) -> Option<Reg> {
        let promised = self.loops.last().map_or(0, |open| open.promised);
        let choices = [free & bit(self.preference(value)), free & !promised & !RAX_AND_RDX, free & !promised, free];
        choices.into_iter().find_map(|set| members(set).next())
    }

    /// An empty register for a value, which is emptied now if there is none.
    fn take(&mut self, value: Reg, locked: Set) -> Reg {
        let candidates = self.class_of(value) & !locked;
        if let Some(free) = self.choose(value, candidates & !self.occupied) {
            return free;
        }
        let worth_dropping = |reg: &Reg| {
            let value = self.holders[reg.index()];
            let needs_no_store = self.program.info(value).constant.is_some() || self.slots.is_read(value);
            u64::from(self.next_uses[reg.index()].saturating_sub(self.position)) << u8::from(needs_no_store)
        };
        let victim = members(candidates).max_by_key(worth_dropping).expect("an instruction's operands fit");
        self.release(victim);
        victim
    }

    /// Brings an operand into a register, and locks that.
    fn load(&mut self, value: Reg, locked: &mut Set) -> Reg {
        if value.is_some() && !self.location(value).is_some() {
            let reg = self.take(value, *locked);
            self.copy(value, reg);
            self.hold(value, reg);
            *locked |= bit(reg);
        }
        self.location(value)
    }

    fn copy(&mut self, value: Reg, to: Reg) {
        let from = self.source(value);
        if from != Place::Reg(to) {
            self.steps.push(Step::Move(Move { value, from, to: Place::Reg(to) }));
        }
    }

    /// Whether an `rm` operand that is in no register is best read where it is.
    fn reads_in_place(&mut self, inst: &Inst, value: Reg, locked: Set) -> bool {
        /// A use this close shares one load.
        const SOON: u32 = 8;
        let info = self.program.info(value);
        let is_immediate = info.class == Class::General && info.constant.is_some();
        let is_read_twice = [inst.reg, inst.vvvv].contains(&value);
        let has_room = (self.class_of(value) & !self.occupied & !locked).count_ones() > 2;
        inst.opcode.memory_bytes(inst.width).is_some()
            && !(is_immediate || is_read_twice || has_room && self.next_use(value) - self.position <= SOON)
    }

    fn instruction(&mut self, mut inst: Inst) {
        self.choose_form(&mut inst);
        let is_fixed = matches!(inst.opcode.output, Output::Rax | Output::Rdx);
        let mut locked = 0;
        if is_fixed {
            self.vacate_rax_and_rdx();
            locked = RAX_AND_RDX;
        }
        locked |= inst.uses().into_iter().fold(0, |set, value| set | bit(self.location(value)));
        inst.rm = match inst.rm {
            Operand::Reg(value) if !self.location(value).is_some() && self.reads_in_place(&inst, value, locked) => {
                Operand::Home(self.slots.read(value), 0)
            }
            Operand::Reg(value) => Operand::Reg(self.load(value, &mut locked)),
            Operand::Memory(mut address) => {
                address.base = self.load(address.base, &mut locked);
                address.index = self.load(address.index, &mut locked);
                Operand::Memory(address)
            }
            Operand::Home(value, offset) => Operand::Home(self.slots.read(value), offset),
            Operand::None => Operand::None,
        };
        [inst.reg, inst.vvvv, inst.mask] = [inst.reg, inst.vvvv, inst.mask].map(|value| self.load(value, &mut locked));

        let mut target = Reg::NONE;
        if is_fixed {
            self.copy(inst.tied, RAX);
            target = if inst.opcode.output == Output::Rax { RAX } else { RDX };
        } else if inst.tied.is_some() {
            target = self.location(inst.tied);
            let is_shared = inst.freedom == Freedom::Gather && inst.uses()[1..].contains(&target);
            if !target.is_some() || is_shared || !self.dies(inst.tied) {
                target = self.take(inst.def, locked);
                self.copy(inst.tied, target);
            }
        }
        self.refresh(locked);
        if inst.def.is_some() && !target.is_some() {
            target = self.take(inst.def, 0);
        }
        match inst.opcode.output {
            _ if !target.is_some() => {}
            Output::Reg => inst.reg = target,
            Output::Vvvv => inst.vvvv = target,
            Output::Rm => inst.rm = Operand::Reg(target),
            Output::Rax | Output::Rdx => {}
        }
        if inst.opcode.scheme != Scheme::Nothing {
            self.steps.push(Step::Inst(inst));
        }
        if inst.def.is_some() {
            self.define(inst.def, target);
        }
    }

    fn vacate_rax_and_rdx(&mut self) {
        for reg in members(RAX_AND_RDX & self.occupied) {
            let value = self.holders[reg.index()];
            let refuge = self.choose(value, self.class_of(value) & !self.occupied & !RAX_AND_RDX);
            refuge.inspect(|&refuge| self.copy(value, refuge));
            self.release(reg);
            if let Some(refuge) = refuge {
                self.hold(value, refuge);
                self.next_uses[refuge.index()] = self.next_uses[reg.index()];
            }
        }
    }

    /// Saves and restores registers around the call itself, so that a rare call costs the usual path nothing.
    fn call(&mut self, callee: Callee, args: &[Reg], result: Reg) {
        let (arguments, address) = args.split_at(args.len() - usize::from(callee == Callee::Host));
        let targets = arguments.iter().zip(ARGUMENT_REGISTERS).chain(address.iter().zip([RAX]));
        let moves: Vec<Move> =
            targets.map(|(&value, to)| Move { value, from: self.source(value), to: Place::Reg(to) }).collect();
        let moves = self.sequence(moves, self.occupied);
        self.refresh(self.occupied);
        let target = if result.is_some() { self.take(result, 0) } else { Reg::NONE };
        let saved = members(self.occupied & !CALLEE_SAVED).map(|reg| (self.holders[reg.index()], Place::Reg(reg)));
        let saved: Vec<(Reg, Place, Place)> =
            saved.map(|(value, reg)| (value, reg, Place::Home(self.slots.reserve(value)))).collect();
        for &(value, from, to) in &saved {
            if self.program.constant(value).is_none() {
                self.steps.push(Step::Move(Move { value, from, to }));
            }
        }
        self.steps.extend(moves.into_iter().map(Step::Move));
        self.steps.push(Step::Call(callee));
        if result.is_some() {
            self.steps.push(Step::Move(Move { value: result, from: Place::Reg(RAX), to: Place::Reg(target) }));
            self.define(result, target);
        }
        self.steps.extend(saved.into_iter().map(|(value, to, from)| Step::Move(Move { value, from, to })));
    }
}
