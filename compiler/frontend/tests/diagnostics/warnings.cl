#define M_PI 3.14f

kernel void k(global const float *in, global float2 *out) {
    global float *writable = in;
    global float *scalars = out;
    int two[2] = {1, 2, 3};
}
