// A number-theoretic transform of 512 values in local memory, with Montgomery products.
//> large blocks=2048
//> small blocks=16
//> launch 256*blocks local 256
//> in uint 512*blocks 0 998244353
//> in uint 512 0 998244353
//> out uint 512*blocks
#define PRIME 998244353u
uint reduced(uint x) { return x >= PRIME ? x - PRIME : x; }
uint product(uint a, uint b) {
    ulong wide = (ulong)a * b;
    return reduced((wide + (ulong)((uint)wide * 998244351u) * PRIME) >> 32);
}
kernel void k(global const uint *in, global const uint *roots, global uint *out) {
    local uint x[512];
    uint t = get_local_id(0), base = 512 * get_group_id(0);
    x[t] = in[base + t];
    x[t + 256] = in[base + t + 256];
    for (uint span = 256, parts = 1; span > 0; span /= 2, parts *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint part = t / span, i = 2 * span * part + t % span;
        uint u = x[i], v = product(x[i + span], roots[parts + part]);
        x[i] = reduced(u + v);
        x[i + span] = reduced(u + PRIME - v);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[base + t] = x[t];
    out[base + t + 256] = x[t + 256];
}
