// A sparse matrix of 3 x 3 blocks times a vector.
//> large n=32768
//> small n=1024
//> launch n local 64
//> sums int n+1 4 16
//> in int 16*n 0 n
//> in float 144*n -1 1
//> in float 3*n -1 1
//> out float 3*n
kernel void k(global const int *start, global const int *cols, global const float *blocks, global const float *x, global float *y) {
    int row = get_global_id(0);
    float3 sum = 0;
    for (int j = start[row]; j < start[row + 1]; j++) {
        float3 v = vload3(cols[j], x);
        sum += (float3)(dot(vload3(3 * j, blocks), v), dot(vload3(3 * j + 1, blocks), v), dot(vload3(3 * j + 2, blocks), v));
    }
    vstore3(sum, row, y);
}
