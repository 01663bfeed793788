// Gathers the positive numbers through an atomic counter, and sums them with another.
//> large n=1048576
//> small n=16384
//> launch n
//> in int n -1000 1000
//> in int n
//> out int 2
kernel void k(global const int *in, global int *kept, global uint *totals) {
    int x = in[get_global_id(0)];
    if (x > 0) {
        kept[atomic_inc(&totals[0]) % get_global_size(0)] = x;
        atomic_add(&totals[1], x);
    }
}
