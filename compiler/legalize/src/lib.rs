//! Rewrites machine-level IR into what a target has, so that each emitter is a table.
//!
//! First `expand` replaces the operations that the target lacks, then `split` cuts vectors down to its registers. The
//! result is *legal form*, which only emitters read. It differs from ordinary IR in these ways:
//!
//! - No vector is wider than a register. A narrower one stands in a register's low lanes.
//! - With [`Masks::Lanes`] there are no `bool` vectors. A mask is an integer vector whose lanes are zero or all ones,
//!   and as wide as those of the data that it compares, selects or accesses.
//! - With [`Masks::Registers`] a `Shuffle` may take the half of a mask, or join two halves.
//! - A division never has a zero divisor and never overflows.
//! - Some instructions may be dead.

mod code;
mod expand;
mod rebuild;
mod split;

use std::borrow::Cow;

pub use code::MachineCode;
use jetcl_ir::{BinaryOp, Function, Op, Type, Value};

/// What an emitter can do.
pub trait Target {
    /// The size of a vector register.
    fn vector_bytes(&self) -> u8;

    fn masks(&self) -> Masks;

    /// Whether it has an instruction, once its vectors are split. It is not asked about those that no target has.
    fn supports(&self, func: &Function, op: Op, ty: Type, args: &[Value]) -> bool;
}

/// Where a target keeps masks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Masks {
    /// In registers with a bit for each of 16 lanes.
    Registers,
    /// In the lanes of vector registers.
    Lanes,
}

pub fn legalize<'a>(func: &'a Function, target: &dyn Target) -> Cow<'a, Function> {
    let expanded = expand::expand_operations(func, target).map_or(Cow::Borrowed(func), Cow::Owned);
    split::split_vectors(&expanded, target).map_or(expanded, Cow::Owned)
}

/// Whether a shift count is plainly less than the width.
pub fn is_reduced_count(func: &Function, count: Value) -> bool {
    let inst = &func[count];
    match inst.op {
        Op::Splat => is_reduced_count(func, inst.args[0]),
        Op::Binary(BinaryOp::And) => func[inst.args[1]].op.is_constant() && is_reduced_count(func, inst.args[1]),
        _ => func.constant_lanes(count).is_some_and(|lanes| lanes.iter().all(|&n| n < inst.ty.lane_bits().into())),
    }
}

/// The type of the data that an access moves.
pub fn accessed_type(func: &Function, op: Op, ty: Type, args: &[Value]) -> Type {
    match op {
        Op::Store(_) => func.ty(args[1]),
        Op::Scatter(..) => func.ty(args[2]),
        _ => ty,
    }
}
