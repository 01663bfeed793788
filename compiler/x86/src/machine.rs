//! Machine instructions in SSA form, as a flat list with labels that take parameters.
//!
//! Every jump goes forward, but for the one that ends a loop. A constant is a register that nothing defines: the
//! allocator makes it where it is needed, or reads it from the pool.

use jetcl_ir::Loc;
use smallvec::SmallVec;

use crate::opcodes::Opcode;

pub(crate) struct Program {
    pub params: Regs,
    pub nodes: Vec<Node>,
    pub regs: Vec<RegInfo>,
    pub constants: Vec<Constant>,
    /// The parameters of each label.
    pub labels: Vec<Regs>,
}

pub(crate) type Regs = SmallVec<[Reg; 4]>;

pub(crate) enum Node {
    Inst(Inst),
    Label(usize),
    Jump {
        condition: Option<Condition>,
        label: usize,
        args: Regs,
    },
    /// The address of a host function is the last argument.
    Call {
        callee: Callee,
        args: Regs,
        result: Reg,
    },
    Fence,
    Return,
    Unreachable,
    /// The source line of what follows.
    Line(Loc),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Callee {
    Function(usize),
    Host,
}

/// A virtual register, or after allocation the number of a real one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Reg(pub u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    Vector,
    General,
    Mask,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct RegInfo {
    pub class: Class,
    /// What a move or a spill copies.
    pub bytes: u8,
    pub constant: Option<u32>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Constant {
    /// These eight bytes, over and over.
    Repeated(u64),
    Words(Box<[u32]>),
}

/// An instruction, by the fields of its encoding. The field that the opcode writes is filled in by the allocator.
#[derive(Clone, Copy)]
pub(crate) struct Inst {
    pub opcode: Opcode,
    /// The operand size or vector length, in bytes.
    pub width: u8,
    pub freedom: Freedom,
    /// Lanes that are off become zero, and do not keep those of `tied`.
    pub zeroes: bool,
    pub broadcast: bool,
    pub def: Reg,
    /// An operand that has to arrive in the result's register.
    pub tied: Reg,
    pub reg: Reg,
    pub vvvv: Reg,
    pub rm: Operand,
    pub mask: Reg,
    pub immediate: i32,
}

/// How the allocator may rearrange an instruction's operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Freedom {
    None,
    /// `vvvv` and `rm` commute.
    Commutes,
    /// `tied` and `rm` commute.
    CommutesTied,
    /// `tied` and `rm` commute under the opposite condition.
    Conditional,
    /// Any order of `tied`, `vvvv` and `rm` has an opcode.
    Fma,
    /// Any order of `tied`, `vvvv` and `rm` has a truth table.
    TruthTable,
    /// Either the first table or the indices may be `tied`.
    Permute,
    /// The result may share no register with the indices.
    Gather,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operand {
    None,
    Reg(Reg),
    Memory(Address),
    /// The spill slot of a virtual register from an offset on, or a constant's place in the pool.
    Home(Reg, u8),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Address {
    pub base: Reg,
    /// A vector in a gather or scatter.
    pub index: Reg,
    pub shift: u8,
    pub offset: i32,
}

/// A condition on the flags, numbered as in `jcc`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Condition(pub u8);

impl Condition {
    pub const BELOW: Condition = Condition(2);
    pub const ABOVE_OR_EQUAL: Condition = Condition(3);
    pub const EQUAL: Condition = Condition(4);
    pub const NOT_EQUAL: Condition = Condition(5);
    pub const BELOW_OR_EQUAL: Condition = Condition(6);
    pub const ABOVE: Condition = Condition(7);
    pub const LESS: Condition = Condition(12);
    pub const GREATER_OR_EQUAL: Condition = Condition(13);
    pub const LESS_OR_EQUAL: Condition = Condition(14);
    pub const GREATER: Condition = Condition(15);

    pub fn opposite(self) -> Condition {
        Condition(self.0 ^ 1)
    }
}

impl Freedom {
    pub fn lets_any_source_tie(self) -> bool {
        matches!(self, Freedom::CommutesTied | Freedom::Conditional | Freedom::Fma | Freedom::TruthTable)
    }
}

impl Reg {
    pub const NONE: Reg = Reg(u32::MAX);

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_some(self) -> bool {
        self != Reg::NONE
    }
}

impl Constant {
    /// The size of the smallest element that can be broadcast to make it.
    pub fn period(&self) -> Option<u8> {
        let Constant::Repeated(bits) = *self else { return None };
        Some(if bits == bits.rotate_left(32) { 4 } else { 8 })
    }
}

impl Address {
    pub fn at(base: Reg, offset: i32) -> Address {
        Address { base, index: Reg::NONE, shift: 0, offset }
    }
}

impl Program {
    /// Starts with the spare registers, which only name slots for the allocator: a whole register of each class, and
    /// one more vector.
    pub fn new(vector_bytes: u8) -> Program {
        let spares =
            [(Class::Vector, vector_bytes), (Class::General, 8), (Class::Mask, 8), (Class::Vector, vector_bytes)];
        let regs = spares.map(|(class, bytes)| RegInfo { class, bytes, constant: None }).to_vec();
        Program { params: Regs::new(), nodes: Vec::new(), regs, constants: Vec::new(), labels: Vec::new() }
    }

    pub fn whole_register(&self, class: Class) -> Reg {
        Reg(class as u32)
    }

    pub fn spare_vector(&self) -> Reg {
        Reg(3)
    }

    pub fn is_spare(&self, reg: Reg) -> bool {
        reg.0 <= self.spare_vector().0
    }

    pub fn info(&self, reg: Reg) -> RegInfo {
        self.regs[reg.index()]
    }

    pub fn constant(&self, reg: Reg) -> Option<&Constant> {
        Some(&self.constants[self.info(reg).constant? as usize])
    }
}

impl Node {
    /// Visits each register that is read.
    pub fn each_use(&self, mut visit: impl FnMut(Reg)) {
        match self {
            Node::Inst(inst) => inst.uses().into_iter().filter(|reg| reg.is_some()).for_each(visit),
            Node::Jump { args, .. } | Node::Call { args, .. } => args.iter().for_each(|&arg| visit(arg)),
            _ => {}
        }
    }
}

/// The places of a three-operand instruction's sources.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Position {
    Tied,
    Vvvv,
    Rm,
}

impl Inst {
    pub fn new(opcode: Opcode, width: u8) -> Inst {
        Inst {
            opcode,
            width,
            freedom: Freedom::None,
            zeroes: false,
            broadcast: false,
            def: Reg::NONE,
            tied: Reg::NONE,
            reg: Reg::NONE,
            vvvv: Reg::NONE,
            rm: Operand::None,
            mask: Reg::NONE,
            immediate: 0,
        }
    }

    pub fn tied(self, tied: Reg) -> Inst {
        Inst { tied, ..self }
    }

    pub fn reg(self, reg: Reg) -> Inst {
        Inst { reg, ..self }
    }

    pub fn vvvv(self, vvvv: Reg) -> Inst {
        Inst { vvvv, ..self }
    }

    pub fn rm(self, reg: Reg) -> Inst {
        Inst { rm: Operand::Reg(reg), ..self }
    }

    pub fn memory(self, address: Address) -> Inst {
        Inst { rm: Operand::Memory(address), ..self }
    }

    pub fn mask(self, mask: Reg) -> Inst {
        Inst { mask, ..self }
    }

    /// Lanes that the mask, if there is one, switches off become zero.
    pub fn zeroing(self, mask: Reg) -> Inst {
        Inst { mask, zeroes: mask.is_some(), ..self }
    }

    pub fn immediate(self, immediate: i32) -> Inst {
        Inst { immediate, ..self }
    }

    pub fn freedom(self, freedom: Freedom) -> Inst {
        Inst { freedom, ..self }
    }

    /// The registers that are read, and `NONE` for the unused fields.
    pub fn uses(&self) -> [Reg; 6] {
        let (first, second) = match self.rm {
            Operand::Reg(reg) | Operand::Home(reg, _) => (reg, Reg::NONE),
            Operand::Memory(address) => (address.base, address.index),
            Operand::None => (Reg::NONE, Reg::NONE),
        };
        [self.tied, self.reg, self.vvvv, self.mask, first, second]
    }

    /// The register at a position, or `NONE` for memory.
    pub fn source(&self, position: Position) -> Reg {
        match (position, self.rm) {
            (Position::Tied, _) => self.tied,
            (Position::Vvvv, _) => self.vvvv,
            (Position::Rm, Operand::Reg(reg)) => reg,
            (Position::Rm, _) => Reg::NONE,
        }
    }

    /// Swaps two sources that its freedom allows, and keeps its meaning.
    pub fn swap(&mut self, a: Position, b: Position) {
        for (position, reg) in [(a, self.source(b)), (b, self.source(a))] {
            match position {
                Position::Tied => self.tied = reg,
                Position::Vvvv => self.vvvv = reg,
                Position::Rm => self.rm = Operand::Reg(reg),
            }
        }
        match self.freedom {
            Freedom::Conditional => self.opcode.byte ^= 1,
            Freedom::Permute => self.opcode.byte ^= crate::opcodes::VPERMT2D.byte ^ crate::opcodes::VPERMI2D.byte,
            Freedom::Fma => {
                // The opcode's high digit says where the addend is: these are the 231, 132 and 213 forms.
                let [a, b] = [a, b].map(|position| [0xB0, 0x90, 0xA0][position as usize]);
                if [a, b].contains(&(self.opcode.byte & 0xF0)) {
                    self.opcode.byte ^= a ^ b;
                }
            }
            Freedom::TruthTable => {
                let both = 4 >> a as u8 | 4 >> b as u8;
                let swapped = |row: i32| if (row & both).count_ones() == 1 { row ^ both } else { row };
                self.immediate = (0..8).map(|row| (self.immediate >> swapped(row) & 1) << row).sum();
            }
            _ => {}
        }
    }
}
