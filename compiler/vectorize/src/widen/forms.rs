//! What is known of a value across the lanes of one vector, and how operations carry that knowledge.
//!
//! An affine value costs one scalar however many copies there are, as its constant parts are kept aside. It becomes a
//! vector only where something needs one.

use jetcl_ir::{BinaryOp, ConvertOp, EntityRef, Op, Type, Value};
use jetcl_passes::Folder;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::addresses::LARGEST_DISPLACEMENT;

pub(super) type Offsets = SmallVec<[i64; 16]>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Affine(Affine),
    Vector(Value),
    /// The addresses `base + index * scale + shift`, with a scalar base and a scale that a gather takes.
    Indexed {
        base: Value,
        index: Value,
        scale: u8,
        shift: i64,
    },
}

/// A scalar plus a constant in each lane, with wrapping. Only integers have any constants.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Affine {
    pub base: Value,
    /// The constant of the first lane.
    pub shift: i64,
    /// Names what the other lanes add to that. 0 is for nothing.
    pattern: usize,
}

impl Affine {
    pub fn is_uniform(self) -> bool {
        self.pattern == 0
    }
}

impl Form {
    /// The addresses that are some bytes further on.
    pub fn shifted(self, bytes: i64) -> Form {
        match self {
            Form::Affine(affine) => Form::Affine(Affine { shift: affine.shift.wrapping_add(bytes), ..affine }),
            Form::Indexed { base, index, scale, shift } => {
                Form::Indexed { base, index, scale, shift: shift.wrapping_add(bytes) }
            }
            Form::Vector(_) => unreachable!("an address is made indexed first"),
        }
    }
}

pub(super) struct Forms {
    lanes: u8,
    /// Where each source value's copies start in `all`.
    starts: Vec<usize>,
    all: Vec<Form>,
    patterns: Vec<Offsets>,
    pattern_names: FxHashMap<Offsets, usize>,
    /// The forms of the vectors that were made from one, for when a construct hands them back unchanged.
    origins: FxHashMap<Value, Form>,
}

impl Forms {
    pub fn new(values: usize, lanes: u8) -> Forms {
        let zeros: Offsets = smallvec::smallvec![0; lanes.into()];
        let (pattern_names, origins) = ([(zeros.clone(), 0)].into_iter().collect(), FxHashMap::default());
        Forms {
            lanes,
            starts: vec![usize::MAX; values],
            all: Vec::new(),
            patterns: vec![zeros],
            pattern_names,
            origins,
        }
    }

    pub fn define(&mut self, value: Value, copies: &[Form]) {
        self.starts[value.index()] = self.all.len();
        self.all.extend_from_slice(copies);
    }

    pub fn get(&self, value: Value, copy: usize) -> Form {
        self.all[self.starts[value.index()] + copy]
    }

    /// The constant in each lane.
    pub fn offsets(&self, affine: Affine) -> Offsets {
        self.patterns[affine.pattern].iter().map(|offset| offset.wrapping_add(affine.shift)).collect()
    }

    /// Whether each lane is this much more than the one before.
    pub fn has_step(&self, affine: Affine, step: i64) -> bool {
        self.patterns[affine.pattern].iter().zip(0..).all(|(&offset, lane)| offset == lane * step)
    }

    pub fn affine(&mut self, out: &mut Folder, base: Value, offsets: impl IntoIterator<Item = i64>) -> Form {
        let (ty, peeled) = (out.ty(base), peel(out, base));
        let mut offsets: Offsets = offsets.into_iter().collect();
        let first = offsets[0];
        offsets.iter_mut().for_each(|offset| *offset = ty.signed(offset.wrapping_sub(first) as u64));
        let pattern = self.pattern_names.get(&offsets).copied().unwrap_or_else(|| {
            self.patterns.push(offsets.clone());
            self.pattern_names.insert(offsets, self.patterns.len() - 1);
            self.patterns.len() - 1
        });
        Form::Affine(Affine { base: peeled.base, shift: ty.signed(peeled.shift.wrapping_add(first) as u64), pattern })
    }

    /// The form of a scalar or vector that has been emitted.
    pub fn of(&mut self, out: &mut Folder, value: Value) -> Form {
        let (ty, inst) = (out.ty(value), out.inst(value));
        match inst.op {
            _ if !ty.is_vector() => Form::Affine(peel(out, value)),
            Op::Splat => Form::Affine(peel(out, inst.args[0])),
            Op::Const(bits) => {
                let scalar = out.builder.constant(ty.lane(), bits);
                Form::Affine(peel(out, scalar))
            }
            Op::ConstLanes(list) if ty.is_int() => {
                let offsets: Offsets = out.func().lane_lists[list].iter().map(|&bits| ty.signed(bits)).collect();
                let zero = out.int(ty.lane(), 0);
                self.affine(out, zero, offsets)
            }
            _ => self.origins.get(&value).copied().unwrap_or(Form::Vector(value)),
        }
    }

