// Finds the nearest of some 256-bit descriptors.
//> large n=8192 m=1024
//> small n=256 m=128
//> launch n local 128
//> in uint 8*n 0 4294967296
//> in uint 8*m 0 4294967296
//> out int n
//> value int m
kernel void k(global const uint8 *queries, global const uint8 *known, global int *out, int count) {
    uint8 q = queries[get_global_id(0)];
    int least = 257, best = -1;
    for (int i = 0; i < count; i++) {
        uint8 bits = popcount(q ^ known[i]);
        uint4 four = bits.lo + bits.hi;
        int distance = four.x + four.y + four.z + four.w;
        if (distance < least) least = distance, best = i;
    }
    out[get_global_id(0)] = best;
}
