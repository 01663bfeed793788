// Distances on a sphere.
//> large n=1048576
//> small n=8192
//> launch n
//> in float 2*n -1.5 1.5
//> out float n
//> value float 0.7
//> value float -0.2
kernel void k(global const float2 *places, global float *out, float lat, float lon) {
    float2 p = places[get_global_id(0)];
    float a = pown(sin((p.x - lat) / 2), 2) + cos(lat) * cos(p.x) * pown(sin((p.y - lon) / 2), 2);
    out[get_global_id(0)] = 12742 * atan2(sqrt(a), sqrt(1 - a));
}
