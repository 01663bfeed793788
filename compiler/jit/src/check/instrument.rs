//! Adds checked mode's tests to work-item code whose calls are inlined.

use jetcl_ir::{
    Access, ArgKind, AtomicOp, BinaryOp, CompareOp, Definition, EntityRef, FuncId, Function, Inlining, Label, Linkage,
    Module, Op, Query, Slot, SlotData, Space, Type, Value,
};
use jetcl_passes::memory::{self, Location, Locations};
use jetcl_passes::{Copier, Rewrite};
use jetcl_vectorize::Grid;

use super::{HOST_FUNCTION, Object, Site, Subject};
use crate::block;
use crate::facts::Job;
use crate::specialize::{Local, Specializer};

/// Makes the host function the module's last.
pub(crate) fn declare(module: &mut Module) {
    let (name, param_types, result_types) = (HOST_FUNCTION.into(), vec![Type::I64; 6], vec![Type::I64]);
    module.functions.push(Definition {
        name,
        linkage: Linkage::Host,
        inlining: Inlining::Auto,
        param_types,
        result_types,
        body: None,
    });
}

pub(crate) struct Instrumenter<'a> {
    pub job: &'a Job<'a>,
    pub grid: &'a Grid,
    pub specializer: &'a Specializer<'a>,
    pub sites: Vec<Site>,
}

struct Pass<'a, 'i> {
    copier: Copier<'a>,
    shared: &'a mut Instrumenter<'i>,
    ids: [Value; 3],
    /// For each barrier in turn, how many work-items have reached it.
    counters: Vec<Slot>,
}

impl Instrumenter<'_> {
    /// A callee has the global ids as parameters, from `first_id` on.
    pub fn instrument(&mut self, func: &Function, first_id: Option<usize>) -> Function {
        let (mut copier, mut counters) = (Copier::new(func), Vec::new());
        let out = &mut copier.out;
        let ids = [0, 1, 2].map(|dimension| match first_id {
            Some(first) => out.func().params()[first + usize::from(dimension)],
            None => self.grid.query(out, Query::GlobalId, dimension),
        });
        func.walk(Label::BODY, &mut |_, inst| {
            if inst.op == Op::Barrier {
                let counter = out.slot(SlotData { size: 8, align: 8, space: Space::Local });
                let (address, zero) = (out.slot_address(counter), out.int(Type::I64, 0));
                out.store(Access::new(Space::Local, 8), address, zero);
                counters.push(counter);
            }
        });
        if !counters.is_empty() {
            out.emit(Op::Barrier, Type::VOID, &[]);
        }
        let mut pass = Pass { copier, shared: self, ids, counters };
        pass.region(func.body());
        pass.copier.out.finish()
    }
}

impl<'a> Rewrite<'a> for Pass<'a, '_> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn inst(&mut self, value: Value) {
        let inst = &self.copier.from[value];
        let (verb, space, bytes) = match inst.op {
            Op::Barrier => return self.barrier(),
            Op::Load(access) => ("reads", access.space, access.bytes),
            Op::Store(access) => ("writes", access.space, access.bytes),
            Op::Atomic(_, space) => ("updates", space, inst.ty.lane_bytes()),
            _ => return self.copy(value),
        };
        let mut args = self.copier.args(value);
        if space != Space::Private {
            args[0] = self.checked_address(args[0], verb, bytes).unwrap_or(args[0]);
        }
        let copy = self.copier.out.emit(inst.op, inst.ty, &args);
        self.copier.bind(value, copy);
    }

    fn written_in(&mut self, _: Label) -> Locations {
        [Location::ANYWHERE].into_iter().collect()
    }
}

impl Pass<'_, '_> {
    fn barrier(&mut self) {
        let (out, grid) = (&mut self.copier.out, self.shared.grid);
        let (counter, one) =
            (out.slot_address(self.counters.pop().expect("each barrier has one")), out.int(Type::I64, 1));
        out.emit(Op::Atomic(AtomicOp::Add, Space::Local), Type::I64, &[counter, one]);
        out.emit(Op::Barrier, Type::VOID, &[]);
        let sizes = [0, 1, 2].map(|dimension| grid.query(out, Query::LocalSize, dimension));
        let (items, arrived) = (
            sizes.into_iter().fold(one, |items, size| out.binary(BinaryOp::Mul, items, size)),
            out.load(Access::new(Space::Local, 8), Type::I64, counter),
        );
        let part = out.binary(BinaryOp::URem, arrived, items);
        let is_partial = out.compare_with(CompareOp::Ne, part, 0);
        out.open_if(is_partial);
        self.examine(Subject::Barrier, part);
        self.copier.out.close();
        // Nobody may count the next arrival before all have read this one.
        self.copier.out.emit(Op::Barrier, Type::VOID, &[]);
    }

