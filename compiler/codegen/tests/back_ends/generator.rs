//! Writes random machine-level functions over one block of memory: inputs, then scratch, then outputs.

use fastrand::Rng;
use jetcl_ir::verify::{binary_takes, compare_takes, converts, unary_takes};
use jetcl_ir::{
    Access, AtomicOp, BinaryOp, Builder, CompareOp, ConvertOp, EntityRef, FuncId, Function, Label, Op, Scalar, Space,
    Type, UnaryOp, Value, eval,
};

use crate::interpreter::host_function;

pub const NUMBERS: [Type; 4] = [Type::I32, Type::I64, Type::F32, Type::F64];
pub const LANES: [u8; 5] = [1, 2, 4, 8, 16];
/// Each type of number has an area of inputs this large. Stores go to the scratch area, which loads read too.
const AREA: u64 = 2048;
const SCRATCH: u64 = 4 * AREA;

/// An operation, its result's type and its operands' types.
pub type Signature = (Op, Type, Vec<Type>);

/// Every operation whose widest type has these lanes, but for calls and constructs.
pub fn signatures(lanes: u8) -> Vec<Signature> {
    let mut all = Vec::new();
    let (mask, index) = (Type::BOOL.with_lanes(lanes), Type::I32.with_lanes(lanes));
    for ty in NUMBERS.into_iter().chain([Type::BOOL]).map(|ty| ty.with_lanes(lanes)) {
        all.extend(UnaryOp::ALL.iter().filter(|&&op| unary_takes(op, ty)).map(|&op| (Op::Unary(op), ty, vec![ty])));
        all.extend(
            BinaryOp::ALL.iter().filter(|&&op| binary_takes(op, ty)).map(|&op| (Op::Binary(op), ty, vec![ty; 2])),
        );
        let compares = CompareOp::ALL.iter().filter(|&&op| compare_takes(op, ty));
        all.extend(compares.map(|&op| (Op::Compare(op), mask, vec![ty; 2])));
        for to in NUMBERS {
            let conversions = ConvertOp::ALL.iter().filter(|&&op| converts(op, ty.lane(), to));
            all.extend(conversions.map(|&op| (Op::Convert(op), to.with_lanes(lanes), vec![ty])));
        }
        all.extend([mask, mask, mask, Type::BOOL].map(|condition| (Op::Select, ty, vec![condition, ty, ty])));
        all.extend(ty.is_float().then(|| (Op::Fma, ty, vec![ty; 3])));
        if ty.is_vector() {
            all.push((Op::Splat, ty, vec![ty.lane()]));
            all.extend([(Op::Extract(0), ty.lane(), vec![ty]), (Op::Insert(0), ty, vec![ty, ty.lane()])]);
        }
        if !ty.is_bool() {
            let shuffle = |&from: &u8| (Op::Shuffle, ty, vec![ty.with_lanes(from), ty.with_lanes(from), index]);
            all.extend(LANES[1..].iter().map(shuffle));
            all.extend(accesses(ty));
        }
    }
    let pointer = Type::I64.with_lanes(lanes);
    all.extend([(Op::MaskToBits, Type::I32, vec![mask]), (Op::BitsToMask, mask, vec![Type::I32])]);
    all.extend([4, 12].map(|scale| (Op::PtrIndex(scale), pointer, vec![pointer, index])));
    all.push((Op::PtrAdd, pointer, vec![pointer; 2]));
    all
}

/// Their operand lists leave out the address.
fn accesses(ty: Type) -> Vec<Signature> {
    let mut all = Vec::new();
    for bytes in if ty.scalar == Scalar::I32 { vec![1, 2, 4] } else { vec![ty.lane_bytes()] } {
        let access = Access::new(Space::Global, bytes);
        all.extend([(Op::Load(access), ty, vec![]), (Op::Store(access), Type::VOID, vec![ty])]);
        for index in [Scalar::I32, Scalar::I64].map(|scalar| ty.with_scalar(scalar)) {
            all.push((Op::Gather(access, 1), ty, vec![index]));
            all.push((Op::Scatter(access, 1), Type::VOID, vec![index, ty]));
        }
    }
    if ty.is_int() && !ty.is_vector() {
        for space in [Space::Global, Space::Local] {
            all.extend(AtomicOp::ALL.iter().map(|&op| (Op::Atomic(op, space), ty, vec![ty; op.operand_count()])));
        }
    }
    let masked = all.iter().map(|(op, result, operands)| (*op, *result, [&operands[..], &[ty.mask()]].concat()));
    masked.chain(all.clone()).collect()
}

