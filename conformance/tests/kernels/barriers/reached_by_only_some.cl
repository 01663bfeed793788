// Undefined in OpenCL, and on a GPU it may hang. Here it ends, and the work-items that go on still see each other.
//> launch k 40 local 40
//> buffer int 0*40 -> 1..20 0 -1*20
kernel void k(global int *out) {
    local int tile[20];
    int me = get_local_id(0);
    out[me] = -1;
    if (me >= 20) return;
    tile[me] = me;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[me] = tile[(me + 1) % 20];
}
