// Encrypts a block of eight bytes per work-item.
//> large n=262144
//> small n=4096
//> launch n
//> in uint 2*n 0 4294967296
//> in uint 4 0 4294967296
//> out uint 2*n
//> value int 32
kernel void k(global const uint2 *in, constant uint *key, global uint2 *out, int rounds) {
    uint2 v = in[get_global_id(0)];
    uint sum = 0;
    while (rounds--) {
        v.x += ((v.y << 4 ^ v.y >> 5) + v.y) ^ (sum + key[sum & 3]);
        sum += 0x9e3779b9;
        v.y += ((v.x << 4 ^ v.x >> 5) + v.x) ^ (sum + key[sum >> 11 & 3]);
    }
    out[get_global_id(0)] = v;
}
