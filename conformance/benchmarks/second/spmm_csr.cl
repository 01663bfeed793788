// A sparse matrix times a dense one of 64 columns.
//> large n=16384
//> small n=256
//> launch 64 n
//> sums int n+1 4 28
//> in int 28*n 0 n
//> in float 28*n -1 1
//> in float 64*n -1 1
//> out float 64*n
//> value int 64
kernel void k(global const int *start, global const int *cols, global const float *vals, global const float *b, global float *c, int width) {
    int x = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int j = start[row]; j < start[row + 1]; j++) sum += vals[j] * b[cols[j] * width + x];
    c[row * width + x] = sum;
}
