//! Removes the last of work-item code: slots get places in the thread's scratch memory, arguments and queries are read
//! from the launch block, and calls pass their values through a frame.
//!
//! Nothing is recursive, so each slot and each frame has one fixed place. `local` slots come first.

use jetcl_ir::{
    Access, Args, AtomicOp, Builder, CompareOp, EntityRef, FuncId, Function, Label, Linkage, Op, Query, Space, Type,
    Value,
};
use jetcl_passes::trace::step;
use jetcl_passes::{Copier, Folder, Registers, Rewrite, schedule};
use jetcl_vectorize::{SLACK, Target};

use crate::{Error, Program, block, check};

/// Machine-level functions, the kernel's first.
pub(crate) struct Lowered {
    pub functions: Vec<Function>,
    pub scratch_bytes: u64,
}

struct Layout {
    /// For each function, the offsets of its slots.
    slots: Vec<Vec<u64>>,
    /// For each function, where its arguments and then its results are passed.
    frames: Vec<u64>,
    private_start: u64,
    end: u64,
}

pub(crate) fn lower(
    program: &Program,
    kernel: &Function,
    callees: &[(FuncId, Function)],
    target: Target,
) -> Result<Lowered, Error> {
    let functions: Vec<&Function> = std::iter::once(kernel).chain(callees.iter().map(|(_, func)| func)).collect();
    let layout = Layout::of(&functions);
    let lower = |(index, &func): (usize, &&Function)| {
        let params = if index == 0 { &[Type::I64; 4][..] } else { &[Type::I64; 2] };
        let copier = Copier::with_output(func, Folder::for_machine(Builder::new(func.name.clone(), params, &[])));
        let mut lowering =
            Lowering { copier, program, callees, layout: &layout, index, results: Args::new(), missing: None };
        lowering.function();
        let Lowering { copier, missing: None, .. } = lowering else {
            return Err(Error::UnknownHostFunction(lowering.missing.unwrap_or_default()));
        };
        Ok(step("lower", || {
            let mut func = copier.out.finish();
            schedule(&mut func, Registers { count: target.registers.into(), bits: 32 * u32::from(target.lanes) });
            func
        }))
    };
    let functions = functions.iter().enumerate().map(lower).collect::<Result<_, _>>()?;
    Ok(Lowered { functions, scratch_bytes: layout.end.saturating_add(SLACK) })
}

impl Layout {
    fn of(functions: &[&Function]) -> Layout {
        let slots = functions.iter().map(|func| vec![0; func.slots.len()]).collect();
        let mut layout = Layout { slots, frames: Vec::new(), private_start: 0, end: SLACK };
        layout.place_slots(functions, true);
        // A pointer just past the last `local` object still counts as `local`.
        layout.private_start = layout.reserve(64, 64) + 64;
        layout.place_slots(functions, false);
        layout.frames = functions
            .iter()
            .map(|func| layout.reserve(8 * func.params().len().max(func.result_types.len()) as u64, 8))
            .collect();
        layout
    }

    fn place_slots(&mut self, functions: &[&Function], are_local: bool) {
        for (index, func) in functions.iter().enumerate() {
            func.walk(Label::BODY, &mut |_, inst| {
                if let Op::SlotAddr(slot) = inst.op
                    && (func.slots[slot].space == Space::Local) == are_local
                    && self.slots[index][slot.index()] == 0
                {
                    let data = func.slots[slot];
                    self.slots[index][slot.index()] =
                        self.reserve(data.size, u64::from(data.align).max(data.size.clamp(1, 64).next_power_of_two()));
                }
            });
        }
    }

    fn reserve(&mut self, size: u64, align: u64) -> u64 {
        let start = self.end.checked_next_multiple_of(align).unwrap_or(u64::MAX);
        self.end = start.saturating_add(size);
        start
    }
}

struct Lowering<'a> {
    copier: Copier<'a>,
    program: &'a Program,
    callees: &'a [(FuncId, Function)],
    layout: &'a Layout,
    /// Which function this is.
    index: usize,
    /// The results of the last call.
    results: Args,
    missing: Option<String>,
}

