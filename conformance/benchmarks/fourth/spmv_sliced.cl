// A sparse matrix in slices of 32 rows, each padded to its own width.
//> large n=131072
//> small n=4096
//> launch n local 32
//> sums int n/32+1 4 28
//> in int 28*n 0 n
//> in float 28*n -1 1
//> in float n -1 1
//> out float n
kernel void k(global const int *start, global const int *cols, global const float *vals, global const float *x, global float *y) {
    int slice = get_group_id(0), lane = get_local_id(0);
    float sum = 0;
    for (int j = start[slice]; j < start[slice + 1]; j++) sum += vals[32 * j + lane] * x[cols[32 * j + lane]];
    y[get_global_id(0)] = sum;
}
