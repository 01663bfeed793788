//> has along dimension 1
//> lacks gather
kernel void k(global float *a, global const float *b, int n) {
    int i = get_global_id(0) * n + get_global_id(1);
    a[i] += b[i];
}
