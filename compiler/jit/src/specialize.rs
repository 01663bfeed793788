//! Puts what a variant assumes in place of the kernel's arguments and queries, as the kernel is inlined.

use jetcl_ir::{Access, ArgKind, GlobalId, Op, Query, Slot, SlotData, Space, Type, Value};
use jetcl_passes::Folder;
use jetcl_passes::memory::split_offset;
use jetcl_vectorize::Grid;
use rustc_hash::FxHashMap;

use crate::block;
use crate::facts::{ArgFact, Facts, Job};

pub(crate) struct Specializer<'a> {
    job: &'a Job<'a>,
    facts: &'a Facts,
    grid: &'a Grid,
    constants: &'a [Option<u64>],
    slots: FxHashMap<Local, Slot>,
}

/// What a `local` slot holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Local {
    Variable(GlobalId),
    Argument(usize),
}

impl<'a> Specializer<'a> {
    pub fn new(job: &'a Job<'a>, facts: &'a Facts, grid: &'a Grid, constants: &'a [Option<u64>]) -> Specializer<'a> {
        Specializer { job, facts, grid, constants, slots: FxHashMap::default() }
    }

    pub fn substitute(&mut self, out: &mut Folder, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        match op {
            Op::Query(query, dimension) => Some(self.grid.query(out, query, dimension)),
            Op::Argument { offset, bytes } => self.argument(out, offset, bytes, ty),
            Op::GlobalAddr(id) => {
                let global = &self.job.program.module().globals[id];
                (global.space == Space::Local)
                    .then(|| self.local_slot(out, Local::Variable(id), global.size, global.align))
            }
            Op::Load(access) => self.load(out, access, ty, args[0]),
            _ => None,
        }
    }

    pub fn local_in(&self, slot: Slot) -> Option<Local> {
        self.slots.iter().find(|entry| *entry.1 == slot).map(|entry| *entry.0)
    }

    fn argument_at(&self, offset: u32) -> Option<(usize, ArgKind)> {
        let args = &self.job.kernel.args;
        let index = args.binary_search_by_key(&offset, |arg| arg.offset).ok()?;
        Some((index, args[index].kind))
    }

    fn argument(&mut self, out: &mut Folder, offset: u32, bytes: u8, ty: Type) -> Option<Value> {
        if let Some(index) =
            self.job.outline.integers.iter().position(|&integer| integer == (offset, bytes)).filter(|_| ty.is_int())
        {
            if let Some(&Some(bits)) = self.constants.get(index) {
                return Some(out.builder.constant(ty, bits));
            }
            return (self.facts.narrow_integers >> index & 1 != 0).then(|| {
                let narrow = out.emit(Op::Argument { offset, bytes: 4 }, Type::I32, &[]);
                out.resize(ty, narrow)
            });
        }
        let (index, kind) = self.argument_at(offset)?;
        match (self.facts.args[index], kind) {
            (ArgFact::Sampler(bits), _) => Some(out.builder.constant(ty, bits)),
            (ArgFact::Local(size), _) => Some(self.local_slot(out, Local::Argument(index), size, 128)),
            (_, ArgKind::Pointer(_)) => {
                let address = out.emit(Op::Argument { offset, bytes }, ty, &[]);
                self.buffer(out, index, address)
            }
            _ => None,
        }
    }

    fn buffer(&self, out: &mut Folder, arg: usize, address: Value) -> Option<Value> {
        let ArgFact::Memory { class, small, .. } = self.facts.args[arg] else { return None };
        // Checked mode tells buffers apart by where their sizes are.
        let size = match self.job.size_position(arg).and_then(|position| *self.constants.get(position)?) {
            Some(size) if !self.job.program.settings.checked => out.int(Type::I64, size as i64),
            _ => out.emit(Op::Argument { offset: block::reach_offset(self.job.kernel, arg), bytes: 8 }, Type::I64, &[]),
        };
        Some(out.emit(Op::Buffer { class, small }, Type::I64, &[address, size]))
    }

    fn local_slot(&mut self, out: &mut Folder, key: Local, size: u64, align: u32) -> Value {
        let slot = *self.slots.entry(key).or_insert_with(|| out.slot(SlotData { size, align, space: Space::Local }));
        out.slot_address(slot)
    }

    /// A load from the argument block, or from the head of an image's descriptor.
    fn load(&mut self, out: &mut Folder, access: Access, ty: Type, address: Value) -> Option<Value> {
        let (base, offset) = split_offset(out.func(), address);
        let (offset, bytes) = (u32::try_from(offset).ok()?, access.bytes);
        match out.inst(base).op {
            Op::Query(Query::Arguments, _) => Some(
                self.argument(out, offset, bytes, ty)
                    .unwrap_or_else(|| out.emit(Op::Argument { offset, bytes }, ty, &[])),
            ),
            Op::Argument { offset: arg, .. } => {
                let (index, ArgKind::Image(_)) = self.argument_at(arg)? else { return None };
                let ArgFact::Memory { format, .. } = self.facts.args[index] else { return None };
                match (offset, u32::from(bytes)) {
                    (8, 8) => {
                        let pixels = out.load(access, ty, address);
                        self.buffer(out, index, pixels)
                    }
                    (offset, bytes) if offset + bytes <= 8 => {
                        Some(out.builder.constant(ty, format >> (8 * offset) & u64::MAX >> (64 - 8 * bytes)))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
