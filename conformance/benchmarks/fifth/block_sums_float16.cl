// Written for a CPU: eight work-items, each with a run of float16.
//> large n=131072
//> small n=2048
//> launch 8 local 1
//> in float 16*n 0 1
//> in float 16*n 0 1
//> out float 128
//> value int n/8
kernel void k(global const float16 *x, global const float16 *y, global float16 *sums, int share) {
    float16 sum = 0;
    for (int i = 0; i < share; i++) sum += x[get_global_id(0) * share + i] * y[get_global_id(0) * share + i];
    sums[get_global_id(0)] = sum;
}
