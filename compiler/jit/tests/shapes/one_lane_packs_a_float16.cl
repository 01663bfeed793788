//> has one lane, with vectors within it
//> has f32x16 = fma
kernel void k(global float16 *x, volatile global int *ready) {
    while (!*ready);
    x[get_global_id(0)] = x[get_global_id(0)] * x[get_global_id(0)] + 1;
}
