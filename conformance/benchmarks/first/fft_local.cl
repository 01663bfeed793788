// Transforms of 512 points in local memory.
//> large n=1024
//> small n=16
//> launch 256*n local 256
//> in float 1024*n -1 1
//> out float 1024*n
kernel void k(global const float2 *in, global float2 *out) {
    local float2 t[512];
    int l = get_local_id(0), base = get_group_id(0) * 512;
    t[l] = in[base + l];
    t[l + 256] = in[base + l + 256];
    for (int p = 1; p < 512; p *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int j = l & (p - 1);
        float angle = -M_PI_F * j / p, c = cos(angle), s = sin(angle);
        float2 a = t[l], b = t[l + 256];
        b = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);
        barrier(CLK_LOCAL_MEM_FENCE);
        t[2 * l - j] = a + b;
        t[2 * l - j + p] = a - b;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[base + l] = t[l];
    out[base + l + 256] = t[l + 256];
}
