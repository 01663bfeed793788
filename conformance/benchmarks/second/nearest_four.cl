// The four nearest of some points, kept by insertion.
//> large n=16384 m=512
//> small n=512 m=128
//> launch n
//> in float 2*n 0 1
//> in float 2*m 0 1
//> out int 4*n
//> value int m
//> tolerance 0 0.001
kernel void k(global const float2 *queries, global const float2 *points, global int *out, int count) {
    float2 q = queries[get_global_id(0)];
    float best[4] = {INFINITY, INFINITY, INFINITY, INFINITY};
    int which[4] = {0};
    for (int i = 0; i < count; i++) {
        float d = dot(points[i] - q, points[i] - q);
        if (d >= best[3]) continue;
        int at = 3;
        for (; at > 0 && best[at - 1] > d; at--) best[at] = best[at - 1], which[at] = which[at - 1];
        best[at] = d, which[at] = i;
    }
    for (int i = 0; i < 4; i++) out[4 * get_global_id(0) + i] = which[i];
}
