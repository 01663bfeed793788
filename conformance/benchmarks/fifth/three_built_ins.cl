// A small kernel that calls three built-ins, for its build time.
//> large n=65536
//> small n=256
//> launch n
//> in float n 0.5 4
//> out float n
kernel void k(global const float *x, global float *y) {
    size_t i = get_global_id(0);
    y[i] = exp(x[i]) * sin(x[i]) + log(x[i]);
}
