// Each work-item colours one pixel by how soon its point leaves the Mandelbrot set.
kernel void mandelbrot(global uchar4 *picture, float2 center, float pixel_size, int most_steps) {
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0), height = get_global_size(1);
    float2 c = center + pixel_size * (float2)(x - width / 2, y - height / 2), z = 0;
    int steps = 0;
    for (; steps < most_steps && dot(z, z) < 256; steps++) z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;

    float shade = 0.35f * sqrt(steps + 4 - log2(log2(dot(z, z))));
    float3 color = steps < most_steps ? 127.5f + 127.5f * cos(shade + (float3)(3.0f, 3.6f, 4.1f)) : (float3)0;
    picture[y * width + x] = (uchar4)(convert_uchar3(color), 255);
}
