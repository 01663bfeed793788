// Encrypts 64 bytes per work-item with ChaCha20's block function.
//> large n=65536
//> small n=1024
//> launch n
//> in uint 16 0 4294967296
//> in uint 16*n 0 4294967296
//> out uint 16*n
void quarter(uint *x, int a, int b, int c, int d) {
    x[a] += x[b], x[d] = rotate(x[d] ^ x[a], 16u);
    x[c] += x[d], x[b] = rotate(x[b] ^ x[c], 12u);
    x[a] += x[b], x[d] = rotate(x[d] ^ x[a], 8u);
    x[c] += x[d], x[b] = rotate(x[b] ^ x[c], 7u);
}
kernel void k(constant uint *key, global const uint *in, global uint *out) {
    uint id = get_global_id(0), start[16], x[16];
    for (int i = 0; i < 16; i++) x[i] = start[i] = i == 12 ? id : key[i];
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 4; i++) quarter(x, i, 4 + i, 8 + i, 12 + i);
        for (int i = 0; i < 4; i++) quarter(x, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
    }
    for (int i = 0; i < 16; i++) out[16 * id + i] = in[16 * id + i] ^ (x[i] + start[i]);
}
