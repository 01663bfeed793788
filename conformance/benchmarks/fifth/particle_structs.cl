// A step for particles that are stored as structs of 44 bytes.
//> large n=262144
//> small n=4096
//> launch n
//> out float 11*n 0.1 1
//> value float 0.001
typedef struct { float place[3], speed[3], colour[3], mass, age; } Particle;

kernel void k(global Particle *particles, float dt) {
    global Particle *p = particles + get_global_id(0);
    p->speed[1] -= 9.8f * dt / p->mass;
    for (int axis = 0; axis < 3; axis++) {
        p->place[axis] += dt * p->speed[axis];
        if (p->place[axis] < 0.2f) p->place[axis] = 0.2f, p->speed[axis] *= -0.8f;
    }
    p->age += dt;
}
