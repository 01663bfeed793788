// Converts packed three-byte pixels.
//> large n=2073600
//> small n=19200
//> launch n
//> in uchar 3*n 0 256
//> out uchar 3*n
kernel void k(global const uchar *in, global uchar *out) {
    size_t i = get_global_id(0);
    int3 p = convert_int3(vload3(i, in));
    int3 yuv = (int3)(66 * p.x + 129 * p.y + 25 * p.z, -38 * p.x - 74 * p.y + 112 * p.z, 112 * p.x - 94 * p.y - 18 * p.z);
    vstore3(convert_uchar3_sat(((yuv + 128) >> 8) + (int3)(16, 128, 128)), i, out);
}
