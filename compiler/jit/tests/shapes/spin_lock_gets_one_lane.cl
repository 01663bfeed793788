//> has one lane: the loop waits
kernel void k(global int *lock, global volatile int *total) {
    while (atomic_cmpxchg(lock, 0, 1)) {}
    *total += get_global_id(0);
    atomic_xchg(lock, 0);
}
