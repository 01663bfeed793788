// The square of 1 + 2^-12 ends in a bit that only a fused multiply-add keeps.
//> launch k 1
//> buffer float 1.000244140625 1.00048828125 -> 1.000244140625 1.00048828125
//> buffer int 0*4 -> 1 -1 0 1
kernel void k(global float *in, global int *out) {
    float x = in[0], square = in[1];
    out[0] = (x * x - square) * 0x1p24f;
    out[1] = (square - x * x) * 0x1p24f;
    {
#pragma OPENCL FP_CONTRACT OFF
        out[2] = (x * x - square) * 0x1p24f;
    }
    square -= x * x;
    out[3] = square * -0x1p24f;
}
