// Each bright pixel votes for the lines through it.
//> large w=512 h=512
//> small w=64 h=64
//> launch w h
//> in uchar w*h 0 256
//> in short 128 -512 512
//> out int 64*512
kernel void k(global const uchar *picture, constant short2 *directions, global int *votes) {
    int x = get_global_id(0), y = get_global_id(1);
    if (picture[y * get_global_size(0) + x] < 240) return;
    for (int angle = 0; angle < 64; angle++)
        atomic_inc(&votes[512 * angle + 256 + (x * directions[angle].x + y * directions[angle].y) / 2048]);
}
