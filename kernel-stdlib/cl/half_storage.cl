// `vload_half` and `vstore_half`: floats and doubles that are kept in memory as halves. The aligned forms differ only
// in that a vector of three takes the room of four.

#define LOAD(name) float name(size_t offset, const half *p) { return p[offset]; }
LOAD(vload_half)
LOAD(vloada_half)

#define LOAD_VECTOR(N) \
    float##N vload_half##N(size_t offset, const half *p) { return convert_float##N(vload##N(offset, p)); } \
    float##N vloada_half##N(size_t offset, const half *p) { return vload_half##N(0, p + offset * vec_step(half##N)); }
FOR_WIDTHS(LOAD_VECTOR)

#define STORE_VECTOR(N, T, rounding) \
    void vstore_half##N##rounding(T##N x, size_t offset, half *p) { \
        vstore##N(convert_half##N##rounding(x), offset, p); \
    } \
    void vstorea_half##N##rounding(T##N x, size_t offset, half *p) { \
        vstore_half##N##rounding(x, 0, p + offset * vec_step(half##N)); \
    }
#define STORE(T, rounding) \
    void vstore_half##rounding(T x, size_t offset, half *p) { p[offset] = convert_half##rounding(x); } \
    void vstorea_half##rounding(T x, size_t offset, half *p) { vstore_half##rounding(x, offset, p); } \
    FOR_WIDTHS(STORE_VECTOR, T, rounding)
#define STORES(T) STORE(T, ) STORE(T, _rte) STORE(T, _rtz) STORE(T, _rtp) STORE(T, _rtn)
STORES(float)
STORES(double)
