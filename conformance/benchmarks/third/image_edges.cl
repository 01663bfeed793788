// Sobel's operator on the brightness of a float image.
//> large w=1024 h=768
//> small w=128 h=96
//> launch w h local 8 8
//> image RGBA FLOAT w h
//> out-image R FLOAT w h
constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
float brightness(read_only image2d_t in, int x, int y) {
    return dot(read_imagef(in, edge, (int2)(x, y)), (float4)(0.3f, 0.59f, 0.11f, 0));
}
kernel void k(read_only image2d_t in, write_only image2d_t out) {
    int x = get_global_id(0), y = get_global_id(1);
    float2 slope = 0;
    for (int i = -1; i <= 1; i++) {
        float2 ends = (float2)(brightness(in, x + 1, y + i) - brightness(in, x - 1, y + i), brightness(in, x + i, y + 1) - brightness(in, x + i, y - 1));
        slope += i ? ends : 2 * ends;
    }
    write_imagef(out, (int2)(x, y), (float4)length(slope));
}
