// A reaction-diffusion step on pairs of concentrations, on a torus.
//> large n=768
//> small n=96
//> launch n n local 16 16
//> in float 2*n*n 0 1
//> out float 2*n*n
//> value int n
kernel void k(global const float2 *c, global float2 *next, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    int left = x == 0 ? n - 1 : x - 1, right = x == n - 1 ? 0 : x + 1, up = y == 0 ? n - 1 : y - 1, down = y == n - 1 ? 0 : y + 1;
    float2 here = c[y * n + x], spread = c[y * n + left] + c[y * n + right] + c[up * n + x] + c[down * n + x] - 4 * here;
    float reaction = here.x * here.y * here.y;
    next[y * n + x] = here + (float2)(0.2f, 0.1f) * spread + (float2)(0.04f * (1 - here.x) - reaction, reaction - 0.1f * here.y);
}
