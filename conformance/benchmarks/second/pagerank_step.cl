// Pulls rank along each vertex's incoming edges.
//> large n=131072
//> small n=4096
//> launch n local 64
//> sums uint n+1 1 24
//> in uint 24*n 0 n
//> in float n 0 1
//> in uint n 1 24
//> out float n
kernel void k(global const uint *first, global const uint *sources, global const float *rank, global const uint *degree, global float *next) {
    uint v = get_global_id(0);
    float sum = 0;
    for (uint e = first[v]; e != first[v + 1]; e++) sum += rank[sources[e]] / degree[sources[e]];
    next[v] = 0.15f + 0.85f * sum;
}
