// The likeliest last state of a hidden Markov model of twelve states.
//> large n=4096
//> small n=128
//> launch n
//> in uchar 64*n 0 8
//> in float 144 -3 0
//> in float 96 -3 0
//> out float n
//> value int 64
//> value int 12
kernel void k(global const uchar *seen, constant float *moves, constant float *emits, global float *out, int steps, int states) {
    float score[32] = {0}, next[32], top = -INFINITY;
    for (int t = 0; t < steps; t++) {
        int symbol = seen[get_global_id(0) * steps + t];
        for (int to = 0; to < states; to++) {
            float best = -INFINITY;
            for (int from = 0; from < states; from++) best = max(best, score[from] + moves[from * states + to]);
            next[to] = best + emits[8 * to + symbol];
        }
        for (int s = 0; s < states; s++) score[s] = next[s];
    }
    for (int s = 0; s < states; s++) top = fmax(top, score[s]);
    out[get_global_id(0)] = top;
}
