// Counts where a pattern occurs in a text of few letters.
//> large n=4194304
//> small n=32768
//> launch n
//> in uchar n+8 0 4
//> in uchar 8 0 4
//> out int 1
//> value int 8
kernel void k(global const uchar *text, constant uchar *pattern, global int *count, int length) {
    size_t at = get_global_id(0);
    for (int i = 0; i < length; i++)
        if (text[at + i] != pattern[i]) return;
    atomic_inc(count);
}
