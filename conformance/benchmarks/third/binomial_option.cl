// Prices an American option on a tree of 32 steps.
//> large n=8192
//> small n=256
//> launch n
//> in float n 5 30
//> in float n 0.5 4
//> out float n
//> tolerance 0.001
kernel void k(global const float *spot, global const float *years, global float *price) {
    int id = get_global_id(0);
    float dt = years[id] / 32, up = exp(0.3f * sqrt(dt)), growth = exp(0.02f * dt), p = (growth - 1 / up) / (up - 1 / up), value[33];
    for (int i = 0; i <= 32; i++) value[i] = fmax(18 - spot[id] * pow(up, 2 * i - 32.0f), 0);
    for (int step = 31; step >= 0; step--)
        for (int i = 0; i <= step; i++)
            value[i] = fmax((p * value[i + 1] + (1 - p) * value[i]) / growth, 18 - spot[id] * pown(up, 2 * i - step));
    price[id] = value[0];
}
