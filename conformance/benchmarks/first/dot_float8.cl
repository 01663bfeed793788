// Dot products of rows, eight floats at a time.
//> large n=4096 m=512
//> small n=128 m=128
//> launch n
//> in float n*m -1 1
//> in float m -1 1
//> out float n
//> value int m/8
kernel void k(global const float8 *rows, global const float8 *x, global float *out, int count) {
    float8 sum = 0;
    for (int i = 0; i < count; i++) sum += rows[get_global_id(0) * count + i] * x[i];
    out[get_global_id(0)] = dot(sum.lo, 1.0f) + dot(sum.hi, 1.0f);
}
