// Tomography: each pixel sums an interpolated sample of every projection.
//> large n=256 angles=180
//> small n=48 angles=32
//> launch n n
//> in float angles*2*n 0 1
//> in float 2*angles -0.7 0.7
//> out float n*n
//> value int n
//> value int angles
//> tolerance 0.001
kernel void k(global const float *sinogram, global const float2 *directions, global float *slice, int n, int angles) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int a = 0; a < angles; a++) {
        float t = (x - n / 2) * directions[a].x + (y - n / 2) * directions[a].y + n;
        int bin = (int)floor(t);
        if (bin >= 0 && bin < 2 * n - 1) sum += mix(sinogram[a * 2 * n + bin], sinogram[a * 2 * n + bin + 1], t - bin);
    }
    slice[y * n + x] = sum;
}
