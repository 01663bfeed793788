//! Picks the order of an instruction's operands that needs the fewest moves.

use super::Allocator;
use crate::machine::{Freedom, Inst, Position};

impl Allocator<'_> {
    pub(super) fn choose_form(&mut self, inst: &mut Inst) {
        let merges = inst.mask.is_some() && !inst.zeroes;
        let others: &[Position] = match inst.freedom {
            _ if merges => &[],
            Freedom::CommutesTied | Freedom::Conditional => &[Position::Rm],
            Freedom::Permute => &[Position::Vvvv],
            Freedom::Fma | Freedom::TruthTable => &[Position::Vvvv, Position::Rm],
            _ => &[],
        };
        for &other in others {
            if self.fitness_to_tie(inst, other) > self.fitness_to_tie(inst, Position::Tied) {
                inst.swap(Position::Tied, other);
            }
        }
        let commutes = matches!(inst.freedom, Freedom::Commutes | Freedom::Fma | Freedom::TruthTable);
        if commutes && !self.location(inst.vvvv).is_some() && self.location(inst.source(Position::Rm)).is_some() {
            inst.swap(Position::Vvvv, Position::Rm);
        }
    }

    fn fitness_to_tie(&mut self, inst: &Inst, position: Position) -> u8 {
        let value = inst.source(position);
        let reg = self.location(value);
        match value.is_some() {
            false => 0,
            // Loading it straight into the result's register takes the place of a move.
            true if !reg.is_some() => 2,
            true if !self.dies(value) => 1,
            true => 3 + u8::from(reg == self.preference(inst.def)),
        }
    }
}
