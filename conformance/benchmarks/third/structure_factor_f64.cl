// Sums waves from a set of atoms.
//> large n=4096
//> small n=128
//> launch n
//> in double 4*n -5 5
//> in double 1024 -3 3
//> out double 2*n
//> value int 256
kernel void k(global const double4 *waves, global const double4 *atoms, global double2 *out, int count) {
    double3 q = waves[get_global_id(0)].xyz;
    double2 sum = 0;
    for (int i = 0; i < count; i++) {
        double c, s = sincos(dot(q, atoms[i].xyz), &c);
        sum += exp(-0.01 * atoms[i].w * dot(q, q)) * (double2)(c, s);
    }
    out[get_global_id(0)] = (double2)(hypot(sum.x, sum.y), atan2(sum.y, sum.x));
}