impl<'a> Rewrite<'a> for Lowering<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn inst(&mut self, value: Value) {
        let inst = &self.copier.from[value];
        let lowered = match inst.op {
            Op::SlotAddr(slot) => self.scratch(self.layout.slots[self.index][slot.index()]),
            Op::GlobalAddr(global) => {
                self.copier.out.builder.constant(Type::I64, self.program.variables.address(global))
            }
            Op::Buffer { .. } => self.copier.get(inst.args[0]),
            Op::Argument { offset, bytes } => self.read_block(block::argument_offset(offset), bytes, inst.ty),
            Op::Query(Query::Arguments, _) => self.block(block::argument_offset(0)),
            Op::Query(Query::LocalStart, _) => self.scratch(0),
            Op::Query(Query::PrivateStart, _) => self.scratch(self.layout.private_start),
            Op::Query(Query::PrivateEnd, _) => self.scratch(self.layout.end + 1),
            Op::Query(query, dimension) => {
                let offset = block::query_offset(query, dimension).expect("the vectoriser answers the other queries");
                self.read_block(offset, inst.ty.lane_bytes(), inst.ty)
            }
            Op::Atomic(op, Space::Local) => self.local_atomic(value, op),
            Op::Call(callee) => return self.call(value, callee),
            Op::CallResult(index) => self.results[usize::from(index)],
            Op::Break(Label::BODY) => {
                let results = self.copier.args(value);
                self.write_frame(self.index, &results);
                return self.copier.out.jump(Label::BODY, &[]);
            }
            _ => return self.copy(value),
        };
        self.copier.bind(value, lowered);
    }
}

impl Lowering<'_> {
    fn function(&mut self) {
        let from = self.copier.from;
        if self.index != 0 {
            let params = self.read_frame(self.index, from.params().iter().map(|&param| from.ty(param)));
            self.copier.bind_all(from.params(), &params);
        }
        self.region(from.body());
    }

    fn block(&mut self, offset: i64) -> Value {
        self.copier.out.offset(self.copier.out.func().params()[0], offset)
    }

    fn scratch(&mut self, offset: u64) -> Value {
        self.copier.out.offset(self.copier.out.func().params()[1], offset as i64)
    }

    fn read_block(&mut self, offset: i64, bytes: u8, ty: Type) -> Value {
        let address = self.block(offset);
        self.copier.out.load(Access::new(Space::Constant, bytes), ty, address)
    }

    fn write_frame(&mut self, function: usize, values: &[Value]) {
        for (&value, index) in values.iter().zip(0..) {
            let (address, out) = (self.scratch(self.layout.frames[function] + 8 * index), &mut self.copier.out);
            let stored = if out.ty(value).is_bool() { out.truth_to_number(value) } else { value };
            out.store(frame_access(out.ty(stored)), address, stored);
        }
    }

    fn read_frame(&mut self, function: usize, types: impl Iterator<Item = Type>) -> Args {
        let read = |(ty, index): (Type, u64)| {
            let (address, out) = (self.scratch(self.layout.frames[function] + 8 * index), &mut self.copier.out);
            let stored_type = if ty.is_bool() { Type::I32 } else { ty };
            let stored = out.load(frame_access(stored_type), stored_type, address);
            if ty.is_bool() { out.compare_with(CompareOp::Ne, stored, 0) } else { stored }
        };
        types.zip(0..).map(read).collect()
    }

    fn call(&mut self, value: Value, callee: FuncId) {
        let (definition, mut args) = (&self.program.module().functions[callee], self.copier.args(value));
        if definition.linkage == Linkage::Host {
            let own = (definition.name == check::HOST_FUNCTION).then_some(check::examine as *const () as usize);
            let address =
                own.or_else(|| (self.program.settings.host_function)(&definition.name)).unwrap_or_else(|| {
                    self.missing = Some(definition.name.clone());
                    0
                });
            args.insert(0, self.copier.out.int(Type::I64, address as i64));
            let ty = definition.result_types.first().copied().unwrap_or(Type::VOID);
            self.results = smallvec::smallvec![self.copier.out.emit(Op::CallHost, ty, &args)];
            return;
        }
        let index = 1 + self.callees.iter().position(|(id, _)| *id == callee).expect("every callee is compiled");
        self.write_frame(index, &args);
        let passed = [self.block(0), self.scratch(0)];
        self.copier.out.emit(Op::Call(FuncId::new(index)), Type::VOID, &passed);
        self.results = self.read_frame(index, definition.result_types.iter().copied());
    }

    /// One thread runs the whole group, so nothing can come between the load and the store.
    fn local_atomic(&mut self, value: Value, op: AtomicOp) -> Value {
        let (ty, args, out) = (self.copier.from.ty(value), self.copier.args(value), &mut self.copier.out);
        let access = Access::new(Space::Local, ty.lane_bytes());
        let old = out.load(access, ty, args[0]);
        let new = match op {
            AtomicOp::Load => return old,
            AtomicOp::CompareExchange => {
                let matches = out.compare(CompareOp::Eq, old, args[1]);
                out.select(matches, args[2], old)
            }
            _ => op.arithmetic().map_or(args[1], |op| out.binary(op, old, args[1])),
        };
        out.store(access, args[0], new);
        old
    }
}

fn frame_access(ty: Type) -> Access {
    Access::new(Space::Private, ty.lane_bytes())
}
