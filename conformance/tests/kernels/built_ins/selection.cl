// Scalars are true when nonzero, and components when their top bit is set.
//> launch k 1
//> buffer int 1 0*15 -> 1 -1 0 20 10 20 1 0 13 10 21 12 3 3 -1 4
kernel void k(global int *x) {
    int one = x[0];
    x[0] = isless(0.0f, (float)one);
    vstore2(convert_int2(isnan((double2)(NAN, one))), 0, x + 1);
    x[3] = select(10, 20, one);
    vstore2(select((int2)10, (int2)20, (int2)(one, -one)), 0, x + 4);
    x[6] = any((char3)(0, 1, -one));
    x[7] = all((long4)(-1, -1, one, -1));
    vstore4(shuffle2((int4)(10, 11, 12, 13), (int4)(20, 21, 22, 23), (uint4)(3, 8, 5, 2) * one), 2, x);
    x[15] = 4;
    vstore3((int3)(3, 3, bitselect(0, -1, -one)), 4, x);
}
