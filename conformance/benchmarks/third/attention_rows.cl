// Attention over 64 keys of 32 features, with a running softmax.
//> large n=8192
//> small n=256
//> launch n local 64
//> in float 32*n -1 1
//> in float 2048 -1 1
//> in float 2048 -1 1
//> out float 32*n
//> value int 64
kernel void k(global const float *queries, global const float *keys, global const float *values, global float *out, int count) {
    int id = get_global_id(0);
    float q[32], sum[32], top = -INFINITY, total = 0;
    for (int f = 0; f < 32; f++) q[f] = queries[32 * id + f], sum[f] = 0;
    for (int j = 0; j < count; j++) {
        float score = 0;
        for (int f = 0; f < 32; f++) score += q[f] * keys[32 * j + f];
        float higher = fmax(top, score), fade = exp(top - higher), weight = exp(score - higher);
        for (int f = 0; f < 32; f++) sum[f] = sum[f] * fade + weight * values[32 * j + f];
        total = total * fade + weight;
        top = higher;
    }
    for (int f = 0; f < 32; f++) out[32 * id + f] = sum[f] / total;
}
