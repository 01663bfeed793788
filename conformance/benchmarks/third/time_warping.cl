// The dynamic time warping distance to one series, within a band.
//> large n=4096
//> small n=128
//> launch n
//> in float 64*n -1 1
//> in float 64 -1 1
//> out float n
//> value int 64
//> value int 12
kernel void k(global const float *series, global const float *query, global float *out, int length, int band) {
    float previous[129], current[129];
    global const float *mine = series + get_global_id(0) * length;
    for (int j = 0; j <= length; j++) previous[j] = j ? INFINITY : 0;
    for (int i = 1; i <= length; i++) {
        for (int j = 0; j <= length; j++) current[j] = INFINITY;
        for (int j = max(1, i - band); j <= min(length, i + band); j++)
            current[j] = fabs(mine[i - 1] - query[j - 1]) + fmin(previous[j - 1], fmin(previous[j], current[j - 1]));
        for (int j = 0; j <= length; j++) previous[j] = current[j];
    }
    out[get_global_id(0)] = previous[length];
}
