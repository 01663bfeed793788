//> lacks fscale
//> lacks fdiv
kernel void k(global float *x) { x[get_global_id(0)] = pow(x[get_global_id(0)], 3) + pown(x[get_global_id(0)], 6); }
