// A scaled, shifted and squashed copy of an array.
//> large n=1048576
//> small n=16384
//> launch n/16
//> in float n -4 4
//> in float n 0 1
//> out float n
kernel void k(global const float16 *x, global const float16 *scale, global float16 *out) {
    size_t i = get_global_id(0);
    float16 v = x[i] * scale[i] + 0.25f;
    out[i] = v / (1 + exp(-v));
}
