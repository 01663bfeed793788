//! Translates control flow, accesses and calls from legal form to Cranelift's IR.

use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self as clif, AbiParam, AtomicRmwOp, BlockArg, InstBuilder, MemFlagsData, types};
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use jetcl_ir::{AtomicOp, EntityRef, Function, Label, Op, Scalar, SecondaryMap, Type, Value};

pub(crate) fn translate(func: &Function, isa: &dyn TargetIsa) -> clif::Function {
    let mut signature = clif::Signature::new(isa.default_call_conv());
    signature.params.extend(func.params().iter().map(|&param| AbiParam::new(register_type(func.ty(param)))));
    let mut output = clif::Function::with_name_signature(clif::UserFuncName::testcase(&func.name), signature);
    let mut context = FunctionBuilderContext::new();
    let out = FunctionBuilder::new(&mut output, &mut context);
    let mut translator = Translator { func, out, values: SecondaryMap::new(), exits: SecondaryMap::new() };
    let entry = translator.block_for(func.params());
    translator.out.switch_to_block(entry);
    translator.region(func.body(), None);
    translator.out.seal_all_blocks();
    translator.out.finalize(isa.frontend_config());
    output
}

/// A `bool` is a byte, and every vector is 128 bits.
pub(crate) fn register_type(ty: Type) -> clif::Type {
    let lane = match ty.scalar {
        Scalar::Void | Scalar::Bool => types::I8,
        Scalar::I32 => types::I32,
        Scalar::I64 => types::I64,
        Scalar::F32 => types::F32,
        Scalar::F64 => types::F64,
    };
    if ty.is_vector() { lane.by(16 / lane.bytes()).expect("a 128-bit type") } else { lane }
}

pub(crate) struct Translator<'a> {
    pub func: &'a Function,
    pub out: FunctionBuilder<'a>,
    values: SecondaryMap<Value, Option<clif::Value>>,
    exits: SecondaryMap<Label, Option<clif::Block>>,
}

