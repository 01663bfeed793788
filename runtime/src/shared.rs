//! Allocations that the application knows by address: shared virtual memory and unified shared memory.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::RwLock;

use crate::Error;
use crate::allocation::Allocation;
use crate::device::Device;

/// A context's allocations.
#[derive(Default)]
pub struct SharedMemory(RwLock<BTreeMap<usize, Arc<SharedAllocation>>>);

pub struct SharedAllocation {
    pub bytes: Range<usize>,
    /// Absent for shared virtual memory.
    pub unified: Option<Unified>,
    _allocation: Allocation,
}

/// What the application asked of unified shared memory. All of its kinds are the same memory here.
pub struct Unified {
    pub kind: u32,
    pub flags: u64,
    pub device: Option<Arc<Device>>,
}

impl SharedMemory {
    pub fn allocate(&self, bytes: usize, align: usize, unified: Option<Unified>) -> Result<usize, Error> {
        let allocation = Allocation::new(bytes, align)?;
        let start = allocation.address();
        let shared = SharedAllocation { bytes: start..start + bytes, unified, _allocation: allocation };
        self.0.write().insert(start, Arc::new(shared));
        Ok(start)
    }

    /// Frees the allocation that starts at an address, once the launches that were given it are done.
    pub fn free(&self, address: usize) -> Option<Arc<SharedAllocation>> {
        self.0.write().remove(&address)
    }

    /// The allocation that holds an address.
    pub fn find(&self, address: usize) -> Option<Arc<SharedAllocation>> {
        let allocations = self.0.read();
        let (_, allocation) = allocations.range(..=address).next_back()?;
        allocation.bytes.contains(&address).then(|| allocation.clone())
    }
}
