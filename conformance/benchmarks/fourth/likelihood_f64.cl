// The log-likelihood of samples under a mixture of eight normal distributions.
//> large n=131072
//> small n=2048
//> launch n
//> in double n -3 3
//> in double 24 0.2 2
//> out double n
//> value int 8
kernel void k(global const double *samples, constant double *model, global double *out, int parts) {
    double x = samples[get_global_id(0)], sum = 0;
    for (int i = 0; i < parts; i++) {
        double z = (x - model[3 * i]) / model[3 * i + 1];
        sum += model[3 * i + 2] * exp(-z * z / 2) / (model[3 * i + 1] * sqrt(2 * M_PI));
    }
    out[get_global_id(0)] = log(sum) + log1p(erfc(x));
}
