// A seven-point stencil.
//> large n=128
//> small n=32
//> launch n n n local 32 4 1
//> in float n*n*n 0 1
//> out float n*n*n
//> value int n
#define AT(x, y, z) u[((z) * n + (y)) * n + (x)]
kernel void k(global const float *u, global float *v, int n) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x < 1 || y < 1 || z < 1 || x > n - 2 || y > n - 2 || z > n - 2) return;
    v[(z * n + y) * n + x] = 0.4f * AT(x, y, z)
        + 0.1f * (AT(x - 1, y, z) + AT(x + 1, y, z) + AT(x, y - 1, z) + AT(x, y + 1, z) + AT(x, y, z - 1) + AT(x, y, z + 1));
}