    fn checked_address(&mut self, address: Value, verb: &'static str, bytes: u8) -> Option<Value> {
        let root = memory::root(self.copier.out.func(), address);
        let ((object, size), out) = (self.object(root)?, &mut self.copier.out);
        let is_known = !matches!(object, Object::Unknown);
        // What is not known can at least be in this thread's own memory.
        let start = if is_known { root } else { out.emit(Op::Query(Query::LocalStart, 0), Type::I64, &[]) };
        let offset = out.binary(BinaryOp::Sub, address, start);
        let end = out.binary_with(BinaryOp::Add, offset, bytes.into());
        let furthest = out.binary(BinaryOp::UMax, offset, end);
        let is_inside = out.compare(CompareOp::ULe, furthest, size);
        let label = out.open_if(is_inside);
        out.jump(label, &[address]);
        out.otherwise();
        let other = self.examine(Subject::Access { verb, bytes, object }, if is_known { offset } else { address });
        self.copier.out.jump(label, &[other]);
        self.copier.out.close().first().copied()
    }

    /// The object that a pointer is the start of, and its size, unless it is private or the driver's own.
    fn object(&mut self, root: Value) -> Option<(Object, Value)> {
        let (job, out) = (self.shared.job, &mut self.copier.out);
        let variable = |out: &mut jetcl_passes::Folder, id| {
            let global: &jetcl_ir::Global = &job.program.module().globals[id];
            (Object::Variable { name: global.name.clone(), size: global.size }, out.int(Type::I64, global.size as i64))
        };
        let is_descriptor = |offset: u32| {
            job.kernel
                .args
                .iter()
                .any(|arg| arg.offset == offset && !matches!(arg.kind, ArgKind::Value | ArgKind::Pointer(_)))
        };
        Some(match out.inst(root).op {
            Op::Buffer { .. } => {
                let size = out.inst(root).args[1];
                let is_its_size = |&arg: &usize| {
                    out.inst(size).op == Op::Argument { offset: block::reach_offset(job.kernel, arg), bytes: 8 }
                };
                (Object::Argument((0..job.kernel.args.len()).find(is_its_size)?), size)
            }
            Op::GlobalAddr(id) => variable(out, id),
            Op::SlotAddr(slot) if out.func().slots[slot].space == Space::Local => {
                match self.shared.specializer.local_in(slot)? {
                    Local::Variable(id) => variable(out, id),
                    Local::Argument(arg) => (
                        Object::LocalArgument(arg),
                        out.emit(Op::Argument { offset: job.kernel.args[arg].offset, bytes: 8 }, Type::I64, &[]),
                    ),
                }
            }
            Op::SlotAddr(_) | Op::Query(..) => return None,
            Op::Argument { offset, .. } if is_descriptor(offset) => return None,
            _ => {
                let [start, end] =
                    [Query::LocalStart, Query::PrivateEnd].map(|query| out.emit(Op::Query(query, 0), Type::I64, &[]));
                (Object::Unknown, out.binary(BinaryOp::Sub, end, start))
            }
        })
    }

    fn examine(&mut self, subject: Subject, place: Value) -> Value {
        let (job, out) = (self.shared.job, &mut self.copier.out);
        let checker = out.emit(Op::Argument { offset: block::checker_offset(job.kernel), bytes: 8 }, Type::I64, &[]);
        let (site, [x, y, z]) = (out.int(Type::I64, self.shared.sites.len() as i64), self.ids);
        self.shared.sites.push(Site { loc: out.builder.loc, subject });
        let call = out.emit(
            Op::Call(FuncId::new(job.program.module().functions.len() - 1)),
            Type::VOID,
            &[checker, site, place, x, y, z],
        );
        out.emit(Op::CallResult(0), Type::I64, &[call])
    }
}
