// The overloads of the image functions. `image_sampling.cl` and `image_formats.cl` do the work.

#define INLINE __attribute__((always_inline))
#define LEVELS(image) ((constant ImageLevel *)image)

// Coordinates of each width as x, y and z, with a layer as z.
#define AT_X(T, c) (T##3)(c, 0, 0)
#define AT_XY(T, c) (T##3)(c, 0)
#define AT_X_LAYER(T, c) (T##3)(c.x, 0, c.y)
#define AT_XYZ(T, c) c.xyz

// Each calls M with a suffix, a colour's type, and macros that turn a uint4 into that and back.
#define FOR_COLORS(M, ...)                                                                                             \
    M(f, float4, as_float4, as_uint4, __VA_ARGS__) M(i, int4, as_int4, as_uint4, __VA_ARGS__)                          \
    M(ui, uint4, as_uint4, as_uint4, __VA_ARGS__) M(h, half4, TO_HALVES, FROM_HALVES, __VA_ARGS__)
#define FOR_DEPTH(M, ...) M(f, float, TO_DEPTH, FROM_DEPTH, __VA_ARGS__)
#define TO_HALVES(bits) convert_half4(as_float4(bits))
#define FROM_HALVES(color) as_uint4(convert_float4(color))
#define TO_DEPTH(bits) as_float(bits.x)
#define FROM_DEPTH(depth) (uint4)as_uint(depth)

// Here and below, N is the width of the coordinates, and G and GRADIENT are the width and the reader of gradients.
#define PLAIN_ACCESS(suffix, Color, FROM_BITS, TO_BITS, Image, N, AT, axes, is_array)                                  \
    PLAIN_READ(read_only, suffix, Color, FROM_BITS, Image, N, AT, axes, is_array)                                      \
    PLAIN_READ(read_write, suffix, Color, FROM_BITS, Image, N, AT, axes, is_array)                                     \
    PLAIN_WRITE(write_only, suffix, Color, TO_BITS, Image, N, AT, axes, is_array)                                      \
    PLAIN_WRITE(read_write, suffix, Color, TO_BITS, Image, N, AT, axes, is_array)

#define PLAIN_READ(access, suffix, Color, FROM_BITS, Image, N, AT, axes, is_array)                                     \
    INLINE Color read_image##suffix(access Image image, int##N at) {                                                   \
        return FROM_BITS(fetch_pixel(LEVELS(image), CLK_ADDRESS_NONE, AT(int, at), axes, is_array));                   \
    }

#define PLAIN_WRITE(access, suffix, Color, TO_BITS, Image, N, AT, axes, is_array)                                      \
    INLINE void write_image##suffix(access Image image, int##N at, Color color) {                                      \
        write_pixel(LEVELS(image)->layout, LEVELS(image), AT(int, at), is_array ? 3 : axes, TO_BITS(color));           \
    }

#define SAMPLED_ACCESS(suffix, Color, FROM_BITS, TO_BITS, Image, N, AT, axes, is_array, G, GRADIENT)                   \
    INLINE Color read_image##suffix(read_only Image image, sampler_t sampler, int##N at) {                             \
        return FROM_BITS(fetch_pixel(LEVELS(image), (uint)sampler, AT(int, at), axes, is_array));                      \
    }                                                                                                                  \
    INLINE Color read_image##suffix(read_only Image image, sampler_t sampler, float##N at) {                           \
        constant ImageLevel *level = LEVELS(image);                                                                    \
        return FROM_BITS(sample_level(level->layout, level, (uint)sampler, AT(float, at), axes, is_array));            \
    }                                                                                                                  \
    INLINE Color read_image##suffix(read_only Image image, sampler_t sampler, float##N at, float detail) {             \
        return FROM_BITS(sample_detail(LEVELS(image), (uint)sampler, AT(float, at), detail, axes, is_array));          \
    }                                                                                                                  \
    INLINE Color read_image##suffix(read_only Image image, sampler_t sampler, float##N at, float##G across,            \
                                    float##G down) {                                                                   \
        float detail = detail_of_gradients(LEVELS(image), GRADIENT(float, across), GRADIENT(float, down));             \
        return read_image##suffix(image, sampler, at, detail);                                                         \
    }                                                                                                                  \
    INLINE void write_image##suffix(write_only Image image, int##N at, int level, Color color) {                       \
        constant ImageLevel *levels = LEVELS(image);                                                                   \
        write_pixel(levels->layout, level_numbered(levels, level), AT(int, at), is_array ? 3 : axes, TO_BITS(color));  \
    }

