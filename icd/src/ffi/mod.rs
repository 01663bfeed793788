//! The C boundary: the types that raw arguments arrive as, and the shell around every entry point.

mod handle;
mod info;
mod pointers;
pub(crate) mod shell;

pub(crate) use handle::{Id, Object, id_of, initialize};
pub(crate) use info::{Answered, InfoOut};
pub(crate) use jetcl_icd_macros::entry_point;
pub(crate) use pointers::{
    Array, BytesThenSize, HostPointer, List, Out, OutList, Properties, SizeThenBytes, Text, UserData, property,
};
