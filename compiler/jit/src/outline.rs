//! What can be told of a kernel from its unoptimised code, whatever the launch.

use jetcl_ir::{ArgKind, Label, Linkage, Module, Op, Query, Space};
use jetcl_passes::memory::split_offset;
use rustc_hash::FxHashSet;

use crate::Needs;

/// Integers past these stay variable, so that a large struct does not slow every launch.
const MOST_INTEGERS: usize = 48;

#[derive(Default)]
pub(crate) struct Outline {
    pub needs: Needs,
    /// Whether anything that it does depends on how work-items are grouped.
    pub observes_group: bool,
    /// The offsets and sizes of the integers in its argument block.
    pub integers: Vec<(u32, u8)>,
}

impl Outline {
    pub fn of(module: &Module, kernel: usize) -> Outline {
        let (kernel, mut outline) = (&module.kernels[kernel], Outline::default());
        let (mut pending, mut functions, mut locals) = (vec![kernel.entry], FxHashSet::default(), FxHashSet::default());
        outline.observes_group = kernel.args.iter().any(|arg| arg.kind == ArgKind::Local);
        while let Some(id) = pending.pop() {
            outline.needs.calls_host |= module.functions[id].linkage == Linkage::Host;
            let Some(func) = &module.functions[id].body else { continue };
            outline.needs.private_bytes += func.slots.values().map(|slot| slot.size).sum::<u64>();
            for inst in func.insts.values() {
                use Query::*;
                match inst.op {
                    Op::Call(callee) => pending.extend(functions.insert(callee).then_some(callee)),
                    Op::GlobalAddr(global) if module.globals[global].space == Space::Local => {
                        outline.needs.local_bytes +=
                            if locals.insert(global) { module.globals[global].size } else { 0 };
                        outline.observes_group = true;
                    }
                    Op::Query(LocalId | LocalLinearId | GroupId | LocalSize | EnqueuedLocalSize | NumGroups, _) => {
                        outline.observes_group = true
                    }
                    op => outline.observes_group |= op == Op::Barrier || op.is_sub_group_op(),
                }
            }
        }
        let entry = module.functions[kernel.entry].body.as_ref().expect("a kernel has a body");
        entry.walk(Label::BODY, &mut |_, inst| {
            let (offset, bytes) = match inst.op {
                Op::Argument { offset, bytes } => (offset, bytes),
                Op::Load(access) => match split_offset(entry, inst.args[0]) {
                    (base, offset) if entry[base].op == Op::Query(Query::Arguments, 0) => (offset as u32, access.bytes),
                    _ => return,
                },
                _ => return,
            };
            let is_value = kernel
                .args
                .iter()
                .any(|arg| arg.kind == ArgKind::Value && (arg.offset..arg.offset + arg.size).contains(&offset));
            if is_value && inst.ty.is_int() && outline.integers.len() < MOST_INTEGERS {
                outline.integers.push((offset, bytes));
            }
        });
        outline
    }
}
