// A fluid's velocity, carried along itself by tracing each cell back.
//> large n=768
//> small n=64
//> launch n n local 16 16
//> in float 2*n*n -3 3
//> out float 2*n*n
//> value int n
//> value float 0.7
//> tolerance 0.001
kernel void k(global const float2 *velocity, global float2 *next, int n, float dt) {
    int2 cell = (int2)(get_global_id(0), get_global_id(1));
    float2 from = clamp(convert_float2(cell) - dt * velocity[cell.y * n + cell.x], 0.0f, n - 1.001f), whole;
    float2 part = fract(from, &whole);
    global const float2 *corner = velocity + (int)whole.y * n + (int)whole.x;
    next[cell.y * n + cell.x] = mix(mix(corner[0], corner[1], part.x), mix(corner[n], corner[n + 1], part.x), part.y);
}