#define IMAGE(FOR_EACH, Image, N, AT, axes, is_array, G, GRADIENT)                                                     \
    FOR_EACH(PLAIN_ACCESS, Image, N, AT, axes, is_array)                                                               \
    FOR_EACH(SAMPLED_ACCESS, Image, N, AT, axes, is_array, G, GRADIENT)

FOR_COLORS(PLAIN_ACCESS, image1d_buffer_t, , AT_X, 1, false)
IMAGE(FOR_COLORS, image1d_t, , AT_X, 1, false, , AT_X)
IMAGE(FOR_COLORS, image1d_array_t, 2, AT_X_LAYER, 1, true, , AT_X)
IMAGE(FOR_COLORS, image2d_t, 2, AT_XY, 2, false, 2, AT_XY)
IMAGE(FOR_COLORS, image2d_array_t, 4, AT_XYZ, 2, true, 2, AT_XY)
IMAGE(FOR_COLORS, image3d_t, 4, AT_XYZ, 3, false, 4, AT_XYZ)
IMAGE(FOR_DEPTH, image2d_depth_t, 2, AT_XY, 2, false, 2, AT_XY)
IMAGE(FOR_DEPTH, image2d_array_depth_t, 4, AT_XYZ, 2, true, 2, AT_XY)

// Queries

#define QUERY(Image, Result, name, ...)                                                                                \
    QUERY_WITH(read_only Image, Result, name, __VA_ARGS__)                                                             \
    QUERY_WITH(write_only Image, Result, name, __VA_ARGS__)                                                            \
    QUERY_WITH(read_write Image, Result, name, __VA_ARGS__)
#define QUERY_WITH(Image, Result, name, ...)                                                                           \
    INLINE Result get_image_##name(Image image) {                                                                      \
        constant ImageLevel *level = LEVELS(image);                                                                    \
        return __VA_ARGS__;                                                                                            \
    }

#define FOR_2D(M, ...)                                                                                                 \
    M(image2d_t, __VA_ARGS__) M(image2d_array_t, __VA_ARGS__) M(image2d_depth_t, __VA_ARGS__)                          \
    M(image2d_array_depth_t, __VA_ARGS__)
#define FOR_IMAGES(M, ...)                                                                                             \
    M(image1d_t, __VA_ARGS__) M(image1d_buffer_t, __VA_ARGS__) M(image1d_array_t, __VA_ARGS__)                         \
    FOR_2D(M, __VA_ARGS__) M(image3d_t, __VA_ARGS__)

FOR_IMAGES(QUERY, int, width, level->width)
FOR_IMAGES(QUERY, int, channel_order, level->order)
FOR_IMAGES(QUERY, int, channel_data_type, level->channel_type)
FOR_IMAGES(QUERY, int, num_mip_levels, level->level_count)
FOR_2D(QUERY, int, height, level->height)
FOR_2D(QUERY, int2, dim, (int2)(level->width, level->height))
QUERY(image3d_t, int, height, level->height)
QUERY(image3d_t, int, depth, level->slices)
QUERY(image3d_t, int4, dim, (int4)(level->width, level->height, level->slices, 0))
QUERY(image1d_array_t, size_t, array_size, level->slices)
QUERY(image2d_array_t, size_t, array_size, level->slices)
QUERY(image2d_array_depth_t, size_t, array_size, level->slices)
