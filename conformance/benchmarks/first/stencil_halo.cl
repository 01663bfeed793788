// A nine-point stencil through a tile with a halo in local memory.
//> large n=1024
//> small n=128
//> launch n n local 16 16
//> in float n*n 0 1
//> out float n*n
//> value int n
kernel void k(global const float *u, global float *v, int n) {
    local float tile[18][18];
    int lx = get_local_id(0), ly = get_local_id(1), x0 = get_group_id(0) * 16 - 1, y0 = get_group_id(1) * 16 - 1;
    for (int i = ly * 16 + lx; i < 18 * 18; i += 256) {
        int x = clamp(x0 + i % 18, 0, n - 1), y = clamp(y0 + i / 18, 0, n - 1);
        tile[i / 18][i % 18] = u[y * n + x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++) sum += tile[ly + j][lx + i] * (i == 1 && j == 1 ? 0.2f : 0.1f);
    v[get_global_id(1) * n + get_global_id(0)] = sum;
}
