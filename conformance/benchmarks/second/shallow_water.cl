// A Lax-Friedrichs step of three fields, with a flat index.
//> large n=1000
//> small n=100
//> launch n*n
//> in float n*n 1 2
//> in float n*n -0.1 0.1
//> in float n*n -0.1 0.1
//> out float n*n
//> out float n*n
//> value int n
kernel void k(global const float *h, global const float *u, global const float *v, global float *h2, global float *u2, int n) {
    int id = get_global_id(0), x = id % n, y = id / n;
    int w = y * n + max(x - 1, 0), e = y * n + min(x + 1, n - 1), s = max(y - 1, 0) * n + x, t = min(y + 1, n - 1) * n + x;
    h2[id] = 0.25f * (h[w] + h[e] + h[s] + h[t]) - 0.05f * (u[e] - u[w] + v[t] - v[s]);
    float east = u[e] * u[e] / h[e] + 4.9f * h[e] * h[e], west = u[w] * u[w] / h[w] + 4.9f * h[w] * h[w];
    u2[id] = 0.25f * (u[w] + u[e] + u[s] + u[t]) - 0.05f * (east - west + u[t] * v[t] / h[t] - u[s] * v[s] / h[s]);
}
