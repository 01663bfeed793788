//> has 16 lanes
//> lacks the loop waits
kernel void k(global const float *x, volatile global float *total) {
    float amount = exp(sin(x[get_global_id(0)])), old;
    do old = *total;
    while (atomic_cmpxchg((volatile global uint *)total, as_uint(old), as_uint(old + amount)) != as_uint(old));
}
