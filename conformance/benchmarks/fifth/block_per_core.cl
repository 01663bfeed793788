// Written for a CPU: four work-items, each with a quarter of the array.
//> large n=1048576
//> small n=16384
//> launch 4 local 1
//> in float n -1 1
//> in float n -1 1
//> out float n
//> value int n/4
kernel void k(global const float *x, global const float *y, global float *out, int share) {
    for (int i = get_global_id(0) * share, end = i + share; i < end; i++) out[i] = fmax(2.5f * x[i] + y[i] * y[i], 0.0f);
}
