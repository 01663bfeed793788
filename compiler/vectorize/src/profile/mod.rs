//! The cost model: weighs a kernel for one launch, and proposes plans for it.
//!
//! It gives a plan that is quick to compile, a guess at the fastest, and the neighbours of any plan, among which timing
//! real launches can then find a better one.

mod weigh;

use jetcl_ir::Loc;

use crate::{Grid, Grouping, Plan, Sample, Target};

/// The cost of a gather, in simple vector instructions per lane.
const GATHER: f64 = 1.3;
/// A scalar instruction costs less than a vector one, as more run at once.
const SCALAR: f64 = 0.6;
/// Less work than this does not repay a thread's joining.
const LEAST_SHARE: f64 = 30_000.0;
/// More private memory than this per work-item leaves the cache when it is kept for many.
const LARGE_PRIVATE_BYTES: u64 = 64 << 10;
/// A tile's instructions, above which it neither fits the instruction cache nor compiles soon.
const LARGEST_TILE: usize = 16_000;

/// Why part of a kernel is slower than it might be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remark {
    UnknownStride,
    IrregularAddress,
    ScatteredAddress,
    DivergentLoop,
    OneByOne,
    WaitsForOthers,
}

#[derive(Default)]
pub struct Profile {
    pub size: usize,
    /// Instructions run per work-item.
    pub work: f64,
    pub has_unknown_loop: bool,
    pub private_bytes: u64,
    asks_for_group: bool,
    needs_group: bool,
    has_barriers: bool,
    has_sub_groups: bool,
    /// Whether a loop goes through memory a few elements at a time.
    has_walks: bool,
    waits: bool,
    /// Instructions run per vector, accesses aside.
    vector_work: f64,
    double_work: f64,
    divergent_work: f64,
    /// The cost per lane of what is done lane by lane, by the dimension that lanes run along.
    lane_work: [f64; 3],
    /// How much of that goes if loops run in strips.
    strip_savings: [f64; 3],
    /// The size of the buffers that could be tallied per thread.
    tally_bytes: u64,
    /// The loads that work-items share with their neighbours in each dimension.
    shared_loads: [f64; 3],
    /// The most varying values that are live at once.
    pressure: usize,
    /// The varying values that the busiest loop carries, and how often it runs.
    carried: (usize, f64),
    /// The profiles of tiles that are one row along a dimension, where such tiles diverge less.
    rows: [Option<Box<Profile>>; 3],
    remarks: Vec<(Loc, Option<usize>, Remark)>,
}

impl Profile {
    fn of_single_row(&self, plan: &Plan) -> Option<&Profile> {
        self.rows[plan.axes[0]].as_deref().filter(|_| plan.tile_shape()[1] == 1 && plan.grouping != Grouping::Flattened)
    }

    /// Whether the work-items can be dealt out with no regard to their groups.
    pub(crate) fn can_leave_groups(&self, grid: &Grid) -> bool {
        !self.needs_group && (!self.asks_for_group || grid.local.is_some())
    }

    /// What keeps a plan's code from being plain vector code, by source line.
    pub fn remarks(&self, plan: &Plan) -> Vec<(Loc, Remark)> {
        let applies = self
            .of_single_row(plan)
            .unwrap_or(self)
            .remarks
            .iter()
            .filter(|(_, axis, _)| axis.is_none_or(|axis| axis == plan.axes[0]));
        let mut remarks: Vec<_> = applies.map(|&(loc, _, remark)| (loc, remark)).collect();
        remarks.sort_unstable();
        remarks.dedup();
        remarks
    }

    /// The estimated time of a work-item under a plan, in simple vector instructions.
    pub fn cost(&self, plan: &Plan, grid: &Grid, sample: &Sample<'_>) -> f64 {
        if plan.lanes == 1 {
            return self.work * SCALAR;
        } else if let Some(row) = self.of_single_row(plan) {
            return row.cost(plan, grid, sample);
        }
        let extents = plan.extents(grid, sample.global).into_iter().zip(plan.vector_shape());
        let padding: f64 =
            extents.map(|(extent, items)| extent.next_multiple_of(items as u64) as f64 / extent as f64).product();
        let registers = (f64::from(plan.lanes) / f64::from(plan.target.lanes)).max(1.0);
        let lane_work = match plan.grouping {
            Grouping::Flattened => self.work * GATHER / 8.0 + self.lane_work[0],
            _ => {
                self.lane_work[plan.axes[0]] - if plan.strips { self.strip_savings[plan.axes[0]] } else { 0.0 }
                    + self.work * 0.02 * f64::from(plan.lanes / plan.width - 1)
            }
        };
        (self.vector_work * registers / f64::from(plan.lanes) + lane_work) * padding
    }

