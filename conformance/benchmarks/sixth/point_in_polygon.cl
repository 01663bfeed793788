// Counts the edges that a ray from each point crosses.
//> large n=65536 edges=200
//> small n=1024 edges=30
//> launch n
//> in float 2*n 0 1
//> in float 2*edges 0 1
//> out int n
//> value int edges
#pragma OPENCL FP_CONTRACT OFF
kernel void k(global const float2 *points, global const float2 *corners, global int *inside, int edges) {
    float2 p = points[get_global_id(0)];
    bool odd = false;
    for (int i = 0, j = edges - 1; i < edges; j = i++) {
        float2 a = corners[i], b = corners[j];
        if ((a.y > p.y) != (b.y > p.y) && p.x < (b.x - a.x) * (p.y - a.y) / (b.y - a.y) + a.x) odd = !odd;
    }
    inside[get_global_id(0)] = odd;
}
