// Rays descend a binary tree of boxes with a stack, and keep the nearest leaf.
//> large n=65536
//> small n=1024
//> launch n
//> in float 4*2048 -1 1
//> in float 8*n -1 1
//> out int n
//> tolerance 0 0.001
kernel void k(global const float4 *centres, global const float4 *rays, global int *hits) {
    int id = get_global_id(0), stack[16], top = 0, found = -1;
    float3 origin = rays[2 * id].xyz * 2, inverse = 1.0f / rays[2 * id + 1].xyz;
    float nearest = 100;
    stack[top++] = 1;
    while (top > 0) {
        int node = stack[--top];
        float reach = 2.0f / (1 + 0.35f * (31 - clz(node)));
        float3 a = (centres[node].xyz - reach - origin) * inverse, b = (centres[node].xyz + reach - origin) * inverse;
        float3 low = fmin(a, b), high = fmax(a, b);
        float enter = fmax(fmax(low.x, low.y), low.z), leave = fmin(fmin(high.x, high.y), high.z);
        if (enter > leave || leave < 0 || enter > nearest) continue;
        if (node >= 1024) nearest = enter, found = node;
        else stack[top++] = 2 * node, stack[top++] = 2 * node + 1;
    }
    hits[id] = found;
}
