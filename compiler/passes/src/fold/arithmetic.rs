//! Rules for arithmetic, bitwise operations and pointers. A constant operand goes second, subtracting a constant
//! becomes adding one, and multiplying by a power of two becomes a shift.

use jetcl_ir::BinaryOp::{self, *};
use jetcl_ir::{ConvertOp, Op, Type, UnaryOp, Value, eval};

use super::Folder;
use crate::memory::split_offset;

impl Folder {
    pub(super) fn simplify_binary(&mut self, op: BinaryOp, ty: Type, a: Value, b: Value) -> Option<Value> {
        let rank = |value: Value| (self.inst(value).op.is_constant(), value);
        if op.is_commutative() && rank(a) > rank(b) {
            return Some(self.binary(op, b, a));
        }
        if ty.is_float() {
            return self.simplify_float(op, ty, a, b);
        }
        if ty.is_bool() {
            return self.simplify_logic(op, ty, a, b);
        }
        if let Some(constant) = self.signed_constant(b)
            && let Some(simpler) = self.simplify_with_constant(op, ty, a, constant)
        {
            return Some(simpler);
        }
        self.combine_truths(op, a, b)
            .or_else(|| self.simplify_integers(op, ty, a, b))
            .or_else(|| self.narrow_binary(op, ty, a, b))
    }

    pub(super) fn simplify_unary(&mut self, op: UnaryOp, ty: Type, x: Value) -> Option<Value> {
        use UnaryOp::*;
        let inner = self.inst(x).op;
        match (op, inner) {
            (Not | FNeg, Op::Unary(same)) if same == op => Some(self.inst(x).args[0]),
            (Not, _) if ty.is_bool() => self.negate_comparison(x),
            (FAbs, Op::Unary(FNeg | FAbs)) => Some(self.unary(FAbs, self.inst(x).args[0])),
            (Floor | Ceil | Trunc | Rint, Op::Unary(Floor | Ceil | Trunc | Rint)) => Some(x),
            (Abs, _) => self.range(x).is_natural().then_some(x),
            (SignExtend8 | SignExtend16, _) => {
                let half = if op == SignExtend8 { 1 << 7 } else { 1 << 15 };
                if self.range(x).within(-half, half - 1) {
                    return Some(x);
                }
                let whole = self.without_truncation(x, 2 * half - 1);
                (whole != x).then(|| self.unary(op, whole))
            }
            _ => None,
        }
    }

    /// Keeps a constant offset outermost, where an address mode can take it.
    pub(super) fn simplify_pointer(&mut self, pointer: Value, offset: Value) -> Option<Value> {
        let (base, distance) = split_offset(self.func(), pointer);
        match self.signed_constant(offset) {
            Some(0) => Some(pointer),
            Some(more) if base != pointer => Some(self.offset(base, distance.wrapping_add(more))),
            Some(_) => None,
            None => {
                let (offset, more) = self.with_constant(offset, Add).unwrap_or((offset, 0));
                (base != pointer || more != 0).then(|| {
                    let sum = self.emit(Op::PtrAdd, self.ty(base), &[base, offset]);
                    self.offset(sum, distance.wrapping_add(more))
                })
            }
        }
    }

    /// How far an address is from the pointer that it was derived from.
    pub fn offset_in_object(&mut self, address: Value) -> Value {
        self.offset_from(crate::memory::root(self.func(), address), address)
    }

    pub(super) fn offset_from(&mut self, root: Value, mut address: Value) -> Value {
        let mut offset = self.int(self.ty(address), 0);
        while address != root {
            let (op, step) = (self.inst(address).op, self.resize(Type::I64, self.inst(address).args[1]));
            let bytes = self.binary_with(Mul, step, if let Op::PtrIndex(scale) = op { scale.into() } else { 1 });
            (offset, address) = (self.add(offset, bytes), self.inst(address).args[0]);
        }
        offset
    }

    pub(super) fn simplify_index(&mut self, pointer: Value, index: Value, scale: u32) -> Option<Value> {
        if let Some(index) = self.signed_constant(index) {
            return Some(self.offset(pointer, index * i64::from(scale)));
        }
        let (base, distance) = split_offset(self.func(), pointer);
        (base != pointer).then(|| {
            let sum = self.index(base, index, scale);
            self.offset(sum, distance)
        })
    }

