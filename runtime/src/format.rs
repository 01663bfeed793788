//! Image formats: which exist, which are supported, and how a colour becomes a pixel.

use opencl_sys as cl;
use smallvec::SmallVec;

/// A channel order and a channel type, by their `CL_*` numbers, which the `CLK_*` ones in kernels equal.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub order: u32,
    pub channel_type: u32,
}

/// Each order that is supported, with the component of a colour that each of its channels holds.
const ORDERS: [(u32, &[usize]); 16] = [
    (cl::CL_R, &[0]),
    (cl::CL_A, &[3]),
    (cl::CL_RG, &[0, 1]),
    (cl::CL_RA, &[0, 3]),
    (cl::CL_RGB, &[0, 1, 2]),
    (cl::CL_RGBx, &[0, 1, 2]),
    (cl::CL_RGBA, &[0, 1, 2, 3]),
    (cl::CL_BGRA, &[2, 1, 0, 3]),
    (cl::CL_ARGB, &[3, 0, 1, 2]),
    (cl::CL_ABGR, &[3, 2, 1, 0]),
    (cl::CL_INTENSITY, &[0]),
    (cl::CL_LUMINANCE, &[0]),
    (cl::CL_DEPTH, &[0]),
    (cl::CL_sRGBA, &[0, 1, 2, 3]),
    (cl::CL_sBGRA, &[2, 1, 0, 3]),
    (cl::CL_sRGBx, &[0, 1, 2, 3]),
];

/// Orders that the specification names, and that no image here can have.
const OTHER_ORDERS: [u32; 3] = [cl::CL_Rx, cl::CL_RGx, cl::CL_sRGB];

#[derive(Clone, Copy)]
enum Encoding {
    Snorm(usize),
    Unorm(usize),
    Signed(usize),
    Unsigned(usize),
    Float(usize),
    /// Normalised fields of these widths in one word, the first highest.
    Packed(usize, &'static [u32]),
}

const TYPES: [(u32, Encoding); 16] = [
    (cl::CL_SNORM_INT8, Encoding::Snorm(1)),
    (cl::CL_SNORM_INT16, Encoding::Snorm(2)),
    (cl::CL_UNORM_INT8, Encoding::Unorm(1)),
    (cl::CL_UNORM_INT16, Encoding::Unorm(2)),
    (cl::CL_UNORM_SHORT_565, Encoding::Packed(2, &[5, 6, 5])),
    (cl::CL_UNORM_SHORT_555, Encoding::Packed(2, &[5, 5, 5])),
    (cl::CL_UNORM_INT_101010, Encoding::Packed(4, &[10, 10, 10])),
    (cl::CL_UNORM_INT_101010_2, Encoding::Packed(4, &[10, 10, 10, 2])),
    (cl::CL_SIGNED_INT8, Encoding::Signed(1)),
    (cl::CL_SIGNED_INT16, Encoding::Signed(2)),
    (cl::CL_SIGNED_INT32, Encoding::Signed(4)),
    (cl::CL_UNSIGNED_INT8, Encoding::Unsigned(1)),
    (cl::CL_UNSIGNED_INT16, Encoding::Unsigned(2)),
    (cl::CL_UNSIGNED_INT32, Encoding::Unsigned(4)),
    (cl::CL_HALF_FLOAT, Encoding::Float(2)),
    (cl::CL_FLOAT, Encoding::Float(4)),
];

impl Format {
    pub fn supported() -> impl Iterator<Item = Format> {
        let pairs = ORDERS.iter().flat_map(|&(order, _)| TYPES.map(|(channel_type, _)| Format { order, channel_type }));
        pairs.filter(|format| format.is_supported())
    }

    /// Whether the specification allows the pairing.
    pub fn is_valid(self) -> bool {
        match self.encoding() {
            Some(Encoding::Packed(_, [_, _, _])) => matches!(self.order, cl::CL_RGB | cl::CL_RGBx),
            Some(Encoding::Packed(..)) => self.order == cl::CL_RGBA,
            Some(_) => self.components().is_some() || OTHER_ORDERS.contains(&self.order),
            None => false,
        }
    }

