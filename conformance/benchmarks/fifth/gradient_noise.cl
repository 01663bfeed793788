// Five octaves of gradient noise, from a table of permutations.
//> large w=512
//> small w=64
//> launch w w
//> in int 512 0 256
//> out float w*w
//> tolerance 0.001
constant float2 gradients[8] = {(float2)(1, 0), (float2)(-1, 0), (float2)(0, 1), (float2)(0, -1),
                                (float2)(0.7f, 0.7f), (float2)(-0.7f, 0.7f), (float2)(0.7f, -0.7f), (float2)(-0.7f, -0.7f)};

float corner(constant int *table, int2 cell, float2 within) {
    return dot(gradients[table[table[cell.x & 255] + (cell.y & 255)] & 7], within);
}

kernel void k(constant int *table, global float *out) {
    float2 at = (float2)(get_global_id(0), get_global_id(1)) / 37;
    float sum = 0, weight = 1;
    for (int octave = 0; octave < 5; octave++, at *= 2, weight /= 2) {
        float2 whole = floor(at), f = at - whole, s = f * f * f * (f * (f * 6 - 15) + 10);
        int2 cell = convert_int2(whole);
        float low = mix(corner(table, cell, f), corner(table, cell + (int2)(1, 0), f - (float2)(1, 0)), s.x);
        float high = mix(corner(table, cell + (int2)(0, 1), f - (float2)(0, 1)), corner(table, cell + 1, f - 1), s.x);
        sum += weight * mix(low, high, s.y);
    }
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = sum;
}
