// Halves an image with linear filtering, and applies a gamma curve.
//> large w=960 h=540
//> small w=96 h=64
//> launch w h
//> image RGBA UNORM_INT8 2*w 2*h
//> out-image RGBA UNORM_INT8 w h
//> value float 0.8
//> tolerance 0 0.01
constant sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
kernel void k(read_only image2d_t in, write_only image2d_t out, float gamma) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 p = read_imagef(in, linear, convert_float2(2 * at + 1));
    write_imagef(out, at, (float4)(powr(p.xyz, gamma), p.w));
}
