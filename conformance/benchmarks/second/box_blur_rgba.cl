// A blur of four-byte pixels that leaves out what is beyond the edge.
//> large w=1280 h=720
//> small w=128 h=64
//> launch w h local 16 16
//> in uchar 4*w*h 0 256
//> out uchar 4*w*h
//> value int w
//> value int h
//> value int 2
kernel void k(global const uchar4 *in, global uchar4 *out, int w, int h, int radius) {
    int x = get_global_id(0), y = get_global_id(1), count = 0;
    uint4 sum = 0;
    for (int j = max(y - radius, 0); j <= min(y + radius, h - 1); j++)
        for (int i = max(x - radius, 0); i <= min(x + radius, w - 1); i++, count++) sum += convert_uint4(in[j * w + i]);
    out[y * w + x] = convert_uchar4(sum / (uint)count);
}
