// Looks keys up by linear probing.
//> large n=524288
//> small n=8192
//> launch n
//> in uint 65536 0 5
//> in uint n 0 1000000
//> out int n
//> value uint 65535
kernel void k(global const uint *slots, global const uint *keys, global int *out, uint mask) {
    uint key = keys[get_global_id(0)], at = key * 2654435761u >> 16 & mask;
    while (slots[at] != 0 && slots[at] != key % 16) at = (at + 1) & mask;
    out[get_global_id(0)] = slots[at] ? at : -1;
}
