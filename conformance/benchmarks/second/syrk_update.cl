// A symmetric rank-k update of the lower triangle.
//> large n=512
//> small n=64
//> launch n n local 32 8
//> in float n*n -1 1
//> in float n*n -1 1
//> out float n*n
//> value int n
//> value float 1.5
kernel void k(global const float *a, global const float *c, global float *out, int n, float alpha) {
    int j = get_global_id(0), i = get_global_id(1);
    if (j > i) return;
    float sum = c[i * n + j];
    for (int l = 0; l < n; l++) sum += alpha * a[i * n + l] * a[j * n + l];
    out[i * n + j] = sum;
}