    /// The same for the whole launch, with its tiles shared among the threads.
    fn duration(&self, plan: &Plan, grid: &Grid, sample: &Sample<'_>) -> f64 {
        let total = self.cost(plan, grid, sample) * sample.global.iter().map(|&size| size as f64).product::<f64>();
        let unit = |axis: usize| match plan.grouping {
            Grouping::Spans => plan.tile_shape()[axis] as u64,
            _ => sample.local[plan.axes[axis]],
        };
        let units: f64 = (0..3).map(|axis| sample.global[plan.axes[axis]].div_ceil(unit(axis)) as f64).product();
        (total / units.min(sample.threads as f64)).max(total.min(LEAST_SHARE))
    }

    /// The plan with the least code that still uses the lanes well.
    pub fn quick_plan(&self, target: Target, grid: &Grid, sample: &Sample<'_>) -> Plan {
        let layouts = self.layouts(target, grid, sample).into_iter();
        let cost = |plan: &Plan| self.duration(plan, grid, sample);
        layouts.min_by(|a, b| cost(a).total_cmp(&cost(b))).expect("some layout always serves")
    }

    /// The plan with one lane, if the kernel can run so.
    pub fn scalar_plan(&self, target: Target, grid: &Grid) -> Option<Plan> {
        let grouping =
            if self.asks_for_group || self.needs_group { self.grouping(grid, true) } else { Grouping::Spans };
        let plan = Plan::plain(target, grouping, 1, [0, 1, 2]);
        (!self.has_sub_groups).then_some(plan)
    }

    /// The plan that is likely to be fastest.
    pub fn best_plan(&self, target: Target, grid: &Grid, sample: &Sample<'_>) -> Plan {
        self.interleaved(self.quick_plan(target, grid, sample), grid, sample)
    }

    /// The best plan with one lane, if the kernel can run so.
    pub fn best_scalar_plan(&self, target: Target, grid: &Grid, sample: &Sample<'_>) -> Option<Plan> {
        self.scalar_plan(target, grid).map(|plan| self.interleaved(plan, grid, sample))
    }

    /// Plans that differ from one in a single respect, the most promising first.
    pub fn neighbors(&self, plan: &Plan, grid: &Grid, sample: &Sample<'_>) -> Vec<Plan> {
        let mut plans: Vec<Plan> =
            (self.tally_bytes > 0).then_some(Plan { tallies: !plan.tallies, ..*plan }).into_iter().collect();
        if plan.lanes > 1 {
            let (across, down, tiled) = (plan.across, plan.down, Plan { lockstep: false, speculates: true, ..*plan });
            let shapes = [
                (across * 2, down),
                (across, down * 2),
                (across / 2, down),
                (across, down / 2),
                (across * 2, down / 2),
                (across / 2, down * 2),
            ];
            plans.extend(self.lockstep(plan, grid).filter(|_| !plan.lockstep));
            plans.extend(
                shapes
                    .map(|(across, down)| Plan { across, down, ..tiled })
                    .into_iter()
                    .filter(|plan| self.fits(plan, grid, sample)),
            );
        }
        plans.extend(plan.strips.then_some(Plan { strips: false, ..*plan }));
        plans.extend(plan.packs.then_some(Plan { strips: false, packs: false, ..*plan }));
        let cost = |plan: &Plan| self.duration(plan, grid, sample);
        plans.retain(|other| cost(other) < 2.5 * cost(plan));
        let is_other =
            |other: &Plan| (other.grouping, other.lanes, other.axes) != (plan.grouping, plan.lanes, plan.axes);
        let mut layouts: Vec<Plan> = self.layouts(plan.target, grid, sample).into_iter().filter(is_other).collect();
        layouts.retain(|other| cost(other) < if other.lanes == 1 { 5.0 } else { 2.5 } * cost(plan));
        layouts.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
        plans.extend(layouts.into_iter().take(3).map(|layout| self.interleaved(layout, grid, sample)));
        plans
    }

    /// Every way to deal the work-items to the lanes of a single vector.
    fn layouts(&self, target: Target, grid: &Grid, sample: &Sample<'_>) -> Vec<Plan> {
        let scalar = self.scalar_plan(target, grid);
        if scalar.is_some() && (self.waits || self.private_bytes > LARGE_PRIVATE_BYTES) {
            return scalar.into_iter().collect();
        }
        let mut lanes = vec![if self.has_sub_groups { 16 } else { target.lanes }];
        if !self.has_sub_groups && self.double_work > 0.3 * self.vector_work && target.lanes >= 8 {
            lanes.insert(0, target.lanes / 2);
        }
        let mut groupings = Vec::new();
        if !self.needs_group
            && (!self.asks_for_group || grid.local.is_some_and(|local| local[0] < 2 * u32::from(target.lanes)))
        {
            groupings.push(Grouping::Spans);
        }
        if self.needs_group || self.asks_for_group {
            groupings.insert(0, self.grouping(grid, false));
            groupings.extend((groupings[0] == Grouping::Groups && grid.dimensions > 1).then_some(Grouping::Flattened));
        }
        let mut plans = Vec::new();
        for (&grouping, &lanes) in
            groupings.iter().flat_map(|grouping| lanes.iter().map(move |lanes| (grouping, lanes)))
        {
            let is_free = grouping == Grouping::Spans
                || grouping == Grouping::Groups && grid.local.is_some() && !self.has_sub_groups;
            for axes in
                [[0, 1, 2], [1, 0, 2], [2, 1, 0]].into_iter().take(if is_free { grid.dimensions.into() } else { 1 })
            {
                let plan =
                    Plan { strips: self.strip_savings[axes[0]] > 0.0, ..Plan::plain(target, grouping, lanes, axes) };
                let [along, rows, _] = plan.extents(grid, sample.global);
                let is_narrow =
                    along < lanes.into() && rows > 1 && (grouping == Grouping::Spans || grid.local.is_some());
                plans.push(Plan { width: if is_narrow { along.next_power_of_two() as u8 } else { lanes }, ..plan });
            }
        }
        plans.extend(scalar);
        plans
    }

