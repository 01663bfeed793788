//! Widens sub-group operations. A sub-group is one vector of 16 lanes.

use jetcl_ir::{BinaryOp, Op, ScanKind, Type, Value};
use jetcl_passes::Folder;

use super::Widener;
use super::forms::Form;

impl Widener<'_> {
    pub(super) fn sub_group_op(&mut self, value: Value, copy: usize) -> Form {
        let inst = &self.copier.from[value];
        let args: jetcl_ir::Args = inst.args.iter().map(|&arg| self.vector(arg, copy)).collect();
        let out = &mut self.copier.out;
        let result = match inst.op {
            Op::SubGroupShuffle => out.emit(Op::Shuffle, out.ty(args[0]), &[args[0], args[0], args[1]]),
            Op::SubGroupScan(op, kind) => scan(out, op, kind, args[0], args[1]),
            _ => out.emit(Op::MaskToBits, Type::I32, &args),
        };
        self.forms.of(out, result)
    }
}

/// Combines lanes in logarithmically many steps. A reduction of all lanes gives a scalar.
pub(super) fn scan(out: &mut Folder, op: BinaryOp, kind: ScanKind, mut x: Value, identity: Value) -> Value {
    let lanes = usize::from(out.ty(x).lanes);
    let shifted = |out: &mut Folder, x: Value, by: usize| {
        out.shuffle(x, identity, (0..lanes).map(|lane| lane.checked_sub(by).unwrap_or(lanes + lane)))
    };
    if let ScanKind::Reduce(cluster) = kind {
        for level in 0..cluster.ilog2() {
            let partner = out.shuffle(x, x, (0..lanes).map(|lane| lane ^ 1 << level));
            x = out.binary(op, x, partner);
        }
        return if usize::from(cluster) == lanes { out.extract(x, 0) } else { x };
    }
    if kind == ScanKind::Exclusive {
        x = shifted(out, x, 1);
    }
    for level in 0..lanes.ilog2() {
        let earlier = shifted(out, x, 1 << level);
        x = out.binary(op, earlier, x);
    }
    x
}
