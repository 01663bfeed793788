// Applies a controlled one-qubit gate to a state vector.
//> large n=1048576 target=9
//> small n=8192 target=5
//> launch n/2
//> in float 2*n -1 1
//> out float 2*n
//> in float 8 -1 1
//> value int target
//> value int 7
//> tolerance 0.0001
float2 times(float2 a, float2 b) { return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
kernel void k(global const float2 *state, global float2 *next, constant float2 *gate, int target, int control) {
    uint id = get_global_id(0), low = id & ((1u << target) - 1), zero = (id - low) << 1 | low, one = zero | 1u << target;
    float2 a = state[zero], b = state[one];
    bool applies = zero >> control & 1;
    next[zero] = applies ? times(gate[0], a) + times(gate[1], b) : a;
    next[one] = applies ? times(gate[2], a) + times(gate[3], b) : b;
}
