//! The oracle's arrays, which grow as they are touched and notice data races.

use crate::arithmetic::Undefined;
use crate::case::{Array, Space};

const LONGEST: usize = 1 << 15;
const LONGEST_LOCAL: usize = 1 << 10;
/// In place of a group or a work-item: more than one.
const SEVERAL: u32 = u32::MAX;

/// Who touches memory, and between which barriers.
#[derive(Clone, Copy, PartialEq)]
pub struct Visit {
    pub group: u32,
    pub phase: u32,
    pub item: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    Write,
    /// An atomic whose order among others of its name does not matter.
    Combine(&'static str),
}

#[derive(Clone)]
pub struct Memory {
    array: Array,
    seed: u64,
    /// Nothing for an element that is not initialised.
    pub elements: Vec<Option<u64>>,
    /// By element: who has read it, written it and combined into it.
    visits: Vec<[Option<Visit>; 3]>,
    combiner: Option<&'static str>,
}

impl Visit {
    fn races_with(self, later: Visit) -> bool {
        self.group != later.group || self.phase == later.phase && self.item != later.item
    }

    fn and(self, later: Visit) -> Visit {
        let group = if self.group == later.group { later.group } else { SEVERAL };
        Visit { group, phase: later.phase, item: if self.races_with(later) { SEVERAL } else { later.item } }
    }
}

impl Memory {
    pub fn new(array: Array, seed: u64) -> Memory {
        Memory { array, seed, elements: Vec::new(), visits: Vec::new(), combiner: None }
    }

    /// What a buffer holds before the first launch. Small numbers are common, so that comparisons go both ways.
    pub fn first_value(&self, index: usize) -> u64 {
        let (mut rng, ty) = (fastrand::Rng::with_seed(self.seed ^ (index as u64) << 32), self.array.element);
        match ty.is_float() {
            true => ty.round(f64::from(rng.i32(-200..200)) / 8.0),
            false => ty.wrap(if rng.bool() { rng.i128(0..12) } else { rng.i128(..) }),
        }
    }

    pub fn grow(&mut self, length: usize) {
        let is_filled = self.array.space.is_buffer() || self.array.space == Space::Table;
        for index in self.elements.len()..length {
            self.elements.push(is_filled.then(|| self.first_value(index)));
        }
    }

    pub fn start_launch(&mut self) {
        self.visits.clear();
    }

    /// For memory that belongs to a group or a work-item.
    pub fn forget(&mut self) {
        self.visits.clear();
        self.elements.fill(None);
    }

    pub fn touch(&mut self, index: i128, kind: Use, visit: Visit) -> Result<&mut Option<u64>, Undefined> {
        let limit = if self.array.space == Space::Global { LONGEST } else { LONGEST_LOCAL };
        let index =
            usize::try_from(index).ok().filter(|&index| index < limit).ok_or(Undefined("an index is out of range"))?;
        self.grow(index + 1);
        if self.array.space != Space::Private {
            let own = match kind {
                Use::Read => 0,
                Use::Combine(name) if *self.combiner.get_or_insert(name) == name => 2,
                _ => 1,
            };
            self.visits.resize(self.visits.len().max(index + 1), [None; 3]);
            let visits = &mut self.visits[index];
            if (0..3).any(|other| (other != own || own == 1) && visits[other].is_some_and(|old| old.races_with(visit)))
            {
                return Err(Undefined("there is a data race"));
            }
            visits[own] = Some(visits[own].map_or(visit, |old| old.and(visit)));
        }
        Ok(&mut self.elements[index])
    }
}
