// Written for a CPU: 64 work-items, each with the least of its own block.
//> large n=4194304
//> small n=65536
//> launch 64 local 1
//> in uint n 0 4000000000
//> out uint 64
//> value int n/256
kernel void k(global const uint4 *x, global uint *least, int share) {
    uint4 own = UINT_MAX;
    for (int i = 0, at = get_group_id(0) * share; i < share; i++, at++) own = min(own, x[at]);
    least[get_group_id(0)] = min(min(own.x, own.y), min(own.z, own.w));
}
