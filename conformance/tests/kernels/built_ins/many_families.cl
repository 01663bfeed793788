// One call from each kind of built-in whose SPIR-V form differs from its form in source.
//> options -cl-std=CL2.0
//> launch k 1
//> buffer float -2.5 3 8 0.75 -> -2.5 3 8 0.75
//> buffer int 0*20 -> -2 0 -3 127 4 -20 -1 3 -1 -7 -4 -1 2 8 16896 1 -2 -513 1 -1
kernel void k(global float4 *in, global int *out) {
    float4 v = *in;
    int4 whole = convert_int4_rte(v), exponents;
    int n = 0, bits = 0;
    out[n++] = whole.x;
    out[n++] = convert_uchar4_sat(whole).x;
    out[n++] = convert_short_rtn(v.x);
    out[n++] = convert_char_sat(as_uint(whole.x));
    frexp(v, &exponents);
    out[n++] = exponents.z;
    out[n++] = ldexp(v, whole.yyyy).x;
    out[n++] = isless(v, v.yxwz).x;
    out[n++] = shuffle(whole, as_uint4(whole.wzyx)).x;
    out[n++] = (v > 0 && whole < 4).y;
    out[n++] = mad24(whole.x, whole.y, -1);
    out[n++] = (whole * 7 / 3).x;
    out[n++] = (whole >> 1).x;
    out[n++] = abs(whole).x;
    out[n++] = select(v, v.zzzz, whole).x;
    vstore_half_rtz(v.y, 0, (half *)&bits);
    out[n++] = bits;
    out[n++] = any(whole) && !all(whole);
    out[n++] = min(whole.x, whole.y);
    out[n++] = upsample((char)(whole.x - 1), (uchar)-whole.w);
    out[n++] = signbit(v.x);
    out[n++] = sub_group_reduce_min(whole.x) + sub_group_elect();
}
