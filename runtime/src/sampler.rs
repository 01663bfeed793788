//! Samplers.

use std::sync::Arc;

use opencl_sys as cl;

use crate::context::Context;
use crate::handle::Handle;

pub struct Sampler {
    pub handle: Handle,
    pub context: Arc<Context>,
    pub is_normalized: bool,
    /// A `CL_ADDRESS_*`.
    pub addressing: u32,
    /// A `CL_FILTER_*`.
    pub filter: u32,
    /// The `CL_FILTER_*` between the levels of an image.
    pub level_filter: u32,
    /// The least and the greatest level of detail.
    pub detail: [f32; 2],
    /// The application's property list.
    pub properties: Vec<u64>,
}

impl Sampler {
    /// The `CLK_*` bits that a kernel would spell it with, and those that `image_sampling.cl` adds for levels.
    pub fn bits(&self) -> u64 {
        let addressing = match self.addressing {
            cl::CL_ADDRESS_CLAMP_TO_EDGE => 2,
            cl::CL_ADDRESS_CLAMP => 4,
            cl::CL_ADDRESS_REPEAT => 6,
            cl::CL_ADDRESS_MIRRORED_REPEAT => 8,
            _ => 0,
        };
        let filter = if self.filter == cl::CL_FILTER_LINEAR { 0x20 } else { 0x10 };
        let level_filter = if self.level_filter == cl::CL_FILTER_LINEAR { 0x40 } else { 0 };
        let [least, greatest] = self.detail.map(|detail| ((detail * 256.0) as u64).min(0xfff));
        u64::from(self.is_normalized) | addressing | filter | level_filter | least << 8 | (0xfff - greatest) << 20
    }
}
