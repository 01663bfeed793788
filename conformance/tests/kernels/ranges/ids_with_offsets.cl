//> launch k 3x2 local 3x1 offset 10x20
//> buffer int 0*6 -> 201000 201110 201220 211001 211111 211221
kernel void k(global int *out) {
    size_t x = get_global_id(0), y = get_global_id(1);
    out[(y - get_global_offset(1)) * get_global_size(0) + x - get_global_offset(0)] =
        10000 * y + 100 * x + 10 * get_local_id(0) + get_group_id(1);
}
