// A stencil of radius 4 in which each work-item marches along z with a queue of values.
//> large n=128 m=136
//> small n=32 m=40
//> launch n n local 16 8
//> in float m*m*m -1 1
//> in float 5 0 0.2
//> out float m*m*m
//> value int m
kernel void k(global const float *u, constant float *c, global float *v, int m) {
    int plane = m * m, at = (get_global_id(1) + 4) * m + get_global_id(0) + 4;
    float queue[9];
    for (int i = 1; i < 9; i++) queue[i] = u[at + (i - 1) * plane];
    for (int z = 4; z < m - 4; z++) {
        for (int i = 0; i < 8; i++) queue[i] = queue[i + 1];
        int here = at + z * plane;
        queue[8] = u[here + 4 * plane];
        float sum = c[0] * queue[4];
        for (int r = 1; r <= 4; r++)
            sum += c[r] * (queue[4 - r] + queue[4 + r] + u[here - r] + u[here + r] + u[here - r * m] + u[here + r * m]);
        v[here] = sum;
    }
}
