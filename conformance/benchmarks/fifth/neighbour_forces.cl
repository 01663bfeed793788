// Pair forces over a list of 64 neighbours, with a cut-off.
//> large n=32768
//> small n=1024
//> launch n local 128
//> in float 4*n 0 10
//> in int 64*n 0 n
//> out float 4*n
//> value int n
//> tolerance 0.001 0.001
kernel void k(global const float4 *places, global const int *neighbours, global float4 *forces, int n) {
    int id = get_global_id(0);
    float4 own = places[id], force = 0;
    for (int j = 0; j < 64; j++) {
        float4 apart = own - places[neighbours[j * n + id]];
        float square = apart.x * apart.x + apart.y * apart.y + apart.z * apart.z + 0.5f;
        if (square < 40) {
            float inverse = 1 / square, cube = inverse * inverse * inverse;
            force.xyz += apart.xyz * inverse * cube * (1.5f * cube - 2);
        }
    }
    forces[id] = force;
}
