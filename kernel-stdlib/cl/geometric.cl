// Geometric functions.

#define FMA __builtin_jetcl_fma
#define SQRT __builtin_jetcl_sqrt

// A sum of squares outside [TINY, infinity) has lost digits or overflowed. Then the vector is scaled by a power of two:
// down by no more than it must be, or its small components would lose digits in turn.
#define ANY_WIDTH(V, T, TINY, UP, DOWN) \
    T length(V p) { \
        T squares = dot(p, p); \
        if (squares >= TINY && squares < INFINITY) return SQRT(squares); \
        T scale = squares < TINY ? UP : DOWN; \
        return SQRT(dot(p * scale, p * scale)) / scale; \
    } \
    T distance(V p, V q) { return length(p - q); } \
    V normalize(V p) { \
        T squares = dot(p, p); \
        if (!(squares >= TINY && squares < INFINITY)) { \
            p *= squares < TINY ? UP : DOWN; \
            if (dot(p, p) == INFINITY) p = isinf(p) ? sign(p) : p * 0; \
            squares = dot(p, p); \
            squares = squares == 0 ? 1 : squares; \
        } \
        return p * (1 / SQRT(squares)); \
    }

#define GEOMETRY(T, TINY, UP, DOWN) \
    T dot(T p, T q) { return p * q; } \
    T dot(T##2 p, T##2 q) { return FMA(p.y, q.y, p.x * q.x); } \
    T dot(T##3 p, T##3 q) { return FMA(p.z, q.z, dot(p.xy, q.xy)); } \
    T dot(T##4 p, T##4 q) { return FMA(p.w, q.w, dot(p.xyz, q.xyz)); } \
    T##3 cross(T##3 p, T##3 q) { return p.yzx * q.zxy - p.zxy * q.yzx; } \
    T##4 cross(T##4 p, T##4 q) { return (T##4)(cross(p.xyz, q.xyz), 0); } \
    ANY_WIDTH(T, T, TINY, UP, DOWN) \
    ANY_WIDTH(T##2, T, TINY, UP, DOWN) \
    ANY_WIDTH(T##3, T, TINY, UP, DOWN) \
    ANY_WIDTH(T##4, T, TINY, UP, DOWN)
GEOMETRY(float, 0x1p-100f, 0x1p100f, 0x1p-66f)
GEOMETRY(double, 0x1p-960, 0x1p600, 0x1p-514)

static ELEMENTWISE float half_to_float(half x) { return x; }
static ELEMENTWISE half float_to_half(float x) { return x; }

// The squares of halves are far from the ends of a float's range.
#define SINGLE_AND_HALF(N) \
    float fast_length(float##N p) { return SQRT(dot(p, p)); } \
    float fast_distance(float##N p, float##N q) { return fast_length(p - q); } \
    float##N fast_normalize(float##N p) { \
        float size = fast_length(p); \
        return p * (1 / (size == 0 ? 1 : size)); \
    } \
    half dot(half##N p, half##N q) { return dot(half_to_float(p), half_to_float(q)); } \
    half length(half##N p) { return fast_length(half_to_float(p)); } \
    half distance(half##N p, half##N q) { return fast_distance(half_to_float(p), half_to_float(q)); } \
    half##N normalize(half##N p) { return float_to_half(normalize(half_to_float(p))); }
SINGLE_AND_HALF()
SINGLE_AND_HALF(2)
SINGLE_AND_HALF(3)
SINGLE_AND_HALF(4)

half3 cross(half3 p, half3 q) { return float_to_half(cross(half_to_float(p), half_to_float(q))); }
half4 cross(half4 p, half4 q) { return (half4)(cross(p.xyz, q.xyz), 0); }
