//! Turns one instruction on real registers into bytes.

use crate::Isa;
use crate::machine::{Address, Inst, Operand, Reg};
use crate::opcodes::{DIV, IDIV, Immediate, Memory, Scheme};

/// A base that stands for the instruction pointer.
pub(crate) const RIP: Reg = Reg(64);

/// Where the distance to an operand in the pool is to be written.
pub(crate) struct PoolReference {
    pub at: usize,
    /// The end of the instruction, which the distance counts from.
    pub from: usize,
}

/// The register numbers that go into the prefix and ModRM bytes.
struct Fields {
    reg: u8,
    vvvv: u8,
    /// The register in `rm`, or the base.
    base: u8,
    index: u8,
}

fn number(reg: Reg) -> u8 {
    match reg.0 {
        0..32 => reg.0 as u8,
        32..64 => reg.0 as u8 & 15,
        _ => 0,
    }
}

pub(crate) fn encode(isa: Isa, inst: &Inst, out: &mut Vec<u8>) -> Option<PoolReference> {
    let opcode = inst.opcode;
    let (base, index) = match inst.rm {
        Operand::Reg(reg) => (number(reg), 0),
        Operand::Memory(address) => (number(address.base), number(address.index)),
        _ => unreachable!("every instruction has an `rm` operand"),
    };
    let reg = if inst.reg.is_some() { number(inst.reg) } else { opcode.digit };
    let fields = Fields { reg, vvvv: number(inst.vvvv), base, index };
    let mut offset_unit = 1;
    match opcode.scheme {
        Scheme::Legacy | Scheme::Locked => legacy_prefixes(inst, &fields, out),
        Scheme::Bmi => vex_prefix(inst, &fields, inst.width == 8, out),
        Scheme::Vector if isa.is_avx512() => {
            evex_prefix(inst, &fields, out);
            offset_unit = if inst.broadcast { Some(opcode.broadcast_bytes()) } else { opcode.memory_bytes(inst.width) }
                .unwrap_or(1);
        }
        _ => vex_prefix(inst, &fields, opcode.w && opcode.vex_has_w, out),
    }
    let is_short = opcode.immediate == Immediate::Shortest && i8::try_from(inst.immediate).is_ok();
    out.push(opcode.byte + 2 * u8::from(is_short));
    match inst.rm {
        Operand::Memory(address) => memory_operand(address, &fields, offset_unit.into(), out),
        _ => out.push(0xC0 | (reg & 7) << 3 | base & 7),
    }
    let operand_end = out.len();
    match opcode.immediate {
        Immediate::None => {}
        Immediate::Mask => out.push(number(inst.mask) << 4),
        Immediate::Full | Immediate::Shortest if !is_short => {
            out.extend_from_slice(&inst.immediate.to_le_bytes()[..inst.width.min(4).into()]);
        }
        _ => out.push(inst.immediate as u8),
    }
    let is_pooled = matches!(inst.rm, Operand::Memory(Address { base: RIP, .. }));
    is_pooled.then(|| PoolReference { at: operand_end - 4, from: out.len() })
}

fn legacy_prefixes(inst: &Inst, fields: &Fields, out: &mut Vec<u8>) {
    let opcode = inst.opcode;
    let w = u8::from(inst.width == 8) << 3;
    // A division first spreads its dividend over `rdx`.
    match (opcode.byte, opcode.digit) {
        code if code == (DIV.byte, DIV.digit) => out.extend([0x31, 0xD2]),
        code if code == (IDIV.byte, IDIV.digit) => out.extend([0x40 | w, 0x99]),
        _ => {}
    }
    if opcode.scheme == Scheme::Locked {
        out.push(0xF0);
    }
    if inst.width == 2 {
        out.push(0x66);
    }
    if opcode.prefix != 0 {
        out.push([0x66, 0xF3, 0xF2][usize::from(opcode.prefix) - 1]);
    }
    let rex = w | (fields.reg >> 3) << 2 | (fields.index >> 3) << 1 | fields.base >> 3;
    // Without a REX prefix, byte registers 4 to 7 are `ah` to `bh`.
    if rex != 0 || inst.width == 1 || opcode.memory == Memory::Bytes(1) {
        out.push(0x40 | rex);
    }
    if opcode.map == 1 {
        out.push(0x0F);
    }
}

fn vex_prefix(inst: &Inst, fields: &Fields, w: bool, out: &mut Vec<u8>) {
    let extensions = (fields.reg >> 3) << 7 | (fields.index >> 3) << 6 | (fields.base >> 3) << 5;
    let last = (!fields.vvvv & 15) << 3 | u8::from(inst.width == 32) << 2 | inst.opcode.prefix;
    if extensions & 0x60 == 0 && inst.opcode.map == 1 && !w {
        out.extend([0xC5, !extensions & 0x80 | last]);
    } else {
        out.extend([0xC4, !extensions & 0xE0 | inst.opcode.map, u8::from(w) << 7 | last]);
    }
}

fn evex_prefix(inst: &Inst, fields: &Fields, out: &mut Vec<u8>) {
    let bit = |number: u8, position: u8| number >> position & 1;
    let x = if matches!(inst.rm, Operand::Reg(_)) { bit(fields.base, 4) } else { bit(fields.index, 3) };
    let extensions = bit(fields.reg, 3) << 7 | x << 6 | bit(fields.base, 3) << 5 | bit(fields.reg, 4) << 4;
    let v = bit(fields.vvvv | fields.index, 4);
    out.extend([
        0x62,
        !extensions & 0xF0 | inst.opcode.map,
        u8::from(inst.opcode.w) << 7 | (!fields.vvvv & 15) << 3 | 4 | inst.opcode.prefix,
        u8::from(inst.zeroes) << 7
            | (inst.width / 32) << 5
            | u8::from(inst.broadcast) << 4
            | (v ^ 1) << 3
            | number(inst.mask),
    ]);
}

/// EVEX counts a one-byte offset in units of the operand's size.
fn memory_operand(address: Address, fields: &Fields, unit: i32, out: &mut Vec<u8>) {
    const WITH_SIB: u8 = 4;
    const NO_BASE: u8 = 5;
    let (reg, base) = ((fields.reg & 7) << 3, fields.base & 7);
    if address.base == RIP {
        out.extend([reg | NO_BASE, 0, 0, 0, 0]);
        return;
    }
    let short = i8::try_from(address.offset >> unit.trailing_zeros()).ok().filter(|_| address.offset & (unit - 1) == 0);
    let mode = match short {
        Some(0) if base != NO_BASE => 0x00,
        Some(_) => 0x40,
        None => 0x80,
    };
    if address.index.is_some() || base == WITH_SIB {
        let index = if address.index.is_some() { fields.index & 7 } else { WITH_SIB };
        out.extend([mode | reg | WITH_SIB, address.shift << 6 | index << 3 | base]);
    } else {
        out.push(mode | reg | base);
    }
    match short {
        Some(offset) if mode != 0 => out.push(offset as u8),
        Some(_) => {}
        None => out.extend(address.offset.to_le_bytes()),
    }
}
