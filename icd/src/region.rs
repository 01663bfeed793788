//! Checks the ranges and boxes that commands name, in arithmetic that cannot wrap.

use std::sync::Arc;

use jetcl_runtime::memory::Memory;
use jetcl_runtime::transfer::{Pitched, Place, Transfer};
use opencl_sys::*;

use crate::error::{ApiResult, OrRefuse, require};
use crate::ffi::{BytesThenSize, HostPointer};
use crate::memory::HostAccess;

/// Three sizes or coordinates, or null.
pub(crate) type Triple<'a> = Option<&'a [usize; 3]>;

/// A box within some memory, in bytes.
pub(crate) struct Rectangle {
    offset: usize,
    /// Of the byte after its last.
    end: usize,
    pitches: [usize; 2],
}

pub(crate) fn read_region(region: Triple<'_>) -> ApiResult<[usize; 3]> {
    region.copied().filter(|region| !region.contains(&0)).or_refuse(CL_INVALID_VALUE, "the region is NULL or empty")
}

impl Rectangle {
    /// A pitch of 0 stands for the least possible.
    pub(crate) fn new(origin: Triple<'_>, region: [usize; 3], [row, slice]: [usize; 2]) -> ApiResult<Rectangle> {
        let origin = *origin.or_refuse(CL_INVALID_VALUE, "an origin is NULL")?;
        let row = if row == 0 { region[0] } else { row };
        let least_slice = row.checked_mul(region[1]).or_refuse(CL_INVALID_VALUE, "the region is too large")?;
        let slice = if slice == 0 { least_slice } else { slice };
        require(row >= region[0] && slice >= least_slice, CL_INVALID_VALUE, "a pitch is smaller than the region")?;
        let offset_of = |[x, y, z]: [usize; 3]| x.checked_add(y.checked_mul(row)?)?.checked_add(z.checked_mul(slice)?);
        let span = offset_of([region[0], region[1] - 1, region[2] - 1]);
        let bounds = offset_of(origin).and_then(|offset| Some((offset, offset.checked_add(span?)?)));
        let (offset, end) = bounds.or_refuse(CL_INVALID_VALUE, "the region ends beyond the address space")?;
        Ok(Rectangle { offset, end, pitches: [row, slice] })
    }

    /// As the commands on rectangles of buffers have it, where slices are whole rows apart.
    pub(crate) fn of_whole_rows(origin: Triple<'_>, region: [usize; 3], pitches: [usize; 2]) -> ApiResult<Rectangle> {
        let rectangle = Rectangle::new(origin, region, pitches)?;
        let [row, slice] = rectangle.pitches;
        require(slice.is_multiple_of(row), CL_INVALID_VALUE, "the slice pitch is not a multiple of the row pitch")?;
        Ok(rectangle)
    }

    pub(crate) fn range(offset: usize, size: usize) -> ApiResult<Rectangle> {
        let end = offset.checked_add(size).or_refuse(CL_INVALID_VALUE, "the range ends beyond the address space")?;
        Ok(Rectangle { offset, end, pitches: [size; 2] })
    }

    pub(crate) fn in_buffer(&self, buffer: Arc<Memory>) -> ApiResult<Place> {
        require(self.end <= buffer.size, CL_INVALID_VALUE, "the region ends beyond the buffer")?;
        let at = Pitched { address: buffer.address() + self.offset, pitches: self.pitches };
        // SAFETY: the box has just been found to lie in the buffer.
        Ok(unsafe { Place::new(at, Some(buffer)) })
    }

    pub(crate) fn on_host(&self, host: HostPointer) -> ApiResult<Place> {
        host.place(self.offset, self.pitches)
    }
}

/// A read of `object` by the host, or a write to it.
pub(crate) fn host_transfer(access: HostAccess, object: Place, host: Place, region: [usize; 3]) -> Transfer {
    match access {
        HostAccess::Read => Transfer::copy(object, host, region),
        HostAccess::Write => Transfer::copy(host, object, region),
    }
}

/// A copy between boxes that may not overlap.
pub(crate) fn disjoint_copy(source: Place, target: Place, region: [usize; 3]) -> ApiResult<Transfer> {
    require(!overlap(source.at(), target.at(), region), CL_MEM_COPY_OVERLAP, "the source and the target overlap")?;
    Ok(Transfer::copy(source, target, region))
}

/// Boxes with the same pitches overlap if the distance between them is also one between two bytes of a box.
fn overlap(one: Pitched, other: Pitched, [bytes, rows, slices]: [usize; 3]) -> bool {
    // What is left of a distance after the nearest whole numbers of steps, below `count`.
    let remainders = |distance: usize, step: usize, count: usize| {
        let steps = distance.checked_div(step).unwrap_or(0);
        [steps, steps + 1].map(|steps| distance.abs_diff(steps.min(count - 1) * step))
    };
    let [row, slice] = one.pitches;
    let within_slice = remainders(one.address.abs_diff(other.address), slice, slices);
    let is_comparable = (rows == 1 || other.pitches[0] == row) && (slices == 1 || other.pitches[1] == slice);
    is_comparable && within_slice.into_iter().flat_map(|rest| remainders(rest, row, rows)).any(|rest| rest < bytes)
}

/// A fill of `size` bytes, whose start the caller has numbered `start` for the sake of alignment.
pub(crate) fn pattern_fill(pattern: &BytesThenSize, target: Place, start: usize, size: usize) -> ApiResult<Transfer> {
    let pattern = pattern.0.bytes().filter(|pattern| pattern.len().is_power_of_two() && pattern.len() <= 128);
    let pattern = pattern.or_refuse(CL_INVALID_VALUE, "the pattern is NULL, or not of a type's size")?;
    let is_aligned = start.is_multiple_of(pattern.len()) && size.is_multiple_of(pattern.len());
    require(is_aligned, CL_INVALID_VALUE, "the start or the size is not a multiple of the pattern's size")?;
    Ok(Transfer::fill(pattern, target, [size, 1, 1]))
}
