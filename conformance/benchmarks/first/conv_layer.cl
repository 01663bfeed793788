// A 3 x 3 convolution over 16 channels, with a rectifier.
//> large n=56 f=32
//> small n=14 f=8
//> launch n n f
//> in float 16*n*n -1 1
//> in float f*16*9 -1 1
//> out float f*n*n
//> value int n
//> value int 16
kernel void k(global const float *in, global const float *weights, global float *out, int n, int channels) {
    int x = get_global_id(0), y = get_global_id(1), f = get_global_id(2);
    float sum = 0;
    for (int c = 0; c < channels; c++)
        for (int dy = -1; dy <= 1; dy++)
            for (int dx = -1; dx <= 1; dx++) {
                int u = x + dx, v = y + dy;
                if (u >= 0 && u < n && v >= 0 && v < n)
                    sum += in[(c * n + v) * n + u] * weights[((f * channels + c) * 3 + dy + 1) * 3 + dx + 1];
            }
    out[(f * n + y) * n + x] = fmax(sum, 0.0f);
}
