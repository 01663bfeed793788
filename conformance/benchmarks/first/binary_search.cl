// Finds keys in a sorted array.
//> large n=262144 m=262144
//> small n=4096 m=4096
//> launch n
//> sums int m 1 8
//> in int n 0 4*m
//> out int n
//> value int m
kernel void k(global const int *sorted, global const int *keys, global int *out, int count) {
    int key = keys[get_global_id(0)], low = 0, high = count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < key) low = middle + 1;
        else high = middle;
    }
    out[get_global_id(0)] = low;
}