    /// The value that every lane has.
    pub fn scalar(&self, out: &mut Folder, form: Form) -> Option<Value> {
        let Form::Affine(Affine { base, shift, pattern: 0 }) = form else { return None };
        let is_pointer = matches!(
            out.inst(base).op,
            Op::PtrAdd | Op::PtrIndex(_) | Op::SlotAddr(_) | Op::GlobalAddr(_) | Op::Buffer { .. }
        );
        Some(match shift {
            0 => base,
            _ if is_pointer => out.offset(base, shift),
            _ => out.binary_with(BinaryOp::Add, base, shift),
        })
    }

    pub fn vector(&mut self, out: &mut Folder, form: Form) -> Value {
        if let Some(scalar) = self.scalar(out, form) {
            return out.splat(scalar, self.lanes);
        }
        let (base, offsets) = match form {
            Form::Vector(vector) => return vector,
            Form::Affine(affine) => {
                (affine.base, out.lanes(out.ty(affine.base).with_lanes(self.lanes), self.offsets(affine)))
            }
            Form::Indexed { base, index, scale, shift } => {
                let index = out.resize(Type::I64, index);
                (out.offset(base, shift), out.binary_with(BinaryOp::Mul, index, scale.into()))
            }
        };
        let base = out.splat(base, self.lanes);
        let vector = out.add(base, offsets);
        // Where the base is zero the sum is an older value, whose own form must stay.
        if vector != offsets {
            self.origins.entry(vector).or_insert(form);
        }
        vector
    }

    /// The same addresses as a gather takes them.
    pub fn indexed(&mut self, out: &mut Folder, address: Form) -> (Value, Value, u8) {
        match address {
            Form::Indexed { base, index, scale, shift } => (out.offset(base, shift), index, scale),
            Form::Vector(addresses) => (out.int(Type::I64, 0), addresses, 1),
            Form::Affine(affine) => {
                let pattern = &self.patterns[affine.pattern];
                let ty =
                    if pattern.iter().all(|&offset| i32::try_from(offset).is_ok()) { Type::I32 } else { Type::I64 };
                (
                    out.offset(affine.base, affine.shift),
                    out.lanes(ty.with_lanes(self.lanes), pattern.iter().copied()),
                    1,
                )
            }
        }
    }

    /// A lane-wise operation. `ty` is the type of one lane.
    pub fn apply(&mut self, out: &mut Folder, op: Op, ty: Type, args: &[Form]) -> Form {
        if let Some(form) = self.keep_form(out, op, ty, args) {
            return form;
        }
        let is_uniform = args.iter().all(|arg| matches!(arg, Form::Affine(affine) if affine.is_uniform()));
        let mut operand = |(position, &arg): (usize, &Form)| {
            let stays_scalar = is_uniform || op == Op::Select && position == 0;
            stays_scalar.then(|| self.scalar(out, arg)).flatten().unwrap_or_else(|| self.vector(out, arg))
        };
        let args: SmallVec<[Value; 3]> = args.iter().enumerate().map(&mut operand).collect();
        let value = out.emit(op, if is_uniform { ty } else { ty.with_lanes(self.lanes) }, &args);
        self.of(out, value)
    }

    fn keep_form(&mut self, out: &mut Folder, op: Op, ty: Type, args: &[Form]) -> Option<Form> {
        use BinaryOp::*;
        match (op, args) {
            (Op::Select, &[Form::Affine(condition), a, b]) => {
                out.truth(condition.base).map(|holds| if holds { a } else { b })
            }
            (Op::Binary(Add) | Op::PtrAdd, &[Form::Affine(a), Form::Affine(b)]) => Some(self.combine(out, op, a, b, 1)),
            (Op::Binary(Sub), &[Form::Affine(a), Form::Affine(b)]) => Some(self.combine(out, op, a, b, -1)),
            (Op::Binary(op), &[Form::Affine(a), Form::Affine(b)]) if ty.is_int() => {
                let constant =
                    |x: Affine| (x.is_uniform() && out.func().constant(x.base) == Some(0)).then_some(x.shift);
                let (x, constant) = constant(b)
                    .map(|constant| (a, constant))
                    .or(constant(a).filter(|_| op.is_commutative()).map(|constant| (b, constant)))?;
                self.with_constant(out, op, x, constant)
            }
            (Op::Convert(op), &[Form::Affine(x)]) if !x.is_uniform() || x.shift != 0 => self.convert(out, op, ty, x),
            (Op::PtrIndex(scale), &[pointer, index]) => self.index(out, pointer, index, scale),
            (Op::PtrAdd, &[Form::Affine(pointer), offset]) if pointer.is_uniform() => {
                let offset = self.vector(out, offset);
                let shifted = out.inst(offset).op == Op::Binary(Shl);
                let count = shifted
                    .then(|| out.func().constant(out.inst(offset).args[1]))
                    .flatten()
                    .filter(|&count| count <= 3);
                let index = if count.is_some() { out.inst(offset).args[0] } else { offset };
                Some(Form::Indexed { base: pointer.base, index, scale: 1 << count.unwrap_or(0), shift: pointer.shift })
            }
            (Op::PtrAdd, &[Form::Indexed { base, index, scale, shift }, Form::Affine(step)]) if step.is_uniform() => {
                let base = out.emit(op, ty, &[base, step.base]);
                Some(Form::Indexed { base, index, scale, shift: shift.wrapping_add(step.shift) })
            }
            _ => None,
        }
    }

