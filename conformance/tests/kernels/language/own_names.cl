// A program's names hide the library's, and its overloads join them.
//> launch k 1
//> buffer int 0*5 -> 7 3 42 2 9
typedef unsigned int uint;
typedef struct { int value; } Boxed;
typedef int triple __attribute__((ext_vector_type(3)));

int printf(constant char *format, ...);
const int one = 1;

inline int atomic_load(int x) { return x + one; }
__attribute__((overloadable)) int max(Boxed a, Boxed b) { return max(a.value, b.value); }

kernel void k(__attribute__((address_space(1))) int *out) {
    int step = 6, pipe = 3;
    __typeof__(step) length = 42;
    out[0] = atomic_load(step);
    out[1] = pipe;
    out[2] = max((Boxed){length}, (Boxed){1});
    out[3] = max(1, 2);
    out[4] = ((triple)(3) * 3).z;
};
