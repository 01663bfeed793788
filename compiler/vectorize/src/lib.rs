//! Turns a work-item's code into the code of a range of work-groups, with a work-item per lane.
//!
//! [`Profile`] weighs a kernel and proposes [`Plan`]s; [`vectorize`] carries one out. Its first stages rewrite scalar
//! code, so that the last has nothing left to do but widen each instruction.

mod addresses;
mod grid;
mod masks;
mod packs;
mod plan;
mod private;
mod profile;
mod rebase;
mod regions;
mod registers;
mod route;
mod rows;
mod sample;
mod shapes;
mod steps;
mod strips;
mod tallies;
mod widen;

use jetcl_ir::{Function, Module, Space};
use jetcl_passes::trace::step;
use jetcl_passes::{double_small_loops, promote_slots, simplify};

pub use grid::{Grid, Grouping, SMALL_IDS};
pub use plan::{Plan, Target};
pub use profile::{Profile, Remark};
pub use sample::Sample;
pub use widen::SLACK;

/// Rewrites a kernel's addresses into the form that [`Profile`] and [`vectorize`] expect.
pub fn prepare(kernel: Function, module: &Module) -> Function {
    let kernel = step("rebase", || rebase::rebase_counters(&kernel).unwrap_or(kernel));
    step("addresses", || addresses::narrow_addresses(&kernel, module))
}

/// A prepared kernel that takes its flat id apart, restated for a grid of two dimensions.
pub fn in_rows(kernel: &Function, module: &Module, grid: &Grid, profile: &Profile) -> Option<(Function, Grid)> {
    profile.can_leave_groups(grid).then_some(())?;
    let (func, grid) = rows::lay_out_in_rows(kernel, grid)?;
    Some((prepare(step("rows", || func), module), grid))
}

/// Makes a function of a launch block, scratch memory and the bounds of a range of groups, which must not be empty.
/// What it still has of work-item code is the same for all groups: slots, variables, arguments and launch facts.
pub fn vectorize(kernel: &Function, module: &Module, grid: &Grid, plan: &Plan, sample: &Sample<'_>) -> Function {
    let reshaped = grid.reshape(kernel, plan.grouping).map(|func| step("reshape", || prepare(func, module)));
    let kernel = reshaped.as_ref().unwrap_or(kernel);
    let stripped = plan.strips.then(|| strips::run_in_strips(kernel, plan)).flatten();
    let stripped = stripped.map(|func| step("strips", || addresses::narrow_addresses(&func, module)));
    let kernel = stripped.as_ref().unwrap_or(kernel);
    let tallied = plan.tallies.then(|| tallies::redirect(kernel, &tallies::find(kernel, &shapes::Shapes::of(kernel))));
    let kernel = tallied.as_ref().map_or(kernel, |(func, _)| func);
    let has_regions = !plan.lockstep && regions::has_barriers(kernel);
    let mut func =
        step("regions", || if has_regions { regions::split_at_barriers(kernel) } else { regions::whole(kernel) });
    if plan.lanes > 1 {
        func = step("private", || private::lay_out(&func, plan).unwrap_or(func));
        func = step("masks", || masks::linearize(&func, plan));
    } else if plan.speculates && !has_regions {
        func = step("double", || double_small_loops(&func));
    }
    func = step("widen", || widen::widen(&func, module, grid, plan, sample, has_regions));
    if let Some((_, copies)) = &tallied {
        func = step("tallies", || tallies::surround(&func, copies));
    }
    if plan.lockstep {
        func = step("registers", || registers::align_local_arrays(&func, plan.lanes).unwrap_or(func));
    }
    func = match promote_slots(&func, &[Space::Private, Space::Local]) {
        Some(promoted) => step("promote", || promoted),
        None if plan.speculates => step("simplify", || simplify(&func)),
        None => func,
    };
    if plan.packs { step("packs", || packs::pack_within_items(&func).unwrap_or(func)) } else { func }
}
