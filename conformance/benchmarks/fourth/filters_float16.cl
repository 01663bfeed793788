// Sixteen recursive filters per work-item, run over their samples.
//> large n=1024 m=128
//> small n=64 m=32
//> launch n
//> in float 16*n*m -1 1
//> in float 16*n 0.1 0.9
//> out float 16*n*m
//> value int m
kernel void k(global const float16 *in, global const float16 *poles, global float16 *out, int samples) {
    int id = get_global_id(0), n = get_global_size(0);
    float16 pole = poles[id], state = 0;
    for (int t = 0; t < samples; t++) {
        state = mad(pole, state, (1 - pole) * in[t * n + id]);
        out[t * n + id] = clamp(state, -0.5f, 0.5f);
    }
}
