// The game of life on bytes, on a torus.
//> large n=2048
//> small n=128
//> launch n n
//> in uchar n*n 0 2
//> out uchar n*n
//> value int n
//> value int n
kernel void k(global const uchar *board, global uchar *next, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1), count = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if (dx || dy) count += board[(y + dy + h) % h * w + (x + dx + w) % w];
    next[y * w + x] = count == 3 || (count == 2 && board[y * w + x]);
}
