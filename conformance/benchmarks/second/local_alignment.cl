// Smith-Waterman scores with affine gaps, a pair of rows in private arrays.
//> large n=2048
//> small n=128
//> launch n local 32
//> in char 96*n 0 20
//> in char 48 0 20
//> in char 400 -4 6
//> out int n
//> value int 96
//> value int 48
kernel void k(global const char *targets, constant char *query, constant char *scores, global int *out, int length, int m) {
    short h[64] = {0}, e[64] = {0};
    int id = get_global_id(0), top = 0;
    for (int i = 0; i < length; i++) {
        int letter = targets[i * get_global_size(0) + id], diagonal = 0, left = 0, f = 0;
        for (int j = 0; j < m; j++) {
            e[j] = max(e[j] - 1, h[j] - 5);
            f = max(f - 1, left - 5);
            left = max(max(diagonal + scores[query[j] * 20 + letter], 0), max((int)e[j], f));
            diagonal = h[j];
            h[j] = left;
            top = max(top, left);
        }
    }
    out[id] = top;
}
