//! The passes that work on any IR, a work-item's or a whole group's.
//!
//! Nearly every pass copies a function from top to bottom through a [`Folder`], which simplifies what it is given. So
//! folding, value numbering, hoisting and load forwarding happen in every pass, and each pass adds only its own
//! rewrite, as a [`Rewrite`]. [`prune`] then drops what is no longer used.

mod batches;
mod cells;
mod counters;
mod double;
mod fold;
mod induction;
mod inline;
pub mod memory;
mod promote;
mod prune;
mod ranges;
mod rewrite;
mod rotate;
mod schedule;
pub mod trace;
mod unroll;

pub use batches::Registers;
pub use cells::hold_cells_across_loops;
pub use counters::add_relative_counters;
pub use double::double_small_loops;
pub use fold::Folder;
pub use inline::{Inlined, Library, Substitute};
pub use promote::promote_slots;
pub use prune::prune;
pub use ranges::{Range, Ranges};
pub use rewrite::{Copier, Rewrite, next_values, simplify};
pub use rotate::Exit;
pub use schedule::schedule;
pub use unroll::{LoopBudget, optimize_loops};
