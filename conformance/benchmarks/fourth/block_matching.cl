// The best horizontal shift of a 5 x 5 window between two grey pictures.
//> large w=640 h=360
//> small w=96 h=48
//> launch w h
//> in uchar w*h+8*w 0 256
//> in uchar w*h+8*w 0 256
//> out uchar w*h
//> value int w
kernel void k(global const uchar *left, global const uchar *right, global uchar *shifts, int w) {
    int at = get_global_id(1) * w + get_global_id(0), best = 0;
    uint least = UINT_MAX;
    for (int shift = 0; shift < 16; shift++) {
        uint cost = 0;
        for (int j = 0; j < 5; j++)
            for (int i = 0; i < 5; i++) cost += abs_diff(left[at + j * w + i], right[at + j * w + i + shift]);
        if (cost < least) least = cost, best = shift;
    }
    shifts[at] = best;
}
