// A matrix product in groups of 8 x 8, with tiles in local memory and 4 x 4 results per work-item.
//> large n=768
//> small n=96
//> launch n/4 n/4 local 8 8
//> in float n*n -1 1
//> in float n*n -1 1
//> out float n*n
//> value int n
kernel void k(global const float4 *a, global const float4 *b, global float4 *c, int n) {
    local float4 ta[32][8], tb[32][8];
    int lx = get_local_id(0), ly = get_local_id(1), gx = get_group_id(0), gy = get_group_id(1), q = n / 4;
    float4 sum[4] = {0};
    for (int t = 0; t < n; t += 32) {
        for (int r = ly; r < 32; r += 8) {
            ta[r][lx] = a[(t + r) * q + gx * 8 + lx];
            tb[r][lx] = b[(t + r) * q + gy * 8 + lx];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < 32; i++) {
            float4 x = ta[i][lx], y = tb[i][ly];
            sum[0] += x * y.x;
            sum[1] += x * y.y;
            sum[2] += x * y.z;
            sum[3] += x * y.w;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int j = 0; j < 4; j++) c[(get_global_id(1) * 4 + j) * q + get_global_id(0)] = sum[j];
}
