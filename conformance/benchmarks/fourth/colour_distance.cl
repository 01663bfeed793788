// Turns colours into lightness, chroma and hue, and compares them with one.
//> large n=524288
//> small n=8192
//> launch n
//> in float 4*n 0.01 1
//> out float n
//> tolerance 0.001
float curve(float x) { return x > 0.008856f ? cbrt(x) : 7.787f * x + 0.1379f; }
kernel void k(global const float4 *colours, global float *out) {
    float3 c = pow(colours[get_global_id(0)].xyz, 2.2f);
    float x = curve(dot(c, (float3)(0.43f, 0.38f, 0.19f))), y = curve(dot(c, (float3)(0.21f, 0.72f, 0.07f))), z = curve(dot(c, (float3)(0.02f, 0.11f, 0.87f)));
    float a = 500 * (x - y), b = 200 * (y - z);
    out[get_global_id(0)] = hypot(116 * y - 66, hypot(a, b) * (1.2f + sin(atan2(b, a) - 0.6f)));
}
