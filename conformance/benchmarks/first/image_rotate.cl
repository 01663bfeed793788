// Turns a float image about its centre, with linear filtering.
//> large n=768
//> small n=96
//> launch n n local 16 16
//> image RGBA FLOAT n n
//> out-image RGBA FLOAT n n
//> value float 0.4
//> tolerance 0.01 0.001
constant sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
kernel void k(read_only image2d_t in, write_only image2d_t out, float angle) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 centre = convert_float2(get_image_dim(in)) / 2, d = convert_float2(at) - centre;
    float s = sin(angle), c = cos(angle);
    write_imagef(out, at, read_imagef(in, linear, centre + (float2)(d.x * c - d.y * s, d.x * s + d.y * c)));
}
