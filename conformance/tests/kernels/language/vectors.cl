//> launch k 1
//> buffer int 0*32 -> 4 2 3 1  0 2 4 6  -1 0 -1 0  1 20 3 40  -128 2 -2 0  1 2 3 77  513 1027 2 3  -1 -1 0 -1
//> value int 2
kernel void k(global int4 *out, int two) {
    int4 v = (int4)(1, 2, 3, 4);
    int4 swapped = v;
    swapped.wx = swapped.xw;
    out[0] = swapped;
    out[1] = (int8)(0, v, 5, (int2)(6, 7)).even;
    out[2] = (v & 1) != 0;
    out[3] = (int4)(0, -1, 1, INT_MIN) ? v * 10 : v;
    char4 narrow = (char4)(127, 1, -4, 64);
    narrow.x++;
    narrow.yw <<= (char2)(9, 2);
    narrow.hi.lo >>= 1;
    out[4] = convert_int4(narrow);
    out[5].w = 77;
    vstore3(v.xyz, 0, (global int *)&out[5]);
    out[6] = (int4)(convert_int2(as_ushort2((uchar4)(1, 2, 3, 4))), v.s1, v[two]);
    out[7] = (int4)((int2)true, !v.xy || (int2)(0, 5));
}
