// Sorts each group by four bits, one bit and one scan at a time.
//> large n=524288
//> small n=4096
//> launch n local 128
//> in uint n 0 65536
//> out uint n
kernel void k(global const uint *in, global uint *out) {
    local uint keys[128], sums[256];
    uint l = get_local_id(0), key = in[get_global_id(0)];
    sums[l] = 0;
    for (int bit = 0; bit < 4; bit++) {
        uint is_zero = ~key >> bit & 1;
        sums[128 + l] = is_zero;
        for (int d = 1; d < 128; d <<= 1) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint t = sums[128 + l] + sums[128 + l - d];
            barrier(CLK_LOCAL_MEM_FENCE);
            sums[128 + l] = t;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        keys[is_zero ? sums[128 + l] - 1 : sums[255] + l - sums[128 + l]] = key;
        barrier(CLK_LOCAL_MEM_FENCE);
        key = keys[l];
    }
    out[get_global_id(0)] = key;
}
