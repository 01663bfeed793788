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

/// The bits of a pixel that hold one component of a colour.
#[derive(Clone, Copy)]
struct Field {
    component: usize,
    offset: u32,
    width: u32,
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
        let channel = |component: usize, width: u32| {
            let real = match f32::from_bits(color[component]) {
                linear if self.is_srgb() && component < 3 => to_srgb(linear),
                value => value,
            };
            let scaled = |least: f32, most: i64| (real.clamp(least, 1.0) * most as f32).round_ties_even() as i64;
            let ones = (1i64 << width) - 1;
            ones & match self.parts().1 {
                Encoding::Snorm(_) => scaled(-1.0, ones / 2),
                Encoding::Unorm(_) | Encoding::Packed(..) => scaled(0.0, ones),
                Encoding::Signed(_) => i64::from(color[component] as i32).clamp(!(ones / 2), ones / 2),
                Encoding::Unsigned(_) => i64::from(color[component]).min(ones),
                Encoding::Float(2) => half::f16::from_f32(real).to_bits().into(),
                Encoding::Float(_) => color[component].into(),
            }
        };
        let pixel: u128 =
            self.fields().map(|field| (channel(field.component, field.width) as u128) << field.offset).sum();
        pixel.to_le_bytes()[..self.pixel_bytes()].into()
    }

    /// The format as kernels see it. `kernel-stdlib/cl/image_formats.cl` says what the bits are.
    pub fn layout(self) -> u64 {
        let copies = match self.order {
            cl::CL_INTENSITY => 4,
            cl::CL_LUMINANCE => 3,
            _ => 1,
        };
        let spread = |field: Field| (0..copies).map(move |copy| Field { component: field.component + copy, ..field });
        let place = |field: Field| {
            u64::from(field.offset) << (8 * field.component) | u64::from(field.width) << (32 + 6 * field.component)
        };
        let encoding = match self.parts().1 {
            _ if self.is_srgb() => 1,
            Encoding::Unorm(_) | Encoding::Packed(..) => 0,
            Encoding::Snorm(_) => 2,
            Encoding::Float(_) => 3,
            Encoding::Signed(_) => 4,
            Encoding::Unsigned(_) => 5,
        };
        let fields: u64 = self.fields().flat_map(spread).map(place).sum();
        let ignores_alpha = self.order == cl::CL_sRGBx;
        fields | u64::from(self.pixel_bytes().ilog2()) << 56 | encoding << 59 | u64::from(ignores_alpha) << 62
    }

    fn fields(self) -> impl Iterator<Item = Field> {
        let (components, encoding) = self.parts();
        components.iter().enumerate().map(move |(channel, &component)| match encoding {
            Encoding::Packed(_, widths) => {
                Field { component, offset: widths[channel + 1..].iter().sum(), width: widths[channel] }
            }
            _ => {
                Field { component, offset: 8 * (channel * encoding.bytes()) as u32, width: 8 * encoding.bytes() as u32 }
            }
        })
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
