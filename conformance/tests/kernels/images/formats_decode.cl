//> launch k 1
//> image 2d BGRA UNORM_INT8 1x1 uchar 0 51 255 102
//> buffer float 0*8 -> 1 0.2 0 0.4 0*4 within 1e-7
//> launch k 1
//> image 2d RGB UNORM_SHORT_565 1x1 ushort 0xf81f
//> buffer float 0*8 -> 1 0 1 1 0 0 0 1
//> launch k 1
//> image 2d RA SNORM_INT16 1x1 short -32768 32767
//> buffer float 0*8 -> -1 0 0 1 0*4
//> launch k 1
//> image 2d LUMINANCE HALF_FLOAT 1x1 half 2.5
//> buffer float 0*8 -> 2.5*3 1 0 0 0 1
//> launch k 1
//> image 2d sRGBA UNORM_INT8 1x1 uchar 0 188 255 51
//> buffer float 0*8 -> 0 0.502886 1 0.2 0*4 within 1e-5
constant sampler_t bordered = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

kernel void k(read_only image2d_t image, global float4 *out) {
    out[0] = read_imagef(image, bordered, (int2)(0, 0));
    out[1] = read_imagef(image, bordered, (int2)(-1, 0));
}
