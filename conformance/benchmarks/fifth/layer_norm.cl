// Rows are normalised with sub-group reductions.
//> large rows=2048 n=768
//> small rows=32 n=768
//> options -cl-std=CL3.0
//> launch 64*rows local 64
//> in float rows*n -1 1
//> in float 2*n 0 1
//> out float rows*n
//> value int n
//> tolerance 0.001
float group_sum(float x, local float *totals) {
    x = sub_group_reduce_add(x);
    if (get_sub_group_local_id() == 0) totals[get_sub_group_id()] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    x = 0;
    for (uint i = 0; i < get_num_sub_groups(); i++) x += totals[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    return x;
}

kernel void k(global const float *in, global const float *affine, global float *out, int n) {
    local float totals[64];
    in += get_group_id(0) * n, out += get_group_id(0) * n;
    float sum = 0, squares = 0;
    for (int i = get_local_id(0); i < n; i += get_local_size(0)) sum += in[i];
    float mean = group_sum(sum, totals) / n;
    for (int i = get_local_id(0); i < n; i += get_local_size(0)) squares += (in[i] - mean) * (in[i] - mean);
    float scale = rsqrt(group_sum(squares, totals) / n + 1e-5f);
    for (int i = get_local_id(0); i < n; i += get_local_size(0)) out[i] = (in[i] - mean) * scale * affine[i] + affine[n + i];
}
