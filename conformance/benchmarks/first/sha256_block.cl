// SHA-256's compression of one block per work-item.
//> large n=131072
//> small n=2048
//> launch n local 64
//> in uint 16*n 0 4294967296
//> in uint 64 0 4294967296
//> out uint 8*n
#define ROR(x, n) rotate((x), 32u - (n))
kernel void k(global const uint *blocks, constant uint *round, global uint *digests) {
    uint id = get_global_id(0), w[64], s[8];
    for (int i = 0; i < 16; i++) w[i] = blocks[16 * id + i];
    for (int i = 16; i < 64; i++)
        w[i] = w[i - 16] + (ROR(w[i - 15], 7) ^ ROR(w[i - 15], 18) ^ w[i - 15] >> 3) + w[i - 7]
            + (ROR(w[i - 2], 17) ^ ROR(w[i - 2], 19) ^ w[i - 2] >> 10);
    for (int i = 0; i < 8; i++) s[i] = round[i];
    for (int i = 0; i < 64; i++) {
        uint t1 = s[7] + (ROR(s[4], 6) ^ ROR(s[4], 11) ^ ROR(s[4], 25)) + ((s[4] & s[5]) ^ (~s[4] & s[6])) + round[i] + w[i];
        uint t2 = (ROR(s[0], 2) ^ ROR(s[0], 13) ^ ROR(s[0], 22)) + ((s[0] & s[1]) ^ (s[0] & s[2]) ^ (s[1] & s[2]));
        for (int j = 7; j > 0; j--) s[j] = s[j - 1];
        s[4] += t1;
        s[0] = t1 + t2;
    }
    for (int i = 0; i < 8; i++) digests[8 * id + i] = s[i] + round[i];
}
