// A matrix product with 16 columns per work-item.
//> large n=512
//> small n=64
//> launch n/16 n
//> in float n*n -1 1
//> in float n*n -1 1
//> out float n*n
//> value int n
kernel void k(global const float *a, global const float *b, global float *c, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    float16 sum = 0;
    for (int i = 0; i < n; i++) sum += a[y * n + i] * vload16(x, b + i * n);
    vstore16(sum, x, c + y * n);
}
