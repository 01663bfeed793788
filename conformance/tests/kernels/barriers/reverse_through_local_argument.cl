//> launch k 10 local 5
//> buffer short 0..10 -> 4 3 2 1 0 9 8 7 6 5
//> local 10
kernel void k(global short *values, local short *tile) {
    size_t me = get_local_id(0);
    tile[me] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[get_global_id(0)] = tile[get_local_size(0) - 1 - me];
}
