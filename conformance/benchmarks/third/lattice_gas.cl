// A step of the HPP lattice gas, with four directions in the bits of a byte.
//> large n=2048
//> small n=128
//> launch n n local 64 4
//> in uchar n*n 0 16
//> out uchar n*n
//> value uint n
constant uchar collided[16] = {0, 1, 2, 3, 4, 10, 6, 7, 8, 9, 5, 11, 12, 13, 14, 15};
kernel void k(global const uchar *cells, global uchar *next, uint n) {
    uint x = get_global_id(0), y = get_global_id(1), wrap = n - 1;
    uchar arrived = (cells[y * n + ((x - 1) & wrap)] & 1) | (cells[((y - 1) & wrap) * n + x] & 2)
        | (cells[y * n + ((x + 1) & wrap)] & 4) | (cells[((y + 1) & wrap) * n + x] & 8);
    next[y * n + x] = collided[arrived];
}
