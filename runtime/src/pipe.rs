//! Pipes. Only kernels touch one, through `kernel-stdlib/cl/pipe.cl`, which declares the same header.

use crate::Error;
use crate::allocation::ALIGNMENT;
use crate::memory::Storage;

/// The start of a pipe's memory. Its packets follow, `ALIGNMENT` bytes in.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Pipe {
    pub packet_bytes: u32,
    pub max_packets: u32,
    /// How many packets have ever been reserved for writing, and for reading.
    counts: [u64; 2],
}

impl Pipe {
    pub fn new(packet_bytes: u32, max_packets: u32) -> Pipe {
        Pipe { packet_bytes, max_packets, counts: [0; 2] }
    }

    pub fn bytes(&self) -> usize {
        ALIGNMENT + self.packet_bytes as usize * self.max_packets as usize
    }

    pub(crate) fn allocate(&self) -> Result<Storage, Error> {
        let storage = Storage::allocate(self.bytes())?;
        // SAFETY: the storage is new, aligned, and larger than the header.
        unsafe { (storage.address() as *mut Pipe).write(*self) };
        Ok(storage)
    }
}
