// Two products of a matrix and a vector, summed in global memory as they go.
//> large n=1024
//> small n=128
//> launch n local 32
//> in float n*n 0 1
//> in float n*n 0 1
//> in float n 0 1
//> out float n
//> out float n
//> value int n
kernel void k(global float *a, global float *b, global float *x, global float *y, global float *t, int n) {
    int i = get_global_id(0);
    if (i < n) {
        t[i] = 0, y[i] = 0;
        for (int j = 0; j < n; j++) {
            t[i] += a[i * n + j] * x[j];
            y[i] += b[i * n + j] * x[j];
        }
        y[i] = 1.5f * t[i] + 1.2f * y[i];
    }
}
