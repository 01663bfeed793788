// Runge-Kutta steps of a nerve cell's four equations.
//> large n=4096
//> small n=64
//> launch n
//> in double n 0 10
//> out double 4*n
//> value int 25
//> tolerance 0.000001
void slopes(const double *y, double current, double *dy) {
    double v = y[0];
    double am = 0.1 * (v + 40.01) / (1 - exp(-(v + 40.01) / 10)), bm = 4 * exp(-(v + 65) / 18);
    double ah = 0.07 * exp(-(v + 65) / 20), bh = 1 / (1 + exp(-(v + 35) / 10));
    double an = 0.01 * (v + 55.01) / (1 - exp(-(v + 55.01) / 10)), bn = 0.125 * exp(-(v + 65) / 80);
    dy[0] = current - 120 * pow(y[1], 3) * y[2] * (v - 50) - 36 * pow(y[3], 4) * (v + 77) - 0.3 * (v + 54.4);
    dy[1] = am * (1 - y[1]) - bm * y[1], dy[2] = ah * (1 - y[2]) - bh * y[2], dy[3] = an * (1 - y[3]) - bn * y[3];
}

kernel void k(global const double *currents, global double *out, int steps) {
    double y[4] = {-65, 0.05, 0.6, 0.32}, k1[4], k2[4], k3[4], k4[4], t[4], current = currents[get_global_id(0)];
    for (int step = 0; step < steps; step++) {
        slopes(y, current, k1);
        for (int i = 0; i < 4; i++) t[i] = y[i] + 0.005 * k1[i];
        slopes(t, current, k2);
        for (int i = 0; i < 4; i++) t[i] = y[i] + 0.005 * k2[i];
        slopes(t, current, k3);
        for (int i = 0; i < 4; i++) t[i] = y[i] + 0.01 * k3[i];
        slopes(t, current, k4);
        for (int i = 0; i < 4; i++) y[i] += 0.01 / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i]);
    }
    for (int i = 0; i < 4; i++) out[4 * get_global_id(0) + i] = y[i];
}
