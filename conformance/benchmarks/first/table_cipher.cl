// Ten rounds of a cipher in the manner of AES, with a table of bytes.
//> large n=131072
//> small n=2048
//> launch n local 128
//> in uchar 16*n 0 256
//> in uchar 256 0 256
//> in uchar 176 0 256
//> out uchar 16*n
uchar twice(uchar x) { return x << 1 ^ (x >> 7) * 0x1b; }
kernel void k(global const uchar *in, constant uchar *box, constant uchar *keys, global uchar *out) {
    size_t id = get_global_id(0);
    uchar state[16], t[16];
    for (int i = 0; i < 16; i++) state[i] = in[16 * id + i] ^ keys[i];
    for (int round = 1; round <= 10; round++) {
        for (int i = 0; i < 16; i++) t[i] = box[state[(i + 4 * (i % 4)) % 16]];
        for (int c = 0; c < 16; c += 4) {
            uchar all = t[c] ^ t[c + 1] ^ t[c + 2] ^ t[c + 3];
            for (int r = 0; r < 4; r++)
                state[c + r] = t[c + r] ^ all ^ twice(t[c + r] ^ t[c + (r + 1) % 4]) ^ keys[16 * round + c + r];
        }
    }
    for (int i = 0; i < 16; i++) out[16 * id + i] = state[i];
}
