// An optimiser's update of weights and their moments, in a grid-stride loop.
//> large n=1000000
//> small n=10000
//> launch 16384 local 128
//> in float n -1 1
//> in float n -1 1
//> in float n -1 1
//> in float n 0 1
//> out float n
//> out float n
//> out float n
//> value int n
//> value int 40
//> tolerance 0.0001
kernel void k(global const float *w, global const float *grad, global const float *m, global const float *v,
              global float *w_next, global float *m_next, global float *v_next, int n, int step) {
    float rate = 0.001f * sqrt(1 - pown(0.999f, step)) / (1 - pown(0.9f, step));
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        float g = grad[i] + 0.01f * w[i], mean = 0.9f * m[i] + 0.1f * g, square = 0.999f * v[i] + 0.001f * g * g;
        m_next[i] = mean;
        v_next[i] = square;
        w_next[i] = w[i] - rate * mean / (sqrt(square) + 1e-8f);
    }
}
