// Factorises a 6 x 6 matrix per work-item.
//> large n=65536
//> small n=1024
//> launch n
//> in float 36*n 0 1
//> out float 36*n
kernel void k(global const float *in, global float *out) {
    size_t id = get_global_id(0);
    float m[6][6];
    for (int i = 0; i < 6; i++)
        for (int j = 0; j < 6; j++) m[i][j] = in[36 * id + 6 * i + j] + (i == j ? 8 : 0);
    for (int j = 0; j < 6; j++) {
        for (int l = 0; l < j; l++) m[j][j] -= m[j][l] * m[j][l];
        m[j][j] = sqrt(m[j][j]);
        for (int i = j + 1; i < 6; i++) {
            for (int l = 0; l < j; l++) m[i][j] -= m[i][l] * m[j][l];
            m[i][j] /= m[j][j];
        }
    }
    for (int i = 0; i < 36; i++) out[36 * id + i] = i % 6 <= i / 6 ? m[i / 6][i % 6] : 0;
}
