// Shortest paths within blocks of 32 x 32, with a barrier per pivot.
//> large n=1024
//> small n=128
//> launch n n local 32 32
//> in int n*n 1 1000
//> out int n*n
//> value int n
kernel void k(global const int *in, global int *out, int n) {
    local int d[32][32];
    int x = get_local_id(0), y = get_local_id(1), at = get_global_id(1) * n + get_global_id(0);
    d[y][x] = in[at];
    for (int pivot = 0; pivot < 32; pivot++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int through = d[y][pivot] + d[pivot][x];
        if (through < d[y][x]) d[y][x] = through;
    }
    out[at] = d[y][x];
}
