//! Cuts vectors into parts that fit a register, and gives masks the form that the target keeps them in:
//! `v3: f64x16 = fadd v1, v2` becomes two additions of `f64x8`.
//!
//! An instruction is cut by its widest type, and its result stays in those parts. A user that wants other parts cuts
//! or joins them on demand, so a mask that compares and selects doubles is never put together.

use jetcl_ir::{Args, BinaryOp, Builder, CompareOp, ConvertOp, EntityRef, Function, Op, Scalar, Type, Value};
use smallvec::SmallVec;

use crate::rebuild::{Rewrite, rebuild};
use crate::{Masks, Target, accessed_type};

/// Gives nothing if there is nothing to do.
pub(crate) fn split_vectors(func: &Function, target: &dyn Target) -> Option<Function> {
    let registers = Registers { bytes: target.vector_bytes(), masks: target.masks() };
    if func.insts.values().all(|inst| registers.part_type(inst.ty) == inst.ty) {
        return None;
    }
    let parts = vec![Args::new(); func.insts.len()];
    let mut splitter = Splitter { old: func, new: Builder::like(func), registers, parts };
    rebuild(func, &mut splitter);
    Some(splitter.new.finish())
}

#[derive(Clone, Copy)]
struct Registers {
    bytes: u8,
    masks: Masks,
}

impl Registers {
    /// The type of the parts that carry a value along jumps.
    fn part_type(self, ty: Type) -> Type {
        match ty.scalar {
            _ if !ty.is_vector() => ty,
            Scalar::Bool => self.mask_for(self.part_type(ty.with_scalar(Scalar::I32))),
            _ => ty.with_lanes(ty.lanes.min(self.bytes / ty.lane_bytes())),
        }
    }

    fn mask_for(self, data: Type) -> Type {
        if self.masks == Masks::Registers { data.mask() } else { data.as_int() }
    }
}

struct Splitter<'a> {
    old: &'a Function,
    new: Builder,
    registers: Registers,
    /// By old value, lowest lanes first.
    parts: Vec<Args>,
}

impl Rewrite for Splitter<'_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.new
    }

    fn instruction(&mut self, value: Value) {
        let inst = &self.old[value];
        self.parts[value.index()] = match inst.op {
            Op::Extract(lane) | Op::Insert(lane) => self.one_lane(value, lane),
            Op::MaskToBits => Args::from_slice(&[self.mask_to_bits(inst.args[0])]),
            Op::Shuffle => self.shuffle(value),
            _ => self.lane_wise(value),
        };
    }

    fn carry(&mut self, old: Value, carriers: &mut Args) {
        carriers.extend(self.parts_of(old, self.registers.part_type(self.old.ty(old))));
    }

    fn receive(&mut self, old: Value, carriers: &mut dyn Iterator<Item = Value>) {
        let ty = self.old.ty(old);
        self.parts[old.index()] = carriers.take((ty.lanes / self.registers.part_type(ty).lanes).into()).collect();
    }
}