    pub fn is_supported(self) -> bool {
        let Some(encoding) = self.encoding().filter(|_| self.is_valid() && self.components().is_some()) else {
            return false;
        };
        match self.order {
            cl::CL_RGB | cl::CL_RGBx => matches!(encoding, Encoding::Packed(..)),
            cl::CL_BGRA | cl::CL_ARGB | cl::CL_ABGR => self.pixel_bytes() == 4,
            cl::CL_INTENSITY | cl::CL_LUMINANCE => !matches!(encoding, Encoding::Signed(_) | Encoding::Unsigned(_)),
            cl::CL_DEPTH => matches!(encoding, Encoding::Unorm(2) | Encoding::Float(4)),
            _ if self.is_srgb() => matches!(encoding, Encoding::Unorm(1)),
            _ => true,
        }
    }

    pub fn is_srgb(self) -> bool {
        matches!(self.order, cl::CL_sRGBA | cl::CL_sBGRA | cl::CL_sRGBx)
    }

    /// The format is supported, here and below.
    pub fn pixel_bytes(self) -> usize {
        let (components, encoding) = self.parts();
        match encoding {
            Encoding::Packed(bytes, _) => bytes,
            _ => components.len() * encoding.bytes(),
        }
    }

    /// The pixel for a colour, whose components are the bits of floats or of integers as the format requires.
    pub fn encode(self, color: [u32; 4]) -> SmallVec<[u8; 16]> {
        let (components, encoding) = self.parts();
        let real = |component: usize| match f32::from_bits(color[component]) {
            linear if self.is_srgb() && component < 3 => to_srgb(linear),
            value => value,
        };
        let scaled = |component, least: f32, most: i64| {
            (real(component).clamp(least, 1.0) * most as f32).round_ties_even() as i64
        };
        let ones = |bits: usize| (1i64 << bits) - 1;
        let channel = |component: usize| match encoding {
            Encoding::Snorm(bytes) => scaled(component, -1.0, ones(8 * bytes - 1)),
            Encoding::Unorm(bytes) => scaled(component, 0.0, ones(8 * bytes)),
            Encoding::Signed(bytes) => {
                i64::from(color[component] as i32).clamp(!ones(8 * bytes - 1), ones(8 * bytes - 1))
            }
            Encoding::Unsigned(bytes) => i64::from(color[component]).min(ones(8 * bytes)),
            Encoding::Float(2) => half::f16::from_f32(real(component)).to_bits().into(),
            Encoding::Float(_) => color[component].into(),
            Encoding::Packed(_, widths) => (widths.iter().enumerate())
                .fold(0, |word, (field, &width)| word << width | scaled(field, 0.0, ones(width as usize))),
        };
        let bytes = components
            .iter()
            .flat_map(|&component| channel(component).to_le_bytes().into_iter().take(encoding.bytes()));
        bytes.take(self.pixel_bytes()).collect()
    }

    fn parts(self) -> (&'static [usize], Encoding) {
        self.components().zip(self.encoding()).expect("the format is supported")
    }

    fn components(self) -> Option<&'static [usize]> {
        ORDERS.iter().find(|(order, _)| *order == self.order).map(|(_, components)| *components)
    }

    fn encoding(self) -> Option<Encoding> {
        TYPES.iter().find(|(channel_type, _)| *channel_type == self.channel_type).map(|(_, encoding)| *encoding)
    }
}

impl Encoding {
    fn bytes(self) -> usize {
        use Encoding::{Float, Packed, Signed, Snorm, Unorm, Unsigned};
        let (Snorm(bytes) | Unorm(bytes) | Signed(bytes) | Unsigned(bytes) | Float(bytes) | Packed(bytes, _)) = self;
        bytes
    }
}

fn to_srgb(linear: f32) -> f32 {
    if linear < 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}
