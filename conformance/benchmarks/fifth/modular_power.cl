// Repeated Montgomery squaring of 256-bit numbers.
//> large n=16384
//> small n=256
//> launch n
//> in uint 8*n 0 4294967295
//> in uint 8 0 4294967295
//> out uint 8*n
typedef struct { uint limb[8]; } Number;

void multiply(Number *result, const Number *a, const Number *b, constant uint *modulus) {
    uint t[10] = {0};
    for (int i = 0; i < 8; i++) {
        ulong carry = 0;
        for (int j = 0; j < 8; j++) carry += t[j] + (ulong)a->limb[j] * b->limb[i], t[j] = carry, carry >>= 32;
        carry += t[8], t[8] = carry, t[9] = carry >> 32;
        uint m = t[0] * 0xd2253531u;
        carry = (t[0] + (ulong)m * modulus[0]) >> 32;
        for (int j = 1; j < 8; j++) carry += t[j] + (ulong)m * modulus[j], t[j - 1] = carry, carry >>= 32;
        carry += t[8], t[7] = carry, t[8] = t[9] + (carry >> 32);
    }
    long borrow = 0;
    for (int j = 0; j < 8; j++) borrow += (long)t[j] - (t[8] ? modulus[j] : 0), result->limb[j] = borrow, borrow >>= 32;
}

kernel void k(global const Number *in, constant uint *modulus, global Number *out) {
    Number x = in[get_global_id(0)], base = x;
    for (int bit = 0; bit < 16; bit++) {
        multiply(&x, &x, &x, modulus);
        if (0xb5a3 >> bit & 1) multiply(&x, &x, &base, modulus);
    }
    out[get_global_id(0)] = x;
}
