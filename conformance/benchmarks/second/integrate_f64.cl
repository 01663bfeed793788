// Simpson's rule over a damped oscillation.
//> large n=4096
//> small n=128
//> launch n
//> in double n 0.5 3
//> out double n
//> value int 128
double f(double x, double a) { return exp(-a * x) * cos(a * x * x) / cbrt(1 + x); }
kernel void k(global const double *rates, global double *out, int steps) {
    double a = rates[get_global_id(0)], h = 4.0 / steps, sum = f(0, a) + f(4, a);
    for (int i = 1; i < steps; i++) sum += (i % 2 ? 4 : 2) * f(i * h, a);
    out[get_global_id(0)] = sum * h / 3;
}
