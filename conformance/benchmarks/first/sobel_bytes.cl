// The gradient's magnitude in a grey picture.
//> large w=1920 h=1080
//> small w=160 h=120
//> launch w h
//> in uchar w*h 0 256
//> out uchar w*h
//> value int w
//> value int h
//> tolerance 0 0.001
kernel void k(global const uchar *in, global uchar *out, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x == 0 || y == 0 || x == w - 1 || y == h - 1) {
        out[y * w + x] = 0;
        return;
    }
    global const uchar *p = in + y * w + x;
    int gx = p[-w + 1] + 2 * p[1] + p[w + 1] - p[-w - 1] - 2 * p[-1] - p[w - 1];
    int gy = p[w - 1] + 2 * p[w] + p[w + 1] - p[-w - 1] - 2 * p[-w] - p[-w + 1];
    out[y * w + x] = convert_uchar_sat(sqrt((float)(gx * gx + gy * gy)));
}
