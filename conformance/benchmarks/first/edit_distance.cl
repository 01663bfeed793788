// Levenshtein distances to one query, with two rows in private arrays.
//> large n=8192
//> small n=256
//> launch n local 64
//> in uchar 40*n 0 4
//> in int n 20 41
//> in uchar 32 0 4
//> out int n
//> value int 32
kernel void k(global const uchar *words, global const int *lengths, constant uchar *query, global int *out, int m) {
    int id = get_global_id(0), first[65], second[65], *above = first, *row = second;
    for (int j = 0; j <= m; j++) above[j] = j;
    for (int i = 1; i <= lengths[id]; i++) {
        uchar letter = words[40 * id + i - 1];
        row[0] = i;
        for (int j = 1; j <= m; j++) row[j] = min(min(above[j], row[j - 1]) + 1, above[j - 1] + (letter != query[j - 1]));
        int *t = above;
        above = row;
        row = t;
    }
    out[id] = above[m];
}
