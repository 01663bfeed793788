// A matrix of four-bit weights, in blocks of 32 with a half scale, times a vector. A group takes a row.
//> large rows=2048 n=4096
//> small rows=64 n=1024
//> launch 32*rows local 32
//> in uchar rows*n/2 0 256
//> in ushort rows*n/32 12000 15000
//> in float n -1 1
//> out float rows
//> value int n
//> tolerance 0.001
kernel void k(global const uchar *weights, global const half *scales, global const float *x, global float *y, int n) {
    local float partial[32];
    int row = get_group_id(0), lane = get_local_id(0);
    float sum = 0;
    for (int column = 2 * lane; column < n; column += 64) {
        int block = (row * n + column) / 32, within = column % 32 / 2, start = column - column % 32;
        float scale = vload_half(block, scales);
        uchar pair = weights[16 * block + within];
        sum += ((pair & 15) - 8) * scale * x[start + within] + ((pair >> 4) - 8) * scale * x[start + within + 16];
    }
    partial[lane] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 16; step > 0; step >>= 1) {
        if (lane < step) partial[lane] += partial[lane + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lane == 0) y[row] = partial[0];
}
