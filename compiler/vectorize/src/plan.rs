//! How a kernel's work-items are laid over lanes and vectors.

use std::fmt;

use crate::{Grid, Grouping};

/// What the vectoriser needs to know of a back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// How many 32-bit lanes a register has.
    pub lanes: u8,
    pub registers: u8,
    /// Whether a shuffle by indices that are not constant is quick.
    pub permutes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    pub target: Target,
    pub grouping: Grouping,
    pub lanes: u8,
    /// The dimension that lanes run along, the one that rows do, and the outermost.
    pub axes: [usize; 3],
    /// How many of a vector's lanes are in one row.
    pub width: u8,
    /// How many vectors run in step, side by side and one below the other.
    pub across: u8,
    pub down: u8,
    /// Whether the tile is the whole group, so that barriers cost nothing.
    pub lockstep: bool,
    /// Whether to spend code on fast versions of what usually happens.
    pub speculates: bool,
    /// Whether loops that walk along rows run in strips of iterations.
    pub strips: bool,
    /// Whether one lane's like instructions become vector ones.
    pub packs: bool,
    /// Whether each thread has its own copy of small buffers that are only updated atomically.
    pub tallies: bool,
}

impl Plan {
    /// One vector at a time, in one row.
    pub(crate) fn plain(target: Target, grouping: Grouping, lanes: u8, axes: [usize; 3]) -> Plan {
        let (lockstep, speculates, strips, packs, tallies) = Default::default();
        Plan {
            target,
            grouping,
            lanes,
            axes,
            width: lanes,
            across: 1,
            down: 1,
            lockstep,
            speculates,
            strips,
            packs,
            tallies,
        }
    }

    pub fn copies(&self) -> usize {
        usize::from(self.across) * usize::from(self.down)
    }

    /// The dimensions in which the ids of a tile differ.
    pub(crate) fn tile_dimensions(&self) -> [bool; 3] {
        [0, 1, 2].map(|dimension| dimension == self.axes[0] || dimension == self.axes[1] && self.tile_shape()[1] > 1)
    }

    /// How many vectors of 32-bit lanes the registers hold.
    pub(crate) fn vectors_in_registers(&self) -> usize {
        usize::from(self.target.registers) * usize::from(self.target.lanes)
            / usize::from(self.lanes.max(self.target.lanes))
    }

    /// The work-items of a vector along each axis.
    pub fn vector_shape(&self) -> [i64; 3] {
        [self.width.into(), (self.lanes / self.width).into(), 1]
    }

    /// The work-items of a tile along each axis.
    pub fn tile_shape(&self) -> [i64; 3] {
        let [width, height, _] = self.vector_shape();
        [width * i64::from(self.across), height * i64::from(self.down), 1]
    }

    /// The most work-items that a group can have along each axis.
    pub(crate) fn extents(&self, grid: &Grid, global: [u64; 3]) -> [u64; 3] {
        let by_dimension = match (self.grouping, grid.local) {
            (Grouping::Spans, _) => global,
            (Grouping::Groups, Some(local)) => local.map(u64::from),
            (_, local) => [local.map_or(grid.group_capacity, |local| local.iter().product()).into(), 1, 1],
        };
        self.axes.map(|axis| by_dimension[axis])
    }

    pub(crate) fn vectors_per_group(&self, grid: &Grid) -> u64 {
        let vectors = self.extents(grid, [1; 3]).into_iter().zip(self.vector_shape());
        vectors.map(|(extent, items)| extent.div_ceil(items as u64)).product()
    }

    /// The size of a span by dimension: whole tiles, and about `items` work-items where the range has them.
    pub fn span(&self, global: [u64; 3], items: u64) -> [u64; 3] {
        let (tile, mut span) = (self.tile_shape().map(|items| items as u64), [1; 3]);
        let mut tiles = (items / (tile[0] * tile[1])).max(1);
        for (axis, &dimension) in self.axes.iter().enumerate() {
            let available = global[dimension].div_ceil(tile[axis]);
            let taken = available.div_ceil(available.div_ceil(tiles));
            (span[dimension], tiles) = (taken * tile[axis], (tiles / taken).max(1));
        }
        span
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.tallies {
            write!(f, "atomics tallied per thread, ")?;
        }
        if self.strips {
            write!(f, "loops in strips, ")?;
        }
        if self.lanes == 1 {
            return f.write_str(if self.packs { "one lane, with vectors within it" } else { "one lane" });
        }
        write!(f, "{} lanes along dimension {}", self.lanes, self.axes[0])?;
        if self.width < self.lanes {
            write!(f, " in rows of {}", self.width)?;
        }
        write!(f, ", {} x {} vectors interleaved", self.across, self.down)?;
        f.write_str(match self.grouping {
            _ if self.lockstep => ", the whole group in step",
            Grouping::Groups => "",
            Grouping::Flattened => ", each group as one row",
            Grouping::Spans => ", across group bounds",
        })
    }
}
