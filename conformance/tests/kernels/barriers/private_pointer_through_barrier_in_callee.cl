// The shape of generated FFT kernels: registers are passed by pointer through functions that hold barriers.
//> launch k 4 local 4
//> buffer float 0..8 -> 6 7 0 1 2 3 4 5
void pass_on(float *low, float *high, local float *shared, uint me) {
    shared[2 * me] = *low;
    shared[2 * me + 1] = *high;
    barrier(CLK_LOCAL_MEM_FENCE);
    *low = shared[(2 * me + 2) % 8];
    *high = shared[(2 * me + 3) % 8];
    barrier(CLK_LOCAL_MEM_FENCE);
}

kernel void k(global float *values) {
    local float shared[8];
    uint me = get_local_id(0);
    float low = values[2 * me], high = values[2 * me + 1];
    for (int pass = 0; pass < 3; pass++) pass_on(&low, &high, shared, me);
    values[2 * me] = low;
    values[2 * me + 1] = high;
}
