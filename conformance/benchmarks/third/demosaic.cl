// Bilinear demosaicing of a Bayer picture.
//> large w=1920 h=1080
//> small w=160 h=120
//> launch w h
//> in uchar w*h 0 256
//> out uchar 4*w*h
//> value int w
//> value int h
#define AT(dx, dy) raw[clamp(y + dy, 0, h - 1) * w + clamp(x + dx, 0, w - 1)]
kernel void k(global const uchar *raw, global uchar4 *out, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1);
    uchar own = AT(0, 0), across = (AT(-1, 0) + AT(1, 0)) / 2, down = (AT(0, -1) + AT(0, 1)) / 2;
    uchar corners = (AT(-1, -1) + AT(1, -1) + AT(-1, 1) + AT(1, 1)) / 4, sides = hadd(across, down);
    switch (2 * (y & 1) + (x & 1)) {
    case 0: out[y * w + x] = (uchar4)(own, sides, corners, 255); break;
    case 1: out[y * w + x] = (uchar4)(across, own, down, 255); break;
    case 2: out[y * w + x] = (uchar4)(down, own, across, 255); break;
    default: out[y * w + x] = (uchar4)(corners, sides, own, 255);
    }
}
