// A level of breadth-first search, pulled from the neighbours.
//> large n=262144
//> small n=4096
//> launch n local 256
//> sums int n+1 1 16
//> in int 16*n 0 n
//> in uchar n 0 12
//> out uchar n
kernel void k(global const int *first, global const int *edges, global const uchar *level, global uchar *next) {
    int v = get_global_id(0);
    uchar own = level[v];
    if (own > 5)
        for (int e = first[v]; e < first[v + 1]; e++)
            if (level[edges[e]] == 2) {
                own = 3;
                break;
            }
    next[v] = own;
}
