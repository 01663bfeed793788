// Box-Muller samples pushed through GELU and softplus.
//> large n=1048576
//> small n=8192
//> launch n
//> in float 2*n 0.001 1
//> out float 2*n
kernel void k(global const float2 *uniform, global float2 *out) {
    float2 u = uniform[get_global_id(0)];
    float2 z = sqrt(-2 * log(u.x)) * (float2)(cospi(2 * u.y), sinpi(2 * u.y));
    out[get_global_id(0)] = 0.5f * z * (1 + erf(z * M_SQRT1_2_F)) + log1p(exp(z));
}
