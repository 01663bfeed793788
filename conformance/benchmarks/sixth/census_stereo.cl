// Stereo matching: the disparity at which two census codes differ least.
//> large w=640 h=480
//> small w=96 h=32
//> launch w h local 32 8
//> in uint w*h 0 2000000000
//> in uint w*h 0 2000000000
//> out uchar w*h
//> value int w
//> value int 64
kernel void k(global const uint *left, global const uint *right, global uchar *disparity, int w, int range) {
    int x = get_global_id(0), y = get_global_id(1), best = 0;
    uint code = left[y * w + x], least = 33;
    for (int d = 0; d < range && d <= x; d++) {
        uint cost = popcount(code ^ right[y * w + x - d]);
        if (cost < least) least = cost, best = d;
    }
    disparity[y * w + x] = best;
}
