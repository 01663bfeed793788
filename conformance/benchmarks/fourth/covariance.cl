// The covariance of each pair of columns.
//> large n=384 m=1024
//> small n=48 m=64
//> launch n n local 16 16
//> in float n*m -1 1
//> in float n -0.1 0.1
//> out float n*n
//> value int n
//> value int m
kernel void k(global const float *data, global const float *mean, global float *out, int columns, int rows) {
    int a = get_global_id(0), b = get_global_id(1);
    float sum = 0;
    for (int r = 0; r < rows; r++) sum += (data[r * columns + a] - mean[a]) * (data[r * columns + b] - mean[b]);
    out[a * columns + b] = sum / (rows - 1);
}
