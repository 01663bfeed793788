// Small structs travel in registers and large ones in memory. Either way a callee changes only its copy.
//> launch k 20
//> buffer int 0*20 -> 113..133
//> buffer int 0*5 -> 7 16 32 128 6
typedef struct { char c; float3 v; } Small;
typedef struct { int items[100]; } Large;
typedef struct __attribute__((packed)) { char c; int i; short s; } Packed;
typedef struct { char c; int i __attribute__((aligned(64))); } Spread;
#pragma pack(push, 2)
typedef struct { char c; int i; } Squeezed;
#pragma pack(pop)

Small bump(Small s) { s.c++; s.v.z += 2; return s; }
Large fill(Large l, int at) { l.items[at] += 100; return l; }

kernel void k(global int *out, global int *sizes) {
    int me = get_global_id(0);
    Small small = {1, (float3)(0, 0, 3)}, other = bump(small);
    Large zeros = {{0}}, copy;
    zeros.items[me] = me;
    copy = me & 1 ? fill(zeros, me) : fill(fill(zeros, 99), me);
    out[me] = copy.items[me] + zeros.items[99] + small.c + other.c + other.v.z + bump(small).v.z;
    sizes[0] = sizeof(Packed), sizes[1] = __alignof__(Small), sizes[2] = sizeof(Small);
    sizes[3] = sizeof(Spread), sizes[4] = sizeof(Squeezed);
}
