//> launch k 128 local 64
//> buffer int 0..128
//> buffer int 0 0 -> 2016 6112
kernel void k(global const int *values, global int *sums) {
    local int part[64];
    size_t me = get_local_id(0);
    part[me] = values[get_global_id(0)];
    for (size_t gap = get_local_size(0) / 2; gap > 0; gap /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < gap) part[me] += part[me + gap];
    }
    if (me == 0) sums[get_group_id(0)] = part[0];
}
