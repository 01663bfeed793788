// A table-driven checksum of each record.
//> large n=16384
//> small n=256
//> launch n local 64
//> in uchar 256*n 0 256
//> in uint 256 0 4294967296
//> out uint n
//> value uint 256
kernel void k(global const uchar *data, constant uint *table, global uint *out, uint length) {
    global const uchar *p = data + get_global_id(0) * length, *end = p + length;
    uint crc = ~0u;
    while (p < end) crc = table[(crc ^ *p++) & 255] ^ crc >> 8;
    out[get_global_id(0)] = ~crc;
}
