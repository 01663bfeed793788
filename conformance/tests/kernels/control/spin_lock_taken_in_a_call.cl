//> launch k 256 local 64
//> buffer int 0 -> 0
//> buffer int 0 -> 32640
__attribute__((noinline)) void take(global int *lock) {
    while (atomic_xchg(lock, 1)) {}
}

kernel void k(global int *lock, volatile global int *total) {
    take(lock);
    *total += get_global_id(0);
    atomic_xchg(lock, 0);
}
