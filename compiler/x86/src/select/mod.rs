//! Picks machine instructions for a function in legal form.
//!
//! It goes backward, so that a user is seen before its operands. A user that can do an operand's work itself, such as
//! a load or an address sum, just never asks for that operand's register, and what nobody asked for is left out.

mod bitwise;
mod control;
mod convert;
mod flags;
mod float;
mod integer;
mod masks;
mod memory;
mod shuffle;
mod usage;

use jetcl_ir::{BinaryOp, ConvertOp, EntityRef, Function, Loc, Op, Scalar, SecondaryMap, Type, UnaryOp, Value};
use rustc_hash::FxHashMap;

use crate::Isa;
use crate::machine::{Callee, Class, Constant, Inst, Node, Program, Reg, RegInfo, Regs};
use crate::opcodes::COPY;
use usage::Usage;

pub(crate) fn select_instructions(isa: Isa, func: &Function) -> Program {
    let mut program = Program::new(jetcl_legalize::Target::vector_bytes(&isa));
    program.nodes.reserve(func.insts.len() * 5 / 4);
    program.regs.reserve(func.insts.len() * 5 / 4);
    let mut selector = Selector {
        isa,
        func,
        usage: usage::find_usage(func),
        program,
        regs: vec![Reg::NONE; func.insts.len()],
        constants: FxHashMap::default(),
        exits: SecondaryMap::new(),
        loop_heads: Vec::new(),
        here: Usage::default(),
        loc: Loc::NONE,
    };
    selector.body();
    selector.program.nodes.reverse();
    selector.program
}

struct Selector<'a> {
    isa: Isa,
    func: &'a Function,
    usage: Vec<Usage>,
    /// Its nodes are in reverse order, but for those of the instruction at hand.
    program: Program,
    /// By value, once something has asked for it.
    regs: Vec<Reg>,
    constants: FxHashMap<(Class, u8, Constant), Reg>,
    exits: SecondaryMap<jetcl_ir::Label, control::Exit>,
    /// The labels of the loops around the instruction at hand.
    loop_heads: Vec<usize>,
    /// Where the instruction at hand stands.
    here: Usage,
    /// The source line of the nodes since the last `Line`.
    loc: Loc,
}

/// The operand size or vector length that holds a type.
fn width(ty: Type) -> u8 {
    match ty.scalar {
        Scalar::Bool | Scalar::I32 if !ty.is_vector() => 4,
        Scalar::I64 if !ty.is_vector() => 8,
        _ => (ty.lanes * ty.lane_bytes()).max(16),
    }
}

fn storage(ty: Type) -> (Class, u8) {
    match ty.scalar {
        Scalar::Bool if ty.is_vector() => (Class::Mask, 8),
        _ if ty.is_vector() || ty.is_float() => (Class::Vector, (ty.lanes * ty.lane_bytes()).max(8)),
        _ => (Class::General, 8),
    }
}

impl<'a> Selector<'a> {
    fn instruction(&mut self, value: Value) {
        let inst = &self.func[value];
        let wanted = self.regs[value.index()];
        if !wanted.is_some() && !usage::has_effect(inst.op) {
            return;
        }
        self.in_order(value, |this| {
            let first_temporary = Reg(this.program.regs.len() as u32);
            let result = this.lower(value);
            if !wanted.is_some() {
                return;
            }
            match this.program.nodes.last_mut() {
                Some(Node::Inst(Inst { def, .. }) | Node::Call { result: def, .. })
                    if *def == result && result.0 >= first_temporary.0 =>
                {
                    *def = wanted;
                }
                _ => this.effect(Inst { def: wanted, ..Inst::new(COPY, 0).tied(result) }),
            }
        });
    }

    /// Lets `emit` add an instruction's nodes first to last.
    fn in_order(&mut self, value: Value, emit: impl FnOnce(&mut Self)) {
        let loc = self.func[value].loc;
        if loc != self.loc && loc != Loc::NONE && self.func[value].op.construct().is_none() {
            self.program.nodes.push(Node::Line(self.loc));
            self.loc = loc;
        }
        self.here = self.usage[value.index()];
        let start = self.program.nodes.len();
        emit(self);
        self.program.nodes[start..].reverse();
    }

