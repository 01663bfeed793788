//> options -cl-std=CL3.0
//> launch k 45 local 20
//> buffer int -1*48 -> 2020*40 520*5 -1*3
kernel void k(global int *out) {
    out[get_global_id(0)] = 100 * get_local_size(0) + get_enqueued_local_size(0);
}
