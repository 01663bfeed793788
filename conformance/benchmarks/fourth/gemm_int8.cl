// A product of byte matrices, scaled and clamped back to bytes.
//> large n=512
//> small n=64
//> launch n n
//> in char n*n -128 128
//> in char n*n -128 128
//> out char n*n
//> value int n
kernel void k(global const char *a, global const char *b, global char *c, int n) {
    int x = get_global_id(0), y = get_global_id(1), sum = 0;
    for (int i = 0; i < n; i++) sum += a[y * n + i] * b[i * n + x];
    c[y * n + x] = convert_char_sat(sum >> 10);
}
