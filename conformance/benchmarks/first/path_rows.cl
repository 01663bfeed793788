// The cheapest path down a grid, a row per barrier, in groups of 1024.
//> large n=65536
//> small n=2048
//> launch n local 1024
//> in int 64*n 0 10
//> out int n
//> local 4096
//> value int 64
kernel void k(global const int *wall, global int *out, local int *cost, int rows) {
    int l = get_local_id(0), last = get_local_size(0) - 1, x = get_global_id(0), n = get_global_size(0), mine = wall[x];
    for (int row = 1; row < rows; row++) {
        cost[l] = mine;
        barrier(CLK_LOCAL_MEM_FENCE);
        mine = min(min(cost[max(l - 1, 0)], cost[min(l + 1, last)]), mine) + wall[row * n + x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[x] = mine;
}
