// The math built-ins for `float`, and their `half_` and `native_` forms.

#define T float
#define PRECISION 24
#define MAX_EXPONENT 127
#define PICK(for_float, for_double) ((float)(for_float))
#include "math/families.h"

// The full functions are quick already, so most of these only rename them.
#define REDUCED_UNARY(name) \
    ELEMENTWISE float half_##name(float x) { return name(x); } \
    ELEMENTWISE float native_##name(float x) { return name(x); }
REDUCED_UNARY(exp)
REDUCED_UNARY(exp2)
REDUCED_UNARY(exp10)
REDUCED_UNARY(log)
REDUCED_UNARY(log2)
REDUCED_UNARY(log10)
REDUCED_UNARY(rsqrt)
REDUCED_UNARY(sqrt)

// The native forms leave out huge angles.
#define REDUCED_TRIGONOMETRIC(name) \
    ELEMENTWISE float half_##name(float x) { return name(x); } \
    ELEMENTWISE float native_##name(float x) { return modest_##name(x); }
REDUCED_TRIGONOMETRIC(sin)
REDUCED_TRIGONOMETRIC(cos)
REDUCED_TRIGONOMETRIC(tan)

#define REDUCED_ARITHMETIC(prefix) \
    ELEMENTWISE float prefix##divide(float x, float y) { return x / y; } \
    ELEMENTWISE float prefix##recip(float x) { return 1 / x; } \
    ELEMENTWISE float prefix##powr(float x, float y) { return exp2(y * log2(x)); }
REDUCED_ARITHMETIC(half_)
REDUCED_ARITHMETIC(native_)
