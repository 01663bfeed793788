//! Orders moves that are meant to happen all at once.

use rustc_hash::FxHashMap;

use super::{Allocator, Move, Place, Set, bit, members};

impl Allocator<'_> {
    /// Overwrites nothing but the targets, and registers that are neither sources nor `busy`.
    pub(super) fn sequence(&mut self, mut pending: Vec<Move>, mut busy: Set) -> Vec<Move> {
        for place in pending.iter().flat_map(|step| [step.from, step.to]) {
            if let Place::Reg(reg) = place {
                busy |= bit(reg);
            }
        }
        pending.retain(|step| step.from != step.to);
        let mut readers: FxHashMap<Place, u32> = FxHashMap::default();
        pending.iter().for_each(|step| *readers.entry(step.from).or_default() += 1);
        let mut ordered = Vec::with_capacity(pending.len());
        while let Some(&first) = pending.first() {
            let count = pending.len();
            pending.retain(|&step| {
                let is_blocked = readers.get(&step.to).is_some_and(|&readers| readers > 0);
                if !is_blocked {
                    readers.entry(step.from).and_modify(|readers| *readers -= 1);
                    self.push_move(step, busy, &mut ordered);
                }
                is_blocked
            });
            if pending.len() == count {
                // Only cycles are left, so setting one source aside unblocks all of its cycle.
                let spare = members(self.class_of(first.value) & !busy).nth(1);
                let aside = spare.map_or_else(|| Place::Home(self.slots.cycle_slot()), Place::Reg);
                self.push_move(Move { to: aside, ..first }, busy, &mut ordered);
                readers.remove(&first.from);
                pending[0].from = aside;
            }
        }
        ordered
    }

    /// From memory to memory, a move goes through the first spare register, or borrows one.
    fn push_move(&mut self, step: Move, busy: Set, ordered: &mut Vec<Move>) {
        let (Place::Home(_), Place::Home(_)) = (step.from, step.to) else { return ordered.push(step) };
        let class = self.class_of(step.value);
        let spare = members(class & !busy).next();
        let through = Place::Reg(spare.or(members(class).next()).expect("a class has registers"));
        let steps = [Move { to: through, ..step }, Move { from: through, ..step }];
        if spare.is_some() {
            return ordered.extend(steps);
        }
        let value = self.program.whole_register(self.program.info(step.value).class);
        let slot = Place::Home(self.slots.reserve(value));
        ordered.push(Move { value, from: through, to: slot });
        ordered.extend(steps);
        ordered.push(Move { value, from: slot, to: through });
    }
}
