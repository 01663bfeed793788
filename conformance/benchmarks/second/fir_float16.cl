// A filter of 24 taps, sixteen samples per work-item.
//> large n=1048576
//> small n=16384
//> launch n/16
//> in float n+32 -1 1
//> in float 24 -1 1
//> out float n
//> value int 24
kernel void k(global const float *in, constant float *taps, global float16 *out, int count) {
    size_t id = get_global_id(0);
    float16 sum = 0;
    for (int i = 0; i < count; i++) sum += taps[i] * vload16(id, in + i);
    out[id] = sum;
}
