// Addressing, filtering and the choice of a level, as the specification's chapter on them defines.
//
// A sampler is a constant in each variant of a kernel. Beyond its CLK_* bits, one that the host made has:
//
//   bit 6        whether to filter between levels
//   bits 8-19    the least level of detail, in 256ths
//   bits 20-31   the greatest, counted down from 4095
//
// `axes` is the number of coordinates that the sampler applies to. The layer of an array comes as `z`.

#define INLINE static __attribute__((always_inline))
#define ADDRESSING(sampler) (sampler & 14)

// Where a coordinate falls along one axis: in pixel `low`, or `fraction` of the way from there to pixel `high`.
typedef struct {
    int low, high;
    float fraction;
} ImageSpan;

// Only CLK_ADDRESS_CLAMP leaves an index outside the image, even for coordinates that are not finite.
INLINE int address_index(uint sampler, int index, int size) {
    if (ADDRESSING(sampler) == CLK_ADDRESS_CLAMP) return index;
    if (ADDRESSING(sampler) == CLK_ADDRESS_REPEAT) index += index < 0 ? size : index >= size ? -size : 0;
    return min(max(index, 0), size - 1);
}

INLINE ImageSpan locate_span(uint sampler, float position, int size) {
    if (ADDRESSING(sampler) == CLK_ADDRESS_REPEAT) position -= floor(position);
    if (ADDRESSING(sampler) == CLK_ADDRESS_MIRRORED_REPEAT) position = fabs(position - 2.0f * rint(0.5f * position));
    if (sampler & CLK_NORMALIZED_COORDS_TRUE) position *= size;
    if (sampler & CLK_FILTER_LINEAR) position -= 0.5f;
    float whole = floor(position);
    int index = whole;
    return (ImageSpan){address_index(sampler, index, size), address_index(sampler, index + 1, size), position - whole};
}

INLINE int address_layer(constant ImageLevel *level, int layer) { return min(max(layer, 0), level->slices - 1); }

// Reads at integer coordinates. Reading outside the image without an addressing mode gives the border's colour.
INLINE uint4 fetch_pixel(constant ImageLevel *image, uint sampler, int3 at, int axes, bool is_array) {
    bool is_clamped = ADDRESSING(sampler) != CLK_ADDRESS_NONE && ADDRESSING(sampler) != CLK_ADDRESS_CLAMP;
    if (is_clamped) {
        at.x = address_index(sampler, at.x, image->width);
        if (axes >= 2) at.y = address_index(sampler, at.y, image->height);
        if (axes == 3) at.z = address_index(sampler, at.z, image->slices);
    }
    if (is_array) at.z = address_layer(image, at.z);
    global uchar *address = pixel_address(image->layout, image, at.x, at.y, at.z, false);
    return read_pixel(image->layout, address, is_clamped || is_in_image(image, at.x, at.y, at.z, axes));
}

INLINE float4 read_tap(ulong layout, constant ImageLevel *level, uint sampler, int x, int y, int z, int axes) {
    bool is_inside = ADDRESSING(sampler) != CLK_ADDRESS_CLAMP || is_in_image(level, x, y, z, axes);
    return as_float4(read_pixel(layout, pixel_address(layout, level, x, y, z, true), is_inside));
}

INLINE float4 blend_colors(float4 low, float4 high, float fraction) {
    return fma(high, (float4)fraction, low * (1.0f - fraction));
}

INLINE float4 filter_row(ulong layout, constant ImageLevel *level, uint sampler, ImageSpan x, int y, int z, int axes) {
    float4 low = read_tap(layout, level, sampler, x.low, y, z, axes);
    if (!(sampler & CLK_FILTER_LINEAR)) return low;
    return blend_colors(low, read_tap(layout, level, sampler, x.high, y, z, axes), x.fraction);
}

INLINE float4 filter_slice(ulong layout, constant ImageLevel *level, uint sampler, ImageSpan x, ImageSpan y, int z,
                           int axes) {
    float4 low = filter_row(layout, level, sampler, x, axes < 2 ? 0 : y.low, z, axes);
    if (axes < 2 || !(sampler & CLK_FILTER_LINEAR)) return low;
    return blend_colors(low, filter_row(layout, level, sampler, x, y.high, z, axes), y.fraction);
}

INLINE uint4 sample_level(ulong layout, constant ImageLevel *level, uint sampler, float3 at, int axes, bool is_array) {
    ImageSpan x = locate_span(sampler, at.x, level->width), y = locate_span(sampler, at.y, level->height);
    ImageSpan z = locate_span(sampler, at.z, level->slices);
    int slice = axes == 3 ? z.low : is_array ? address_layer(level, rint(at.z)) : 0;
    float4 low = filter_slice(layout, level, sampler, x, y, slice, axes);
    if (axes < 3 || !(sampler & CLK_FILTER_LINEAR)) return as_uint4(low);
    return as_uint4(blend_colors(low, filter_slice(layout, level, sampler, x, y, z.high, axes), z.fraction));
}

INLINE constant ImageLevel *level_numbered(constant ImageLevel *image, int number) {
    return image + min(max(number, 0), image->level_count - 1);
}

INLINE uint4 sample_detail(constant ImageLevel *image, uint sampler, float3 at, float detail, int axes, bool is_array) {
    detail = fmin(fmax(detail, (sampler >> 8 & 4095) / 256.0f), (4095 - (sampler >> 20)) / 256.0f);
    bool is_blended = sampler & 64;
    int number = is_blended ? detail : ceil(detail - 0.5f);
    uint4 low = sample_level(image->layout, level_numbered(image, number), sampler, at, axes, is_array);
    if (!is_blended) return low;
    uint4 high = sample_level(image->layout, level_numbered(image, number + 1), sampler, at, axes, is_array);
    return as_uint4(blend_colors(as_float4(low), as_float4(high), detail - number));
}

// The level at which the longer of two steps, given in normalised coordinates, spans one pixel.
INLINE float detail_of_gradients(constant ImageLevel *image, float3 across, float3 down) {
    float3 size = (float3)(image->width, image->height, image->slices);
    return 0.5f * log2(fmax(dot(across * size, across * size), dot(down * size, down * size)));
}
