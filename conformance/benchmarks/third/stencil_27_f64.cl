// A 27-point stencil in double.
//> large n=96
//> small n=24
//> launch n n n
//> in double n*n*n 0 1
//> in double 4 0 0.1
//> out double n*n*n
//> value int n
kernel void k(global const double *u, constant double *weights, global double *v, int n) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (min(x, min(y, z)) == 0 || max(x, max(y, z)) == n - 1) return;
    double sum = 0;
    for (int dz = -1; dz < 2; dz++)
        for (int dy = -1; dy < 2; dy++)
            for (int dx = -1; dx < 2; dx++) sum += weights[abs(dx) + abs(dy) + abs(dz)] * u[((z + dz) * n + y + dy) * n + x + dx];
    v[(z * n + y) * n + x] = sum;
}
