//> has loops in strips, one lane
//> has f32x16 = fadd
//> has i32x16 = smax
kernel void k(global const float *a, global float *b, global const int *c, global int *most, volatile global int *ready, int n) {
    while (!*ready);
    int top = 0;
    for (int i = 1; i < n; i++) b[i] = a[i - 1] + a[i + 1], top = max(top, c[i]);
    *most = top;
}
