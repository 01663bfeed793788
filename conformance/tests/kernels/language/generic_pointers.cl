//> options -cl-std=CL3.0
//> launch k 20 local 20
//> buffer int 0*20 -> 421*20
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

kernel void counts(global int *out) {
    static int step = 2;
    *out = *where += step;
}
