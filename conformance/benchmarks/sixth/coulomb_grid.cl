// The electrostatic potential on a plane, with each work-item taking four points.
//> large n=256 atoms=512
//> small n=64 atoms=32
//> launch n/4 n local 16 8
//> in float 4*atoms 0.5 20
//> out float n*n
//> value int atoms
//> tolerance 0.001
kernel void k(constant float4 *atoms, global float *grid, int count) {
    int x = get_group_id(0) * 64 + get_local_id(0), y = get_global_id(1), width = 4 * get_global_size(0);
    float4 px = 0.1f * (x + (float4)(0, 16, 32, 48)), energy = 0;
    for (int i = 0; i < count; i++) {
        float dy = 0.1f * y - atoms[i].y, rest = dy * dy + atoms[i].z * atoms[i].z;
        float4 dx = px - atoms[i].x;
        energy += atoms[i].w * rsqrt(dx * dx + rest);
    }
    grid[y * width + x] = energy.x;
    grid[y * width + x + 16] = energy.y;
    grid[y * width + x + 32] = energy.z;
    grid[y * width + x + 48] = energy.w;
}
