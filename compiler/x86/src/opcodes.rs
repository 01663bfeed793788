//! The instructions that are used, by their names in the manuals. A code reads as the manuals print it: a mandatory
//! prefix, the escape bytes of its map, then the opcode.

use jetcl_ir::{BinaryOp, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Opcode {
    pub scheme: Scheme,
    /// None, 66, F3 or F2, numbered as in a VEX prefix.
    pub prefix: u8,
    /// None, 0F, 0F38 or 0F3A, numbered as in a VEX prefix.
    pub map: u8,
    pub byte: u8,
    /// What stands in the `reg` field when no register does.
    pub digit: u8,
    pub output: Output,
    pub memory: Memory,
    pub immediate: Immediate,
    /// The W bit under EVEX.
    pub w: bool,
    /// Whether VEX has the same W bit, in place of 0.
    pub vex_has_w: bool,
    /// Whether one element, of the size that W gives, may stand for a whole memory operand.
    pub broadcasts: bool,
    /// The size of the lanes that a mask would switch, or 0.
    pub masked_lane: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scheme {
    /// The width is the operand size.
    Legacy,
    Locked,
    /// VEX on general registers: a width of 8 sets W.
    Bmi,
    Vex,
    /// EVEX under AVX-512 and VEX under AVX2.
    Vector,
    /// No bytes: the instruction only gives its tied operand a new name.
    Nothing,
}

/// The field that names the result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Output {
    Reg,
    Vvvv,
    Rm,
    /// The tied operand arrives in `rax`, and both `rax` and `rdx` are overwritten.
    Rax,
    Rdx,
}

/// How many bytes the `rm` field reads or writes when it is memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Memory {
    /// The width over this.
    Part(u8),
    Bytes(u8),
    Never,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Immediate {
    None,
    Byte,
    /// As wide as the operands, up to four bytes.
    Full,
    /// Four bytes, or one under the opcode that is two higher.
    Shortest,
    /// The register that is the mask.
    Mask,
}

const fn new(scheme: Scheme, code: u32) -> Opcode {
    let (map, prefix) = match code >> 8 {
        rest if rest & 0xffff == 0x0F38 => (2, rest >> 16),
        rest if rest & 0xffff == 0x0F3A => (3, rest >> 16),
        rest if rest & 0xff == 0x0F => (1, rest >> 8),
        rest => (0, rest),
    };
    let prefix = match prefix {
        0 => 0,
        0x66 => 1,
        0xF3 => 2,
        _ => 3,
    };
    Opcode {
        scheme,
        prefix,
        map,
        byte: code as u8,
        digit: 0,
        output: Output::Reg,
        memory: Memory::Part(1),
        immediate: if map == 3 { Immediate::Byte } else { Immediate::None },
        w: false,
        vex_has_w: matches!(scheme, Scheme::Vex),
        broadcasts: false,
        masked_lane: 0,
    }
}

const fn legacy(code: u32) -> Opcode {
    new(Scheme::Legacy, code)
}

/// An instruction on vector registers that takes no mask.
const fn vector(code: u32) -> Opcode {
    new(Scheme::Vector, code)
}

/// An instruction on 32-bit lanes.
const fn packed(code: u32) -> Opcode {
    Opcode { broadcasts: true, masked_lane: 4, ..vector(code) }
}

/// An instruction on mask registers.
const fn masks(code: u32) -> Opcode {
    new(Scheme::Vex, code).memory(Memory::Never)
}

impl Opcode {
    /// The form for lanes of a type, where only W tells the forms apart.
    pub fn of(self, ty: Type) -> Opcode {
        if ty.lane_bytes() == 8 { self.wide() } else { self }
    }

    /// The `ps`, `pd`, `ss` or `sd` form of a `ps` instruction.
    pub fn float(self, ty: Type) -> Opcode {
        let is_double = u8::from(ty.lane_bytes() == 8);
        match ty.is_vector() {
            true => Opcode { prefix: is_double, ..self.of(ty) },
            false => Opcode { prefix: 2 + is_double, ..self.scalar(ty) },
        }
    }

    /// The form for a type, of an instruction whose scalar form has the next opcode.
    pub fn packed_or_next(self, ty: Type) -> Opcode {
        if ty.is_vector() { self.of(ty) } else { self.plus(1).scalar(ty) }
    }

    /// The form that works on the lowest lane alone.
    pub fn scalar(self, ty: Type) -> Opcode {
        Opcode { broadcasts: false, ..self.of(ty).memory(Memory::Bytes(ty.lane_bytes())) }
    }

    /// The instruction whose opcode is this much higher.
    pub const fn plus(self, offset: u8) -> Opcode {
        Opcode { byte: self.byte + offset, ..self }
    }

    /// The form that converts between lanes of these types.
    pub fn converting(self, from: Type, to: Type) -> Opcode {
        let memory = Memory::Part(if to.lane_bytes() > from.lane_bytes() { 2 } else { 1 });
        Opcode { memory, masked_lane: to.lane_bytes(), ..self.of(from) }
    }

    pub fn memory_bytes(self, width: u8) -> Option<u8> {
        match self.memory {
            Memory::Part(divisor) => Some(width >> divisor.trailing_zeros()),
            Memory::Bytes(bytes) => Some(bytes),
            Memory::Never => None,
        }
    }

    pub fn broadcast_bytes(self) -> u8 {
        if self.w { 8 } else { 4 }
    }

    pub const fn memory(self, memory: Memory) -> Opcode {
        Opcode { memory, ..self }
    }

    const fn wide(self) -> Opcode {
        Opcode { w: true, masked_lane: if self.masked_lane == 0 { 0 } else { 8 }, ..self }
    }

    const fn vex_w(self) -> Opcode {
        Opcode { vex_has_w: true, ..self }
    }

    const fn whole(self) -> Opcode {
        Opcode { broadcasts: false, ..self }
    }

    const fn unmasked(self) -> Opcode {
        Opcode { masked_lane: 0, ..self }
    }

    const fn immediate(self, immediate: Immediate) -> Opcode {
        Opcode { immediate, ..self }
    }

    const fn output(self, output: Output) -> Opcode {
        Opcode { output, ..self }
    }

    /// An opcode that goes on in the `reg` field, and works on `rm` in place.
    const fn digit(self, digit: u8) -> Opcode {
        Opcode { digit, output: Output::Rm, ..self }
    }

    const fn widening(self, factor: u8, lane: u8) -> Opcode {
        Opcode { masked_lane: lane, ..self.memory(Memory::Part(factor)) }
    }
}

pub(crate) const COPY: Opcode = new(Scheme::Nothing, 0);

/// Operations that share the forms of `add`.
#[derive(Clone, Copy)]
pub(crate) enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

impl Alu {
    pub fn of(op: BinaryOp) -> Option<Alu> {
        match op {
            BinaryOp::Add => Some(Alu::Add),
            BinaryOp::Or => Some(Alu::Or),
            BinaryOp::And => Some(Alu::And),
            BinaryOp::Sub => Some(Alu::Sub),
            BinaryOp::Xor => Some(Alu::Xor),
            _ => None,
        }
    }

    pub const fn on_memory(self) -> Opcode {
        legacy(0x01).plus(8 * self as u8)
    }

    pub const fn with_operand(self) -> Opcode {
        legacy(0x03).plus(8 * self as u8)
    }

    pub const fn with_immediate(self) -> Opcode {
        legacy(0x81).digit(self as u8).immediate(Immediate::Shortest)
    }
}

pub(crate) const MOV: Opcode = legacy(0x8B);
pub(crate) const MOV_STORE: Opcode = legacy(0x89);
pub(crate) const MOV_STORE_BYTE: Opcode = legacy(0x88);
pub(crate) const MOV_IMM: Opcode = legacy(0xC7).digit(0).immediate(Immediate::Full);
pub(crate) const MOV_IMM_BYTE: Opcode = legacy(0xC6).digit(0).immediate(Immediate::Byte);
pub(crate) const MOVZX_BYTE: Opcode = legacy(0x0FB6).memory(Memory::Bytes(1));
pub(crate) const MOVZX_WORD: Opcode = legacy(0x0FB7).memory(Memory::Bytes(2));
pub(crate) const MOVSX_BYTE: Opcode = legacy(0x0FBE).memory(Memory::Bytes(1));
pub(crate) const MOVSX_WORD: Opcode = legacy(0x0FBF).memory(Memory::Bytes(2));
pub(crate) const MOVSXD: Opcode = legacy(0x63).memory(Memory::Bytes(4));
pub(crate) const LEA: Opcode = legacy(0x8D);
pub(crate) const TEST: Opcode = legacy(0x85);
pub(crate) const TEST_IMM: Opcode = legacy(0xF7).digit(0).immediate(Immediate::Full);
pub(crate) const NOT: Opcode = legacy(0xF7).digit(2);
pub(crate) const NEG: Opcode = legacy(0xF7).digit(3);
pub(crate) const MUL_WIDE: Opcode = legacy(0xF7).digit(4).output(Output::Rdx);
pub(crate) const IMUL_WIDE: Opcode = legacy(0xF7).digit(5).output(Output::Rdx);
pub(crate) const DIV: Opcode = legacy(0xF7).digit(6).output(Output::Rax);
pub(crate) const IDIV: Opcode = legacy(0xF7).digit(7).output(Output::Rax);
pub(crate) const REM: Opcode = DIV.output(Output::Rdx);
pub(crate) const IREM: Opcode = IDIV.output(Output::Rdx);
pub(crate) const IMUL: Opcode = legacy(0x0FAF);
pub(crate) const IMUL_IMM: Opcode = legacy(0x69).immediate(Immediate::Shortest);
pub(crate) const SHL_IMM: Opcode = legacy(0xC1).digit(4).immediate(Immediate::Byte);
pub(crate) const SHR_IMM: Opcode = legacy(0xC1).digit(5).immediate(Immediate::Byte);
pub(crate) const SAR_IMM: Opcode = legacy(0xC1).digit(7).immediate(Immediate::Byte);
pub(crate) const SHLX: Opcode = new(Scheme::Bmi, 0x660F38F7);
pub(crate) const SHRX: Opcode = new(Scheme::Bmi, 0xF20F38F7);
pub(crate) const SARX: Opcode = new(Scheme::Bmi, 0xF30F38F7);
pub(crate) const RORX: Opcode = new(Scheme::Bmi, 0xF20F3AF0);
pub(crate) const ANDN: Opcode = new(Scheme::Bmi, 0x0F38F2);
pub(crate) const BLSR: Opcode = new(Scheme::Bmi, 0x0F38F3).digit(1).output(Output::Vvvv);
pub(crate) const LZCNT: Opcode = legacy(0xF30FBD);
pub(crate) const TZCNT: Opcode = legacy(0xF30FBC);
pub(crate) const POPCNT: Opcode = legacy(0xF30FB8);
/// Add the condition to these two.
pub(crate) const CMOV: Opcode = legacy(0x0F40);
pub(crate) const SET: Opcode = legacy(0x0F90).digit(0);
pub(crate) const XCHG: Opcode = legacy(0x87);
pub(crate) const LOCK_XADD: Opcode = new(Scheme::Locked, 0x0FC1);
pub(crate) const LOCK_CMPXCHG: Opcode = new(Scheme::Locked, 0x0FB1).output(Output::Rax);
pub(crate) const CALL: Opcode = legacy(0xFF).digit(2);

pub(crate) const KAND: Opcode = masks(0x0F41);
pub(crate) const KANDN: Opcode = masks(0x0F42);
pub(crate) const KNOT: Opcode = masks(0x0F44);
pub(crate) const KOR: Opcode = masks(0x0F45);
pub(crate) const KXNOR: Opcode = masks(0x0F46);
pub(crate) const KXOR: Opcode = masks(0x0F47);
pub(crate) const KUNPCKBW: Opcode = masks(0x660F4B);
pub(crate) const KSHIFTR: Opcode = masks(0x660F3A30).wide();
pub(crate) const KMOV: Opcode = masks(0x0F90).memory(Memory::Bytes(2));
pub(crate) const KMOV_STORE: Opcode = masks(0x0F91).memory(Memory::Bytes(2));
pub(crate) const KMOV_FROM_GENERAL: Opcode = masks(0x0F92);
pub(crate) const KMOVW_TO_GENERAL: Opcode = masks(0x0F93);
pub(crate) const KMOVB_TO_GENERAL: Opcode = masks(0x660F93);
pub(crate) const KORTESTW: Opcode = masks(0x0F98);
pub(crate) const KORTESTB: Opcode = masks(0x660F98);

pub(crate) const VMOVUPS: Opcode = packed(0x0F10).whole();
pub(crate) const VMOVUPS_STORE: Opcode = vector(0x0F11);
pub(crate) const VMOVAPS: Opcode = vector(0x0F28);
pub(crate) const VMOVD: Opcode = vector(0x660F6E).vex_w();
pub(crate) const VMOVD_TO_GENERAL: Opcode = vector(0x660F7E).vex_w().output(Output::Rm);
pub(crate) const VPEXTRD: Opcode = vector(0x660F3A16).vex_w().output(Output::Rm);
pub(crate) const VMOVMSKPS: Opcode = vector(0x0F50).memory(Memory::Never);
pub(crate) const VMASKMOVPS: Opcode = vector(0x660F382C);
pub(crate) const VMASKMOVPS_STORE: Opcode = vector(0x660F382E);
pub(crate) const VPBROADCASTD: Opcode = packed(0x660F3858).whole().memory(Memory::Bytes(4));
pub(crate) const VPBROADCASTQ: Opcode = packed(0x660F3859).whole().memory(Memory::Bytes(8)).wide();
pub(crate) const VPBROADCAST_GENERAL: Opcode = packed(0x660F387C).whole().memory(Memory::Never);
/// Add 1 to these two for 64-bit indices.
pub(crate) const VPGATHERDD: Opcode = vector(0x660F3890).vex_w();
pub(crate) const VPSCATTERDD: Opcode = vector(0x660F38A0);

pub(crate) const VSQRTPS: Opcode = packed(0x0F51);
pub(crate) const VADDPS: Opcode = packed(0x0F58);
pub(crate) const VMULPS: Opcode = packed(0x0F59);
pub(crate) const VSUBPS: Opcode = packed(0x0F5C);
pub(crate) const VMINPS: Opcode = packed(0x0F5D);
pub(crate) const VDIVPS: Opcode = packed(0x0F5E);
pub(crate) const VMAXPS: Opcode = packed(0x0F5F);
pub(crate) const VCMPPS: Opcode = packed(0x0FC2).immediate(Immediate::Byte).unmasked();
pub(crate) const VUCOMISS: Opcode = vector(0x0F2E).memory(Memory::Bytes(4));
pub(crate) const VUCOMISD: Opcode = vector(0x660F2E).memory(Memory::Bytes(8)).wide();
/// Add 1 for doubles and 2 for a scalar.
pub(crate) const VROUNDPS: Opcode = packed(0x660F3A08);
/// Add 1 to these three for a scalar.
pub(crate) const VSCALEFPS: Opcode = packed(0x660F382C);
pub(crate) const VGETEXPPS: Opcode = packed(0x660F3842);
pub(crate) const VGETMANTPS: Opcode = packed(0x660F3A26);
/// Add 1 for a scalar, 2 to negate the addend and 4 to negate the product.
pub(crate) const VFMADD231PS: Opcode = packed(0x660F38B8).vex_w();

pub(crate) const VPADDD: Opcode = packed(0x660FFE);
pub(crate) const VPADDQ: Opcode = packed(0x660FD4).wide();
pub(crate) const VPSUBD: Opcode = packed(0x660FFA);
pub(crate) const VPSUBQ: Opcode = packed(0x660FFB).wide();
pub(crate) const VPMULLD: Opcode = packed(0x660F3840);
pub(crate) const VPMULUDQ: Opcode = packed(0x660FF4).wide();
pub(crate) const VPMULDQ: Opcode = packed(0x660F3828).wide();
pub(crate) const VPANDD: Opcode = packed(0x660FDB);
pub(crate) const VPANDND: Opcode = packed(0x660FDF);
pub(crate) const VPORD: Opcode = packed(0x660FEB);
pub(crate) const VPXORD: Opcode = packed(0x660FEF);
pub(crate) const VPTERNLOGD: Opcode = packed(0x660F3A25);
pub(crate) const VPMINSD: Opcode = packed(0x660F3839);
pub(crate) const VPMINUD: Opcode = packed(0x660F383B);
pub(crate) const VPMAXSD: Opcode = packed(0x660F383D);
pub(crate) const VPMAXUD: Opcode = packed(0x660F383F);
pub(crate) const VPABSD: Opcode = packed(0x660F381E);
pub(crate) const VPABSQ: Opcode = packed(0x660F381F).wide();
pub(crate) const VPLZCNTD: Opcode = packed(0x660F3844);
pub(crate) const VPOPCNTD: Opcode = packed(0x660F3855);
pub(crate) const VPSRLVD: Opcode = packed(0x660F3845).vex_w();
pub(crate) const VPSRAVD: Opcode = packed(0x660F3846);
pub(crate) const VPSLLVD: Opcode = packed(0x660F3847).vex_w();
pub(crate) const VPROLVD: Opcode = packed(0x660F3815);

const fn shift_by_immediate(code: u32, digit: u8) -> Opcode {
    packed(code).digit(digit).output(Output::Vvvv).immediate(Immediate::Byte).memory(Memory::Never)
}

pub(crate) const VPROLD: Opcode = shift_by_immediate(0x660F72, 1);
pub(crate) const VPSRLD: Opcode = shift_by_immediate(0x660F72, 2);
pub(crate) const VPSRAD: Opcode = shift_by_immediate(0x660F72, 4);
pub(crate) const VPSLLD: Opcode = shift_by_immediate(0x660F72, 6);
pub(crate) const VPSRLQ: Opcode = shift_by_immediate(0x660F73, 2).wide();
pub(crate) const VPSLLQ: Opcode = shift_by_immediate(0x660F73, 6).wide();

pub(crate) const VPCMPD: Opcode = packed(0x660F3A1F).unmasked();
pub(crate) const VPCMPUD: Opcode = packed(0x660F3A1E).unmasked();
pub(crate) const VPTESTMD: Opcode = packed(0x660F3827).unmasked();
pub(crate) const VPTESTNMD: Opcode = packed(0xF30F3827).unmasked();
pub(crate) const VPCMPEQD: Opcode = vector(0x660F76);
pub(crate) const VPCMPEQQ: Opcode = vector(0x660F3829);
pub(crate) const VPCMPGTD: Opcode = vector(0x660F66);
pub(crate) const VPCMPGTQ: Opcode = vector(0x660F3837);
pub(crate) const VPBLENDMD: Opcode = packed(0x660F3864).unmasked();
pub(crate) const VPBLENDD: Opcode = vector(0x660F3A02);
pub(crate) const VBLENDVPS: Opcode = vector(0x660F3A4A).immediate(Immediate::Mask);

pub(crate) const VPMOVSXBD: Opcode = vector(0x660F3821).widening(4, 4);
pub(crate) const VPMOVSXWD: Opcode = vector(0x660F3823).widening(2, 4);
pub(crate) const VPMOVSXDQ: Opcode = vector(0x660F3825).widening(2, 8);
pub(crate) const VPMOVZXBD: Opcode = vector(0x660F3831).widening(4, 4);
pub(crate) const VPMOVZXWD: Opcode = vector(0x660F3833).widening(2, 4);
pub(crate) const VPMOVZXDQ: Opcode = vector(0x660F3835).widening(2, 8);
pub(crate) const VPMOVDB: Opcode = vector(0xF30F3831).memory(Memory::Part(4)).output(Output::Rm);
pub(crate) const VPMOVDW: Opcode = vector(0xF30F3833).memory(Memory::Part(2)).output(Output::Rm);
pub(crate) const VPMOVQD: Opcode = vector(0xF30F3835).memory(Memory::Part(2)).output(Output::Rm);
pub(crate) const VCVTPH2PS: Opcode = vector(0x660F3813).widening(2, 4);
pub(crate) const VCVTPS2PH: Opcode = vector(0x660F3A1D).memory(Memory::Part(2)).output(Output::Rm);
pub(crate) const VCVTPS2PD: Opcode = packed(0x0F5A);
/// These four take either width of integer.
pub(crate) const VCVTDQ2PS: Opcode = packed(0x0F5B);
pub(crate) const VCVTDQ2PD: Opcode = packed(0xF30FE6);
pub(crate) const VCVTUDQ2PS: Opcode = packed(0xF20F7A);
pub(crate) const VCVTUDQ2PD: Opcode = packed(0xF30F7A);
/// Each of these pairs cuts, then rounds. Those that do not name `pd` take either width of float.
pub(crate) const VCVTPS2DQ: [Opcode; 2] = [packed(0xF30F5B), packed(0x660F5B)];
pub(crate) const VCVTPD2DQ: [Opcode; 2] = [packed(0x660FE6), packed(0xF20FE6)];
pub(crate) const VCVTPS2QQ: [Opcode; 2] = [packed(0x660F7A), packed(0x660F7B)];
pub(crate) const VCVTPS2UDQ: [Opcode; 2] = [packed(0x0F78), packed(0x0F79)];
pub(crate) const VCVTPS2UQQ: [Opcode; 2] = [packed(0x660F78), packed(0x660F79)];
pub(crate) const VCVTSS2SI: [Opcode; 2] = [vector(0x0F2C).vex_w(), vector(0x0F2D).vex_w()];
pub(crate) const VCVTSS2USI: [Opcode; 2] = [vector(0x0F78), vector(0x0F79)];
pub(crate) const VCVTSI2SS: Opcode = vector(0x0F2A).vex_w();
pub(crate) const VCVTUSI2SS: Opcode = vector(0x0F7B);

pub(crate) const VPSHUFB: Opcode = vector(0x660F3800);
pub(crate) const VPSHUFD: Opcode = packed(0x660F70).immediate(Immediate::Byte);
pub(crate) const VSHUFPS: Opcode = packed(0x0FC6).immediate(Immediate::Byte);
pub(crate) const VUNPCKLPS: Opcode = packed(0x0F14);
pub(crate) const VUNPCKHPS: Opcode = packed(0x0F15);
pub(crate) const VALIGND: Opcode = packed(0x660F3A03);
pub(crate) const VSHUFF32X4: Opcode = packed(0x660F3A23);
pub(crate) const VPERM2F128: Opcode = vector(0x660F3A06);
pub(crate) const VPERMQ_IMM: Opcode = packed(0x660F3A00).wide().vex_w();
pub(crate) const VPERMD: Opcode = packed(0x660F3836);
pub(crate) const VPERMT2D: Opcode = packed(0x660F387E).unmasked();
pub(crate) const VPERMI2D: Opcode = packed(0x660F3876).unmasked();
pub(crate) const VINSERTF32X4: Opcode = vector(0x660F3A18).memory(Memory::Bytes(16));
pub(crate) const VINSERTF32X8: Opcode = vector(0x660F3A1A).memory(Memory::Bytes(32));
pub(crate) const VEXTRACTF32X4: Opcode = vector(0x660F3A19).memory(Memory::Bytes(16)).output(Output::Rm);
pub(crate) const VEXTRACTF32X8: Opcode = vector(0x660F3A1B).memory(Memory::Bytes(32)).output(Output::Rm);
