//> has loops in strips
kernel void k(global const float *a, global float *sums, int n) {
    float sum = 0;
    for (int j = 0; j < n; j++) sum += a[get_global_id(0) * n + j];
    sums[get_global_id(0)] = sum;
}
