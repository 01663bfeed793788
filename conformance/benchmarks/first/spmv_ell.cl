// A sparse matrix in ELLPACK form times a vector.
//> large n=131072
//> small n=4096
//> launch n local 128
//> in int 24*n -1000 n
//> in float 24*n -1 1
//> in float n -1 1
//> out float n
//> value int n
//> value int 24
kernel void k(global const int *cols, global const float *vals, global const float *x, global float *y, int n, int width) {
    int row = get_global_id(0);
    float sum = 0;
    for (int j = 0; j < width; j++) {
        int col = cols[j * n + row];
        if (col >= 0) sum += vals[j * n + row] * x[col];
    }
    y[row] = sum;
}
