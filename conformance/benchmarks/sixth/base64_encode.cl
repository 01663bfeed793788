// Three bytes to four letters.
//> large n=1048576
//> small n=8192
//> launch n
//> in uchar 3*n 0 256
//> out uchar 4*n
constant char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
kernel void k(global const uchar *in, global char *out) {
    size_t i = get_global_id(0);
    uint bits = in[3 * i] << 16 | in[3 * i + 1] << 8 | in[3 * i + 2];
    for (int j = 0; j < 4; j++) out[4 * i + j] = letters[bits >> (18 - 6 * j) & 63];
}
