// Collision and streaming on a D3Q19 lattice, a field per direction.
//> large n=48
//> small n=16
//> launch n n n
//> in float 19*n*n*n 0.03 0.07
//> out float 19*n*n*n
//> value int n
constant char way[19][3] = {{0, 0, 0}, {1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}, {1, 1, 0}, {-1, -1, 0},
    {1, -1, 0}, {-1, 1, 0}, {1, 0, 1}, {-1, 0, -1}, {1, 0, -1}, {-1, 0, 1}, {0, 1, 1}, {0, -1, -1}, {0, 1, -1}, {0, -1, 1}};
kernel void k(global const float *from, global float *to, int n) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), cells = n * n * n;
    float f[19], density = 0;
    float3 flow = 0;
    for (int q = 0; q < 19; q++) {
        density += f[q] = from[q * cells + (z * n + y) * n + x];
        flow += f[q] * (float3)(way[q][0], way[q][1], way[q][2]);
    }
    flow /= density;
    for (int q = 0; q < 19; q++) {
        float along = 3 * dot(flow, (float3)(way[q][0], way[q][1], way[q][2])), weight = q == 0 ? 1 / 3.f : q < 7 ? 1 / 18.f : 1 / 36.f;
        int target = ((z + way[q][2] + n) % n * n + (y + way[q][1] + n) % n) * n + (x + way[q][0] + n) % n;
        to[q * cells + target] = mix(f[q], weight * density * (1 + along + 0.5f * along * along - 1.5f * dot(flow, flow)), 1.2f);
    }
}
