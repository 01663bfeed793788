// A filter of 17 taps on a strip that an asynchronous copy brings in.
//> large n=1048576
//> small n=16384
//> launch n local 256
//> in float n+16 -1 1
//> in float 17 -1 1
//> out float n
kernel void k(global const float *in, constant float *taps, global float *out) {
    local float strip[272], result[256];
    event_t arrived = async_work_group_copy(strip, in + 256 * get_group_id(0), 272, 0);
    wait_group_events(1, &arrived);
    float sum = 0;
    for (int tap = 0; tap < 17; tap++) sum += taps[tap] * strip[get_local_id(0) + tap];
    result[get_local_id(0)] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t left = async_work_group_copy(out + 256 * get_group_id(0), result, 256, 0);
    wait_group_events(1, &left);
}
