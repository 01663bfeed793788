// A times the transpose of B, in double.
//> large n=384
//> small n=48
//> launch n n local 16 16
//> in double n*n -1 1
//> in double n*n -1 1
//> out double n*n
//> value int n
kernel void k(global const double *a, global const double *b, global double *c, int n) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i < n && j < n) {
        c[i * n + j] = 0;
        for (int l = 0; l < n; l++) c[i * n + j] += a[i * n + l] * b[j * n + l];
    }
}
