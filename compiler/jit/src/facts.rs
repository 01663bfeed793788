//! The facts about a launch that a variant assumes.

use std::sync::Arc;

use jetcl_ir::{ArgKind, Kernel, Op};
use jetcl_vectorize::{Grid, SMALL_IDS, Sample};
use smallvec::SmallVec;

use crate::outline::Outline;
use crate::{Extent, Launch, MAX_GROUP_SIZE, NdRange, Program};

/// Only tables and tallies gain from a constant size.
const LARGEST_SIZED_BUFFER: u64 = 1 << 18;
/// With the integers and the global size, these have a bit each in a word.
const MOST_SIZED_BUFFERS: usize = 12;

/// A launch of a kernel.
pub(crate) struct Job<'a> {
    pub program: &'a Arc<Program>,
    pub index: usize,
    pub kernel: &'a Kernel,
    pub outline: &'a Outline,
    pub launch: &'a Launch<'a>,
    pub local: [u64; 3],
}

/// What every variant assumes, as it changes what code is right or changes seldom.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Facts {
    pub grid: Grid,
    pub args: SmallVec<[ArgFact; 8]>,
    /// Which of the outline's integers are 64 bits wide, but would fit an `i32` with room to spare.
    pub narrow_integers: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ArgFact {
    Nothing,
    /// A pointer or an image whose extent is known, as in [`Op::Buffer`], and the image's format.
    Memory {
        class: u16,
        small: bool,
        format: u64,
    },
    /// A `local` pointer to at most this many bytes.
    Local(u64),
    Sampler(u64),
}

/// What a tuned variant assumes besides: the outline's integers, the sizes of small buffers and the global size, where
/// they hold still.
pub(crate) type Constants = SmallVec<[Option<u64>; 12]>;

impl Job<'_> {
    pub fn items(&self) -> u64 {
        self.launch.range.global.iter().fold(1, |items, &size| items.saturating_mul(size))
    }

    pub fn read(&self, offset: u32, bytes: u8) -> u64 {
        let mut word = [0; 8];
        word[..bytes.into()].copy_from_slice(&self.launch.arguments[offset as usize..][..bytes.into()]);
        u64::from_le_bytes(word)
    }

    pub fn sample(&self) -> Sample<'_> {
        let NdRange { offset, global, .. } = self.launch.range;
        Sample {
            offset,
            global,
            local: self.local,
            arguments: self.launch.arguments,
            threads: self.program.settings.threads as u64,
        }
    }

    /// With `is_general`, only what the code cannot do without, so that nearly any launch has the same facts.
    pub fn facts(&self, is_general: bool) -> Facts {
        let mut args: SmallVec<[ArgFact; 8]> = SmallVec::with_capacity(self.kernel.args.len());
        args.extend(self.kernel.args.iter().map(|arg| match arg.kind {
            ArgKind::Local => {
                ArgFact::Local(self.read(arg.offset, 8).next_power_of_two().max(if is_general { 1 << 16 } else { 64 }))
            }
            ArgKind::Sampler => ArgFact::Sampler(self.read(arg.offset, 8)),
            _ => ArgFact::Nothing,
        }));
        for (extent, class) in self.launch.extents.iter().zip(classes(self.launch.extents, is_general)) {
            let small = (extent.bytes.len() as u64) < Op::SMALL_OBJECT;
            args[extent.arg as usize] = ArgFact::Memory { class, small, format: extent.format };
        }
        let is_narrow = |&(offset, bytes): &(u32, u8)| {
            bytes == 8 && !is_general && (self.read(offset, 8) as i64).unsigned_abs() < SMALL_IDS
        };
        let narrow_integers =
            self.outline.integers.iter().rev().fold(0, |bits, integer| bits << 1 | u64::from(is_narrow(integer)));
        Facts { grid: self.grid(is_general), args, narrow_integers }
    }

    /// The values that [`Constants`] are about, but for those with a bit in `varying`.
    pub fn constants(&self, varying: u64) -> Constants {
        let integers = self.outline.integers.iter().map(|&(offset, bytes)| self.read(offset, bytes));
        let sizes = self.launch.extents.iter().take(MOST_SIZED_BUFFERS).map(|extent| {
            Some(self.reach(extent))
                .filter(|&bytes| bytes <= LARGEST_SIZED_BUFFER && bytes == extent.bytes.len() as u64)
        });
        let values = integers.map(Some).chain(sizes).chain(self.launch.range.global.map(Some));
        values.zip(0..).map(|(value, bit)| value.filter(|_| varying >> bit & 1 == 0)).collect()
    }

    /// Where an argument's size is among the [`Constants`].
    pub fn size_position(&self, arg: usize) -> Option<usize> {
        let position =
            self.launch.extents.iter().take(MOST_SIZED_BUFFERS).position(|extent| extent.arg as usize == arg)?;
        Some(self.outline.integers.len() + position)
    }

    /// How many bytes follow where an argument points.
    pub fn reach(&self, extent: &Extent) -> u64 {
        let arg = &self.kernel.args[extent.arg as usize];
        let start = if let ArgKind::Image(_) = arg.kind { extent.bytes.start as u64 } else { self.read(arg.offset, 8) };
        (extent.bytes.end as u64).saturating_sub(start)
    }

    fn grid(&self, is_general: bool) -> Grid {
        let NdRange { dimensions, offset, global, .. } = self.launch.range;
        let is_uniform = (0..3).all(|axis| self.local[axis] == 1 || global[axis] % self.local[axis] == 0);
        let local =
            (self.outline.observes_group && is_uniform && !is_general).then(|| self.local.map(|size| size as u32));
        let items = self.local.iter().product::<u64>();
        let capacity = match local {
            Some(_) => items,
            // Private memory is kept for as many work-items as this, so it is not always the limit.
            None if items <= 256 && self.outline.observes_group => 256,
            None => MAX_GROUP_SIZE,
        };
        Grid {
            dimensions: dimensions as u8,
            small_ids: (0..3).all(|axis| offset[axis].saturating_add(global[axis]) <= SMALL_IDS),
            zero_offset: offset == [0; 3] && !is_general,
            global: None,
            local,
            group_capacity: capacity as u32,
        }
    }
}

/// Numbers extents so that those that overlap, even through others, have the same number.
fn classes(extents: &[Extent], all_overlap: bool) -> SmallVec<[u16; 8]> {
    let mut classes: SmallVec<[u16; 8]> =
        (0..extents.len() as u16).map(|class| if all_overlap { 0 } else { class }).collect();
    for (later, a) in extents.iter().enumerate() {
        for (earlier, b) in extents[..later].iter().enumerate() {
            if a.bytes.start < b.bytes.end && b.bytes.start < a.bytes.end {
                let (from, to) = (classes[later], classes[earlier]);
                classes.iter_mut().filter(|class| **class == from).for_each(|class| *class = to);
            }
        }
    }
    classes
}

/// A local size that divides the global one: long rows of whole vectors, in groups enough to keep the threads busy.
pub(crate) fn choose_local_size(range: &NdRange, threads: usize) -> [u64; 3] {
    const LARGEST: u64 = 256;
    let items = range.global.iter().fold(1u64, |items, &size| items.saturating_mul(size));
    let mut room = (items / (4 * threads as u64)).clamp(16, LARGEST);
    range.global.map(|global| {
        let power_of_two = 1 << global.trailing_zeros().min(room.ilog2());
        let size =
            if power_of_two >= 16 { power_of_two } else { (1..=room).rfind(|size| global % size == 0).unwrap_or(1) };
        room /= size;
        size
    })
}
