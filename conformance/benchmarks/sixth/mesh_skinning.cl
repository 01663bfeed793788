// Moves each vertex by a blend of four bones' matrices.
//> large n=262144
//> small n=2048
//> launch n
//> in float 3*n -1 1
//> in uchar 4*n 0 48
//> in float 4*n 0 0.5
//> in float 48*12 -1 1
//> out float 3*n
//> tolerance 0.0001
float3 transformed(constant float4 *rows, float4 p) { return (float3)(dot(rows[0], p), dot(rows[1], p), dot(rows[2], p)); }
kernel void k(global const float *rest, global const uchar4 *bones, global const float4 *weights, constant float4 *matrices,
              global float *posed) {
    size_t i = get_global_id(0);
    float4 p = (float4)(vload3(i, rest), 1), w = weights[i];
    int4 b = 3 * convert_int4(bones[i]);
    float3 sum = w.x * transformed(matrices + b.x, p) + w.y * transformed(matrices + b.y, p);
    vstore3(sum + w.z * transformed(matrices + b.z, p) + w.w * transformed(matrices + b.w, p), i, posed);
}