    /// A value with the same bits as `x` among the low `mask`, with any step removed that only sets the others.
    pub(super) fn without_truncation(&self, x: Value, mask: i64) -> Value {
        let inst = self.inst(x);
        match inst.op {
            Op::Unary(UnaryOp::SignExtend8) if mask & !0xff == 0 => inst.args[0],
            Op::Unary(UnaryOp::SignExtend16) if mask & !0xffff == 0 => inst.args[0],
            _ => self.with_constant(x, And).filter(|(_, kept)| mask & !kept == 0).map_or(x, |(whole, _)| whole),
        }
    }

    fn simplify_float(&mut self, op: BinaryOp, ty: Type, a: Value, b: Value) -> Option<Value> {
        let negated = |folder: &Folder, x| folder.operand(x, Op::Unary(UnaryOp::FNeg));
        match (op, negated(self, a), negated(self, b)) {
            (FAdd, _, Some(b)) => return Some(self.binary(FSub, a, b)),
            (FAdd, Some(a), _) => return Some(self.binary(FSub, b, a)),
            (FSub, _, Some(b)) => return Some(self.binary(FAdd, a, b)),
            _ => {}
        }
        let constant = eval::float(ty, self.func().constant(b)?);
        let is_power_of_two = constant.to_bits() << 12 == 0 && (1e-30..1e30).contains(&constant.abs());
        match op {
            FMul | FDiv if constant == 1.0 => Some(a),
            FMul if constant == 2.0 => Some(self.binary(FAdd, a, a)),
            FDiv if is_power_of_two => {
                let inverse = self.builder.constant(ty, eval::float_bits(ty, 1.0 / constant));
                Some(self.binary(FMul, a, inverse))
            }
            _ => None,
        }
    }

    fn simplify_with_constant(&mut self, op: BinaryOp, ty: Type, a: Value, constant: i64) -> Option<Value> {
        let bits = constant as u64 & ty.all_ones();
        if matches!(op, And | AShr | LShr | Xor)
            && let Some(chosen) = self.through_constant_choice(a, |folder, side| folder.binary_with(op, side, constant))
        {
            return Some(chosen);
        }
        match (op, constant) {
            (Add | Sub | Or | Xor | UMax, 0) | (Mul, 1) | (And | UMin, -1) => return Some(a),
            (Mul | SMulHigh | UMulHigh | UMin, 0) | (Or | UMax, -1) => return Some(self.int(ty, constant)),
            (Xor, -1) => return Some(self.not(a)),
            (Sub, _) => return Some(self.binary_with(Add, a, constant.wrapping_neg())),
            (Mul, _) if bits.is_power_of_two() => return Some(self.binary_with(Shl, a, bits.trailing_zeros().into())),
            (SDiv | UDiv | SRem | URem, _) => return self.divide_by_constant(op, a, constant),
            (Shl | LShr | AShr | RotateLeft, _) => return self.simplify_shift(op, ty, a, constant),
            _ => {}
        }
        if op.is_commutative()
            && !matches!(op, SMulHigh | UMulHigh)
            && let Some((x, inner)) = self.with_constant(a, op)
        {
            let merged = eval::lane(Op::Binary(op), ty, ty, &[inner as u64 & ty.all_ones(), bits])?;
            return Some(self.binary_with(op, x, merged as i64));
        }
        if op == And {
            let possible = self.range(a).possible_bits() & ty.all_ones();
            let whole = self.without_truncation(a, constant);
            return match possible & bits {
                0 => Some(self.int(ty, 0)),
                kept if kept == possible => Some(a),
                _ => (whole != a).then(|| self.binary_with(And, whole, constant)),
            };
        }
        None
    }

