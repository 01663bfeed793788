// A finite automaton reads lines of uneven length.
//> large n=32768
//> small n=512
//> launch n
//> sums int n+1 20 120
//> in uchar 120*n 0 128
//> in uchar 32*128 0 32
//> out int n
kernel void k(global const int *starts, global const uchar *text, global const uchar *moves, global int *matches) {
    int id = get_global_id(0), state = 0, count = 0;
    for (int at = starts[id]; at < starts[id + 1]; at++) {
        state = moves[128 * state + text[at]];
        if (state == 31) count++, state = 0;
    }
    matches[id] = count;
}