impl Splitter<'_> {
    /// Emits an instruction in place, as the order of the old ones was chosen with care.
    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.new.emit_at(self.new.depth(), op, ty, args)
    }

    /// The type of the parts that a value is in now.
    fn present_type(&self, old: Value) -> Type {
        let first = self.parts[old.index()].first();
        first.map_or_else(|| self.registers.part_type(self.old.ty(old)), |&part| self.new.ty(part))
    }

    /// A value in parts of the given type.
    fn parts_of(&mut self, old: Value, wanted: Type) -> Args {
        let inst = &self.old[old];
        if let Some(mut lanes) = self.old.constant_lanes(old) {
            if inst.ty.is_bool() {
                lanes.iter_mut().for_each(|bits| *bits = bits.wrapping_neg());
            }
            return lanes.chunks(wanted.lanes.into()).map(|part| self.new.constant_lanes(wanted, part)).collect();
        }
        let mut parts = self.parts[old.index()].clone();
        let present = self.present_type(old);
        if present == wanted {
            return parts;
        }
        if inst.op == Op::Splat {
            let scalar = self.new.func()[parts[0]].args[0];
            return Args::from_elem(self.new.emit(Op::Splat, wanted, &[scalar]), (inst.ty.lanes / wanted.lanes).into());
        }
        while self.new.ty(parts[0]).lanes > wanted.lanes {
            parts = parts.iter().flat_map(|&part| self.halves(part)).collect();
        }
        if present.scalar != wanted.scalar {
            let resize = if wanted.scalar == Scalar::I64 { ConvertOp::SignExtend } else { ConvertOp::Truncate };
            let ty = self.new.ty(parts[0]).with_scalar(wanted.scalar);
            parts.iter_mut().for_each(|part| *part = self.new.convert(resize, ty, *part));
        }
        while self.new.ty(parts[0]).lanes < wanted.lanes {
            let lanes = 2 * u64::from(self.new.ty(parts[0]).lanes);
            parts = parts.chunks(2).map(|pair| self.pick(pair[0], pair[1], 0..lanes)).collect();
        }
        parts
    }

    fn halves(&mut self, part: Value) -> [Value; 2] {
        let lanes = u64::from(self.new.ty(part).lanes);
        [0..lanes / 2, lanes / 2..lanes].map(|half| self.pick(part, part, half))
    }

    /// A shuffle with constant indices.
    fn pick(&mut self, a: Value, b: Value, indices: impl Iterator<Item = u64>) -> Value {
        let indices: SmallVec<[u64; 16]> = indices.collect();
        let ty = self.new.ty(a).with_lanes(indices.len() as u8);
        let indices = self.new.constant_lanes(ty.with_scalar(Scalar::I32), &indices);
        self.new.emit(Op::Shuffle, ty, &[a, b, indices])
    }

    fn lane_wise(&mut self, value: Value) -> Args {
        let (old, registers) = (self.old, self.registers);
        let inst = &old[value];
        let data = match inst.op {
            Op::Compare(_) => old.ty(inst.args[0]),
            op => accessed_type(old, op, inst.ty, &inst.args),
        };
        let types = inst.args.iter().map(|&arg| old.ty(arg)).chain([inst.ty]).filter(|ty| ty.is_vector());
        let (lanes, mask) = if data.is_bool() && data.is_vector() && inst.op != Op::BitsToMask {
            let mask = self.present_type(inst.args[0]);
            (mask.lanes, mask)
        } else {
            let lanes = types.map(|ty| registers.part_type(ty).lanes).min().unwrap_or(1);
            (lanes, registers.mask_for(data.with_lanes(lanes)))
        };
        let part_type = |ty: Type| match ty.scalar {
            _ if !ty.is_vector() => ty,
            Scalar::Bool => mask,
            _ => ty.with_lanes(lanes),
        };
        let operands: SmallVec<[Args; 4]> =
            inst.args.iter().map(|&arg| self.parts_of(arg, part_type(old.ty(arg)))).collect();
        let mut results = Args::new();
        for index in 0..usize::from(data.lanes / lanes) {
            if inst.op == Op::Splat && index > 0 {
                results.push(results[0]);
                continue;
            }
            let mut args: Args = operands.iter().map(|parts| parts[index % parts.len()]).collect();
            if let (Op::Load(access) | Op::Store(access), 1..) = (inst.op, index) {
                let offset = self.new.constant(Type::I64, index as u64 * u64::from(lanes * access.bytes));
                args[0] = self.emit(Op::PtrAdd, Type::I64, &[args[0], offset]);
            }
            results.push(self.emit(inst.op, part_type(inst.ty), &args));
        }
        results
    }

    /// An `Extract` or an `Insert`.
    fn one_lane(&mut self, value: Value, lane: u8) -> Args {
        let inst = &self.old[value];
        let ty = self.present_type(inst.args[0]);
        let mut parts = self.parts_of(inst.args[0], ty);
        let (index, lane) = (usize::from(lane / ty.lanes), lane % ty.lanes);
        let Some(&scalar) = inst.args.get(1) else {
            return Args::from_slice(&[self.emit(Op::Extract(lane), inst.ty, &[parts[index]])]);
        };
        let scalar = self.parts_of(scalar, ty.lane())[0];
        parts[index] = self.emit(Op::Insert(lane), ty, &[parts[index], scalar]);
        parts
    }

    fn mask_to_bits(&mut self, mask: Value) -> Value {
        let ty = if self.registers.masks == Masks::Registers { self.old.ty(mask) } else { self.present_type(mask) };
        let parts = self.parts_of(mask, ty);
        let mut bits = self.emit(Op::MaskToBits, Type::I32, &[parts[0]]);
        for (index, &part) in parts.iter().enumerate().skip(1) {
            let more = self.emit(Op::MaskToBits, Type::I32, &[part]);
            let position = self.new.constant(Type::I32, index as u64 * u64::from(ty.lanes));
            let more = self.new.binary(BinaryOp::Shl, more, position);
            bits = self.new.binary(BinaryOp::Or, bits, more);
        }
        bits
    }

    fn shuffle(&mut self, value: Value) -> Args {
        let inst = &self.old[value];
        let source_type = self.registers.part_type(self.old.ty(inst.args[0]));
        let ty = self.registers.part_type(inst.ty);
        let mut sources = self.parts_of(inst.args[0], source_type);
        if inst.args[0] != inst.args[1] {
            sources.extend(self.parts_of(inst.args[1], source_type));
        }
        if let Some(indices) = self.old.constant_lanes(inst.args[2]) {
            return indices.chunks(ty.lanes.into()).map(|indices| self.constant_shuffle(&sources, indices)).collect();
        }
        let indices = self.parts_of(inst.args[2], ty.with_scalar(Scalar::I32));
        indices.iter().map(|&indices| self.variable_shuffle(&sources, indices, ty)).collect()
    }

    /// Takes lanes from the first two parts that are needed, and then from each further one in turn.
    fn constant_shuffle(&mut self, sources: &[Value], indices: &[u64]) -> Value {
        let (source_lanes, lanes) = (u64::from(self.new.ty(sources[0]).lanes), indices.len() as u64);
        let source_of = |index: u64| sources[(index / source_lanes) as usize % sources.len()];
        let mut needed = Args::new();
        for source in indices.iter().map(|&index| source_of(index)) {
            if !needed.contains(&source) {
                needed.push(source);
            }
        }
        let (first, second) = (needed[0], *needed.get(1).unwrap_or(&needed[0]));
        let within_pair = |&index: &u64| index % source_lanes + u64::from(source_of(index) != first) * source_lanes;
        let mut result = self.pick(first, second, indices.iter().map(within_pair));
        for &source in needed.iter().skip(2) {
            let (mut other, mut positions) = (source, SmallVec::<[u64; 16]>::new());
            positions.extend(indices.iter().map(|index| index % source_lanes));
            if source_lanes != lanes {
                other = self.pick(source, source, positions.into_iter());
                positions = (0..lanes).collect();
            }
            let merge = |lane: u64| match source_of(indices[lane as usize]) == source {
                true => lanes + positions[lane as usize],
                false => lane,
            };
            result = self.pick(result, other, (0..lanes).map(merge));
        }
        result
    }

    /// Shuffles each pair of parts, and selects among the pairs by the high bits of the indices.
    fn variable_shuffle(&mut self, sources: &[Value], indices: Value, ty: Type) -> Value {
        if sources.len() <= 2 {
            return self.emit(Op::Shuffle, ty, &[sources[0], sources[sources.len() - 1], indices]);
        }
        let (low, high) = sources.split_at(sources.len() / 2);
        let bit = low.len() as u64 * u64::from(self.new.ty(low[0]).lanes);
        let [low, high] = [low, high].map(|half| self.variable_shuffle(half, indices, ty));
        let wide = match ty.scalar {
            Scalar::I64 | Scalar::F64 => self.new.convert(ConvertOp::ZeroExtend, ty.as_int(), indices),
            _ => indices,
        };
        let [bit, zero] = [bit, 0].map(|bits| self.new.constant(ty.as_int(), bits));
        let half = self.new.binary(BinaryOp::And, wide, bit);
        let is_low = self.new.emit(Op::Compare(CompareOp::Eq), self.registers.mask_for(ty), &[half, zero]);
        self.new.select(is_low, low, high)
    }
}
