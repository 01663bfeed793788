//! What a variant knows of the range of work-items, and the ways of dealing them into the groups that the code runs.

use jetcl_ir::{BinaryOp, Function, Op, Query, Type, Value};
use jetcl_passes::{Copier, Folder, Rewrite};

/// Ids below this are `i32`s that a constant can be added to without wrapping.
pub const SMALL_IDS: u64 = 1 << 30;

/// The facts about a launch's range that a variant assumes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub dimensions: u8,
    /// Whether every id and size is at most [`SMALL_IDS`].
    pub small_ids: bool,
    pub zero_offset: bool,
    pub global: Option<[u64; 3]>,
    /// The size of every group.
    pub local: Option<[u32; 3]>,
    /// No group has more work-items.
    pub group_capacity: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    /// The kernel's own groups.
    Groups,
    /// The same, each taken as one row in order of linear id.
    Flattened,
    /// Spans of the global range, whose size the launch block gives as the local size. A kernel that asks about its
    /// group must have a known local size, and no barrier or `local` memory.
    Spans,
}

impl Grid {
    /// A query as an `i64`, in the simplest form that the facts allow.
    pub fn query(&self, out: &mut Folder, query: Query, dimension: u8) -> Value {
        let value = self.narrow_query(out, query, dimension);
        out.resize(Type::I64, value)
    }

    /// The same, as an `i32` where it fits one.
    pub(crate) fn narrow_query(&self, out: &mut Folder, query: Query, dimension: u8) -> Value {
        let axis = usize::from(dimension);
        let is_unused = dimension >= self.dimensions;
        let local = self.local.map(|size| u64::from(size[axis])).or(is_unused.then_some(1));
        let global = self.global.map(|size| size[axis]).or(is_unused.then_some(1));
        let groups = global.zip(local).map(|(global, local)| global / local);
        let offset = (self.zero_offset || is_unused).then_some(0);
        let limit = self.small_ids.then_some(SMALL_IDS);
        let capacity = Some(u64::from(self.group_capacity));
        let (known, limit) = match query {
            Query::WorkDim => (Some(self.dimensions.into()), None),
            Query::GlobalOffset => (offset, limit),
            Query::GlobalSize => (global, limit.map(|limit| limit + 1)),
            Query::NumGroups => (groups, limit.map(|limit| limit + 1)),
            Query::LocalSize | Query::EnqueuedLocalSize => (local, capacity.map(|capacity| capacity + 1)),
            Query::LocalId => (None, local.or(capacity)),
            Query::GroupId => {
                (None, groups.filter(|_| self.small_ids).or(limit.map(|limit| limit / local.unwrap_or(1) + 1)))
            }
            Query::GlobalId => (None, offset.and(global).filter(|_| self.small_ids).or(limit)),
            Query::LocalLinearId => return self.local_linear_id(out),
            _ => (None, None),
        };
        let is_id = matches!(query, Query::LocalId | Query::GroupId | Query::GlobalId);
        match (known, limit) {
            _ if is_id && is_unused => out.int(Type::I32, 0),
            (Some(known), _) => out.int(if known <= SMALL_IDS { Type::I32 } else { Type::I64 }, known as i64),
            (None, Some(1)) => out.int(Type::I32, 0),
            (None, Some(limit)) => {
                let limit = out.int(Type::I32, limit as i64);
                out.emit(Op::Query(query, dimension), Type::I32, &[limit])
            }
            (None, None) => out.emit(Op::Query(query, dimension), Type::I64, &[]),
        }
    }

    /// The type of global ids.
    pub(crate) fn id_type(&self) -> Type {
        if self.small_ids { Type::I32 } else { Type::I64 }
    }

    /// The grid as the code that runs the groups sees it.
    pub(crate) fn grouped(&self, grouping: Grouping) -> Grid {
        match grouping {
            Grouping::Spans => Grid { local: None, group_capacity: SMALL_IDS as u32, ..*self },
            _ => *self,
        }
    }

    /// Restates a kernel's ids for a grouping, if it needs that.
    pub(crate) fn reshape(&self, kernel: &Function, grouping: Grouping) -> Option<Function> {
        let needed = grouping == Grouping::Flattened || grouping == Grouping::Spans && self.local.is_some();
        needed.then(|| {
            let mut reshaper = Reshaper { copier: Copier::new(kernel), grid: self, grouping };
            reshaper.region(kernel.body());
            reshaper.copier.out.finish()
        })
    }

    fn local_linear_id(&self, out: &mut Folder) -> Value {
        (0..3).rev().fold(out.int(Type::I32, 0), |outer, dimension| {
            let [size, id] = [Query::LocalSize, Query::LocalId].map(|query| self.narrow_query(out, query, dimension));
            let start = out.binary(BinaryOp::Mul, outer, size);
            out.add(start, id)
        })
    }

    fn id_query(&self, out: &mut Folder, query: Query, dimension: u8) -> Value {
        let value = self.narrow_query(out, query, dimension);
        out.resize(self.id_type(), value)
    }

    /// A local id from the linear one, which stands in the first dimension.
    fn unflattened_id(&self, out: &mut Folder, dimension: u8) -> Value {
        let limit = out.int(Type::I32, self.group_capacity.into());
        let mut rest = out.emit(Op::Query(Query::LocalId, 0), Type::I32, &[limit]);
        for inner in 0..=dimension.min(self.dimensions - 1) {
            if inner + 1 == self.dimensions {
                break;
            }
            let size = self.narrow_query(out, Query::LocalSize, inner);
            let outer = out.binary(BinaryOp::UDiv, rest, size);
            let start = out.binary(BinaryOp::Mul, outer, size);
            rest = if inner == dimension { out.binary(BinaryOp::Sub, rest, start) } else { outer };
        }
        rest
    }
}

struct Reshaper<'a> {
    copier: Copier<'a>,
    grid: &'a Grid,
    grouping: Grouping,
}

impl<'a> Rewrite<'a> for Reshaper<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn inst(&mut self, value: Value) {
        let (grid, inst) = (self.grid, &self.copier.from[value]);
        let out = &mut self.copier.out;
        let id = match (self.grouping, inst.op) {
            (Grouping::Flattened, Op::Query(Query::LocalId, dimension)) => grid.unflattened_id(out, dimension),
            (Grouping::Flattened, Op::Query(Query::GlobalId, dimension)) => {
                let queries = [Query::GroupId, Query::EnqueuedLocalSize, Query::GlobalOffset];
                let [group, size, offset] = queries.map(|query| grid.id_query(out, query, dimension));
                let (start, local) = (out.binary(BinaryOp::Mul, group, size), grid.unflattened_id(out, dimension));
                let (origin, local) = (out.add(start, offset), out.resize(grid.id_type(), local));
                out.add(origin, local)
            }
            (Grouping::Spans, Op::Query(query @ (Query::LocalId | Query::GroupId | Query::NumGroups), dimension)) => {
                let queries = [Query::GlobalId, Query::GlobalOffset, Query::LocalSize, Query::GlobalSize];
                let [global, offset, size, total] = queries.map(|query| grid.id_query(out, query, dimension));
                let position = out.binary(BinaryOp::Sub, global, offset);
                let group = out.binary(BinaryOp::UDiv, position, size);
                let start = out.binary(BinaryOp::Mul, group, size);
                match query {
                    Query::LocalId => out.binary(BinaryOp::Sub, position, start),
                    Query::GroupId => group,
                    _ => out.binary(BinaryOp::UDiv, total, size),
                }
            }
            _ => return self.copy(value),
        };
        let id = out.resize(inst.ty, id);
        self.copier.bind(value, id);
    }
}
