//> options -cl-std=CL3.0
//> launch k 20 local 20
//> buffer int 0*20 -> 421*20
//> launch across_a_barrier 40 local 20
//> buffer int 0*40 -> 1*40
//> launch counts 1
//> buffer int 0 -> 12
//> launch counts 1
//> buffer int 0 -> 14
int total = 10;
global int *where = &total;

int kind(int *p) { return (to_global(p) != NULL) + 2 * (to_local(p) != NULL) + 4 * (to_private(p) != NULL); }

kernel void k(global int *out) {
    local int shared;
    int own;
    int *pointers[] = {out, &shared, &own};
    for (int i = 2; i >= 0; i--) out[get_global_id(0)] = out[get_global_id(0)] * 10 + kind(pointers[i]);
}

kernel void across_a_barrier(global int *out) {
    local int shared;
    int me = get_global_id(0), *p = me % 2 ? (int *)&total : (int *)&shared;
    shared = 20;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[me] = me % 2 ? kind(p) == 1 && *p == 10 : kind(p) == 2 && *p == 20;
}

kernel void counts(global int *out) {
    static int step = 2;
    *out = *where += step;
}
