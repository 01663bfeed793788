// Harris's corner measure over a 5x5 window of an image.
//> large w=640 h=480
//> small w=64 h=48
//> launch w h
//> image R UNORM_INT8 w h
//> out float w*h
//> tolerance 0.001
constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
float grey(read_only image2d_t image, int x, int y) { return read_imagef(image, edge, (int2)(x, y)).x; }
kernel void k(read_only image2d_t image, global float *response) {
    int cx = get_global_id(0), cy = get_global_id(1);
    float3 m = 0;
    for (int y = cy - 2; y <= cy + 2; y++)
        for (int x = cx - 2; x <= cx + 2; x++) {
            float dx = grey(image, x + 1, y) - grey(image, x - 1, y), dy = grey(image, x, y + 1) - grey(image, x, y - 1);
            m += (float3)(dx * dx, dy * dy, dx * dy);
        }
    response[cy * get_image_width(image) + cx] = m.x * m.y - m.z * m.z - 0.04f * (m.x + m.y) * (m.x + m.y);
}