    fn simplify_shift(&mut self, op: BinaryOp, ty: Type, a: Value, count: i64) -> Option<Value> {
        let width = i64::from(ty.lane_bits());
        if !(1..width).contains(&count) {
            let count = count & (width - 1);
            return Some(if count == 0 { a } else { self.binary_with(op, a, count) });
        }
        if let Some((x, inner)) = self.with_constant(a, op) {
            return Some(match op {
                Shl | LShr if count + inner >= width => self.int(ty, 0),
                AShr => self.binary_with(op, x, (count + inner).min(width - 1)),
                _ => self.binary_with(op, x, count + inner),
            });
        }
        let range = self.range(a);
        match op {
            AShr if range.is_natural() => Some(self.binary_with(LShr, a, count)),
            LShr if range.within(0, ((1u64 << count) - 1) as i64) => Some(self.int(ty, 0)),
            LShr => {
                let (x, _) = self.with_constant(a, Shl).filter(|&(_, inner)| inner == count)?;
                Some(self.binary_with(And, x, (ty.all_ones() >> count) as i64))
            }
            Shl => {
                let (x, _) = self.with_constant(a, LShr).filter(|&(_, inner)| inner == count)?;
                Some(self.binary_with(And, x, -1 << count))
            }
            _ => None,
        }
    }

    fn simplify_integers(&mut self, op: BinaryOp, ty: Type, a: Value, b: Value) -> Option<Value> {
        match op {
            And | Or | SMin | SMax | UMin | UMax if a == b => Some(a),
            Sub | Xor if a == b => Some(self.int(ty, 0)),
            Sub => self.simplify_difference(a, b),
            Add => [(a, b), (b, a)].into_iter().find_map(|(difference, other)| {
                self.operands(difference, Sub).filter(|&(_, subtracted)| subtracted == other).map(|(x, _)| x)
            }),
            Or | Xor => self.rotation(ty, a, b).or_else(|| self.rotation(ty, b, a)),
            Shl | LShr | AShr | RotateLeft => {
                let count = self.without_truncation(b, i64::from(ty.lane_bits()) - 1);
                (count != b).then(|| self.binary(op, a, count))
            }
            SMin | SMax | UMin | UMax => {
                let (first, second) = (self.range(a), self.range(b));
                let (smaller, larger) = match op {
                    UMin | UMax if !first.is_natural() || !second.is_natural() => return None,
                    _ if first.high <= second.low => (a, b),
                    _ if second.high <= first.low => (b, a),
                    _ => return None,
                };
                Some(if matches!(op, SMin | UMin) { smaller } else { larger })
            }
            _ => None,
        }
    }

    fn simplify_difference(&mut self, a: Value, b: Value) -> Option<Value> {
        let sum = self.inst(a);
        match (sum.op, &sum.args[..]) {
            (Op::Binary(Add) | Op::PtrAdd, &[x, y]) if x == b || y == b => return Some(if x == b { y } else { x }),
            _ => {}
        }
        let ((x, first), (y, second)) = (self.with_constant(a, Add).unwrap_or((a, 0)), self.with_constant(b, Add)?);
        (x == y).then(|| self.int(self.ty(a), first.wrapping_sub(second)))
    }

    /// `x << n | x >> (width - n)`.
    fn rotation(&mut self, ty: Type, left: Value, right: Value) -> Option<Value> {
        let ((x, up), (y, down)) = (self.with_constant(left, Shl)?, self.with_constant(right, LShr)?);
        (x == y && up + down == ty.lane_bits().into()).then(|| self.binary_with(RotateLeft, x, up))
    }

    /// Does a 64-bit operation in 32 bits where its operands and result fit them, which halves a vector's work.
    fn narrow_binary(&mut self, op: BinaryOp, ty: Type, a: Value, b: Value) -> Option<Value> {
        if ty.lane_bits() != 64 || !self.is_extension(a) || !self.is_extension(b) {
            return None;
        }
        let (first, second) = (self.range(a), self.range(b));
        let natural = first.is_natural() && second.is_natural();
        let fits = match op {
            And | Or | Xor | SMin | SMax | UMin | UMax => true,
            UDiv | URem | SDiv | SRem => natural,
            LShr => natural && second.high < 32,
            Shl | AShr if !second.within(0, 31) => false,
            Add | Sub | Mul | Shl | AShr => crate::ranges::binary(op, ty, first, second).is_some_and(|r| r.fits_i32()),
            _ => false,
        };
        fits.then(|| {
            let [a, b] = [a, b].map(|x| self.resize(Type::I32, x));
            let narrow = self.binary(op, a, b);
            self.convert(ConvertOp::SignExtend, Type::I64, narrow)
        })
    }
}
