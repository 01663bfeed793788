//! Addresses, accesses, and loads that become another instruction's operand.

use jetcl_ir::{AtomicOp, BinaryOp, ConvertOp, EntityRef, Op, Scalar, Type, Value};

use super::{Selector, width};
use crate::machine::{Address, Freedom, Inst, Operand, Reg};
use crate::opcodes::*;

impl Selector<'_> {
    /// Takes the constant terms out of a sum.
    fn without_offset(&self, mut value: Value, offset: &mut i32, scale: i32) -> Value {
        while let Some(&[a, b]) = self.terms(value)
            && let Some(sum) = self.immediate(b).and_then(|b| offset.checked_add(b.checked_mul(scale)?))
        {
            (value, *offset) = (a, sum);
        }
        value
    }

    fn terms(&self, value: Value) -> Option<&[Value]> {
        self.operands_of(Op::PtrAdd, value).or(self.operands_of(Op::Binary(BinaryOp::Add), value))
    }

    /// A value that an address mode can make by scaling another: that one and the shift.
    fn scaled(&self, value: Value) -> Option<(Value, u8)> {
        let inst = &self.func[value];
        let shift = match (inst.op, self.func.constant(*inst.args.get(1)?)?) {
            (Op::Binary(BinaryOp::Shl), count @ 0..=3) => count as u8,
            (Op::Binary(BinaryOp::Mul), factor @ (2 | 4 | 8)) => factor.ilog2() as u8,
            _ => return None,
        };
        self.is_in_this_loop(value).then_some((inst.args[0], shift))
    }

    pub(super) fn address(&mut self, value: Value) -> Address {
        let mut offset = 0;
        let sum = self.without_offset(value, &mut offset, 1);
        match self.terms(sum) {
            Some(&[a, b]) if self.is_in_this_loop(sum) => self.address_of_sum(a, b, offset),
            _ => Address::at(self.reg(sum), offset),
        }
    }

    pub(super) fn address_of_sum(&mut self, a: Value, b: Value, mut offset: i32) -> Address {
        let [a, b] = [a, b].map(|term| self.without_offset(term, &mut offset, 1));
        let (base, (index, shift)) = match (self.scaled(a), self.scaled(b)) {
            (Some(scaled), None) => (b, scaled),
            (_, scaled) => (a, scaled.unwrap_or((b, 0))),
        };
        let index = self.without_offset(index, &mut offset, 1 << shift);
        Address { base: self.reg(base), index: self.reg(index), shift, offset }
    }

    /// Whether `lea` would do more than one addition's work for a sum.
    pub(super) fn has_scaled_term(&self, terms: &[Value]) -> bool {
        terms.iter().any(|&term| self.can_absorb(term) && self.scaled(term).is_some())
    }

    /// The address of a load of elements of this size, if reading it here would give the same.
    pub(super) fn reloadable(&self, value: Value, element_bytes: u8) -> Option<Value> {
        let inst = &self.func[value];
        let Op::Load(access) = inst.op else { return None };
        let is_current = self.usage[value.index()].epoch == self.here.epoch;
        (is_current && !access.volatile && access.bytes == element_bytes).then(|| inst.args[0])
    }

    /// The address that a value used only here is loaded from, and whether one element is broadcast.
    fn memory_source(&self, mut value: Value) -> Option<(Value, bool)> {
        let mut is_broadcast = false;
        while self.can_absorb(value) {
            let inst = &self.func[value];
            match inst.op {
                Op::Convert(ConvertOp::Bitcast) => {}
                Op::Splat if self.isa.is_avx512() => is_broadcast = true,
                _ if inst.args.len() == 1 => {
                    return Some((self.reloadable(value, inst.ty.lane_bytes())?, is_broadcast));
                }
                _ => break,
            }
            value = inst.args[0];
        }
        None
    }

    pub(super) fn is_memory(&self, value: Value) -> bool {
        self.memory_source(value).is_some()
    }

    /// Where an `Extract` can be read, if its vector gives so many lanes that they are best taken through memory.
    pub(super) fn spilled_lane(&mut self, value: Value) -> Option<Operand> {
        const MANY: u32 = 4;
        let inst = &self.func[value];
        let (Op::Extract(lane), &[vector]) = (inst.op, &inst.args[..]) else { return None };
        let vector = (self.usage[vector.index()].extracts >= MANY).then(|| self.reg(vector))?;
        self.program.constant(vector).is_none().then_some(Operand::Home(vector, lane * inst.ty.lane_bytes()))
    }

    /// The plain load of a value of a type.
    pub(super) fn plain_load(ty: Type) -> Inst {
        let bytes = ty.lanes * ty.lane_bytes();
        if ty.is_int() && !ty.is_vector() { Inst::new(MOV, bytes) } else { Self::vector_move(VMOVUPS, ty, bytes) }
    }

    /// Makes a value the `rm` operand, straight from memory if it can be.
    pub(super) fn with_source(&mut self, inst: Inst, value: Value) -> Inst {
        let (ty, opcode) = (self.func.ty(value), inst.opcode);
        if self.can_absorb(value)
            && opcode.memory_bytes(inst.width) == Some(ty.lane_bytes())
            && let Some(rm) = self.spilled_lane(value)
        {
            return Inst { rm, ..inst };
        }
        match self.memory_source(value) {
            Some((address, false)) if opcode.memory_bytes(inst.width) == Some(ty.lanes * ty.lane_bytes()) => {
                inst.memory(self.address(address))
            }
            Some((address, true))
                if opcode.broadcasts
                    && opcode.memory != Memory::Never
                    && opcode.broadcast_bytes() == ty.lane_bytes() =>
            {
                Inst { broadcast: true, ..inst.memory(self.address(address)) }
            }
            _ => inst.rm(self.reg(value)),
        }
    }

    /// `inst` reading the narrow elements of a load that is used only here.
    pub(super) fn with_narrow_load(&mut self, inst: Inst, load: Value, element_bytes: u8) -> Option<Inst> {
        let address = self.reloadable(load, element_bytes).filter(|_| self.can_absorb(load))?;
        Some(inst.memory(self.address(address)).zeroing(self.mask_of(load)))
    }

    fn mask_of(&mut self, access: Value) -> Reg {
        self.func.mask(access).map_or(Reg::NONE, |mask| self.reg(mask))
    }

    pub(super) fn access(&mut self, value: Value) -> Reg {
        let inst = &self.func[value];
        let (ty, args, mask) = (inst.ty, &inst.args, self.mask_of(value));
        match inst.op {
            Op::Load(access) => return self.load(ty, access.bytes, args[0], mask),
            Op::Gather(_, scale) => return self.gather(ty, args[0], args[1], scale, mask),
            Op::Atomic(op, _) => return self.atomic(op, ty, args),
            Op::Store(access) => self.store(access.bytes, args[0], args[1], mask),
            Op::Scatter(_, scale) => {
                let (data, ty) = (self.reg(args[2]), self.func.ty(args[2]));
                let inst = self.indexed_access(VPSCATTERDD, ty, args[0], args[1], scale, mask);
                self.effect(inst.reg(data));
            }
            op => unreachable!("`{op}` is no access"),
        }
        Reg::NONE
    }

    /// The move of this many bytes between memory and the low end of a vector register.
    fn vector_move(opcode: Opcode, ty: Type, bytes: u8) -> Inst {
        match bytes {
            4 => Inst::new(opcode.float(Type::F32), 16),
            8 => Inst::new(opcode.float(Type::F64), 16),
            _ => Inst::new(opcode.float(ty), bytes),
        }
    }

    fn load(&mut self, ty: Type, bytes: u8, address: Value, mask: Reg) -> Reg {
        let inst = match (bytes, ty.is_vector()) {
            (1, false) => Inst::new(MOVZX_BYTE, 4),
            (2, false) => Inst::new(MOVZX_WORD, 4),
            (1, true) => Inst::new(VPMOVZXBD, width(ty)).zeroing(mask),
            (2, true) => Inst::new(VPMOVZXWD, width(ty)).zeroing(mask),
            _ if mask.is_some() && !self.isa.is_avx512() => Inst::new(VMASKMOVPS, width(ty)).vvvv(mask),
            _ => Self::plain_load(ty).zeroing(mask),
        };
        let address = self.address(address);
        self.define(ty, inst.memory(address))
    }

    /// The one instruction that loads a scalar, changes it and stores it back, if a store is that.
    fn update(&mut self, bytes: u8, address: Value, value: Value) -> Option<Inst> {
        let inst = &self.func[value];
        let (Op::Binary(op), &[old, change]) = (inst.op, &inst.args[..]) else { return None };
        let is_whole_scalar = !inst.ty.is_vector() && bytes == inst.ty.lane_bytes();
        let is_in_place =
            self.can_absorb(value) && self.can_absorb(old) && self.reloadable(old, bytes) == Some(address);
        let op = Alu::of(op).filter(|_| is_whole_scalar && is_in_place)?;
        let inst = match self.immediate(change) {
            Some(bits) => Inst::new(op.with_immediate(), bytes).immediate(bits),
            None => Inst::new(op.on_memory(), bytes).reg(self.reg(change)),
        };
        Some(inst.memory(self.address(address)))
    }

    fn store(&mut self, bytes: u8, address: Value, mut value: Value, mask: Reg) {
        if let Some(&[original]) = self.operands_of(Op::Convert(ConvertOp::Bitcast), value).filter(|_| bytes >= 4) {
            value = original;
        }
        let ty = self.func.ty(value);
        if let Some(update) = self.update(bytes, address, value) {
            return self.effect(update);
        }
        let inst = match self.immediate(value).filter(|_| !ty.is_vector()) {
            Some(bits) => Inst::new(if bytes == 1 { MOV_IMM_BYTE } else { MOV_IMM }, bytes).immediate(bits),
            None => {
                let mut data = self.reg(value);
                match (bytes, ty.is_vector()) {
                    (1, false) => Inst::new(MOV_STORE_BYTE, 1),
                    (_, false) if ty.is_int() => Inst::new(MOV_STORE, bytes),
                    (1, true) if self.isa.is_avx512() => Inst::new(VPMOVDB, width(ty)).mask(mask),
                    (2, true) if self.isa.is_avx512() => Inst::new(VPMOVDW, width(ty)).mask(mask),
                    (1 | 2, true) => {
                        data = self.pack(ty, data, bytes);
                        Self::vector_move(VMOVUPS_STORE, ty, ty.lanes * bytes)
                    }
                    _ if mask.is_some() && !self.isa.is_avx512() => Inst::new(VMASKMOVPS_STORE, width(ty)).vvvv(mask),
                    _ => Self::vector_move(VMOVUPS_STORE, ty, ty.lanes * bytes).mask(mask),
                }
                .reg(data)
            }
        };
        let address = self.address(address);
        self.effect(inst.memory(address));
    }

    /// Starts from zeros, which also breaks the dependence on whatever the register held.
    fn gather(&mut self, ty: Type, base: Value, indices: Value, scale: u8, mask: Reg) -> Reg {
        let (inst, zeros) = (self.indexed_access(VPGATHERDD, ty, base, indices, scale, mask), self.constant(ty, 0));
        self.define(ty, inst.tied(zeros).freedom(Freedom::Gather))
    }

    /// A gather or a scatter, with a copy of the mask for it to use up.
    fn indexed_access(&mut self, opcode: Opcode, ty: Type, base: Value, indices: Value, scale: u8, mask: Reg) -> Inst {
        let index_type = self.func.ty(indices);
        let opcode = opcode.plus((index_type.scalar == Scalar::I64).into()).scalar(ty);
        let mask_type = if self.isa.is_avx512() { ty.mask() } else { ty };
        let mask = if mask.is_some() { mask } else { self.constant(mask_type, mask_type.all_ones()) };
        let mask = self.define(mask_type, Inst::new(COPY, 0).tied(mask));
        let mut offset = 0;
        let base = self.without_offset(base, &mut offset, 1);
        let address = Address { base: self.reg(base), index: self.reg(indices), shift: scale.ilog2() as u8, offset };
        let inst = Inst::new(opcode, width(ty).max(width(index_type))).memory(address);
        if self.isa.is_avx512() { inst.mask(mask) } else { inst.vvvv(mask) }
    }

    fn atomic(&mut self, op: AtomicOp, ty: Type, args: &[Value]) -> Reg {
        let address = self.address(args[0]);
        let at_address = |opcode| Inst::new(opcode, width(ty)).memory(address);
        let inst = match op {
            AtomicOp::Load => at_address(MOV),
            AtomicOp::Exchange => at_address(XCHG).tied(self.reg(args[1])),
            AtomicOp::Add => at_address(LOCK_XADD).tied(self.reg(args[1])),
            _ => at_address(LOCK_CMPXCHG).tied(self.reg(args[1])).reg(self.reg(args[2])),
        };
        self.define(ty, inst)
    }
}
