//! Lays out allocated functions as bytes: frames, jumps, moves, and the pool of constants after the code.

use jetcl_ir::{Loc, Type};
use jetcl_legalize::MachineCode;
use rustc_hash::FxHashMap;

use crate::Isa;
use crate::allocate::{Allocation, Move, Place, RAX, RSP, Step};
use crate::encode::{PoolReference, RIP, encode};
use crate::machine::{Address, Callee, Class, Condition, Constant, Inst, Operand, Program, Reg};
use crate::opcodes::*;

/// `push` of `rbx`, `rbp` and `r12` to `r15`, and their `pop`.
const SAVE: [u8; 10] = [0x53, 0x55, 0x41, 0x54, 0x41, 0x55, 0x41, 0x56, 0x41, 0x57];
const RESTORE: [u8; 10] = [0x41, 0x5F, 0x41, 0x5E, 0x41, 0x5D, 0x41, 0x5C, 0x5D, 0x5B];
const VZEROUPPER: [u8; 3] = [0xC5, 0xF8, 0x77];
const MFENCE: [u8; 3] = [0x0F, 0xAE, 0xF0];
const UD2: [u8; 2] = [0x0F, 0x0B];
const RET: u8 = 0xC3;
const NOPS: [&[u8]; 8] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0F, 0x1F, 0],
    &[0x0F, 0x1F, 0x40, 0],
    &[0x0F, 0x1F, 0x44, 0, 0],
    &[0x66, 0x0F, 0x1F, 0x44, 0, 0],
    &[0x0F, 0x1F, 0x80, 0, 0, 0, 0],
    &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
];
const LOOP_ALIGNMENT: usize = 32;
const FRAME_ALIGNMENT: usize = 64;

pub(crate) struct Assembler {
    isa: Isa,
    code: MachineCode,
    pool: Vec<u8>,
    pool_offsets: FxHashMap<(Constant, u8), usize>,
    pool_references: Vec<(PoolReference, usize)>,
    function_offsets: Vec<usize>,
    /// The end of each call, and its callee.
    calls: Vec<(usize, usize)>,
}

impl Assembler {
    pub fn new(isa: Isa) -> Assembler {
        Assembler {
            isa,
            code: MachineCode::default(),
            pool: Vec::new(),
            pool_offsets: FxHashMap::default(),
            pool_references: Vec::new(),
            function_offsets: Vec::new(),
            calls: Vec::new(),
        }
    }

    pub fn function(&mut self, program: &Program, allocation: &Allocation) {
        self.code.bytes.reserve(8 * allocation.steps.len());
        self.align(16);
        self.function_offsets.push(self.code.bytes.len());
        // Nothing recurses, so no chain of calls needs more than all the frames.
        self.code.stack_bytes += allocation.frame_bytes + 3 * FRAME_ALIGNMENT;
        let labels = vec![None; program.labels.len()];
        FunctionAssembler { out: self, program, allocation, labels, jumps: Vec::new(), detours: Vec::new() }.run();
    }

    pub fn finish(mut self) -> MachineCode {
        for &(end, callee) in &self.calls {
            patch(&mut self.code.bytes, end - 4, end, self.function_offsets[callee]);
        }
        self.code.instruction_bytes = self.code.bytes.len();
        let pool_start = self.code.bytes.len().next_multiple_of(64);
        self.code.bytes.resize(pool_start, 0);
        for (reference, offset) in &self.pool_references {
            patch(&mut self.code.bytes, reference.at, reference.from, pool_start + offset);
        }
        self.code.bytes.extend(self.pool);
        self.code
    }

    fn align(&mut self, alignment: usize) {
        let bytes = &mut self.code.bytes;
        while !bytes.len().is_multiple_of(alignment) {
            bytes.extend(NOPS[(alignment - bytes.len() % alignment).min(NOPS.len()) - 1]);
        }
    }

    /// The offset in the pool of a constant's first bytes.
    fn pooled(&mut self, constant: &Constant, bytes: u8) -> usize {
        *self.pool_offsets.entry((constant.clone(), bytes)).or_insert_with(|| {
            let offset = self.pool.len().next_multiple_of(bytes.into());
            self.pool.resize(offset, 0);
            match constant {
                Constant::Repeated(bits) => self.pool.extend(bits.to_le_bytes().repeat(bytes.div_ceil(8).into())),
                Constant::Words(words) => self.pool.extend(words.iter().flat_map(|word| word.to_le_bytes())),
            }
            self.pool.resize(offset + usize::from(bytes), 0);
            offset
        })
    }
}

