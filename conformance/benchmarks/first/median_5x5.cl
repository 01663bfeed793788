// A median filter that sorts a private array.
//> large w=640 h=480
//> small w=96 h=64
//> launch w h
//> in uchar w*h 0 256
//> out uchar w*h
//> value int w
//> value int h
kernel void k(global const uchar *in, global uchar *out, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1), n = 0;
    uchar window[25];
    for (int j = y - 2; j <= y + 2; j++)
        for (int i = x - 2; i <= x + 2; i++) window[n++] = in[clamp(j, 0, h - 1) * w + clamp(i, 0, w - 1)];
    for (int i = 0; i < 13; i++)
        for (int j = i + 1; j < 25; j++)
            if (window[j] < window[i]) {
                uchar t = window[i];
                window[i] = window[j];
                window[j] = t;
            }
    out[y * w + x] = window[12];
}
