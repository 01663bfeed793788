// A matrix times a vector, with a work-item per row.
//> large n=2048
//> small n=192
//> launch n
//> in float n*n -1 1
//> in float n -1 1
//> out float n
//> value int n
kernel void k(global const float *a, global const float *x, global float *y, int n) {
    int row = get_global_id(0);
    float sum = 0;
    for (int j = 0; j < n; j++) sum += a[row * n + j] * x[j];
    y[row] = sum;
}