fn patch(code: &mut [u8], at: usize, from: usize, target: usize) {
    code[at..at + 4].copy_from_slice(&(target.wrapping_sub(from) as u32).to_le_bytes());
}

struct FunctionAssembler<'a> {
    out: &'a mut Assembler,
    program: &'a Program,
    allocation: &'a Allocation,
    labels: Vec<Option<usize>>,
    /// The end of each forward jump, and its label.
    jumps: Vec<(usize, usize)>,
    /// Conditional jumps that go through moves after the function: a label for the moves, and the edge.
    detours: Vec<(usize, usize)>,
}

impl FunctionAssembler<'_> {
    fn run(mut self) {
        let allocation = self.allocation;
        self.line(Loc::NONE);
        self.bytes(&SAVE);
        self.inst(Inst::new(MOV, 8).reg(RAX).rm(RSP));
        self.inst(Inst::new(Alu::Sub.with_immediate(), 8).rm(RSP).immediate(allocation.frame_bytes as i32 + 8));
        self.inst(Inst::new(Alu::And.with_immediate(), 8).rm(RSP).immediate(-(FRAME_ALIGNMENT as i32)));
        self.inst(Inst::new(MOV_STORE, 8).reg(RAX).memory(self.saved_stack_pointer()));
        for (index, step) in allocation.steps.iter().enumerate() {
            self.step(step, allocation.steps.get(index + 1));
        }
        for (label, edge) in std::mem::take(&mut self.detours) {
            self.bind(label);
            self.take_edge(edge, None);
        }
        for (end, label) in self.jumps {
            patch(&mut self.out.code.bytes, end - 4, end, self.labels[label].expect("a jump's label is placed"));
        }
    }

    fn saved_stack_pointer(&self) -> Address {
        Address::at(RSP, self.allocation.frame_bytes as i32)
    }

    fn step(&mut self, step: &Step, next: Option<&Step>) {
        match *step {
            Step::Inst(inst) => {
                self.inst(inst);
            }
            Step::Move(step) => self.transfer(step),
            Step::Defined(value, reg) if self.allocation.is_stored(value) => {
                self.transfer(Move { value, from: Place::Reg(reg), to: Place::Home(value) });
            }
            Step::Defined(..) => {}
            Step::Label { label, is_innermost_loop } => {
                if is_innermost_loop {
                    self.out.align(LOOP_ALIGNMENT);
                }
                self.bind(label);
            }
            Step::Jump(None, edge) => self.take_edge(edge, next),
            Step::Jump(Some(condition), edge) => self.branch(condition, edge),
            Step::Call(Callee::Function(callee)) => {
                self.bytes(&[0xE8, 0, 0, 0, 0]);
                self.out.calls.push((self.out.code.bytes.len(), callee));
            }
            Step::Call(Callee::Host) => {
                self.bytes(&VZEROUPPER);
                self.inst(Inst::new(CALL, 4).rm(RAX));
            }
            Step::Fence => self.bytes(&MFENCE),
            Step::Return => {
                self.inst(Inst::new(MOV, 8).reg(RSP).memory(self.saved_stack_pointer()));
                self.bytes(&RESTORE);
                self.bytes(&VZEROUPPER);
                self.bytes(&[RET]);
            }
            Step::Unreachable => self.bytes(&UD2),
            Step::Line(loc) => self.line(loc),
        }
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.out.code.bytes.extend_from_slice(bytes);
    }

    fn line(&mut self, loc: Loc) {
        self.out.code.mark_line(self.out.code.bytes.len(), loc);
    }

    fn bind(&mut self, label: usize) {
        self.labels[label] = Some(self.out.code.bytes.len());
    }

    fn new_label(&mut self) -> usize {
        self.labels.push(None);
        self.labels.len() - 1
    }

    fn take_edge(&mut self, edge: usize, next: Option<&Step>) {
        let edge = &self.allocation.edges[edge];
        edge.moves.iter().for_each(|&step| self.transfer(step));
        if !matches!(next, Some(&Step::Label { label, .. }) if label == edge.label) {
            self.jump(None, edge.label);
        }
    }

    /// A forward branch is taken to be rare and a backward one usual, so only the latter has its moves in line.
    fn branch(&mut self, condition: Condition, edge: usize) {
        let target = self.allocation.edges[edge].label;
        if self.allocation.edges[edge].moves.is_empty() {
            return self.jump(Some(condition), target);
        }
        let label = self.new_label();
        if self.labels[target].is_none() {
            self.detours.push((label, edge));
            return self.jump(Some(condition), label);
        }
        self.jump(Some(condition.opposite()), label);
        self.take_edge(edge, None);
        self.bind(label);
    }

    fn jump(&mut self, condition: Option<Condition>, label: usize) {
        let short_end = self.out.code.bytes.len() as isize + 2;
        if let Some(distance) = self.labels[label].and_then(|target| i8::try_from(target as isize - short_end).ok()) {
            return self.bytes(&[condition.map_or(0xEB, |condition| 0x70 + condition.0), distance as u8]);
        }
        match condition {
            Some(condition) => self.bytes(&[0x0F, 0x80 + condition.0, 0, 0, 0, 0]),
            None => self.bytes(&[0xE9, 0, 0, 0, 0]),
        }
        self.jumps.push((self.out.code.bytes.len(), label));
    }

    fn inst(&mut self, mut inst: Inst) {
        let mut pool_offset = 0;
        if let Operand::Home(value, offset) = inst.rm {
            inst.rm = Operand::Memory(match self.program.constant(value) {
                None => Address::at(RSP, self.allocation.slot_offset(value) + i32::from(offset)),
                Some(constant) => {
                    let (opcode, can_broadcast) = (inst.opcode, self.out.isa.is_avx512() && inst.opcode.broadcasts);
                    let element = opcode.broadcast_bytes();
                    inst.broadcast = can_broadcast && constant.period().is_some_and(|period| period <= element);
                    let bytes = if inst.broadcast { Some(element) } else { opcode.memory_bytes(inst.width) };
                    pool_offset = self.out.pooled(constant, bytes.expect("the instruction takes memory"));
                    Address::at(RIP, 0)
                }
            });
        }
        if let Some(reference) = encode(self.out.isa, &inst, &mut self.out.code.bytes) {
            self.out.pool_references.push((reference, pool_offset));
        }
    }

    /// Leaves the flags alone, as it may stand between a comparison and its use.
    fn transfer(&mut self, Move { value, from, to }: Move) {
        let info = self.program.info(value);
        let (width, [copy, load, store]) = match info.class {
            Class::General => (8, [MOV, MOV, MOV_STORE]),
            Class::Mask => (16, [KMOV, KMOV, KMOV_STORE]),
            Class::Vector if info.bytes == 8 => {
                (16, [VMOVAPS, VMOVUPS.float(Type::F64), VMOVUPS_STORE.float(Type::F64)])
            }
            Class::Vector => (info.bytes, [VMOVAPS, VMOVUPS, VMOVUPS_STORE]),
        };
        let home = |opcode, reg, home| Inst { rm: Operand::Home(home, 0), ..Inst::new(opcode, width).reg(reg) };
        match (from, to) {
            (Place::Reg(from), Place::Reg(to)) => self.inst(Inst::new(copy, width).reg(to).rm(from)),
            (Place::Reg(from), Place::Home(to)) => self.inst(home(store, from, to)),
            (Place::Home(from), Place::Reg(to)) => match self.program.constant(from) {
                Some(&Constant::Repeated(bits)) => self.repeated_constant(home(load, to, from), info.class, bits),
                _ => self.inst(home(load, to, from)),
            },
            (Place::Home(_), Place::Home(_)) => unreachable!("the allocator moves memory through a register"),
        }
    }

    /// Improves on the plain load of a constant.
    fn repeated_constant(&mut self, load: Inst, class: Class, bits: u64) {
        let to = load.reg;
        let with_itself = |opcode, width| Inst::new(opcode, width).reg(to).vvvv(to).rm(to);
        self.inst(match class {
            Class::General if u32::try_from(bits).is_ok() => Inst::new(MOV_IMM, 4).rm(to).immediate(bits as i32),
            Class::General if i32::try_from(bits as i64).is_ok() => Inst::new(MOV_IMM, 8).rm(to).immediate(bits as i32),
            Class::Mask if bits == 0 => with_itself(KXOR, 32),
            // Nothing writes `k0`, so reading it waits for nothing.
            Class::Mask if bits == u64::MAX => Inst::new(KXNOR, 32).reg(to).vvvv(Reg(0)).rm(Reg(0)),
            Class::Vector if bits == 0 => with_itself(VPXORD, 16),
            Class::Vector if bits == bits.rotate_left(32) => Inst { opcode: VPBROADCASTD, ..load },
            Class::Vector => Inst { opcode: VPBROADCASTQ, ..load },
            _ => load,
        });
    }
}
