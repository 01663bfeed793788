// Vector loads, stores and shuffles.

// An access needs no alignment, and one of three components touches only three.
#define LOAD_AND_STORE(N, T) \
    T##N vload##N(size_t index, const T *p) { return *(const T##N *)(p + index * N); } \
    void vstore##N(T##N data, size_t index, T *p) { *(T##N *)(p + index * N) = data; }

#define SHUFFLE(N, T) \
    VECTORS_ONLY T shuffle(T##N x, UNSIGNED(T) index) { return component_at(x, (uint)index); } \
    VECTORS_ONLY T shuffle2(T##N x, T##N y, UNSIGNED(T) index) { \
        T first = component_at(x, (uint)index), second = component_at(y, (uint)index); \
        return index & N ? second : first; \
    }

// A tree of selections, which folds away for a constant index and needs no memory for any other.
#define COMPONENT_AT(N, T) \
    static T component_at(T##N x, uint index) { return component_at(index & N / 2 ? x.hi : x.lo, index); } \
    SHUFFLE(N, T)

#define VECTOR_FUNCTIONS(T) \
    FOR_WIDTHS(LOAD_AND_STORE, T) \
    static T component_at(T x, uint index) { return x; } \
    COMPONENT_AT(2, T) \
    COMPONENT_AT(4, T) \
    COMPONENT_AT(8, T) \
    COMPONENT_AT(16, T)
FOR_NUMBERS(VECTOR_FUNCTIONS)
