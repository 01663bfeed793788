// A vector times a matrix, with a work-item per column.
//> large n=2048
//> small n=192
//> launch n local 64
//> in float n*n -1 1
//> in float n -1 1
//> out float n
//> value int n
kernel void k(global const float *a, global const float *x, global float *y, int n) {
    int col = get_global_id(0);
    y[col] = 0;
    for (int row = 0; row < n; row++) y[col] += a[row * n + col] * x[row];
}
