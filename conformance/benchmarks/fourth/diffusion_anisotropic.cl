// A step of Perona and Malik's diffusion.
//> large n=1024
//> small n=128
//> launch n n local 32 8
//> in float n*n 0 1
//> out float n*n
//> value int n
//> value float 0.3
float flux(float difference, float kappa) { return difference / (1 + difference * difference / (kappa * kappa)); }
kernel void k(global const float *u, global float *v, int n, float kappa) {
    int x = get_global_id(0), y = get_global_id(1), i = y * n + x;
    float c = u[i], west = x > 0 ? u[i - 1] : c, east = x < n - 1 ? u[i + 1] : c, north = y > 0 ? u[i - n] : c, south = y < n - 1 ? u[i + n] : c;
    v[i] = c + 0.2f * (flux(west - c, kappa) + flux(east - c, kappa) + flux(north - c, kappa) + flux(south - c, kappa));
}
