//> launch k 20
//> null
//> buffer int 0*20 -> 3*20
kernel void k(global const int *optional, global int *out) {
    out[get_global_id(0)] = optional ? *optional : 3;
}
