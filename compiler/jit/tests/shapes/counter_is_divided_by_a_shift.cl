//> lacks sdiv
//> lacks ashr
//> lacks gather
kernel void k(global const float *a, global const float *scales, global float *sums) {
    float sum = 0;
    for (int i = get_local_id(0); i < 65536; i += 256) sum += a[i] * scales[i / 32];
    sums[get_global_id(0)] = sum;
}
