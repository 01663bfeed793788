// The length of each number's way down to 1.
//> large n=131072
//> small n=2048
//> launch n
//> out int n
kernel void k(global int *lengths) {
    int length = 0;
    for (ulong x = get_global_id(0) + 1000000; x != 1; length++) x = x % 2 ? 3 * x + 1 : x / 2;
    lengths[get_global_id(0)] = length;
}
