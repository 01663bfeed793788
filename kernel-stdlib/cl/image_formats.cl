// Loads and stores one pixel of an image, whatever its format.
//
// An image is the address of an ImageLevel for each of its levels. `layout` is a constant in each variant of a kernel, so
// all that tests it folds away:
//
//   bits 0-31    for each component of a colour, 8 bits: its offset in the pixel, in bits
//   bits 32-55   for each component, 6 bits: its width, or 0 if the format lacks it
//   bits 56-58   the logarithm of the pixel's size in bytes
//   bits 59-61   the encoding, as below
//   bit 62       whether alpha reads as 1 although it is stored
//   bit 63       whether an offset may need more than 31 bits
//
// A colour travels as a uint4, which holds the bits of floats unless the format is an integer one.

#define INLINE static __attribute__((always_inline))

#define UNORM 0
#define SRGB 1
#define SNORM 2
#define FLOATING 3
#define SIGNED_INTEGER 4
#define UNSIGNED_INTEGER 5

#define OFFSET(layout, component) ((uint)(layout >> 8 * component) & 255)
#define WIDTH(layout, component) ((uint)(layout >> (32 + 6 * component)) & 63)
#define LOG_BYTES(layout) ((uint)(layout >> 56) & 7)
#define ENCODING(layout) ((uint)(layout >> 59) & 7)
#define IGNORES_ALPHA(layout) (layout >> 62 & 1)
#define IS_LARGE(layout) (layout >> 63)

// The runtime's `Descriptor`. The layers of an array are its slices.
typedef struct {
    ulong layout;
    global uchar *pixels;
    int width, height, slices, level_count;
    long row_pitch, slice_pitch;
    int order, channel_type;
} ImageLevel;

// Gathers are cheaper with 32-bit offsets, and consecutive pixels are easier to see in 64-bit ones.
INLINE global uchar *pixel_address(ulong layout, constant ImageLevel *level, int x, int y, int z, bool is_scattered) {
    if (is_scattered && !IS_LARGE(layout))
        return level->pixels + (z * (int)level->slice_pitch + y * (int)level->row_pitch + (x << LOG_BYTES(layout)));
    return level->pixels + z * level->slice_pitch + y * level->row_pitch + ((long)x << LOG_BYTES(layout));
}

INLINE uint4 load_pixel(ulong layout, global const uchar *pixel) {
    global const uint *words = (global const uint *)pixel;
    uint4 bits = 0;
    if (LOG_BYTES(layout) == 0) bits.x = *pixel;
    else if (LOG_BYTES(layout) == 1) bits.x = *(global const ushort *)pixel;
    else bits.x = words[0];
    if (LOG_BYTES(layout) >= 3) bits.y = words[1];
    if (LOG_BYTES(layout) == 4) bits.zw = (uint2)(words[2], words[3]);
    return bits;
}

INLINE void store_pixel(ulong layout, global uchar *pixel, uint4 bits) {
    global uint *words = (global uint *)pixel;
    if (LOG_BYTES(layout) == 0) *pixel = bits.x;
    else if (LOG_BYTES(layout) == 1) *(global ushort *)pixel = bits.x;
    else if (LOG_BYTES(layout) == 2) *words = bits.x;
    else if (LOG_BYTES(layout) == 3) words[0] = bits.x, words[1] = bits.y;
    else words[0] = bits.x, words[1] = bits.y, words[2] = bits.z, words[3] = bits.w;
}

INLINE float from_srgb(float value) {
    return value <= 0.04045f ? value / 12.92f : half_powr((value + 0.055f) / 1.055f, 2.4f);
}

INLINE float to_srgb(float value) {
    return value < 0.0031308f ? 12.92f * value : 1.055f * half_powr(value, 1.0f / 2.4f) - 0.055f;
}