    /// `op` on the bases, and `a + factor * b` on the constants.
    fn combine(&mut self, out: &mut Folder, op: Op, a: Affine, b: Affine, factor: i64) -> Form {
        let base = out.emit(op, out.ty(a.base), &[a.base, b.base]);
        let offsets = self.offsets(a).into_iter().zip(self.offsets(b));
        self.affine(out, base, offsets.map(|(a, b)| a.wrapping_add(b.wrapping_mul(factor))))
    }

    fn with_constant(&mut self, out: &mut Folder, op: BinaryOp, x: Affine, constant: i64) -> Option<Form> {
        use BinaryOp::*;
        let offsets = self.offsets(x);
        let count = constant as u32 % out.ty(x.base).lane_bits();
        if let Mul | Shl = op {
            let factor = if op == Mul { constant } else { 1 << count };
            let base = out.binary_with(Mul, x.base, factor);
            return Some(self.affine(out, base, offsets.into_iter().map(|offset| offset.wrapping_mul(factor))));
        }
        // Where the lanes differ only in bits that are zero in the base, bitwise operations treat the two parts apart.
        let low = (1i64 << out.range(x.base).zeros.min(30)) - 1;
        let high = offsets[0] & !low;
        if !matches!(op, And | Or | Xor | LShr | AShr)
            || x.is_uniform()
            || offsets.iter().any(|offset| offset & !low != high)
        {
            return None;
        }
        let base = out.binary_with(Add, x.base, high);
        let base = out.binary_with(op, base, if matches!(op, Or | Xor) { constant & !low } else { constant });
        let lane = |offset: i64| match op {
            And => offset & constant & low,
            Or => (offset | constant) & low,
            Xor => (offset ^ constant) & low,
            _ => (offset & low) >> count,
        };
        Some(self.affine(out, base, offsets.into_iter().map(lane)))
    }

    fn convert(&mut self, out: &mut Folder, op: ConvertOp, ty: Type, x: Affine) -> Option<Form> {
        let (offsets, range) = (self.offsets(x), out.range(x.base));
        let stays_within = |least: i32| {
            offsets.iter().all(|offset| range.within(i64::from(least) - offset, i64::from(i32::MAX) - offset))
        };
        let keeps_form = match op {
            ConvertOp::Truncate => true,
            ConvertOp::SignExtend => stays_within(i32::MIN),
            ConvertOp::ZeroExtend => stays_within(0),
            _ => false,
        };
        keeps_form.then(|| {
            let base = out.resize(ty, x.base);
            self.affine(out, base, offsets)
        })
    }

    /// The promise of `PtrIndex` lets constants out of the index, and scales into it.
    fn index(&mut self, out: &mut Folder, pointer: Form, index: Form, scale: u32) -> Option<Form> {
        let Form::Affine(pointer) = pointer else { return None };
        if let Form::Affine(mut index) = index
            && self.patterns[index.pattern].iter().all(|offset| offset.abs() < LARGEST_DISPLACEMENT)
        {
            if index.shift.abs() >= LARGEST_DISPLACEMENT {
                (index.base, index.shift) = (out.binary_with(BinaryOp::Add, index.base, index.shift), 0);
            }
            return Some(self.combine(out, Op::PtrIndex(scale), pointer, index, scale.into()));
        }
        let index = self.vector(out, index);
        let (index, scale) = if pointer.is_uniform() && matches!(scale, 1 | 2 | 4 | 8) {
            (index, scale as u8)
        } else {
            let pattern = out.lanes(out.ty(index), self.patterns[pointer.pattern].iter().copied());
            let bytes = out.binary_with(BinaryOp::Mul, index, scale.into());
            (out.add(bytes, pattern), 1)
        };
        Some(Form::Indexed { base: pointer.base, index, scale, shift: pointer.shift })
    }
}

/// A scalar, with any constant that it adds kept aside.
fn peel(out: &mut Folder, scalar: Value) -> Affine {
    let (ty, inst) = (out.ty(scalar), out.inst(scalar));
    let (base, shift) = match inst.op {
        Op::Const(bits) if ty.is_int() => (out.int(ty, 0), ty.signed(bits)),
        Op::Binary(BinaryOp::Add) | Op::PtrAdd => {
            out.signed_constant(inst.args[1]).map_or((scalar, 0), |shift| (inst.args[0], shift))
        }
        _ => (scalar, 0),
    };
    Affine { base, shift, pattern: 0 }
}
