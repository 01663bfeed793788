// An edge-keeping blur of a one-channel float image.
//> large w=640 h=480
//> small w=64 h=48
//> launch w h
//> image R FLOAT w h
//> out-image R FLOAT w h
//> value int 3
kernel void k(read_only image2d_t in, write_only image2d_t out, int radius) {
    const sampler_t mirror = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    int x = get_global_id(0), y = get_global_id(1);
    float middle = read_imagef(in, mirror, (int2)(x, y)).x, sum = 0, total = 0;
    for (int j = -radius; j <= radius; j++)
        for (int i = -radius; i <= radius; i++) {
            float p = read_imagef(in, mirror, (float2)(x + i + 0.5f, y + j + 0.5f)).x;
            float weight = exp(-(i * i + j * j) / 8.0f - (p - middle) * (p - middle) * 12);
            sum += weight * p;
            total += weight;
        }
    write_imagef(out, (int2)(x, y), (float4)(sum / total));
}
