//! JetCL's intermediate representation: SSA in arenas, with structured control flow.
//!
//! A [`Function`] is a tree of constructs (`block`, `if`, `loop`), each holding regions: lists of instructions
//! that end in a terminator. A value is visible in the rest of its region and the regions nested there, and leaves a
//! construct only as an argument of a `break`. Nothing traps.
//!
//! The same IR serves at two levels:
//!
//! - *Work-item code*, which front ends make, is scalar. OpenCL's short vectors are split into their components,
//!   pointers are `i64`, and `char`, `short` and `half` values are held in `i32`.
//! - *Machine-level code*, which back ends take, runs whole work-groups. It may have vector types, and has none of
//!   the operations for which [`Op::is_work_item_level`] holds.

mod builder;
pub mod eval;
mod function;
mod link;
mod module;
mod op;
mod parse;
mod print;
pub mod structure;
mod types;
pub mod verify;

pub use builder::{Builder, Closed, Home};
pub use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
pub use function::{Args, Construct, Function, Inst, Label, LaneList, Loc, Slot, SlotData, Value};
pub use link::{LinkError, link};
pub use module::{
    AccessQualifier, ArgKind, BLOCK_PREFIX, Definition, FuncId, Global, GlobalId, ImageKind, Inlining, Kernel,
    KernelArg, Linkage, Module, Relocation,
};
pub use op::{Access, AtomicOp, BinaryOp, CompareOp, ConvertOp, Op, Query, ScanKind, Space, UnaryOp};
pub use parse::ParseError;
pub use types::{Scalar, Type};
pub use verify::{VerifyError, verify};
