//> launch k 18
//> buffer uint 1..19 -> 0 1 7 2 5 8 16 3 19 6 14 9 9 17 17 4 12 20
kernel void k(global uint *values) {
    uint n = values[get_global_id(0)], steps = 0;
    for (; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
    values[get_global_id(0)] = steps;
}
