// A padded 3x3 depthwise convolution with stride 2 and a clipped rectifier, channels last.
//> large n=112 c=96
//> small n=14 c=32
//> launch c n/2 n/2
//> in float n*n*c -1 1
//> in float 9*c -1 1
//> in float c -1 1
//> out float n*n*c/4
//> value int n
//> value int c
//> tolerance 0.0001
kernel void k(global const float *in, global const float *weights, global const float *bias, global float *out, int n, int channels) {
    int c = get_global_id(0), x = get_global_id(1), y = get_global_id(2);
    float sum = bias[c];
    for (int dy = 0; dy < 3; dy++)
        for (int dx = 0; dx < 3; dx++) {
            int row = 2 * y + dy - 1, column = 2 * x + dx - 1;
            if (row < 0 || row >= n || column < 0 || column >= n) continue;
            sum += in[(row * n + column) * channels + c] * weights[(dy * 3 + dx) * channels + c];
        }
    out[(y * (n / 2) + x) * channels + c] = clamp(sum, 0.0f, 6.0f);
}
