//> options -cl-std=CL3.0
//> launch k 100 local 50
//> buffer int 0 0 1000 0 -> 4950 100 -99 100
//> buffer long 0 -> 429496729600
//> buffer float 0 0 -> 50 99
//> buffer ushort 7 0 -> 7 22080
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global int *counts, global atomic_long *wide, global atomic_float *floats, global atomic_half *halves) {
    local atomic_int in_group;
    int me = get_global_id(0);
    if (get_local_id(0) == 0) atomic_init(&in_group, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&counts[0], me);
    int seen = counts[1], before;
    while ((before = atomic_cmpxchg(&counts[1], seen, seen + 1)) != seen) seen = before;
    atom_min(&counts[2], -me);
    atomic_fetch_add_explicit(&in_group, 1, memory_order_relaxed, memory_scope_work_group);
    atomic_fetch_add(wide, 1l << 32);
    atomic_fetch_add(&floats[0], 0.5f);
    atomic_fetch_max(&floats[1], me);
    atomic_fetch_add(&halves[1], 1.0h);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) atomic_add(&counts[3], atomic_load(&in_group));
}
