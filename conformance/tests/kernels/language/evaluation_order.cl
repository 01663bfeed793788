// An operand that is not needed is not evaluated, and the target of a compound assignment is found once.
//> launch k 1
//> buffer int 0*4 -> 5 0 1 2
//> null
int count(int *calls) { return ++*calls; }

kernel void k(global int *out, global int *absent) {
    int calls = 0, at = 0;
    out[at++] += 5;
    out[1] = absent && *absent;
    out[2] = (at || count(&calls)) + (absent ? *absent : calls);
    (void)(at && count(&calls)), at ? count(&calls) : *absent;
    out[3] = calls;
}
