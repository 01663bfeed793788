// A knapsack problem per work-item.
//> large n=8192
//> small n=256
//> launch n
//> in int 24*n 1 20
//> in int 24*n 1 100
//> out int n
//> value int 24
//> value int 100
kernel void k(global const int *weights, global const int *values, global int *out, int items, int capacity) {
    int id = get_global_id(0), best[128];
    for (int c = 0; c <= capacity; c++) best[c] = 0;
    for (int i = 0; i < items; i++) {
        int weight = weights[id * items + i], value = values[id * items + i];
        for (int c = capacity; c >= weight; c--) best[c] = max(best[c], best[c - weight] + value);
    }
    out[id] = best[capacity];
}
