// A Metropolis sweep of one colour of an Ising lattice.
//> large n=2048
//> small n=128
//> launch n/2 n
//> in char n*n 0 2
//> out char n*n
//> value int n
//> value float 0.44
//> tolerance 0 0.0001
uint mixed(uint x) {
    x = (x ^ x >> 16) * 0x7feb352du;
    x = (x ^ x >> 15) * 0x846ca68bu;
    return x ^ x >> 16;
}
kernel void k(global const char *spins, global char *next, int n, float beta) {
    int y = get_global_id(1), x = 2 * get_global_id(0) + (y & 1);
    int left = x ? x - 1 : n - 1, right = x + 1 < n ? x + 1 : 0, up = y ? y - 1 : n - 1, down = y + 1 < n ? y + 1 : 0;
    int own = spins[y * n + x], around = spins[y * n + left] + spins[y * n + right] + spins[up * n + x] + spins[down * n + x];
    float change = 2 * (2 * own - 1) * (2 * around - 4);
    next[y * n + x] = mixed(y * n + x) / 4294967296.0f < exp(-beta * change) ? 1 - own : own;
}
