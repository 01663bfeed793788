// Several steps of heat flow on overlapping tiles, whose valid part shrinks with each.
//> large n=1020 tiles=85
//> small n=96 tiles=8
//> launch 16*tiles 16*tiles local 16 16
//> in float n*n 300 340
//> in float n*n 0 1
//> out float n*n
//> value int n
//> value int 2
kernel void k(global const float *heat, global const float *power, global float *out, int n, int steps) {
    local float now[16][16], source[16][16], next[16][16];
    int tx = get_local_id(0), ty = get_local_id(1), inner = 16 - 2 * steps;
    int left = inner * get_group_id(0) - steps, top = inner * get_group_id(1) - steps, x = left + tx, y = top + ty;
    if (x >= 0 && x < n && y >= 0 && y < n) now[ty][tx] = heat[y * n + x], source[ty][tx] = power[y * n + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    int x0 = left < 0 ? -left : 0, x1 = left + 15 > n - 1 ? n - 1 - left : 15;
    int y0 = top < 0 ? -top : 0, y1 = top + 15 > n - 1 ? n - 1 - top : 15;
    int north = max(ty - 1, y0), south = min(ty + 1, y1), west = max(tx - 1, x0), east = min(tx + 1, x1);
    bool computed = false;
    for (int i = 0; i < steps; i++) {
        computed = tx > i && tx < 15 - i && ty > i && ty < 15 - i && tx >= x0 && tx <= x1 && ty >= y0 && ty <= y1;
        if (computed)
            next[ty][tx] = now[ty][tx] + 0.1f * (source[ty][tx] + now[south][tx] + now[north][tx] + now[ty][east] + now[ty][west] - 4 * now[ty][tx]);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i == steps - 1) break;
        if (computed) now[ty][tx] = next[ty][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (computed) out[y * n + x] = next[ty][tx];
}
