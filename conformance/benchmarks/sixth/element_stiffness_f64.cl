// The stiffness matrix of each tetrahedron of a mesh, for Laplace's equation.
//> large n=65536
//> small n=1024
//> launch n local 64
//> in int 4*n 0 n/4
//> in double 3*n/4 -1 1
//> out double 16*n
//> value int n
//> tolerance 0.000001
kernel void k(global const int4 *corners, global const double *nodes, global double *matrices, int n) {
    int e = get_global_id(0);
    int4 c = corners[e];
    double3 origin = vload3(c.x, nodes), g[4];
    double3 u = vload3(c.y, nodes) - origin, v = vload3(c.z, nodes) - origin, w = vload3(c.w, nodes) - origin;
    g[1] = cross(v, w);
    g[2] = cross(w, u);
    g[3] = cross(u, v);
    g[0] = -g[1] - g[2] - g[3];
    double scale = 1 / (6 * fabs(dot(u, g[1])) + 0.001);
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) matrices[(4 * i + j) * n + e] = scale * dot(g[i], g[j]);
}
