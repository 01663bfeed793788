//> launch k 4
//> buffer int 7 -2147483648 9 -9
//> buffer int 0 -1 2 2
//> buffer int 0*4 -> 0 0 4 -4
kernel void k(global const int *a, global const int *b, global int *out) {
    size_t i = get_global_id(0);
    volatile int quotient = a[i] / b[i];
    if (b[i] > 0) out[i] = quotient;
}
