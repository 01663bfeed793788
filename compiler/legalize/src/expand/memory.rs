//! Recipes for accesses. One that gives no value stands for any value here, as nothing reads it.

use jetcl_ir::BinaryOp::*;
use jetcl_ir::{Access, Args, AtomicOp, CompareOp, ConvertOp, Op, Scalar, Space, Type, Value};

use super::Expander;
use crate::accessed_type;

impl Expander<'_> {
    /// `base + index * scale`, for a signed index of either width.
    pub(super) fn indexed(&mut self, base: Value, mut index: Value, scale: u64) -> Value {
        if self.ty(index).scalar == Scalar::I32 {
            index = self.convert(ConvertOp::SignExtend, Type::I64, index);
        }
        let offset = match scale {
            1 => index,
            _ if scale.is_power_of_two() => self.binary(Shl, index, u64::from(scale.ilog2())),
            _ => self.binary(Mul, index, scale),
        };
        self.emit(Op::PtrAdd, self.ty(base), &[base, offset])
    }

    pub(super) fn expand_access(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let data = accessed_type(self.new.func(), op, ty, args);
        let (operands, mask) = args.split_at(op.mask_position().expect("an access"));
        let mask = mask.first().copied();
        match (op, mask) {
            (Op::Atomic(op, space), None) => self.atomic(op, space, ty, operands),
            (Op::Atomic(..), Some(mask)) => {
                let zero = self.new.constant(ty, 0);
                self.either(mask, ty, |this| this.emit(op, ty, operands), |_| zero)
            }
            (Op::Gather(access, scale), _)
                if access.bytes < 4 && self.is_legal(Op::Gather(Access { bytes: 4, ..access }, scale), ty, args) =>
            {
                self.narrow_gather(access, scale, ty, args)
            }
            (Op::Load(_) | Op::Store(_), Some(mask)) if data.is_vector() && self.is_legal(op, ty, operands) => {
                let bits = self.emit(Op::MaskToBits, Type::I32, &[mask]);
                let is_full = self.compare(CompareOp::Eq, bits, (1 << data.lanes) - 1);
                let whole = |this: &mut Self| this.emit(op, ty, operands);
                self.either(is_full, ty, whole, |this| this.access_each_lane(op, data, operands, Some(mask)))
            }
            _ => self.access_each_lane(op, data, operands, mask),
        }
    }

    /// An `if` that gives a value of this type.
    fn either(
        &mut self,
        condition: Value,
        ty: Type,
        then: impl FnOnce(&mut Self) -> Value,
        otherwise: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let count = usize::from(ty != Type::VOID);
        let label = self.new.open_if(condition);
        let result = then(self);
        self.new.jump(label, &[result][..count]);
        self.new.otherwise();
        let result = otherwise(self);
        self.new.jump(label, &[result][..count]);
        self.new.close().first().copied().unwrap_or(condition)
    }

    fn access_each_lane(&mut self, op: Op, data: Type, operands: &[Value], mask: Option<Value>) -> Value {
        let ty = if matches!(op, Op::Load(_) | Op::Gather(..)) { data } else { Type::VOID };
        (0..data.lanes).fold(self.new.constant(data, 0), |loaded, lane| {
            let access = |this: &mut Self| this.access_lane(op, operands, lane, loaded);
            let Some(mask) = mask else { return access(self) };
            let is_on = self.lane(mask, lane);
            match self.new.func().constant(is_on) {
                Some(0) => loaded,
                Some(_) => access(self),
                None if ty == Type::VOID => {
                    self.either(is_on, ty, access, |_| loaded);
                    loaded
                }
                None => self.either(is_on, ty, access, |_| loaded),
            }
        })
    }

    /// Gives the lanes loaded so far.
    fn access_lane(&mut self, op: Op, operands: &[Value], lane: u8, loaded: Value) -> Value {
        let (access, index, scale) = match op {
            Op::Load(access) | Op::Store(access) => (access, self.new.constant(Type::I64, lane.into()), access.bytes),
            Op::Gather(access, scale) | Op::Scatter(access, scale) => (access, self.lane(operands[1], lane), scale),
            _ => unreachable!("`{op}` has no lanes"),
        };
        let (address, ty) = (self.indexed(operands[0], index, scale.into()), self.ty(loaded));
        if matches!(op, Op::Store(_) | Op::Scatter(..)) {
            let scalar = self.lane(operands[operands.len() - 1], lane);
            self.new.store(access, address, scalar);
            return loaded;
        }
        let scalar = self.new.load(access, ty.lane(), address);
        if ty.is_vector() { self.emit(Op::Insert(lane), ty, &[loaded, scalar]) } else { scalar }
    }

    /// Gathers four bytes around each element. They start `back` bytes before it, which keeps them within the aligned
    /// eight bytes that it touches, and so within its pages.
    fn narrow_gather(&mut self, access: Access, scale: u8, ty: Type, args: &[Value]) -> Value {
        let mut args = Args::from_slice(args);
        let (base, indices) = (args[0], args[1]);
        let is_wide = self.ty(indices).scalar == Scalar::I64;
        let low_base = self.convert(ConvertOp::Truncate, Type::I32, base);
        let low_indices = if is_wide { self.convert(ConvertOp::Truncate, Type::I32, indices) } else { indices };
        let within_word = |this: &mut Self, address| {
            let offset = this.binary(And, address, 3);
            if access.bytes == 1 { offset } else { this.binary(UMin, offset, 2) }
        };
        let (base_back, index_back) = match scale {
            1 => {
                let low_base = self.splat(low_base, ty.lanes);
                let addresses = self.binary(Add, low_indices, low_base);
                (None, Some(within_word(self, addresses)))
            }
            2 => {
                let base_pairs = self.binary(LShr, low_base, 1);
                let base_pairs = self.splat(base_pairs, ty.lanes);
                let pairs = self.binary(Add, low_indices, base_pairs);
                let words = self.binary(LShr, pairs, 1);
                ((access.bytes == 1).then(|| self.binary(And, low_base, 1)), Some(self.binary(And, words, 1)))
            }
            _ => (Some(within_word(self, low_base)), None),
        };
        let mut counts = Args::new();
        if let Some(back) = base_back {
            let bytes = self.convert(ConvertOp::ZeroExtend, Type::I64, back);
            args[0] = self.binary(Sub, base, bytes);
            let bits = self.binary(Shl, back, 3);
            counts.push(self.splat(bits, ty.lanes));
        }
        if let Some(back) = index_back {
            let steps = if is_wide { self.convert(ConvertOp::ZeroExtend, Type::I64, back) } else { back };
            args[1] = self.binary(Sub, indices, steps);
            counts.push(self.binary(Shl, back, 3 + u64::from(scale.ilog2())));
        }
        let words = self.emit(Op::Gather(Access { bytes: 4, ..access }, scale), ty, &args);
        // The counts are below 32 as they stand.
        let elements = counts.into_iter().fold(words, |words, count| self.new.binary(LShr, words, count));
        self.binary(And, elements, (1 << (8 * access.bytes)) - 1)
    }

    fn atomic(&mut self, op: AtomicOp, space: Space, ty: Type, args: &[Value]) -> Value {
        let access = Access::new(space, ty.lane_bytes());
        let first = self.new.load(access, ty, args[0]);
        // One thread owns these spaces.
        if matches!(space, Space::Local | Space::Private) {
            if op != AtomicOp::Load {
                let updated = self.updated(op, first, &args[1..]);
                self.new.store(access, args[0], updated);
            }
            return first;
        }
        let (label, params) = self.new.open_loop(&[first]);
        let updated = self.updated(op, params[0], &args[1..]);
        let seen = self.new.emit(Op::Atomic(AtomicOp::CompareExchange, space), ty, &[args[0], params[0], updated]);
        let succeeded = self.compare(CompareOp::Eq, seen, params[0]);
        self.new.jump_if(succeeded, label, &[seen]);
        self.new.repeat(&[seen]);
        self.new.close()[0]
    }

    /// What an atomic leaves in memory.
    fn updated(&mut self, op: AtomicOp, old: Value, operands: &[Value]) -> Value {
        match (op.arithmetic(), operands) {
            (Some(op), &[operand]) => self.binary(op, old, operand),
            (_, &[expected, new]) => {
                let matches = self.compare(CompareOp::Eq, old, expected);
                self.select(matches, new, old)
            }
            _ => operands.first().copied().unwrap_or(old),
        }
    }
}
