// A sparse matrix in CSR form times a vector, with 32 work-items per row.
//> large n=16384
//> small n=512
//> launch n*32 local 128
//> sums int n+1 20 200
//> in int 200*n 0 n
//> in float 200*n -1 1
//> in float n -1 1
//> out float n
kernel void k(global const int *start, global const int *cols, global const float *vals, global const float *x, global float *y) {
    local float part[128];
    int l = get_local_id(0), lane = l & 31, row = get_global_id(0) / 32;
    float sum = 0;
    for (int j = start[row] + lane; j < start[row + 1]; j += 32) sum += vals[j] * x[cols[j]];
    part[l] = sum;
    for (int s = 16; s > 0; s >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < s) part[l] += part[l + s];
    }
    if (lane == 0) y[row] = part[l];
}
