// A histogram with atomics straight on global memory.
//> large n=1048576
//> small n=16384
//> launch n
//> in float n 0 1
//> out uint 1024
//> value int 1024
kernel void k(global const float *in, global uint *bins, int count) {
    atomic_inc(bins + min((int)(in[get_global_id(0)] * count), count - 1));
}
