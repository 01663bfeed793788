//> launch k 131
//> buffer int 0..140 -> 5..136 131..140
//> value int 5
kernel void k(global int *values, int step) { values[get_global_id(0)] += step; }
