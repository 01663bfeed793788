// A Julia set, sixteen pixels per work-item, until all have left.
//> large w=1024 h=512
//> small w=128 h=64
//> launch w/16 h
//> out int w*h
//> value int 128
//> tolerance 0 0.01
kernel void k(global int16 *out, int limit) {
    int x = get_global_id(0), y = get_global_id(1), across = get_global_size(0);
    float16 re = (16 * x + (float16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)) * 3 / (16 * across) - 1.5f;
    float16 im = y * 2.0f / get_global_size(1) - 1;
    int16 count = 0, inside = -1;
    for (int i = 0; i < limit && any(inside); i++) {
        float16 t = re * re - im * im - 0.4f;
        im = 2 * re * im + 0.58f;
        re = t;
        inside &= re * re + im * im < 4;
        count -= inside;
    }
    out[y * across + x] = count;
}