    /// Groups are flattened where sub-groups or private slots need linear ids that boxes would not give.
    fn grouping(&self, grid: &Grid, is_scalar: bool) -> Grouping {
        let has_linear_boxes = match grid.local {
            None => !self.has_sub_groups && !self.has_barriers,
            Some([x, y, z]) => {
                is_scalar
                    || !self.has_sub_groups
                    || x % 16 == 0
                    || y * z == 1
                    || 16 % x == 0 && (z == 1 || x * y % 16 == 0)
            }
        };
        if grid.dimensions == 1 || has_linear_boxes { Grouping::Groups } else { Grouping::Flattened }
    }

    /// A layout with as many vectors in step as hide latencies without running out of registers.
    fn interleaved(&self, layout: Plan, grid: &Grid, sample: &Sample<'_>) -> Plan {
        // Every range of groups clears and merges the copies, so they must be small beside the launch.
        let tallies = self.tally_bytes > 0
            && self.work * sample.global.iter().product::<u64>() as f64 > 64.0 * self.tally_bytes as f64;
        let mut plan = Plan { tallies, speculates: true, ..layout };
        if plan.lanes == 1 {
            return Plan { strips: self.has_walks, packs: true, ..plan };
        }
        // Where few work-items are busy at a time, single vectors skip more.
        let suits =
            |lockstep: &Plan| lockstep.copies() <= 16 && self.divergent_work < 0.2 * self.work && self.pressure < 20;
        if let Some(lockstep) = self.lockstep(&plan, grid).filter(suits) {
            return lockstep;
        }
        let registers = plan.vectors_in_registers();
        let rows_share = plan.extents(grid, sample.global)[1] > 1 && self.shared_loads[plan.axes[1]] > 0.05 * self.work;
        let row = self.of_single_row(&plan);
        let wanted = match self.carried.0 {
            _ if row.is_some() => (registers / 2 / self.carried.0.max(1)).min(8),
            _ if plan.strips && !rows_share => 2,
            _ if self.divergent_work > 0.5 * self.work => 4.min(registers / (self.carried.0 + 3)),
            0 => {
                if rows_share {
                    8
                } else if self.size < 100 {
                    4
                } else {
                    2
                }
            }
            carried => (registers * 3 / 4 / carried).min(if rows_share { 16 } else { 8 }),
        };
        while 2 * plan.copies()
            <= wanted.min(if self.carried.0 == 0 { 2 * registers / self.pressure.max(1) } else { wanted })
        {
            let (wider, taller) = (Plan { across: 2 * plan.across, ..plan }, Plan { down: 2 * plan.down, ..plan });
            let order = if rows_share && plan.down < 8 { [taller, wider] } else { [wider, taller] };
            let Some(larger) =
                order.into_iter().find(|larger| self.fits(larger, grid, sample) && (row.is_none() || larger.down == 1))
            else {
                break;
            };
            plan = larger;
        }
        plan
    }

    fn lockstep(&self, plan: &Plan, grid: &Grid) -> Option<Plan> {
        let (extents, vector) = (plan.extents(grid, [1; 3]), plan.vector_shape());
        let [across, down] = [0, 1].map(|axis| extents[axis].div_ceil(vector[axis] as u64));
        let is_possible = self.has_barriers && grid.local.is_some() && extents[2] == 1 && across * down <= 32;
        let plan = Plan { across: across as u8, down: down as u8, lockstep: true, speculates: true, ..*plan };
        (is_possible && plan.copies() * self.size <= LARGEST_TILE).then_some(plan)
    }

    fn fits(&self, plan: &Plan, grid: &Grid, sample: &Sample<'_>) -> bool {
        let (extents, tile) = (plan.extents(grid, sample.global), plan.tile_shape());
        let leaves_work_to_share =
            sample.global.iter().product::<u64>() >= sample.threads.max(4) * (tile[0] * tile[1]) as u64;
        // What a loop carries beyond the registers is spilled in every iteration.
        let has_registers = plan.copies() * self.carried.0 <= plan.vectors_in_registers();
        (1..=16).contains(&plan.copies())
            && (plan.copies() == 1
                || plan.copies() * self.size <= LARGEST_TILE && leaves_work_to_share && has_registers)
            && (plan.across == 1 || tile[0] as u64 <= extents[0])
            && (plan.down == 1 || tile[1] as u64 <= extents[1])
    }
}
