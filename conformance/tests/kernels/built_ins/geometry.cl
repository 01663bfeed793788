// Lengths neither overflow nor underflow on the way.
//> launch k 1
//> buffer float 3 4 0*11 -> 5 5 5 0.6 0.8 0 0 1 0 -1 0.5 12 0.75 within 0.000001
kernel void k(global float *x) {
    float2 p = vload2(0, x);
    x[0] = length(p);
    x[1] = length(p * 0x1p100f) * 0x1p-100f;
    x[2] = length(p * 0x1p-120f) * 0x1p120f;
    vstore2(normalize(p * 0x1p-140f), 0, x + 3);
    vstore2(normalize(p * 0), 0, x + 5);
    vstore2(normalize((float2)(INFINITY, p.y)), 0, x + 7);
    x[9] = sign(-p.x);
    x[10] = smoothstep(2.0f, 4.0f, p).x;
    x[11] = cross((float3)(p.x, 0, 0), (float3)(0, p.y, 0)).z;
    x[12] = normalize(p * (float2)(0x1p-55f, 0x1p70f)).x * 0x1p125f;
}
