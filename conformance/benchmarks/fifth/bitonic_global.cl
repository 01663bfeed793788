// One pass of a bitonic sort on pairs of a key and a value.
//> large n=1048576
//> small n=16384
//> launch n/2
//> out uint 2*n 0 1000000
//> value int 7
//> value int 4
kernel void k(global uint2 *pairs, int stage, int pass) {
    uint id = get_global_id(0), distance = 1 << (stage - pass), left = id % distance + id / distance * 2 * distance;
    uint2 a = pairs[left], b = pairs[left + distance];
    bool rising = id / (1 << stage) % 2 == 0;
    if (a.x > b.x == rising) pairs[left] = b, pairs[left + distance] = a;
}
