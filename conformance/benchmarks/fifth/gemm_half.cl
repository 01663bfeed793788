// A matrix product in half arithmetic, four columns to a work-item.
//> large n=256
//> small n=64
//> launch n/4 n
//> in ushort n*n 10000 14000
//> in ushort n*n 10000 14000
//> out float n*n
//> value int n
//> tolerance 0.02
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global const half *a, global const half4 *b, global float4 *c, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    half4 sum = 0;
    for (int i = 0; i < n; i++) sum = mad(a[y * n + i], b[i * n / 4 + x], sum);
    c[y * n / 4 + x] = convert_float4(sum);
}
