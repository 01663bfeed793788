// Multiplies the 3 x 3 complex matrices on neighbouring links of a lattice.
//> large n=65536
//> small n=1024
//> launch n local 64
//> in float 18*n -1 1
//> out float 18*n
//> value int 32
typedef struct { float2 e[3][3]; } Matrix;
kernel void k(global const Matrix *links, global Matrix *out, int side) {
    int site = get_global_id(0), next = site / side * side + (site + 1) % side;
    Matrix a = links[site], b = links[next], c;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            c.e[i][j] = 0;
            for (int l = 0; l < 3; l++) c.e[i][j] += a.e[i][l].x * b.e[l][j] + a.e[i][l].y * (float2)(-b.e[l][j].y, b.e[l][j].x);
        }
    out[site] = c;
}
