//! The memory behind buffers, images and shared allocations.
//!
//! Every allocation is padded, so that a kernel's small overrun harms nothing, and large ones lie between guards.

use std::alloc::Layout;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;

use crate::Error;
use crate::system::pages::{GRANULE, HUGE_PAGE, Pages};

/// That of `long16`, the largest type.
pub const ALIGNMENT: usize = 128;
const PADDING: usize = 512;
/// Smaller allocations come from the heap: a mapping costs system calls, and a process may have only so many.
const SMALLEST_MAPPING: usize = 256 << 10;
/// Buffers that start at the same offset in their pages compete for the same cache sets. This step moves successive
/// ones apart in the first-level cache and, within huge pages, in the second.
const STAGGER_STEP: usize = 4096 + 5 * ALIGNMENT;
const STAGGER_POSITIONS: usize = 13;
/// Freed mappings are kept for reuse, as faulting pages in takes several times longer than filling them.
const SPARE_BYTES: usize = 256 << 20;
const SPARE_COUNT: usize = 16;

/// Oldest first. Only ever tried: a fork may leave it locked.
static SPARE: Mutex<Vec<Pages>> = Mutex::new(Vec::new());

/// Memory whose first contents are arbitrary.
pub struct Allocation {
    address: usize,
    source: Source,
}

enum Source {
    Heap { start: usize, layout: Layout },
    Mapping(Option<Pages>),
}

impl Allocation {
    /// `align` is a power of two.
    pub fn new(bytes: usize, align: usize) -> Result<Allocation, Error> {
        let align = align.max(ALIGNMENT);
        let padded = bytes.checked_add(align + 2 * PADDING).filter(|&padded| padded < isize::MAX as usize / 2);
        let padded = padded.ok_or(Error::OutOfMemory(bytes))?;
        let (start, source) = if padded < SMALLEST_MAPPING {
            // Aligning by hand keeps to the allocator's fast path.
            let layout = Layout::array::<u8>(padded).map_err(|_| Error::OutOfMemory(bytes))?;
            // SAFETY: the layout is not empty.
            match unsafe { std::alloc::alloc(layout) } as usize {
                0 => return Err(Error::OutOfMemory(bytes)),
                start => (start, Source::Heap { start, layout }),
            }
        } else {
            static MADE: AtomicUsize = AtomicUsize::new(0);
            let pages = mapping(padded + STAGGER_POSITIONS * STAGGER_STEP)?;
            let stagger = MADE.fetch_add(1, Ordering::Relaxed) % STAGGER_POSITIONS * STAGGER_STEP;
            (pages.start() as usize + stagger, Source::Mapping(Some(pages)))
        };
        Ok(Allocation { address: (start + PADDING).next_multiple_of(align), source })
    }

    pub fn address(&self) -> usize {
        self.address
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        match &mut self.source {
            // SAFETY: this is what `alloc` gave for this layout.
            Source::Heap { start, layout } => unsafe { std::alloc::dealloc(*start as *mut u8, *layout) },
            Source::Mapping(pages) => pages.take().into_iter().for_each(keep_for_reuse),
        }
    }
}

fn mapping(bytes: usize) -> Result<Pages, Error> {
    let is_huge = bytes >= HUGE_PAGE;
    // The last huge page is completed only where that wastes little.
    let whole = bytes.next_multiple_of(HUGE_PAGE);
    let bytes = if is_huge && whole - bytes <= bytes / 4 { whole } else { bytes.next_multiple_of(GRANULE) };
    if let Some(mut spare) = SPARE.try_lock()
        && let Some(index) = spare.iter().rposition(|pages| pages.bytes() == bytes)
    {
        return Ok(spare.remove(index));
    }
    let pages = Pages::new(bytes, if is_huge { HUGE_PAGE } else { GRANULE })?;
    if is_huge {
        pages.prefer_huge_pages();
    }
    Ok(pages)
}

fn keep_for_reuse(mut pages: Pages) {
    if pages.bytes() > SPARE_BYTES {
        return;
    }
    // Offering small pages back costs more than the little memory is worth.
    if pages.bytes() >= 4 * HUGE_PAGE {
        pages.offer_back();
    }
    let Some(mut spare) = SPARE.try_lock() else { return };
    spare.push(pages);
    while spare.len() > SPARE_COUNT || spare.iter().map(Pages::bytes).sum::<usize>() > SPARE_BYTES {
        spare.remove(0);
    }
}
