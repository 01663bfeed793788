// Each work-item merges two sorted runs of 32.
//> large n=16384
//> small n=256
//> launch n
//> sums int 32*n 0 100
//> sums int 32*n 0 100
//> out int 64*n
kernel void k(global const int *a, global const int *b, global int *out) {
    int id = get_global_id(0), i = 32 * id, j = i, end = i + 32, at = 64 * id, shift = a[i] - b[j];
    while (i < end && j < end) out[at++] = a[i] <= b[j] + shift ? a[i++] : b[j++] + shift;
    while (i < end) out[at++] = a[i++];
    while (j < end) out[at++] = b[j++] + shift;
}
