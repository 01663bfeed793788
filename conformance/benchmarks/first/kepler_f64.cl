// Solves Kepler's equation by Newton's method.
//> large n=131072
//> small n=2048
//> launch n
//> in double n 0 6.28
//> in double n 0 0.9
//> out double n
kernel void k(global const double *mean, global const double *eccentricity, global double *out) {
    size_t i = get_global_id(0);
    double m = mean[i], e = eccentricity[i], x = e > 0.8 ? M_PI : m;
    for (int step = 0; step < 50; step++) {
        double change = (x - e * sin(x) - m) / (1 - e * cos(x));
        x -= change;
        if (fabs(change) < 1e-13) break;
    }
    out[i] = log(1 + pow(x, 1.5)) * tanh(e);
}