    /// Emits an instruction's work, and gives the register of its result.
    fn lower(&mut self, value: Value) -> Reg {
        let inst = &self.func[value];
        let (ty, args) = (inst.ty, &inst.args[..]);
        match inst.op {
            Op::Unary(UnaryOp::Not) | Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) => self.bitwise(value),
            Op::Unary(op) if ty.is_float() => self.float_unary(op, ty, args[0]),
            Op::Unary(op) => self.integer_unary(op, ty, args[0]),
            Op::Binary(op) if ty.is_float() => self.float_binary(op, ty, args[0], args[1]),
            Op::Binary(op) => self.integer_binary(op, value),
            Op::PtrAdd => self.integer_binary(BinaryOp::Add, value),
            Op::Fma => self.fma(ty, args),
            Op::Compare(_) if ty.is_vector() => self.compare_lanes(value, false, Reg::NONE),
            Op::Compare(_) => self.truth_of_comparison(value),
            Op::Convert(op) => self.convert(op, ty, args[0]),
            Op::Select => self.select(ty, args[0], args[1], args[2]),
            Op::Splat => self.splat(ty, args[0]),
            Op::Extract(lane) => match self.spilled_lane(value) {
                Some(rm) => self.define(ty, Inst { rm, ..Self::plain_load(ty) }),
                None => self.extract(args[0], lane),
            },
            Op::Insert(lane) => self.insert(args[0], args[1], lane),
            Op::Shuffle => self.shuffle(ty, args[0], args[1], args[2]),
            Op::MaskToBits => self.mask_to_bits(args[0]),
            Op::BitsToMask => self.bits_to_mask(ty, args[0]),
            Op::Load(_) | Op::Store(_) | Op::Gather(..) | Op::Scatter(..) | Op::Atomic(..) => self.access(value),
            Op::Call(callee) => self.call(Callee::Function(callee.index()), ty, args.iter()),
            Op::CallHost => self.call(Callee::Host, ty, args[1..].iter().chain(&args[..1])),
            Op::Fence => {
                self.program.nodes.push(Node::Fence);
                Reg::NONE
            }
            op => unreachable!("`{op}` in legal form"),
        }
    }

    fn call(&mut self, callee: Callee, ty: Type, args: impl Iterator<Item = &'a Value>) -> Reg {
        let args: Regs = args.map(|&arg| self.reg(arg)).collect();
        let result = if ty == Type::VOID { Reg::NONE } else { self.temporary(ty) };
        self.program.nodes.push(Node::Call { callee, args, result });
        result
    }

    /// The operand that an instruction only renames. An `i32` may have anything in the upper half of its register.
    fn renamed(&self, value: Value) -> Option<Value> {
        let inst = &self.func[value];
        match inst.op {
            Op::Convert(ConvertOp::Bitcast) if inst.ty.is_vector() => Some(inst.args[0]),
            Op::Convert(ConvertOp::Truncate) if !inst.ty.is_vector() => Some(inst.args[0]),
            Op::Convert(op @ (ConvertOp::ZeroExtend | ConvertOp::SignExtend)) if !inst.ty.is_vector() => {
                let bits = self.bits_in_register(inst.args[0], 3);
                (bits < 32 || bits == 32 && op == ConvertOp::ZeroExtend).then_some(inst.args[0])
            }
            _ => None,
        }
    }

    /// How many low bits of an `i32`'s register can be set. An instruction that computes one clears the upper half.
    fn bits_in_register(&self, value: Value, depth: u32) -> u32 {
        let inst = &self.func[value];
        let operand =
            |index: usize| if depth == 0 { 32 } else { self.bits_in_register(inst.args[index], depth - 1).min(32) };
        let count = || self.func.constant(inst.args[1]).map(|count| count as u32 % 32);
        match inst.op {
            Op::Const(bits) => u64::BITS - bits.leading_zeros(),
            Op::Load(access) => 8 * u32::from(access.bytes),
            Op::Unary(UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount) => 6,
            Op::Binary(BinaryOp::And) => operand(0).min(operand(1)),
            Op::Binary(BinaryOp::Add) => (operand(0).max(operand(1)) + 1).min(32),
            Op::Binary(BinaryOp::Shl) => (operand(0) + count().unwrap_or(31)).min(32),
            Op::Binary(BinaryOp::LShr) => operand(0).saturating_sub(count().unwrap_or(0)),
            Op::Binary(_) => 32,
            _ => 64,
        }
    }

    /// Asks for a value in a register.
    fn reg(&mut self, mut value: Value) -> Reg {
        while let Some(original) = self.renamed(value) {
            value = original;
        }
        if !self.regs[value.index()].is_some() {
            let (func, ty) = (self.func, self.func.ty(value));
            self.regs[value.index()] = match func[value].op {
                Op::Const(bits) => self.constant(ty, bits),
                Op::ConstLanes(list) => self.constant_lanes(ty, &func.lane_lists[list]),
                _ => self.temporary(ty),
            };
        }
        self.regs[value.index()]
    }

    fn temporary(&mut self, ty: Type) -> Reg {
        let (class, bytes) = storage(ty);
        self.program.regs.push(RegInfo { class, bytes, constant: None });
        Reg(self.program.regs.len() as u32 - 1)
    }

    /// These bits in every lane.
    fn constant(&mut self, ty: Type, bits: u64) -> Reg {
        let bits = match (storage(ty).0, ty.lane_bytes()) {
            (Class::Mask, _) => bits.wrapping_neg(),
            (Class::Vector, 4) => (bits & ty.all_ones()) * 0x1_0000_0001,
            _ => bits,
        };
        self.intern(ty, Constant::Repeated(bits))
    }

    fn constant_lanes(&mut self, ty: Type, lanes: &[u64]) -> Reg {
        let constant = match ty.lane_bytes() {
            0 => Constant::Repeated(lanes.iter().rev().fold(0, |bits, lane| bits << 1 | lane)),
            4 => Constant::Words(lanes.iter().map(|&lane| lane as u32).collect()),
            _ => Constant::Words(lanes.iter().flat_map(|&lane| [lane as u32, (lane >> 32) as u32]).collect()),
        };
        self.intern(ty, constant)
    }

    fn intern(&mut self, ty: Type, constant: Constant) -> Reg {
        let ((class, bytes), program) = (storage(ty), &mut self.program);
        *self.constants.entry((class, bytes, constant)).or_insert_with_key(|(_, _, constant)| {
            program.regs.push(RegInfo { class, bytes, constant: Some(program.constants.len() as u32) });
            program.constants.push(constant.clone());
            Reg(program.regs.len() as u32 - 1)
        })
    }

    /// Emits an instruction with a result.
    fn define(&mut self, ty: Type, inst: Inst) -> Reg {
        let def = self.temporary(ty);
        self.effect(Inst { def, ..inst });
        def
    }

    fn effect(&mut self, inst: Inst) {
        self.program.nodes.push(Node::Inst(inst));
    }

    /// `inst` with a value as its `rm` operand.
    fn define_from(&mut self, ty: Type, inst: Inst, source: Value) -> Reg {
        let inst = self.with_source(inst, source);
        self.define(ty, inst)
    }

    /// `inst` with values as its `vvvv` and `rm` operands.
    fn define_from_pair(&mut self, ty: Type, inst: Inst, first: Value, second: Value) -> Reg {
        let first = self.reg(first);
        self.define_from(ty, inst.vvvv(first), second)
    }

    /// Whether the instruction at hand may take over a value's work, at no cost to anything else.
    fn can_absorb(&self, value: Value) -> bool {
        let usage = self.usage[value.index()];
        usage.uses == 1 && usage.segment == self.here.segment
    }

    /// Whether a value is computed as often as the instruction at hand, so that redoing it here moves no work inward.
    fn is_in_this_loop(&self, value: Value) -> bool {
        self.usage[value.index()].loop_depth == self.here.loop_depth
    }

    /// The operands of a value that is an `op`.
    fn operands_of(&self, op: Op, value: Value) -> Option<&'a [Value]> {
        let inst = &self.func[value];
        (inst.op == op).then_some(&inst.args[..])
    }

    /// The operands of a value that is an `op` and may be absorbed.
    fn absorbed(&self, op: Op, value: Value) -> Option<&'a [Value]> {
        self.operands_of(op, value).filter(|_| self.can_absorb(value))
    }

    /// A scalar constant that fits an instruction.
    fn immediate(&self, value: Value) -> Option<i32> {
        i32::try_from(self.func.ty(value).signed(self.func.constant(value)?)).ok()
    }

    /// Orders the operands of an operation that commutes, so that a constant or a load comes second.
    fn commuted(&self, a: Value, b: Value) -> (Value, Value) {
        let rank = |value| if self.is_memory(value) { 2 } else { u8::from(self.func[value].op.is_constant()) };
        if rank(a) > rank(b) && self.general_immediate(b).is_none() || self.general_immediate(a).is_some() {
            (b, a)
        } else {
            (a, b)
        }
    }

    fn general_immediate(&self, value: Value) -> Option<i32> {
        self.immediate(value).filter(|_| storage(self.func.ty(value)).0 == Class::General)
    }
}
