// The cosine transform of 8x8 blocks, with a block in each work-item and a row in each float8.
//> large w=128 h=128
//> small w=16 h=16
//> launch w h
//> in float 64*w*h -128 128
//> in float 64 -0.5 0.5
//> out float 64*w*h
//> tolerance 0.001
float across(float8 a, float8 b) { return dot(a.lo, b.lo) + dot(a.hi, b.hi); }

kernel void k(global const float8 *in, constant float8 *basis, global float8 *out) {
    int w = get_global_size(0), corner = 8 * get_global_id(1) * w + get_global_id(0);
    float8 rows[8];
    for (int y = 0; y < 8; y++) {
        float8 row = in[corner + y * w];
        rows[y] = (float8)(across(row, basis[0]), across(row, basis[1]), across(row, basis[2]), across(row, basis[3]),
                           across(row, basis[4]), across(row, basis[5]), across(row, basis[6]), across(row, basis[7]));
    }
    for (int y = 0; y < 8; y++) {
        float8 b = basis[y];
        out[corner + y * w] = rows[0] * b.s0 + rows[1] * b.s1 + rows[2] * b.s2 + rows[3] * b.s3
                            + rows[4] * b.s4 + rows[5] * b.s5 + rows[6] * b.s6 + rows[7] * b.s7;
    }
}