/// Bits that are often at an edge of some operation.
fn interesting(rng: &mut Rng, ty: Type) -> u64 {
    let near_power = (1_u64 << rng.u32(..ty.lane_bits())).wrapping_add_signed(rng.i64(-1..=1));
    let sign = if rng.bool() { -1.0 } else { 1.0 };
    let bits = match (ty.is_float(), rng.u8(..8)) {
        (_, 0) => 0,
        (_, 1 | 2) => rng.u64(..),
        (false, 3) => rng.i64(-3..=3) as u64,
        (false, 4) => near_power.wrapping_neg(),
        (false, 5) => near_power,
        (false, _) => rng.u64(..) >> rng.u32(..64),
        (true, 3) => eval::float_bits(ty, sign * [0.0, f64::INFINITY, f64::NAN, 65520.0, 6e-8, 1e-40][rng.usize(..6)]),
        (true, 4) => eval::float_bits(ty, f64::from(rng.i32(-9..9)) / 2.0),
        (true, 5) => eval::float_bits(ty, sign * 2f64.powi([31, 32, 63, 64][rng.usize(..4)])),
        (true, _) => eval::float_bits(ty, sign * rng.f64() * 2f64.powi(rng.i32(-26..66))),
    };
    bits & ty.all_ones()
}

pub struct Generator {
    pub rng: Rng,
    builder: Builder,
    base: Value,
    /// The values that later instructions may use, if they are still visible.
    pool: Vec<Value>,
    /// The constructs that may be left, and their results' types.
    open: Vec<(Label, Vec<Type>)>,
    memory_bytes: u64,
    pub signatures: Vec<Signature>,
    /// How many of the latest values of a type an operand is chosen from, which sets the register pressure.
    pub reach: usize,
}

impl Generator {
    pub fn new(seed: u64) -> Generator {
        let builder = Builder::new("random", &[Type::I64], &[]);
        let (base, rng) = (builder.func().params()[0], Rng::with_seed(seed));
        let (pool, open, signatures) = (Vec::new(), Vec::new(), Vec::new());
        Generator { rng, builder, base, pool, open, memory_bytes: SCRATCH + AREA, signatures, reach: 2 }
    }

