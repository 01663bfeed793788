// Gives each key its rank in its bucket of the group, and keeps each bucket's highest.
//> large n=1048576
//> small n=8192
//> launch n local 256
//> in uint n 0 4294967296
//> out uint 64
//> out uint 64
kernel void k(global const uint *keys, global uint *totals, global uint *fullest) {
    local uint counts[64];
    uint l = get_local_id(0), bucket = keys[get_global_id(0)] >> 26;
    if (l < 64) counts[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint rank = atomic_inc(&counts[bucket]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (rank + 1 == counts[bucket]) {
        atomic_add(&totals[bucket], rank + 1);
        atomic_max(&fullest[bucket], rank);
    }
}
