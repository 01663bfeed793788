//> has shuffle
//> lacks scatter
kernel void k(global const float4 *in, global float4 *out) {
    float4 p = in[get_global_id(0)];
    out[get_global_id(0)] = p / dot(p, p);
}
