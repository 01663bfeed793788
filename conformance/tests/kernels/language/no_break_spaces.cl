// The blanks in the kernel are no-break spaces.
//> launch k 1
//> buffer int 1 -> 8
kernel void k(global int *a) { *a = 7 + *a; }
