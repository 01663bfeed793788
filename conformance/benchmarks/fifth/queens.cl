// Counts the ways to finish a board of eleven queens whose first three are given.
//> large n=1331
//> small n=121
//> launch n
//> out int n
kernel void k(global int *counts) {
    const uint all = (1 << 11) - 1;
    uint columns[12], lefts[12], rights[12], open[12], c = 0, l = 0, r = 0;
    int count = 0, depth = 3;
    for (int row = 0, id = get_global_id(0); row < 3; row++, id /= 11) {
        uint bit = 1 << (id + 5 * (row == 2)) % 11;
        if ((c | l | r) & bit) return;
        c |= bit, l = (l | bit) << 1, r = (r | bit) >> 1;
    }
    columns[3] = c, lefts[3] = l, rights[3] = r, open[3] = all & ~(c | l | r);
    while (depth >= 3) {
        if (!open[depth]) {
            depth--;
            continue;
        }
        uint bit = open[depth] & -open[depth];
        open[depth] ^= bit;
        if (depth == 10) {
            count++;
            continue;
        }
        c = columns[depth] | bit, l = (lefts[depth] | bit) << 1, r = (rights[depth] | bit) >> 1;
        depth++;
        columns[depth] = c, lefts[depth] = l, rights[depth] = r, open[depth] = all & ~(c | l | r);
    }
    counts[get_global_id(0)] = count;
}
