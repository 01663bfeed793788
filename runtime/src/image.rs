//! The layout of images, and the descriptors through which kernels see them.
//!
//! Every image is a stack of slices of rows. The layers of an array are its slices, even if each has only one row.

use opencl_sys as cl;

use crate::format::Format;
use crate::transfer::Pitched;

/// The most pixels along an axis of a 1D or 2D image.
pub const MAX_SIZE_2D: usize = 16384;
pub const MAX_SIZE_3D: usize = 2048;
pub const MAX_LAYERS: usize = 2048;
pub const MAX_BUFFER_PIXELS: usize = 1 << 27;

#[derive(Clone, Copy)]
pub struct Shape {
    /// A `CL_MEM_OBJECT_IMAGE*`.
    pub image_type: u32,
    pub format: Format,
    /// Pixels in a row, rows in a slice, and slices.
    pub size: [usize; 3],
    /// The bytes from one row, and from one slice, of the first level to the next.
    pub pitches: [usize; 2],
    /// As the application gave it: 0 and 1 both mean that there is one level.
    pub mip_levels: u32,
}

pub struct Image {
    pub shape: Shape,
    /// One for each level, the largest first.
    pub levels: Box<[Descriptor]>,
}

/// One level of an image. `kernel-stdlib` declares the same structure.
#[repr(C)]
pub struct Descriptor {
    /// What kernels are specialised on: the format's layout, and [`IS_LARGE`].
    pub(crate) layout: u64,
    pub pixels: usize,
    pub size: [u32; 3],
    pub level_count: u32,
    pub pitches: [usize; 2],
    pub format: Format,
}

/// Set for an image in which an offset may not fit 31 bits.
const IS_LARGE: u64 = 1 << 63;

impl Shape {
    /// The pitches of pixels that lie side by side.
    pub fn tight_pitches(format: Format, size: [usize; 3]) -> [usize; 2] {
        let row = size[0] * format.pixel_bytes();
        [row, row * size[1]]
    }

    pub fn bytes(&self) -> usize {
        self.levels().map(|(size, pitches)| size[2] * pitches[1]).sum()
    }

    /// The size and pitches of each level.
    fn levels(&self) -> impl Iterator<Item = ([usize; 3], [usize; 2])> {
        (0..self.mip_levels.max(1)).map(|level| {
            let mut size = self.size.map(|length| (length >> level).max(1));
            if self.image_type != cl::CL_MEM_OBJECT_IMAGE3D {
                size[2] = self.size[2];
            }
            (size, if level == 0 { self.pitches } else { Shape::tight_pitches(self.format, size) })
        })
    }
}

impl Image {
    pub(crate) fn new(shape: Shape, mut address: usize) -> Image {
        let layout = shape.format.layout() | if shape.bytes() > i32::MAX as usize { IS_LARGE } else { 0 };
        let describe = |(size, pitches): ([usize; 3], [usize; 2])| {
            let pixels = address;
            address += size[2] * pitches[1];
            let (size, level_count) = (size.map(|length| length as u32), shape.mip_levels.max(1));
            Descriptor { layout, format: shape.format, pixels, size, level_count, pitches }
        };
        Image { shape, levels: shape.levels().map(describe).collect() }
    }
}

impl Descriptor {
    /// The place of the pixel with a column, row and slice.
    pub fn at(&self, [column, row, slice]: [usize; 3]) -> Pitched {
        let offset = column * self.format.pixel_bytes() + row * self.pitches[0] + slice * self.pitches[1];
        Pitched { address: self.pixels + offset, pitches: self.pitches }
    }
}
