// Each work-item sorts its own 24 numbers.
//> large n=16384
//> small n=256
//> launch n
//> in float 24*n 0 1
//> out float 24*n
kernel void k(global const float *in, global float *out) {
    float own[24];
    for (int i = 0; i < 24; i++) {
        float x = in[24 * get_global_id(0) + i];
        int j = i;
        for (; j > 0 && own[j - 1] > x; j--) own[j] = own[j - 1];
        own[j] = x;
    }
    for (int i = 0; i < 24; i++) out[24 * get_global_id(0) + i] = own[i];
}
