// Forces from sixteen bodies at a time.
//> large n=4096
//> small n=256
//> launch n
//> in float n -1 1
//> in float n -1 1
//> out float 2*n
//> value int n/16
//> tolerance 0.001
float total(float16 v) { return dot(v.lo.lo + v.lo.hi + v.hi.lo + v.hi.hi, 1.0f); }
kernel void k(global const float16 *xs, global const float16 *ys, global float2 *force, int count) {
    int id = get_global_id(0);
    float x = ((global const float *)xs)[id], y = ((global const float *)ys)[id];
    float16 fx = 0, fy = 0;
    for (int j = 0; j < count; j++) {
        float16 dx = xs[j] - x, dy = ys[j] - y, inverse = rsqrt(dx * dx + dy * dy + 0.01f);
        inverse *= inverse * inverse;
        fx += dx * inverse;
        fy += dy * inverse;
    }
    force[id] = (float2)(total(fx), total(fy));
}
