//! Copies and fills of boxes of bytes. Every read, write, copy and fill command is one of these.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use smallvec::SmallVec;

use crate::Error;
use crate::context::Context;
use crate::memory::Memory;
use crate::queue::{Queue, Request};
use crate::system::arch::copy_past_cache;
use crate::work::{Failure, Work, run_alone};

/// Long rows are cut into units of this size, which is a multiple of every pattern's.
const PIECE_BYTES: usize = 64 << 10;
/// What one thread moves within its second-level cache.
const BYTES_PER_NANOSECOND: usize = 32;
const NANOSECONDS_PER_ROW: usize = 4;
/// A transfer of this size would push its own start out of the last-level cache.
const LEAST_STREAMED_BYTES: usize = 16 << 20;
/// Shorter runs are not worth the fence that ends a streaming copy.
const LEAST_STREAMED_RUN: usize = 4096;
/// A fill copies from this much of its pattern, repeated, which stays in the first-level cache.
const TILE_BYTES: usize = 16 << 10;

/// The corner of a box, and the bytes from one row and from one slice to the next.
#[derive(Clone, Copy)]
pub struct Pitched {
    pub address: usize,
    pub pitches: [usize; 2],
}

/// One side of a transfer, with the object that it lies in.
pub struct Place {
    at: Pitched,
    _owner: Option<Arc<Memory>>,
}

pub struct Transfer {
    source: Source,
    target: Place,
    /// Bytes in a row, rows in a slice, and slices.
    region: [usize; 3],
}

enum Source {
    Place(Place),
    Pattern(SmallVec<[u8; 16]>),
}

impl Pitched {
    /// For a box that is a single row.
    pub fn linear(address: usize) -> Pitched {
        Pitched { address, pitches: [0; 2] }
    }

    fn offset(&self, [byte, row, slice]: [usize; 3]) -> *mut u8 {
        (self.address + byte + row * self.pitches[0] + slice * self.pitches[1]) as *mut u8
    }
}

impl Place {
    /// # Safety
    ///
    /// The box that a transfer covers from `at` lies in `owner`, or stays valid for as long as the transfer may run.
    pub unsafe fn new(at: Pitched, owner: Option<Arc<Memory>>) -> Place {
        Place { at, _owner: owner }
    }

    pub fn at(&self) -> Pitched {
        self.at
    }

    /// For a box with one row in each slice, the same bytes as the rows of one slice.
    pub fn with_slices_as_rows(mut self) -> Place {
        self.at.pitches[0] = self.at.pitches[1];
        self
    }
}

impl Transfer {
    pub fn copy(source: Place, target: Place, region: [usize; 3]) -> Transfer {
        Transfer { source: Source::Place(source), target, region }.with_rows_joined()
    }

    /// The pattern's size is a power of two up to 128 that divides a row's.
    pub fn fill(pattern: &[u8], target: Place, region: [usize; 3]) -> Transfer {
        Transfer { source: Source::Pattern(pattern.into()), target, region }.with_rows_joined()
    }

    /// Runs outside any queue, with the device's threads if it is large.
    pub fn run_now(self, context: &Arc<Context>) -> Result<(), Error> {
        if self.is_short() {
            return run_alone(&self).map_err(|_| Error::CommandFailed);
        }
        let command_type = opencl_sys::CL_COMMAND_WRITE_BUFFER;
        let request = Request { command_type, wait_for: &[], is_blocking: true, wants_event: false };
        Queue::new(context.clone(), context.devices[0].clone(), 0, Vec::new()).enqueue(self, &request).map(drop)
    }

    /// Makes one long row of rows, and then slices, that lie end to end on both sides.
    fn with_rows_joined(mut self) -> Transfer {
        for axis in [1, 2] {
            let is_tight = |place: &Place| place.at.pitches[axis - 1] == self.region[0];
            let is_source_tight = match &self.source {
                Source::Place(source) => is_tight(source),
                Source::Pattern(_) => true,
            };
            if self.region[axis] > 1 && !(is_source_tight && is_tight(&self.target)) {
                break;
            }
            self.region[0] *= std::mem::replace(&mut self.region[axis], 1);
        }
        self
    }

    fn bytes(&self) -> usize {
        self.region.iter().product()
    }

    /// Calls `action` with the corner and length of each run of bytes in the units that `next` gives.
    fn each_run(&self, next: &mut dyn FnMut() -> Option<Range<u64>>, mut action: impl FnMut([usize; 3], usize)) {
        let [row_bytes, rows, _] = self.region;
        let pieces = row_bytes.div_ceil(PIECE_BYTES);
        while let Some(units) = next() {
            let (mut unit, end) = (units.start as usize, units.end as usize);
            while unit < end {
                let (row, piece) = (unit / pieces, unit % pieces);
                let count = (pieces - piece).min(end - unit);
                let start = piece * PIECE_BYTES;
                action([start, row % rows, row / rows], (count * PIECE_BYTES).min(row_bytes - start));
                unit += count;
            }
        }
    }

    /// # Safety
    ///
    /// `source` can be read for `bytes`, and `target` is a part of the transfer's.
    unsafe fn write(&self, source: *const u8, target: *mut u8, bytes: usize) {
        let is_apart = (source as usize).abs_diff(target as usize) >= bytes;
        // SAFETY: the caller vouches for both ranges. An application may read a buffer into its own memory.
        unsafe {
            if is_apart && bytes >= LEAST_STREAMED_RUN && self.bytes() >= LEAST_STREAMED_BYTES {
                copy_past_cache(source, target, bytes);
            } else if source != target {
                source.copy_to(target, bytes);
            }
        }
    }
}

impl Work for Transfer {
    fn name(&self) -> &str {
        if matches!(self.source, Source::Pattern(_)) { "fill" } else { "copy" }
    }

    fn units(&self) -> u64 {
        (self.region[0].div_ceil(PIECE_BYTES) * self.region[1] * self.region[2]) as u64
    }

    fn expected_time(&self) -> Option<Duration> {
        let rows = self.region[1] * self.region[2];
        Some(Duration::from_nanos((self.bytes() / BYTES_PER_NANOSECOND + rows * NANOSECONDS_PER_ROW) as u64))
    }

    fn run(&self, next: &mut dyn FnMut() -> Option<Range<u64>>) -> Result<(), Failure> {
        match &self.source {
            Source::Place(source) => self.each_run(next, |corner, bytes| {
                // SAFETY: the run is in the box, which whoever made the places vouched for.
                unsafe { self.write(source.at.offset(corner), self.target.at.offset(corner), bytes) }
            }),
            Source::Pattern(pattern) => {
                let tile = pattern.repeat(self.region[0].clamp(pattern.len(), TILE_BYTES) / pattern.len());
                self.each_run(next, |corner, bytes| {
                    for start in (0..bytes).step_by(tile.len()) {
                        let target = self.target.at.offset(corner).wrapping_add(start);
                        // SAFETY: as above, and no more than the tile is read.
                        unsafe { self.write(tile.as_ptr(), target, tile.len().min(bytes - start)) }
                    }
                });
            }
        }
        Ok(())
    }
}
