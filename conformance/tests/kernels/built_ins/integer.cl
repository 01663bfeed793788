//> options -cl-std=CL3.0
//> launch k 1
//> buffer long 0*18 -> 127 0 -9223372036854775808 4294967295 128 255 -2 3 7 16 129 9223372036854775807 -255 240 -2 176 -6 5
//> value int 1
kernel void k(global long *out, int one) {
    out[0] = add_sat((char)127, (char)one);
    out[1] = sub_sat((ushort)0, (ushort)one);
    out[2] = sub_sat(LONG_MIN, (long)one);
    out[3] = mad_sat(UINT_MAX, 2u * one, 0u);
    out[4] = abs((char)(-128 * one));
    out[5] = abs_diff((char)-128, (char)(127 * one));
    out[6] = hadd(-one, -2);
    out[7] = mul_hi(ULONG_MAX, 4ul * one);
    out[8] = clz((uchar)one);
    out[9] = ctz((short)(one - 1));
    out[10] = rotate((uchar)3, (uchar)-one);
    out[11] = mad_sat(LONG_MIN, (long)-one, 0l);
    out[12] = upsample((char)-one, (uchar)1);
    out[13] = bitfield_insert((uchar)0, (uchar)255, 4 * one, 4);
    out[14] = bitfield_extract_signed(0xe0, 4 * one, 4);
    out[15] = bit_reverse((uchar)(13 * one));
    out[16] = dot((char4)(-1, -2, -3, 0), (uchar4)one);
    out[17] = clamp((int4)(9 * one), 0, 5).z;
}
