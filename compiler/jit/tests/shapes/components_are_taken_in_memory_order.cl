//> has f32x16 = load
//> lacks f32x16 = shuffle
kernel void k(global const float16 *x, global float16 *y, float a) {
    y[get_global_id(0)] += a * exp(x[get_global_id(0)]);
}