    /// The functions, and the memory to run them on.
    pub fn finish(mut self) -> ([Function; 2], Vec<u64>) {
        let mut memory = Vec::new();
        for ty in NUMBERS {
            let per_word = 64 / ty.lane_bits();
            let mut word = || (0..per_word).map(|half| interesting(&mut self.rng, ty) << (32 * half)).sum::<u64>();
            memory.extend((0..AREA / 8).map(|_| word()));
        }
        memory.resize_with(self.memory_bytes as usize / 8, || self.rng.u64(..));
        let callee = "function callee(p: i64, x: i64) {
            old: f32x16 = load.global.4 p
            new: f32x16 = fneg old
            store.global.4 p, new
            store.global.8 p, x
            break L0
        }";
        ([self.builder.finish(), callee.parse().unwrap()], memory)
    }

    fn at(&mut self, offset: u64) -> Value {
        let offset = self.builder.constant(Type::I64, offset);
        self.builder.emit(Op::PtrAdd, Type::I64, &[self.base, offset])
    }

    /// An address near the middle of an area, in one of the forms that address modes cover.
    fn address(&mut self, area: u64, alignment: u64) -> Value {
        let middle = area + AREA / 2 + self.rng.u64(..16) * alignment;
        let middle = self.at(middle);
        if self.rng.u8(..4) > 0 {
            return middle;
        }
        let index = self.small_index(Type::I32);
        let scale = (alignment as u32) << self.rng.u32(..2);
        self.builder.emit(Op::PtrIndex(scale), Type::I64, &[middle, index])
    }

    /// From -16 to 15.
    fn small_index(&mut self, ty: Type) -> Value {
        let (x, count) = (self.value(ty), self.builder.constant(ty, u64::from(ty.lane_bits()) - 5));
        let high = self.builder.binary(BinaryOp::Shl, x, count);
        self.builder.binary(BinaryOp::AShr, high, count)
    }

    /// A value that is in the pool, or a new one.
    pub fn value(&mut self, ty: Type) -> Value {
        let (skip, is_fresh) = (self.rng.usize(..self.reach), self.rng.u8(..6) == 0);
        let known =
            self.pool.iter().rev().filter(|&&value| self.builder.ty(value) == ty && self.builder.is_visible(value));
        match known.take(skip + 1).last() {
            Some(&value) if !is_fresh => value,
            _ => self.fresh(ty),
        }
    }

    fn fresh(&mut self, ty: Type) -> Value {
        match self.rng.u8(..8) {
            0 => {
                let bits = interesting(&mut self.rng, ty);
                self.builder.constant(ty, bits)
            }
            1 => {
                let lanes: Vec<u64> = (0..ty.lanes).map(|_| interesting(&mut self.rng, ty)).collect();
                self.builder.constant_lanes(ty, &lanes)
            }
            2 if ty.is_vector() => {
                let scalar = self.value(ty.lane());
                self.builder.emit(Op::Splat, ty, &[scalar])
            }
            _ if ty.is_bool() => {
                let operands = NUMBERS[self.rng.usize(..4)].with_lanes(ty.lanes);
                let op = if operands.is_float() { CompareOp::FLt } else { CompareOp::SLe };
                let [a, b] = [self.value(operands), self.fresh(operands)];
                self.builder.compare(op, a, b)
            }
            _ => {
                let area = NUMBERS.iter().position(|&number| number == ty.lane()).unwrap() as u64 * AREA;
                let address = self.address(area, ty.lane_bytes().into());
                self.builder.load(Access::new(Space::Global, ty.lane_bytes()), ty, address)
            }
        }
    }

    /// Back ends may differ in the payloads of NaNs, so none is let out of the floats.
    fn without_nan(&mut self, value: Value) -> Value {
        let ty = self.builder.ty(value);
        if !ty.is_float() {
            return value;
        }
        let is_number = self.builder.compare(CompareOp::FEq, value, value);
        let marker = self.builder.constant(ty, 0x1234);
        self.builder.select(is_number, value, marker)
    }

    /// Writes a value to an output of its own.
    pub fn observe(&mut self, mut value: Value) {
        let ty = self.builder.ty(value);
        if ty.is_bool() {
            let [yes, no] = [7, 0].map(|bits| self.builder.constant(ty.with_scalar(Scalar::I32), bits));
            value = self.builder.select(value, yes, no);
        }
        let (value, address) = (self.without_nan(value), self.at(self.memory_bytes));
        self.memory_bytes += 8 * u64::from(ty.lanes);
        self.builder.store(Access::new(Space::Global, self.builder.ty(value).lane_bytes()), address, value);
    }

    /// Indices that often follow a pattern with an instruction of its own.
    fn shuffle_indices(&mut self, ty: Type, from: u64) -> Value {
        let (kind, start) = (self.rng.u8(..9), self.rng.u64(..2 * from));
        let group = 1 << self.rng.u32(..4);
        let picks: Vec<u64> = (0..16).map(|_| self.rng.u64(..64)).collect();
        let index = |lane: u64| match kind {
            0 => start + lane,
            1 => start / u64::from(ty.lanes) * u64::from(ty.lanes) + lane,
            2 => lane + picks[lane as usize] % 2 * from,
            3 => lane ^ start,
            4 => lane / group * group + picks[(lane % group) as usize] % group + lane % group * 2 / group * from,
            5 => picks[(lane / group) as usize] * group + lane % group,
            6 => lane / group * group + (start % 2 * group + lane % group) / 2 + lane % 2 * from,
            7 => start * u64::from(group > 2),
            _ => picks[lane as usize],
        };
        self.builder.constant_lanes(ty, &(0..ty.lanes.into()).map(index).collect::<Vec<_>>())
    }

    /// Emits an operation on random operands, and gives its value if it has one.
    pub fn operation(&mut self, (op, ty, operands): &Signature) -> Option<Value> {
        let mut args: Vec<Value> = operands.iter().map(|&ty| self.value(ty)).collect();
        let op = match *op {
            Op::Extract(_) => Op::Extract(self.rng.u8(..operands[0].lanes)),
            Op::Insert(_) => Op::Insert(self.rng.u8(..ty.lanes)),
            Op::Gather(access, _) => Op::Gather(access, 1 << self.rng.u8(..4)),
            Op::Scatter(access, _) => Op::Scatter(access, 1 << self.rng.u8(..4)),
            op => op,
        };
        match op {
            Op::Shuffle if self.rng.u8(..4) > 0 => {
                args[2] = self.shuffle_indices(operands[2], operands[0].lanes.into())
            }
            Op::Gather(..) | Op::Scatter(..) => args[0] = self.small_index(operands[0]),
            Op::Binary(BinaryOp::FScale) => {
                // These are operands for which it is specified, and reach overflow and the denormals.
                let limit = if ty.scalar == Scalar::F32 { 160 } else { 1100 };
                let powers = (0..ty.lanes).map(|_| eval::float_bits(*ty, self.rng.i32(-limit..limit).into()));
                args[1] = self.builder.constant_lanes(*ty, &powers.collect::<Vec<_>>());
                args[0] = self.builder.unary(UnaryOp::Mantissa, args[0]);
            }
            _ => {}
        }
        if matches!(op, Op::Convert(ConvertOp::Bitcast | ConvertOp::FloatToHalf) | Op::Store(_) | Op::Scatter(..)) {
            args.iter_mut().for_each(|arg| *arg = self.without_nan(*arg));
        }
        if op.mask_position().is_some() {
            args.insert(0, self.address(SCRATCH, if matches!(op, Op::Atomic(..)) { 8 } else { 1 }));
        }
        let value = self.builder.emit(op, *ty, &args);
        (*ty != Type::VOID).then(|| {
            self.pool.push(value);
            value
        })
    }

    pub fn statements(&mut self, count: usize, depth: u32) {
        for _ in 0..count {
            match self.rng.u8(..60) {
                0..=2 if depth > 0 => self.construct(count / 2, depth - 1),
                3 if !self.open.is_empty() => {
                    let (condition, target) = (self.condition(), self.rng.usize(..self.open.len()));
                    let (label, results) = self.exit(target);
                    self.builder.jump_if(condition, label, &results);
                }
                4 if self.rng.bool() => self.call(),
                choice => {
                    let signature = self.signatures[self.rng.usize(..self.signatures.len())].clone();
                    if let Some(value) = self.operation(&signature).filter(|_| choice % 4 == 0) {
                        self.observe(value);
                    }
                }
            }
        }
    }

    fn call(&mut self) {
        let [a, b, c] = [Type::I64, Type::I32, Type::I64].map(|ty| self.value(ty));
        if self.rng.bool() {
            let address = self.address(SCRATCH, 1);
            self.builder.emit(Op::Call(FuncId::new(1)), Type::VOID, &[address, a]);
            self.builder.emit(Op::Fence, Type::VOID, &[]);
        } else {
            let address = self.builder.constant(Type::I64, host_function as *const () as u64);
            self.pool.push(self.builder.emit(Op::CallHost, Type::I64, &[address, a, b, c, a, c, c]));
        }
    }

    fn condition(&mut self) -> Value {
        let mask = self.any_type().mask();
        let mask = self.value(mask);
        let lanes = self.builder.ty(mask).lanes;
        if lanes == 1 {
            return mask;
        }
        let bits = self.builder.emit(Op::MaskToBits, Type::I32, &[mask]);
        let none_or_all = self.builder.constant(Type::I32, if self.rng.bool() { 0 } else { (1 << lanes) - 1 });
        self.builder.compare(if self.rng.bool() { CompareOp::Eq } else { CompareOp::Ne }, bits, none_or_all)
    }

    fn any_type(&mut self) -> Type {
        Some(self.signatures[self.rng.usize(..self.signatures.len())].1)
            .filter(|&ty| ty != Type::VOID)
            .unwrap_or(Type::I32)
    }

    fn values(&mut self, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.value(ty)).collect()
    }

    fn exit(&mut self, target: usize) -> (Label, Vec<Value>) {
        let (label, types) = self.open[target].clone();
        (label, self.values(&types))
    }

    fn construct(&mut self, count: usize, depth: u32) {
        let types: Vec<Type> = (0..self.rng.usize(..=self.reach)).map(|_| self.any_type()).collect();
        match self.rng.u8(..3) {
            0 => self.repetition(types, count, depth),
            kind => {
                let condition = self.condition();
                let label = if kind == 1 { self.builder.open_block() } else { self.builder.open_if(condition) };
                self.open.push((label, types));
                for region in 0..kind {
                    if region == 1 {
                        self.builder.otherwise();
                    }
                    let count = count * self.rng.usize(..2);
                    self.statements(count, depth);
                    let (label, results) = self.exit(self.open.len() - 1);
                    self.builder.jump(label, &results);
                }
            }
        }
        self.open.pop();
        let results = self.builder.close();
        self.pool.extend(&results);
        results.into_iter().step_by(2).for_each(|result| self.observe(result));
    }

    /// A loop of three rounds, tested at its top or its bottom.
    fn repetition(&mut self, types: Vec<Type>, count: usize, depth: u32) {
        let mut initial = self.values(&types);
        let [one, three] = [1, 3].map(|bits| self.builder.constant(Type::I32, bits));
        initial.push(three);
        let (label, params) = self.builder.open_loop(&initial);
        self.open.push((label, types.clone()));
        self.pool.extend(&params);
        let before_test = count * self.rng.usize(..2);
        self.statements(before_test, depth);
        let mut next = self.values(&types);
        let left = self.builder.binary(BinaryOp::Sub, params[types.len()], one);
        let is_done = self.builder.compare(CompareOp::SLt, left, one);
        let (label, results) = self.exit(self.open.len() - 1);
        self.builder.jump_if(is_done, label, &results);
        if before_test == 0 {
            self.statements(count, depth);
            next = self.values(&types);
        }
        next.push(left);
        self.builder.repeat(&next);
    }
}
