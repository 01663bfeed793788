//> has atomic.add.global
//> lacks lane by lane
//> lacks ctz
kernel void k(global const int *in, global int *count) {
    if (in[get_global_id(0)] > 0) atomic_inc(count);
}
