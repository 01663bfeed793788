//! Memory objects. All of them are host memory, so mapping one copies nothing.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::Error;
use crate::allocation::{ALIGNMENT, Allocation};
use crate::context::Context;
use crate::handle::{Destructors, Handle};
use crate::image::{Image, Shape};
use crate::pipe::Pipe;

pub struct Memory {
    /// First, so that they run while the handle and the storage are still there.
    pub destructors: Destructors,
    pub handle: Handle,
    pub context: Arc<Context>,
    pub flags: u64,
    /// The application's property list.
    pub properties: Vec<u64>,
    pub kind: Kind,
    pub storage: Storage,
    pub size: usize,
    /// The address that each outstanding map gave.
    mappings: Mutex<Vec<usize>>,
}

pub enum Kind {
    Buffer,
    Image(Image),
    Pipe(Pipe),
}

pub enum Storage {
    Owned(Allocation),
    /// The application's memory, at this address.
    Host(usize),
    /// A part of another object.
    View {
        parent: Arc<Memory>,
        offset: usize,
    },
}

/// What the application says of a new object, whatever its kind.
pub struct Creation {
    pub context: Arc<Context>,
    pub flags: u64,
    pub properties: Vec<u64>,
}

impl Storage {
    pub fn allocate(bytes: usize) -> Result<Storage, Error> {
        Allocation::new(bytes, ALIGNMENT).map(Storage::Owned)
    }

    pub(crate) fn address(&self) -> usize {
        match self {
            Storage::Owned(allocation) => allocation.address(),
            Storage::Host(address) => *address,
            Storage::View { parent, offset } => parent.address() + offset,
        }
    }
}

impl Memory {
    pub fn new_buffer(creation: Creation, storage: Storage, size: usize) -> Arc<Memory> {
        Memory::new(creation, Kind::Buffer, storage, size)
    }

    pub fn new_image(creation: Creation, storage: Storage, shape: Shape) -> Arc<Memory> {
        let size = shape.bytes();
        Memory::new(creation, Kind::Image(Image::new(shape, storage.address())), storage, size)
    }

    pub fn new_pipe(creation: Creation, pipe: Pipe) -> Result<Arc<Memory>, Error> {
        Ok(Memory::new(creation, Kind::Pipe(pipe), pipe.allocate()?, pipe.bytes()))
    }

    fn new(
        Creation { context, flags, properties }: Creation,
        kind: Kind,
        storage: Storage,
        size: usize,
    ) -> Arc<Memory> {
        let (destructors, handle, mappings) = Default::default();
        Arc::new(Memory { destructors, handle, context, flags, properties, kind, storage, size, mappings })
    }

    pub fn address(&self) -> usize {
        self.storage.address()
    }

    pub fn bytes(&self) -> Range<usize> {
        self.address()..self.address() + self.size
    }

    pub fn is_buffer(&self) -> bool {
        matches!(self.kind, Kind::Buffer)
    }

    pub fn image(&self) -> Option<&Image> {
        match &self.kind {
            Kind::Image(image) => Some(image),
            _ => None,
        }
    }

    pub fn parent(&self) -> Option<&Arc<Memory>> {
        match &self.storage {
            Storage::View { parent, .. } => Some(parent),
            _ => None,
        }
    }

    pub fn map_count(&self) -> usize {
        self.mappings.lock().len()
    }

    pub fn note_mapped(&self, address: usize) {
        self.mappings.lock().push(address);
    }

    /// Gives false if no outstanding map gave this address.
    pub fn note_unmapped(&self, address: usize) -> bool {
        let mut mappings = self.mappings.lock();
        mappings.iter().rposition(|&mapped| mapped == address).map(|index| mappings.remove(index)).is_some()
    }
}
