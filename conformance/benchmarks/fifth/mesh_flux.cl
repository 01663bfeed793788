// Fluxes between the cells of an unstructured mesh, some of whose faces are walls.
//> large n=131072
//> small n=2048
//> launch n local 64
//> in int 4*n 0 300
//> in float 12*n -1 1
//> in float 5*n 1 2
//> out float 5*n
//> value int n
//> tolerance 0.001
typedef struct { float x, y, z; } Triple;

float pressure_of(float density, Triple momentum, float energy) {
    return 0.4f * (8 * energy - 0.5f * (momentum.x * momentum.x + momentum.y * momentum.y + momentum.z * momentum.z) / density);
}

kernel void k(global const int *faces, global const float *normals, global const float *state, global float *flux, int n) {
    int i = get_global_id(0);
    float density = state[i], energy = state[i + 4 * n], mass = 0, work = 0;
    Triple momentum = {state[i + n], state[i + 2 * n], state[i + 3 * n]}, push = {0, 0, 0};
    float pressure = pressure_of(density, momentum, energy), sound = sqrt(1.4f * pressure / density);
    for (int face = 0; face < 4; face++) {
        int step = faces[i + face * n];
        Triple normal = {normals[i + face * n], normals[i + (face + 4) * n], normals[i + (face + 8) * n]};
        float area = sqrt(normal.x * normal.x + normal.y * normal.y + normal.z * normal.z);
        if (step >= 20) {
            int j = (i + step) % n;
            Triple other = {state[j + n], state[j + 2 * n], state[j + 3 * n]};
            float their = pressure_of(state[j], other, state[j + 4 * n]);
            float factor = -0.1f * area * (sound + sqrt(1.4f * their / state[j]));
            mass += factor * (density - state[j]) + 0.5f * (normal.x * other.x + normal.y * other.y + normal.z * other.z);
            work += factor * (energy - state[j + 4 * n]);
            push.x += factor * (momentum.x - other.x) + normal.x * their;
            push.y += factor * (momentum.y - other.y) + normal.y * their;
            push.z += factor * (momentum.z - other.z) + normal.z * their;
        } else {
            push.x += normal.x * pressure, push.y += normal.y * pressure, push.z += normal.z * pressure;
        }
    }
    flux[i] = mass, flux[i + n] = push.x, flux[i + 2 * n] = push.y, flux[i + 3 * n] = push.z, flux[i + 4 * n] = work;
}