impl Translator<'_> {
    /// A constant is made afresh for each use, which keeps it out of the allocator's way.
    pub fn value(&mut self, value: Value) -> clif::Value {
        let ty = self.func.ty(value);
        match self.func.constant_lanes(value) {
            None => self.values[value].expect("an operand is defined before its use"),
            Some(lanes) => self.constant(ty, &lanes),
        }
    }

    /// The lanes are repeated to fill the register.
    pub fn constant(&mut self, ty: Type, lanes: &[u64]) -> clif::Value {
        match ty {
            Type::F32 => self.out.ins().f32const(Ieee32::with_bits(lanes[0] as u32)),
            Type::F64 => self.out.ins().f64const(Ieee64::with_bits(lanes[0])),
            _ if !ty.is_vector() => self.out.ins().iconst(register_type(ty), lanes[0] as i64),
            _ => {
                let bytes =
                    lanes.iter().cycle().flat_map(|lane| lane.to_le_bytes().into_iter().take(ty.lane_bytes().into()));
                let constant = self.out.func.dfg.constants.insert(bytes.take(16).collect());
                self.out.ins().vconst(register_type(ty), constant)
            }
        }
    }

    pub fn cast(&mut self, to: clif::Type, x: clif::Value) -> clif::Value {
        if self.out.func.dfg.value_type(x) == to {
            return x;
        }
        self.out.ins().bitcast(to, MemFlagsData::new().with_endianness(clif::Endianness::Little), x)
    }

    fn block_for(&mut self, params: &[Value]) -> clif::Block {
        let block = self.out.create_block();
        for &param in params {
            self.values[param] = Some(self.out.append_block_param(block, register_type(self.func.ty(param))));
        }
        block
    }

    fn jump(&mut self, block: clif::Block, args: &[Value]) {
        let args: Vec<BlockArg> = args.iter().map(|&arg| self.value(arg).into()).collect();
        self.out.ins().jump(block, &args);
    }

    /// `head` starts the loop whose body this is.
    fn region(&mut self, region: &[Value], head: Option<clif::Block>) {
        for &value in region {
            let inst = &self.func[value];
            self.out.set_srcloc(clif::SourceLoc::new(value.index() as u32));
            match inst.op {
                Op::Block(label) | Op::If(label) | Op::Loop(label) => self.construct(inst.op, label, &inst.args),
                Op::Break(Label::BODY) => drop(self.out.ins().return_(&[])),
                Op::Break(label) => self.jump(self.exits[label].expect("an open construct"), &inst.args),
                Op::Continue(_) => self.jump(head.expect("the body of a loop"), &inst.args),
                Op::Unreachable => drop(self.out.ins().trap(clif::TrapCode::unwrap_user(1))),
                _ => self.values[value] = self.instruction(value),
            }
        }
    }

    fn construct(&mut self, op: Op, label: Label, args: &[Value]) {
        let construct = &self.func[label];
        let exit = self.block_for(&construct.results);
        self.exits[label] = Some(exit);
        match op {
            Op::If(_) => {
                let (condition, blocks) = (self.value(args[0]), [(); 2].map(|()| self.out.create_block()));
                self.out.ins().brif(condition, blocks[0], &[], blocks[1], &[]);
                for (block, region) in blocks.into_iter().zip([&construct.body, &construct.otherwise]) {
                    self.out.switch_to_block(block);
                    self.region(region, None);
                }
            }
            Op::Loop(_) => {
                let head = self.block_for(&construct.params);
                self.jump(head, args);
                self.out.switch_to_block(head);
                self.region(&construct.body, Some(head));
            }
            _ => self.region(&construct.body, None),
        }
        self.out.switch_to_block(exit);
    }

    fn instruction(&mut self, value: Value) -> Option<clif::Value> {
        let inst = &self.func[value];
        let args: Vec<clif::Value> = inst.args.iter().map(|&arg| self.value(arg)).collect();
        match inst.op {
            Op::Load(access) => return Some(self.load(inst.ty, access.bytes, args[0])),
            Op::Atomic(op, _) => return Some(self.atomic(op, inst.ty, &args)),
            Op::Store(access) => self.store(self.func.ty(inst.args[1]), access.bytes, args[0], args[1]),
            Op::Fence => drop(self.out.ins().fence()),
            Op::Call(callee) => {
                let signature = self.signature(&args, Type::VOID);
                let name =
                    self.out.func.declare_imported_user_function(clif::UserExternalName::new(0, callee.index() as u32));
                let name = clif::ExternalName::user(name);
                let callee =
                    self.out.import_function(clif::ExtFuncData { name, signature, colocated: false, patchable: false });
                self.out.ins().call(callee, &args);
            }
            Op::CallHost => {
                let signature = self.signature(&args[1..], inst.ty);
                let call = self.out.ins().call_indirect(signature, args[0], &args[1..]);
                return self.out.inst_results(call).first().copied();
            }
            _ => return Some(self.compute(value, &args)),
        }
        None
    }

    fn signature(&mut self, args: &[clif::Value], result: Type) -> clif::SigRef {
        let mut signature = clif::Signature::new(self.out.func.signature.call_conv);
        signature.params.extend(args.iter().map(|&arg| AbiParam::new(self.out.func.dfg.value_type(arg))));
        signature.returns.extend((result != Type::VOID).then(|| AbiParam::new(register_type(result))));
        self.out.import_signature(signature)
    }

    /// A vector of less than 16 bytes moves as one integer.
    fn load(&mut self, ty: Type, element_bytes: u8, address: clif::Value) -> clif::Value {
        let bytes = ty.lanes * element_bytes;
        if bytes == 16 {
            // Without the cast, Cranelift folds the load into SSE comparisons, which fault unless it is aligned.
            let vector = self.out.ins().load(types::I8X16, MemFlagsData::new(), address, 0);
            return self.cast(register_type(ty), vector);
        }
        if u32::from(bytes) == register_type(ty).bytes() {
            return self.out.ins().load(register_type(ty), MemFlagsData::new(), address, 0);
        }
        let packed = self.out.ins().load(integer_of(bytes), MemFlagsData::new(), address, 0);
        if !ty.is_vector() {
            return self.out.ins().uextend(types::I32, packed);
        }
        let vector = self.out.ins().scalar_to_vector(vector_of(bytes), packed);
        let mut vector = self.cast(vector_of(element_bytes), vector);
        for _ in element_bytes.ilog2()..2 {
            vector = self.out.ins().uwiden_low(vector);
        }
        self.cast(register_type(ty), vector)
    }

    fn store(&mut self, ty: Type, element_bytes: u8, address: clif::Value, mut data: clif::Value) {
        let bytes = ty.lanes * element_bytes;
        if !ty.is_vector() && bytes < 4 {
            data = self.out.ins().ireduce(integer_of(bytes), data);
        } else if ty.is_vector() && bytes < 16 {
            let picks = (0..bytes).map(|byte| byte / element_bytes * 4 + byte % element_bytes);
            let packed = self.pick_bytes(vector_of(bytes), data, data, picks);
            data = self.out.ins().extractlane(packed, 0);
        }
        self.out.ins().store(MemFlagsData::new(), data, address, 0);
    }

    fn atomic(&mut self, op: AtomicOp, ty: Type, args: &[clif::Value]) -> clif::Value {
        let (ty, flags) = (register_type(ty), MemFlagsData::new());
        let op = match op {
            AtomicOp::Load => return self.out.ins().atomic_load(ty, flags, args[0]),
            AtomicOp::CompareExchange => return self.out.ins().atomic_cas(flags, args[0], args[1], args[2]),
            AtomicOp::Exchange => AtomicRmwOp::Xchg,
            AtomicOp::Add => AtomicRmwOp::Add,
            AtomicOp::And => AtomicRmwOp::And,
            AtomicOp::Or => AtomicRmwOp::Or,
            AtomicOp::Xor => AtomicRmwOp::Xor,
            AtomicOp::SMin => AtomicRmwOp::Smin,
            AtomicOp::SMax => AtomicRmwOp::Smax,
            AtomicOp::UMin => AtomicRmwOp::Umin,
            AtomicOp::UMax => AtomicRmwOp::Umax,
        };
        self.out.ins().atomic_rmw(ty, flags, op, args[0], args[1])
    }
}

fn integer_of(bytes: u8) -> clif::Type {
    clif::Type::int_with_byte_size(bytes.into()).expect("a power of two")
}

/// The vector of integers of this size.
fn vector_of(lane_bytes: u8) -> clif::Type {
    integer_of(lane_bytes).by((16 / lane_bytes).into()).expect("a 128-bit type")
}
