// One step of D2Q9, with the nine densities of a cell in a struct.
//> large n=512
//> small n=64
//> launch n n
//> in float 9*n*n 0.05 0.2
//> out float 9*n*n
//> in int n*n 0 20
//> value int n
//> value float 1.85
typedef struct { float speeds[9]; } Cell;
constant int ex[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, ey[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1}, back[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
constant float weight[9] = {4 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 36.f, 1 / 36.f, 1 / 36.f, 1 / 36.f};
kernel void k(global const Cell *cells, global Cell *next, global const int *open, int n, float omega) {
    int x = get_global_id(0), y = get_global_id(1);
    float f[9], density = 0, ux = 0, uy = 0;
    for (int i = 0; i < 9; i++) {
        f[i] = cells[(y - ey[i] + n) % n * n + (x - ex[i] + n) % n].speeds[i];
        density += f[i];
        ux += ex[i] * f[i];
        uy += ey[i] * f[i];
    }
    ux /= density;
    uy /= density;
    for (int i = 0; i < 9; i++) {
        float along = 3 * (ex[i] * ux + ey[i] * uy);
        float balance = weight[i] * density * (1 + along + along * along / 2 - 1.5f * (ux * ux + uy * uy));
        next[y * n + x].speeds[i] = open[y * n + x] ? f[i] + omega * (balance - f[i]) : f[back[i]];
    }
}
