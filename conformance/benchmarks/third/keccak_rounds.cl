// Twelve rounds of the permutation in SHA-3, without its round constants.
//> large n=16384
//> small n=512
//> launch n local 64
//> out ulong n
constant int turns[24] = {1, 3, 6, 10, 15, 21, 28, 36, 45, 55, 2, 14, 27, 41, 56, 8, 25, 43, 62, 18, 39, 61, 20, 44};
constant int places[24] = {10, 7, 11, 17, 18, 3, 5, 16, 8, 21, 24, 4, 15, 23, 19, 13, 12, 2, 20, 14, 22, 9, 6, 1};
kernel void k(global ulong *out) {
    ulong s[25] = {get_global_id(0), 6}, c[5];
    for (int round = 0; round < 12; round++) {
        for (int i = 0; i < 5; i++) c[i] = s[i] ^ s[i + 5] ^ s[i + 10] ^ s[i + 15] ^ s[i + 20];
        for (int i = 0; i < 25; i++) s[i] ^= c[(i + 4) % 5] ^ rotate(c[(i + 1) % 5], 1UL);
        ulong moving = s[1];
        for (int i = 0; i < 24; i++) {
            ulong displaced = s[places[i]];
            s[places[i]] = rotate(moving, (ulong)turns[i]);
            moving = displaced;
        }
        for (int j = 0; j < 25; j += 5) {
            for (int i = 0; i < 5; i++) c[i] = s[j + i];
            for (int i = 0; i < 5; i++) s[j + i] ^= ~c[(i + 1) % 5] & c[(i + 2) % 5];
        }
        s[0] ^= round;
    }
    out[get_global_id(0)] = s[0] ^ s[7];
}
