//! How often each value is used, and where it stands, which decides what a user may absorb.

use jetcl_ir::{EntityRef, Function, Label, Op, Value};

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    /// By live instructions.
    pub uses: u32,
    /// How many of those take one lane.
    pub extracts: u32,
    /// Equal within a run of instructions with no control flow.
    pub segment: u32,
    /// Equal for instructions of a segment that see the same memory.
    pub epoch: u32,
    pub loop_depth: u32,
}

pub(super) fn find_usage(func: &Function) -> Vec<Usage> {
    let mut finder = Finder { func, usage: vec![Usage::default(); func.insts.len()], now: Usage::default() };
    finder.region(func.body());
    finder.usage
}

/// Whether an instruction is needed even if its value is not.
pub(super) fn has_effect(op: Op) -> bool {
    match op {
        Op::Load(access) | Op::Gather(access, _) => access.volatile,
        _ => !op.is_pure(),
    }
}

struct Finder<'a> {
    func: &'a Function,
    usage: Vec<Usage>,
    now: Usage,
}

impl Finder<'_> {
    fn region(&mut self, region: &[Value]) {
        for &value in region.iter().rev() {
            let inst = &self.func[value];
            if let Some(label) = inst.op.construct() {
                self.construct(label, matches!(inst.op, Op::Loop(_)));
            }
            let has_effect = has_effect(inst.op);
            self.now.epoch += u32::from(has_effect);
            self.now.segment += u32::from(inst.op.is_terminator() || inst.op.construct().is_some());
            let usage = &mut self.usage[value.index()];
            *usage = Usage { uses: usage.uses, extracts: usage.extracts, ..self.now };
            if has_effect || usage.uses > 0 {
                inst.args.iter().for_each(|arg| self.usage[arg.index()].uses += 1);
                if let Op::Extract(_) = inst.op {
                    self.usage[inst.args[0].index()].extracts += 1;
                }
            }
        }
    }

    fn construct(&mut self, label: Label, is_loop: bool) {
        self.now.loop_depth += u32::from(is_loop);
        self.region(&self.func[label].otherwise);
        self.region(&self.func[label].body);
        self.now.loop_depth -= u32::from(is_loop);
    }
}
