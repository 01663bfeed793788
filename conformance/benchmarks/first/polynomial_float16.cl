// A polynomial by Horner's rule on float16.
//> large n=1048576
//> small n=16384
//> launch n/16
//> in float n -1 1
//> in float 32 -1 1
//> out float n
//> value int 32
kernel void k(global const float16 *in, constant float *coefficients, global float16 *out, int terms) {
    float16 x = in[get_global_id(0)], sum = 0;
    for (int i = 0; i < terms; i++) sum = mad(sum, x, (float16)coefficients[i]);
    out[get_global_id(0)] = sum;
}
