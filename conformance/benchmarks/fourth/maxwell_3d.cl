// The curl that updates one field of a Yee grid, with a flat index.
//> large n=80
//> small n=20
//> launch n*n*n
//> in float 3*n*n*n -1 1
//> out float 3*n*n*n
//> value int n
kernel void k(global const float *h, global float *e, int n) {
    int i = get_global_id(0), cells = n * n * n, x = i % n, y = i / n % n, z = i / (n * n);
    if (!x || !y || !z) return;
    global const float *hx = h, *hy = h + cells, *hz = h + 2 * cells;
    e[i] = hz[i] - hz[i - n] - hy[i] + hy[i - n * n];
    e[cells + i] = hx[i] - hx[i - n * n] - hz[i] + hz[i - 1];
    e[2 * cells + i] = hy[i] - hy[i - 1] - hx[i] + hx[i - n];
}
