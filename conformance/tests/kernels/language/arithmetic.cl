//> launch k 1
//> buffer long 0*16 -> 44 -56 4294967295 -1 1 2 -3 -1 1 0 15361 15360 3 12 1 255
//> buffer int 300 200 -1 33 -7 2
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global long *out, global int *in) {
    out[0] = (uchar)in[0];
    out[1] = (char)in[1];
    out[2] = (uint)in[2];
    out[3] = (short)in[2];
    out[4] = in[2] > 1u;
    out[5] = 1 << in[3];
    out[6] = in[4] / in[5];
    out[7] = in[4] % in[5];
    out[8] = (bool)(in[0] * 0.001f);
    uchar wraps = 255;
    out[9] = ++wraps;
    // Through a float, the first would round to the tie and then to even.
    out[10] = as_ushort((half)(1 + 0x1p-11 + in[5] * 0x1p-40));
    out[11] = as_ushort((half)(1 + in[5] * 0x1p-12));
    out[12] = &in[5] - &in[2];
    int total = 5;
    total *= 2.5f;
    out[13] = total;
    out[14] = sizeof(in[0]++) == 4 && in[0] == 300;
    out[15] = (uchar)~(uchar)0;
}
