// Blends two pictures with saturation, sixteen bytes to a work-item.
//> large n=262144
//> small n=4096
//> launch n
//> in uchar 16*n 0 256
//> in uchar 16*n 0 256
//> out uchar 16*n
kernel void k(global const uchar16 *a, global const uchar16 *b, global uchar16 *out) {
    size_t i = get_global_id(0);
    ushort16 mixed = (convert_ushort16(a[i]) * (ushort)77 + convert_ushort16(b[i]) * (ushort)179) >> (ushort)8;
    out[i] = add_sat(convert_uchar16(mixed), abs_diff(a[i], b[i]) >> (uchar)2);
}
