//! Anonymous memory between two guard regions, which costs only what is touched.

use crate::Error;

/// The size of each guard, and a multiple of every page size.
pub(crate) const GRANULE: usize = 64 << 10;
pub(crate) const HUGE_PAGE: usize = 2 << 20;

pub(crate) struct Pages {
    mapping: usize,
    mapping_bytes: usize,
    start: usize,
    bytes: usize,
}

impl Pages {
    /// At least `bytes` of zeros, at a multiple of `align`, which is at least [`GRANULE`].
    pub(crate) fn new(bytes: usize, align: usize) -> Result<Pages, Error> {
        let failure = Error::OutOfMemory(bytes);
        let Some(mapping_bytes) = bytes.checked_add(align + 2 * GRANULE) else { return Err(failure) };
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping disturbs nothing.
        let mapping = unsafe { libc::mmap(std::ptr::null_mut(), mapping_bytes, libc::PROT_NONE, flags, -1, 0) };
        if mapping == libc::MAP_FAILED {
            return Err(failure);
        }
        let start = (mapping as usize + 1).next_multiple_of(align);
        let pages = Pages { mapping: mapping as usize, mapping_bytes, start, bytes: bytes.next_multiple_of(GRANULE) };
        // SAFETY: the range lies within the new mapping.
        match unsafe { libc::mprotect(pages.start().cast(), pages.bytes, libc::PROT_READ | libc::PROT_WRITE) } {
            0 => Ok(pages),
            _ => Err(failure),
        }
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.start as *mut u8
    }

    pub(crate) fn end(&self) -> *mut u8 {
        (self.start + self.bytes) as *mut u8
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn prefer_huge_pages(&self) {
        // SAFETY: this advice changes no contents.
        unsafe { libc::madvise(self.start().cast(), self.bytes, libc::MADV_HUGEPAGE) };
    }

    /// Lets the system take the memory back if it runs short. Until written again, the contents are arbitrary.
    pub(crate) fn offer_back(&mut self) {
        // SAFETY: the pages are borrowed by nobody, and stay mapped.
        unsafe { libc::madvise(self.start().cast(), self.bytes, libc::MADV_FREE) };
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's own.
        unsafe { libc::munmap(self.mapping as *mut _, self.mapping_bytes) };
    }
}
