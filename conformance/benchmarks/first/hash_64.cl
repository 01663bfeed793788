// Chains of a 64-bit mixing function.
//> large n=65536
//> small n=1024
//> launch n
//> out ulong n
//> value int 128
kernel void k(global ulong *out, int rounds) {
    ulong x = get_global_id(0), sum = 0;
    for (int i = 0; i < rounds; i++) {
        ulong z = x += 0x9e3779b97f4a7c15UL;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9UL;
        z = (z ^ z >> 27) * 0x94d049bb133111ebUL;
        sum = rotate(sum, 13UL) + (z ^ z >> 31);
    }
    out[get_global_id(0)] = sum;
}
