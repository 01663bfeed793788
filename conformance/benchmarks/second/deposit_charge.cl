// Adds particles' charges to a grid through compare-exchange loops.
//> large n=262144
//> small n=4096
//> launch n
//> in float 2*n 0 254
//> out float 65536
//> tolerance 0.001
void add(volatile global float *cell, float amount) {
    union { uint bits; float number; } old, new;
    do {
        old.number = *cell;
        new.number = old.number + amount;
    } while (atomic_cmpxchg((volatile global uint *)cell, old.bits, new.bits) != old.bits);
}
kernel void k(global const float2 *particles, global float *grid) {
    float2 p = particles[get_global_id(0)], part = p - floor(p);
    global float *cell = grid + (int)p.y * 256 + (int)p.x;
    add(cell, (1 - part.x) * (1 - part.y));
    add(cell + 1, part.x * (1 - part.y));
    add(cell + 256, (1 - part.x) * part.y);
    add(cell + 257, part.x * part.y);
}
