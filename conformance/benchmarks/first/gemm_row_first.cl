// A matrix product whose first id is the row, as beginners write it.
//> large n=512
//> small n=64
//> launch n n
//> in float n*n -1 1
//> in float n*n -1 1
//> out float n*n
//> value int n
kernel void k(global const float *a, global const float *b, global float *c, int n) {
    int row = get_global_id(0), col = get_global_id(1);
    float sum = 0;
    for (int i = 0; i < n; i++) sum += a[row * n + i] * b[i * n + col];
    c[row * n + col] = sum;
}
