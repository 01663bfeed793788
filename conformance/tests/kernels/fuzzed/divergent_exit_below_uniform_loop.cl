// A loop that the group leaves in step, around one that it does not.
//> options -cl-std=CL3.0 -w
//> launch k 3x2x3 local 3x2x3 offset 0x0x0
//> buffer uint 7
//> buffer char 6
//> buffer uint 885220076
//> buffer uint 4 11 0 2288307475 2444819076 490814739 1539749889 10 3 10 0 7 11 5 4118768937 1896331163 0 98805659 -> 0*18
//> buffer uint 9
//> buffer uint 2
//> value int 2
//> value int 1
//> value int 2
//> value int 4
//> value int 1
//> value int 981587838
#pragma OPENCL FP_CONTRACT OFF
kernel void k(constant uint *a0, global char *a1, global uint *a2, global uint *a3, global uint *a4, global uint *a5, int v0, int v1, int v2, int v3, int v4, int v5) {
    int v8 = 0;
    int v12 = 0;
    int v14 = 0;
    uint4 v16 = 0;
    int v17 = 0;
    int v18 = 0;
    v8 = (int)get_global_linear_id();
    v12 = (int)get_group_id(0);
    v14 = v8;
    if (v14) {
        for (v17 = 0; (v17 < 5); v17 = (v17 + 1)) {
            for (v18 = 0; (1 != (v12 + 1)); v18 = 0) {
                v16 = (convert_uint4(((global char4 *)a1)[0]) - (v16).wywz);
            }
        }
    }
    a3[v14] = ((v16).w * (v16).y);
}