// Multiplying by the reciprocal is within the 1.5 ulp allowed, and gives exactly 1 at every width in use.
INLINE uint decode_component(ulong layout, uint4 pixel, int component) {
    uint offset = OFFSET(layout, component), width = WIDTH(layout, component), encoding = ENCODING(layout);
    if (width == 0) return component < 3 ? 0 : encoding >= SIGNED_INTEGER ? 1 : as_uint(1.0f);
    uint word = offset < 32 ? pixel.x : offset < 64 ? pixel.y : offset < 96 ? pixel.z : pixel.w;
    uint ones = UINT_MAX >> (32 - width), bits = word >> (offset & 31) & ones;
    if (encoding <= SRGB) {
        float value = (int)bits * (1.0f / (int)ones);
        return as_uint(encoding == SRGB && component < 3 ? from_srgb(value) : value);
    }
    if (encoding == FLOATING) return width == 16 ? as_uint(__builtin_jetcl_htof(bits)) : bits;
    if (encoding == UNSIGNED_INTEGER) return bits;
    int extended = (int)(word << (32 - width - (offset & 31))) >> (32 - width);
    if (encoding == SIGNED_INTEGER) return extended;
    return as_uint(__builtin_jetcl_fmax(extended * (1.0f / (int)(ones / 2)), -1.0f));
}

// The component's bits in their places in the pixel.
INLINE uint4 encode_component(ulong layout, uint bits, int component) {
    uint offset = OFFSET(layout, component), width = WIDTH(layout, component), encoding = ENCODING(layout);
    // An intensity or a luminance stands for several components, and is written from the first.
    if (width == 0 || component > 0 && WIDTH(layout, 0) != 0 && offset == OFFSET(layout, 0)) return 0;
    uint ones = UINT_MAX >> (32 - width);
    int most = ones / 2;
    float value = as_float(bits);
    if (encoding <= SRGB) {
        value = value > 0.0f ? (value < 1.0f ? value : 1.0f) : 0.0f;
        if (encoding == SRGB && component < 3) value = to_srgb(value);
        bits = (int)rint(value * (int)ones);
    } else if (encoding == SNORM) {
        bits = clamp((int)rint(value * most), -most, most) & ones;
    } else if (encoding == FLOATING) {
        if (width == 16) bits = __builtin_jetcl_ftoh(value);
    } else {
        bits = encoding == SIGNED_INTEGER ? clamp((int)bits, ~most, most) & ones : min(bits, ones);
    }
    bits <<= offset & 31;
    uint word = offset / 32;
    return (uint4)(word == 0 ? bits : 0, word == 1 ? bits : 0, word == 2 ? bits : 0, word == 3 ? bits : 0);
}

INLINE bool is_in_image(constant ImageLevel *level, int x, int y, int z, int axes) {
    return ((uint)x < (uint)level->width) & (axes < 2 | (uint)y < (uint)level->height) &
           (axes < 3 | (uint)z < (uint)level->slices);
}

// Gives the border's colour unless `is_inside`.
INLINE uint4 read_pixel(ulong layout, global const uchar *address, bool is_inside) {
    uint4 pixel = 0;
    if (is_inside) pixel = load_pixel(layout, address);
    uint alpha = IGNORES_ALPHA(layout) ? as_uint(1.0f) : decode_component(layout, pixel, 3);
    return (uint4)(decode_component(layout, pixel, 0), decode_component(layout, pixel, 1),
                   decode_component(layout, pixel, 2), alpha);
}

// A write outside the image is undefined, and is dropped.
INLINE void write_pixel(ulong layout, constant ImageLevel *level, int3 at, int axes, uint4 color) {
    uint4 pixel = encode_component(layout, color.x, 0) | encode_component(layout, color.y, 1) |
                  encode_component(layout, color.z, 2) | encode_component(layout, color.w, 3);
    if (is_in_image(level, at.x, at.y, at.z, axes))
        store_pixel(layout, pixel_address(layout, level, at.x, at.y, at.z, false), pixel);
}
