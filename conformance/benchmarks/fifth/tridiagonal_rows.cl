// Each work-item solves the tridiagonal system of its own row, in global memory.
//> large rows=1024 n=512
//> small rows=64 n=128
//> launch rows
//> in float rows*n 3 4
//> in float rows*n -1 1
//> in float rows*n
//> out float rows*n
//> value int n
kernel void k(global const float *diagonal, global const float *right, global float *factors, global float *x, int n) {
    int row = get_global_id(0) * n;
    factors[row] = -1 / diagonal[row], x[row] = right[row] / diagonal[row];
    for (int i = 1; i < n; i++) {
        float pivot = diagonal[row + i] + factors[row + i - 1];
        factors[row + i] = -1 / pivot;
        x[row + i] = (right[row + i] + x[row + i - 1]) / pivot;
    }
    for (int i = n - 2; i >= 0; i--) x[row + i] -= factors[row + i] * x[row + i + 1];
}
