// A divergent loop inside a uniform branch, inside a divergent one.
//> options -cl-std=CL3.0 -w
//> launch k 3x2x3 local 3x2x3 offset 0x0x0
//> buffer uint 6
//> buffer float -0.875
//> buffer uint 6 1871631808 5 578327616 1176965018 9 3892747312 2493425319 2303581753 902160580 8 1 11 1693168458 4 987131371 4 4236921104 -> 1*18
//> buffer uint 549066097
//> buffer float 17.375
//> buffer uint 507561059
//> buffer float 0.625
//> buffer uint 3454184434
//> value int 2
//> value int 2
//> value int 3
//> value int 1
//> value int 17
//> value int 978952875
#pragma OPENCL FP_CONTRACT OFF
kernel void k(global uint *a0, global float *a1, global uint *a2, global uint *a3, global float *a5, global uint *a6, global float *a7, global uint *a8, int v0, int v1, int v2, int v3, int v4, int v5) {
    private uint a4[1] __attribute__((aligned(32)));
    int v8 = 0;
    int v12 = 0;
    int v19 = 0;
    v8 = (int)get_global_linear_id();
    v12 = (int)get_group_id(0);
    if ((0.0f != (float)v12)) {
        if ((0.0f > (float)v4)) {
            for (v19 = v8; v19; v19 = 0) {
            }
            a3[v19] = 0u;
        }
        return;
    }
    a2[v8] = 1u;
}
