//> has f32x16 = load
//> lacks gather
kernel void k(global float *y, global const float *x, uint shift) {
    uint i = get_global_id(0);
    if (i >= shift) y[i] = x[i - shift];
}
