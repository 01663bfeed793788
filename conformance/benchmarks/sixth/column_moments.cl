// The mean and variance of each column, by Welford's method, with rows shared among a group and merged in local memory.
//> large rows=2048 n=1024
//> small rows=128 n=64
//> launch n 8 local 32 8
//> in float rows*n -1 3
//> out float 2*n
//> value int rows
//> value int n
//> tolerance 0.001
typedef struct { float count, mean, squares; } Moments;
Moments merged(Moments a, Moments b) {
    float count = a.count + b.count, delta = b.mean - a.mean, share = b.count / count;
    return (Moments){count, a.mean + delta * share, a.squares + b.squares + delta * delta * a.count * share};
}
kernel void k(global const float *x, global float2 *out, int rows, int n) {
    local Moments parts[8][32];
    int column = get_global_id(0), lx = get_local_id(0), ly = get_local_id(1);
    Moments own = {0, 0, 0};
    for (int row = ly; row < rows; row += 8) own = merged(own, (Moments){1, x[row * n + column], 0});
    parts[ly][lx] = own;
    for (int step = 4; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (ly < step) parts[ly][lx] = own = merged(own, parts[ly + step][lx]);
    }
    if (ly == 0) out[column] = (float2)(own.mean, own.squares / own.count);
}
