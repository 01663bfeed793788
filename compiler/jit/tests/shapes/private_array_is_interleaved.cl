//> lacks gather
//> lacks scatter
kernel void k(global int *out, int n, int pick) {
    int rows[2][100], *above = rows[0], *row = rows[1];
    for (int i = 0; i < n; i++) above[i] = i * get_global_id(0);
    for (int round = 0; round < n; round++) {
        for (int i = 1; i < n; i++) row[i] = max(above[i], above[i - 1] + round);
        int *t = above;
        above = row;
        row = t;
    }
    out[get_global_id(0)] = above[pick];
}
