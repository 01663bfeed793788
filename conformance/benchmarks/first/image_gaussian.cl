// A 5 x 5 blur from one image to another.
//> large w=1024 h=768
//> small w=128 h=96
//> launch w h
//> image RGBA UNORM_INT8 w h
//> out-image RGBA UNORM_INT8 w h
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant float taps[5] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};
kernel void k(read_only image2d_t in, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int j = -2; j <= 2; j++)
        for (int i = -2; i <= 2; i++) sum += taps[j + 2] * taps[i + 2] * read_imagef(in, nearest, at + (int2)(i, j));
    write_imagef(out, at, sum);
}
