//! The memory of a program's `global` and `constant` variables, which all its variants share.

use std::ops::Range;

use jetcl_ir::{GlobalId, Module, SecondaryMap, Space};
use jetcl_vectorize::SLACK;
use memmap2::{MmapMut, MmapRaw};

use crate::Error;

pub(crate) struct Variables {
    addresses: SecondaryMap<GlobalId, u64>,
    _memory: Option<MmapRaw>,
}

impl Variables {
    pub fn new(module: &Module) -> Result<Variables, Error> {
        let variables = || module.globals.iter().filter(|(_, global)| global.space != Space::Local);
        let room = variables().map(|(_, global)| global.size.saturating_add(u64::from(global.align).max(64)));
        let Some(bytes) = room.reduce(u64::saturating_add) else {
            return Ok(Variables { addresses: SecondaryMap::new(), _memory: None });
        };
        let too_large =
            |_| Error::TooLarge(format!("the program's variables need {bytes} bytes, which cannot be allocated"));
        let mut memory = MmapMut::map_anon(bytes.saturating_add(2 * SLACK) as usize).map_err(too_large)?;
        let (start, mut addresses) = (memory.as_ptr() as u64, SecondaryMap::new());
        let mut next = start + SLACK;
        for (id, global) in variables() {
            addresses[id] = next.next_multiple_of(u64::from(global.align).max(64));
            next = addresses[id] + global.size;
        }
        for (id, global) in variables() {
            let bytes = &mut memory[(addresses[id] - start) as usize..];
            bytes[..global.initial.len()].copy_from_slice(&global.initial);
            for relocation in &global.relocations {
                let address = addresses[relocation.target].wrapping_add_signed(relocation.addend);
                bytes[relocation.offset as usize..][..8].copy_from_slice(&address.to_ne_bytes());
            }
        }
        Ok(Variables { addresses, _memory: Some(memory.into()) })
    }

    pub fn ranges<'a>(&'a self, module: &'a Module) -> impl Iterator<Item = Range<usize>> + 'a {
        let variables = module.globals.iter().filter(|(_, global)| global.space != Space::Local);
        variables.map(|(id, global)| self.address(id) as usize..(self.address(id) + global.size) as usize)
    }

    pub fn address(&self, global: GlobalId) -> u64 {
        self.addresses[global]
    }
}
