// A banded matrix in diagonal form times a vector, in double.
//> large n=262144
//> small n=4096
//> launch n
//> in int 9 -600 600
//> in double 9*n -1 1
//> in double n -1 1
//> out double n
//> value int n
//> value int 9
kernel void k(global const int *offsets, global const double *bands, global const double *x, global double *y, int n, int count) {
    int row = get_global_id(0);
    double sum = 0;
    for (int d = 0; d < count; d++) {
        int col = row + offsets[d];
        if (col >= 0 && col < n) sum += bands[d * n + row] * x[col];
    }
    y[row] = sum;
}
