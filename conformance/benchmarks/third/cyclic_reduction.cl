// Solves a tridiagonal system of 128 per group by parallel cyclic reduction.
//> large n=262144
//> small n=2048
//> launch n local 128
//> in float n -1 1
//> in float n 3 4
//> out float n
kernel void k(global const float *side, global const float *middle, global float *x) {
    local float4 rows[128];
    int l = get_local_id(0), id = get_global_id(0);
    float4 row = (float4)(l ? side[id] : 0, middle[id], l < 127 ? -side[id] : 0, 1);
    for (int d = 1; d < 128; d *= 2) {
        rows[l] = row;
        barrier(CLK_LOCAL_MEM_FENCE);
        float4 above = l >= d ? rows[l - d] : (float4)(0, 1, 0, 0), below = l + d < 128 ? rows[l + d] : (float4)(0, 1, 0, 0);
        float p = -row.x / above.y, q = -row.z / below.y;
        row = (float4)(p * above.x, row.y + p * above.z + q * below.x, q * below.z, row.w + p * above.w + q * below.w);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    x[id] = row.w / row.y;
}
