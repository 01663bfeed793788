// Paths bounce among spheres of three materials.
//> large w=256 h=256
//> small w=32 h=32
//> launch w h
//> in float 8*12 0.2 1
//> out float 4*w*h
//> tolerance 0.01 0.03
typedef struct { float3 origin, direction; } Ray;
typedef struct { float4 place, colour; } Sphere;
typedef struct { float distance; int sphere; } Hit;

float random_unit(uint *state) {
    *state ^= *state << 13, *state ^= *state >> 17, *state ^= *state << 5;
    return (*state >> 8) * 0x1p-24f;
}

float3 centre_of(constant Sphere *sphere) { return sphere->place.xyz * 10 - (float3)(6, 6, 0); }

bool trace(constant Sphere *spheres, const Ray *ray, Hit *hit) {
    hit->distance = 1e20f;
    for (int i = 0; i < 12; i++) {
        float3 to = centre_of(spheres + i) - ray->origin;
        float along = dot(to, ray->direction), radius = 2 * spheres[i].place.w;
        float square = along * along - dot(to, to) + radius * radius;
        if (square < 0) continue;
        float t = along - sqrt(square);
        if (t > 1e-3f && t < hit->distance) hit->distance = t, hit->sphere = i;
    }
    return hit->distance < 1e20f;
}

kernel void k(constant Sphere *spheres, global float4 *picture) {
    int x = get_global_id(0), y = get_global_id(1), w = get_global_size(0);
    uint state = (y * w + x) * 2654435761u + 1;
    float3 total = 0;
    for (int sample = 0; sample < 4; sample++) {
        Ray ray = {(float3)(0, 0, -4), normalize((float3)((x + random_unit(&state)) / w - 0.5f, (float)y / w - 0.5f, 1))};
        float3 weight = 1;
        for (int bounce = 0; bounce < 5; bounce++) {
            Hit hit;
            if (!trace(spheres, &ray, &hit)) {
                total += weight * (0.6f + 0.4f * ray.direction.y);
                break;
            }
            ray.origin += hit.distance * ray.direction;
            float3 normal = normalize(ray.origin - centre_of(spheres + hit.sphere));
            weight *= spheres[hit.sphere].colour.xyz;
            switch (hit.sphere % 3) {
            case 0: ray.direction -= 2 * dot(normal, ray.direction) * normal; break;
            case 1: {
                float turn = 2 * M_PI_F * random_unit(&state), lift = random_unit(&state);
                float3 u = normalize(cross(fabs(normal.x) > 0.1f ? (float3)(0, 1, 0) : (float3)(1, 0, 0), normal));
                ray.direction = normalize((u * cos(turn) + cross(normal, u) * sin(turn)) * sqrt(lift) + normal * sqrt(1 - lift));
                break;
            }
            default: total += weight, bounce = 5;
            }
        }
    }
    picture[y * w + x] = (float4)(total / 4, 1);
}
