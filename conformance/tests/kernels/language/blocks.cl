// A block sees its variables as they were when it was made.
//> options -cl-std=CL2.0
//> launch k 3
//> buffer int 0*3 -> 211 213 215
int (^const twice)(int) = ^(int x) { return 2 * x; };

kernel void k(global int *out) {
    int me = get_global_id(0), base = 100;
    int (^add)(int) = ^int(int x) {
        int (^inner)(void) = ^{ return base + me; };
        return twice(inner()) + x;
    };
    base = 0;
    out[me] = add(10) + ^{ return base + 1; }();
}
