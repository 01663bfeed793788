struct point { int x, y; };

kernel void k(global float4 *out, constant int *table, struct point at) {
    int4 whole = out[0];
    float4 short_of_one = (float4)(1, 2, 3);
    out[0].xx = (float2)(1, 2);
    out[1] = out[0].xyq;
    table[0] = at.z;
    if (out[0] > 0) return 1;
    int sizes[at.x];
    whole = (int4)out[0] + whole * 0.5f;
    whole.x = as_int(1.0) % 2.0f;
    switch (at.x) { case 1: case 2 - 1: break; }
}
