//! Spill slots: which values need one, and where in the frame it is.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::liveness::Liveness;
use crate::machine::{Program, Reg};

pub(super) struct Slots {
    values: Vec<Slot>,
    /// Holds one value of a cycle of moves.
    cycle: Reg,
}

#[derive(Clone, Copy)]
struct Slot {
    /// The value whose slot this one uses, which is usually itself.
    owner: Reg,
    is_reserved: bool,
    is_read: bool,
    /// It is in use at least until here.
    end: u32,
    offset: i32,
}

impl Slots {
    pub fn new(program: &Program) -> Slots {
        let slot = |index| Slot { owner: Reg(index as u32), is_reserved: false, is_read: false, end: 0, offset: 0 };
        Slots { values: (0..program.regs.len()).map(slot).collect(), cycle: program.spare_vector() }
    }

    /// A value's home, which the caller writes before it reads.
    pub fn reserve(&mut self, value: Reg) -> Reg {
        let owner = self.values[value.index()].owner;
        self.values[owner.index()].is_reserved = true;
        owner
    }

    /// A value's home, which its definition has to fill.
    pub fn read(&mut self, value: Reg) -> Reg {
        self.values[value.index()].is_read = true;
        self.reserve(value)
    }

    pub fn cycle_slot(&mut self) -> Reg {
        self.reserve(self.cycle)
    }

    pub fn is_read(&self, value: Reg) -> bool {
        self.values[value.index()].is_read
    }

    pub fn offset(&self, value: Reg) -> i32 {
        self.values[self.values[value.index()].owner.index()].offset
    }

    /// Keeps a loop's parameter in memory. Its next value shares the slot if it can, which saves a copy.
    pub fn keep_parameter(&mut self, program: &Program, liveness: &Liveness, param: Reg, next: Reg, loop_end: u32) {
        let owner = self.reserve(param);
        let mut end = loop_end;
        let is_unshared = self.values[next.index()].owner == next;
        if is_unshared && liveness.start(next) >= liveness.end(param) && program.info(next) == program.info(param) {
            self.values[next.index()].owner = owner;
            end = end.max(liveness.end(next));
        }
        self.values[owner.index()].end = self.values[owner.index()].end.max(end);
    }

    /// Values whose lives do not meet share a slot. Gives the size of them all.
    pub fn lay_out(&mut self, program: &Program, liveness: &Liveness) -> usize {
        let mut owners: Vec<Reg> = (0..self.values.len() as u32).map(Reg).collect();
        owners.retain(|&value| self.values[value.index()].is_reserved && program.constant(value).is_none());
        // Small slots come first, where a one-byte offset reaches them.
        owners.sort_unstable_by_key(|&value| (program.info(value).bytes, liveness.start(value)));
        let mut size = 0_usize;
        for group in owners.chunk_by(|&a, &b| program.info(a).bytes == program.info(b).bytes) {
            let bytes = usize::from(program.info(group[0]).bytes);
            let mut by_end: BinaryHeap<Reverse<(u32, i32)>> = BinaryHeap::new();
            for &value in group {
                let slot = &mut self.values[value.index()];
                if by_end.peek().is_some_and(|&Reverse((end, _))| end < liveness.start(value)) {
                    slot.offset = by_end.pop().map_or(0, |Reverse((_, offset))| offset);
                } else {
                    size = size.next_multiple_of(bytes) + bytes;
                    slot.offset = (size - bytes) as i32;
                }
                let end = if program.is_spare(value) { u32::MAX } else { slot.end.max(liveness.end(value)) };
                by_end.push(Reverse((end, slot.offset)));
            }
        }
        size
    }
}
