// Haar's transform of 512 samples per group, a level per barrier.
//> large n=2097152
//> small n=16384
//> launch n/2 local 256
//> in float n -1 1
//> out float n
//> local 2048
kernel void k(global const float *in, global float *out, local float *t) {
    uint l = get_local_id(0), half_size = get_local_size(0), base = 2 * half_size * get_group_id(0);
    t[l] = in[base + l];
    t[half_size + l] = in[base + half_size + l];
    for (uint active = half_size; active; active /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        float a = 0, b = 0;
        if (l < active) a = t[2 * l], b = t[2 * l + 1];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < active) t[l] = (a + b) * M_SQRT1_2_F, out[base + active + l] = (a - b) * M_SQRT1_2_F;
    }
    if (l == 0) out[base] = t[0];
}
