//! Translates the pure operations. A vector of two 32-bit lanes stands in the low half of its register.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use jetcl_ir::{BinaryOp, CompareOp, ConvertOp, Op, Scalar, Type, UnaryOp, Value, eval};

use crate::translate::{Translator, register_type};

impl Translator<'_> {
    pub fn compute(&mut self, value: Value, args: &[clif::Value]) -> clif::Value {
        let inst = &self.func[value];
        let (ty, operand) = (inst.ty, self.func.ty(inst.args[0]));
        match inst.op {
            Op::Unary(op) => self.unary(op, ty, args[0]),
            Op::Binary(op @ (BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr)) if ty.is_vector() => {
                let count = match self.func.constant(inst.args[1]) {
                    Some(count) => self.constant(ty.lane(), &[count]),
                    None => self.value(self.func[inst.args[1]].args[0]),
                };
                self.binary(op, args[0], count)
            }
            Op::Binary(op) => self.binary(op, args[0], args[1]),
            Op::PtrAdd => self.binary(BinaryOp::Add, args[0], args[1]),
            Op::Compare(op) => self.compare(op, args[0], args[1]),
            Op::Convert(op) => self.convert(op, operand, ty, args[0]),
            Op::Fma => self.out.ins().fma(args[0], args[1], args[2]),
            Op::Select => self.select(ty, args[0], args[1], args[2]),
            Op::Splat => self.out.ins().splat(register_type(ty), args[0]),
            Op::Extract(lane) => self.out.ins().extractlane(args[0], lane),
            Op::Insert(lane) => self.out.ins().insertlane(args[0], args[1], lane),
            Op::Shuffle => match self.func.constant_lanes(inst.args[2]) {
                Some(indices) => {
                    let (lanes, size) = (u64::from(operand.lanes), ty.lane_bytes());
                    let first_byte = |index: &u64| (index / lanes % 2) as u8 * 16 + (index % lanes) as u8 * size;
                    let picks = indices.iter().map(first_byte).flat_map(|first| first..first + size);
                    self.pick_bytes(register_type(ty), args[0], args[1], picks)
                }
                None => self.variable_shuffle(ty, args[0], args[1], args[2]),
            },
            Op::MaskToBits => {
                let bits = self.out.ins().vhigh_bits(types::I32, args[0]);
                self.out.ins().band_imm_u(bits, (1 << operand.lanes) - 1)
            }
            op => unreachable!("`{op}` in legal form"),
        }
    }

    fn unary(&mut self, op: UnaryOp, ty: Type, x: clif::Value) -> clif::Value {
        let out = self.out.ins();
        match op {
            UnaryOp::Not if ty == Type::BOOL => out.bxor_imm_u(x, 1),
            UnaryOp::Not => out.bnot(x),
            UnaryOp::Abs => out.iabs(x),
            UnaryOp::Clz => out.clz(x),
            UnaryOp::Ctz => out.ctz(x),
            UnaryOp::Popcount => out.popcnt(x),
            UnaryOp::FNeg => out.fneg(x),
            UnaryOp::FAbs => out.fabs(x),
            UnaryOp::Sqrt => out.sqrt(x),
            UnaryOp::Floor => out.floor(x),
            UnaryOp::Ceil => out.ceil(x),
            UnaryOp::Trunc => out.trunc(x),
            UnaryOp::Rint => out.nearest(x),
            _ => unreachable!("`{}` in legal form", op.name()),
        }
    }

    fn binary(&mut self, op: BinaryOp, a: clif::Value, b: clif::Value) -> clif::Value {
        let out = self.out.ins();
        match op {
            BinaryOp::Add => out.iadd(a, b),
            BinaryOp::Sub => out.isub(a, b),
            BinaryOp::Mul => out.imul(a, b),
            BinaryOp::SMulHigh => out.smulhi(a, b),
            BinaryOp::UMulHigh => out.umulhi(a, b),
            BinaryOp::SDiv => out.sdiv(a, b),
            BinaryOp::UDiv => out.udiv(a, b),
            BinaryOp::SRem => out.srem(a, b),
            BinaryOp::URem => out.urem(a, b),
            BinaryOp::And => out.band(a, b),
            BinaryOp::Or => out.bor(a, b),
            BinaryOp::Xor => out.bxor(a, b),
            BinaryOp::Shl => out.ishl(a, b),
            BinaryOp::LShr => out.ushr(a, b),
            BinaryOp::AShr => out.sshr(a, b),
            BinaryOp::RotateLeft => out.rotl(a, b),
            BinaryOp::SMin => out.smin(a, b),
            BinaryOp::SMax => out.smax(a, b),
            BinaryOp::UMin => out.umin(a, b),
            BinaryOp::UMax => out.umax(a, b),
            BinaryOp::FAdd => out.fadd(a, b),
            BinaryOp::FSub => out.fsub(a, b),
            BinaryOp::FMul => out.fmul(a, b),
            BinaryOp::FDiv => out.fdiv(a, b),
            _ => unreachable!("`{}` in legal form", op.name()),
        }
    }

    fn compare(&mut self, op: CompareOp, a: clif::Value, b: clif::Value) -> clif::Value {
        let out = self.out.ins();
        match op {
            CompareOp::Eq => out.icmp(IntCC::Equal, a, b),
            CompareOp::Ne => out.icmp(IntCC::NotEqual, a, b),
            CompareOp::SLt => out.icmp(IntCC::SignedLessThan, a, b),
            CompareOp::SLe => out.icmp(IntCC::SignedLessThanOrEqual, a, b),
            CompareOp::ULt => out.icmp(IntCC::UnsignedLessThan, a, b),
            CompareOp::ULe => out.icmp(IntCC::UnsignedLessThanOrEqual, a, b),
            CompareOp::FEq => out.fcmp(FloatCC::Equal, a, b),
            CompareOp::FNe => out.fcmp(FloatCC::NotEqual, a, b),
            CompareOp::FLt => out.fcmp(FloatCC::LessThan, a, b),
            CompareOp::FLe => out.fcmp(FloatCC::LessThanOrEqual, a, b),
        }
    }

    fn select(&mut self, ty: Type, condition: clif::Value, if_true: clif::Value, if_false: clif::Value) -> clif::Value {
        if !ty.is_vector() {
            return self.out.ins().select(condition, if_true, if_false);
        }
        let mask = self.cast(register_type(ty), condition);
        self.out.ins().bitselect(mask, if_true, if_false)
    }

    fn convert(&mut self, op: ConvertOp, from: Type, to: Type, x: clif::Value) -> clif::Value {
        let result = register_type(to);
        match (op, to.is_vector()) {
            (ConvertOp::Bitcast, _) => self.cast(result, x),
            (ConvertOp::SignExtend, false) => self.out.ins().sextend(result, x),
            (ConvertOp::SignExtend, true) => self.out.ins().swiden_low(x),
            (ConvertOp::ZeroExtend, false) => self.out.ins().uextend(result, x),
            (ConvertOp::ZeroExtend, true) => self.out.ins().uwiden_low(x),
            (ConvertOp::Truncate, false) => self.out.ins().ireduce(result, x),
            (ConvertOp::Truncate, true) => self.pick_bytes(result, x, x, (0..4).chain(8..12)),
            (ConvertOp::SignedToFloat | ConvertOp::UnsignedToFloat, true) if from.lane_bytes() < to.lane_bytes() => {
                let extension =
                    if op == ConvertOp::SignedToFloat { ConvertOp::SignExtend } else { ConvertOp::ZeroExtend };
                let wide = self.convert(extension, from, to.as_int(), x);
                self.convert(op, to.as_int(), to, wide)
            }
            (ConvertOp::SignedToFloat, _) => self.out.ins().fcvt_from_sint(result, x),
            (ConvertOp::UnsignedToFloat, _) => self.out.ins().fcvt_from_uint(result, x),
            (ConvertOp::FloatToSigned, _) => {
                // Saturation gives the least value below the range already.
                let least = 1_u64 << (to.lane_bits() - 1);
                let limit = self.constant(from, &[eval::float_bits(from, least as f64)]);
                let (is_below, least) = (self.compare(CompareOp::FLt, x, limit), self.constant(to, &[least]));
                let whole = self.out.ins().fcvt_to_sint_sat(result, x);
                self.select(to, is_below, whole, least)
            }
            (ConvertOp::FloatResize, is_vector) => match (to.scalar, is_vector) {
                (Scalar::F64, false) => self.out.ins().fpromote(result, x),
                (Scalar::F64, true) => self.out.ins().fvpromote_low(x),
                (_, false) => self.out.ins().fdemote(result, x),
                (_, true) => self.out.ins().fvdemote(x),
            },
            _ => unreachable!("`{}` in legal form", op.name()),
        }
    }

    /// The bytes of `a` followed by `b` that `picks` names, repeated to fill the register.
    pub fn pick_bytes(
        &mut self,
        result: clif::Type,
        a: clif::Value,
        b: clif::Value,
        picks: impl Iterator<Item = u8> + Clone,
    ) -> clif::Value {
        let picks = self.out.func.dfg.immediates.push(picks.cycle().take(16).collect());
        let [a, b] = [a, b].map(|source| self.cast(types::I8X16, source));
        let bytes = self.out.ins().shuffle(a, b, picks);
        self.cast(result, bytes)
    }

    /// A swizzle gives zero for a byte index beyond its source, so each source supplies only its own lanes.
    fn variable_shuffle(&mut self, ty: Type, a: clif::Value, b: clif::Value, indices: clif::Value) -> clif::Value {
        let (size, lanes) = (ty.lane_bytes(), u64::from(16 / ty.lane_bytes()));
        let words = Type::I32.with_lanes(4);
        let limit = self.constant(words, &[2 * lanes - 1]);
        let indices = self.out.ins().band(indices, limit);
        let first_bytes = self.out.ins().ishl_imm_u(indices, i64::from(size.ilog2()));
        let spread = self.pick_bytes(types::I32X4, first_bytes, first_bytes, (0..16).map(move |byte| byte / size * 4));
        let [from_a, from_b] = [(a, 0), (b, 0x1010_1010)].map(|(source, side)| {
            let within = [0x0302_0100 | side, 0x0706_0504 | side];
            let within = self.constant(words, &within[..usize::from(size / 4)]);
            let picks = self.out.ins().bxor(spread, within);
            let [source, picks] = [source, picks].map(|vector| self.cast(types::I8X16, vector));
            self.out.ins().swizzle(source, picks)
        });
        let bytes = self.out.ins().bor(from_a, from_b);
        self.cast(register_type(ty), bytes)
    }
}
