//> has the whole group in step
//> lacks store.local
kernel void k(global const float *in, global float *out) {
    local float t[256];
    uint l = get_local_id(0);
    t[l] = in[get_global_id(0)];
    for (uint s = 128; s; s /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < s) t[l] += t[l + s];
    }
    if (l == 0) out[get_group_id(0)] = t[0];
}
