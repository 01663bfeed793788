// The math built-ins for `half`, which are those for `float` with the result rounded.

#define UNARY(name) ELEMENTWISE half name(half x) { return name((float)x); }
#define BINARY(name) ELEMENTWISE half name(half x, half y) { return name((float)x, (float)y); }
#define WITH_INT(name) ELEMENTWISE half name(half x, int n) { return name((float)x, n); }
#define WITH_INT_RESULT(name) ELEMENTWISE half name(half x, int *second) { return name((float)x, second); }

UNARY(acos) UNARY(acosh) UNARY(acospi) UNARY(asin) UNARY(asinh) UNARY(asinpi) UNARY(atan) UNARY(atanh) UNARY(atanpi)
UNARY(cbrt) UNARY(ceil) UNARY(cosh) UNARY(cospi) UNARY(erf) UNARY(erfc) UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1)
UNARY(floor) UNARY(lgamma) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p) UNARY(logb) UNARY(rint) UNARY(round)
UNARY(rsqrt) UNARY(sinh) UNARY(sinpi) UNARY(sqrt) UNARY(tanh) UNARY(tanpi) UNARY(tgamma) UNARY(trunc)
BINARY(atan2) BINARY(atan2pi) BINARY(fmax) BINARY(fmin) BINARY(fmod) BINARY(hypot) BINARY(pow) BINARY(powr)
BINARY(remainder)
WITH_INT(ldexp) WITH_INT(pown) WITH_INT(rootn)
WITH_INT_RESULT(frexp) WITH_INT_RESULT(lgamma_r)

ELEMENTWISE half fabs(half x) { return copysign(x, (half)0); }
ELEMENTWISE int ilogb(half x) { return ilogb((float)x); }
ELEMENTWISE half remquo(half x, half y, int *quotient) { return remquo((float)x, (float)y, quotient); }

// In a float the sum would be rounded twice.
ELEMENTWISE half fma(half a, half b, half c) { return fma((double)a, (double)b, (double)c); }

// No half is a huge angle.
ELEMENTWISE half sin(half x) { return modest_sin((float)x); }
ELEMENTWISE half cos(half x) { return modest_cos((float)x); }
ELEMENTWISE half tan(half x) { return modest_tan((float)x); }

ELEMENTWISE half sincos(half x, half *cosine) {
    *cosine = cos(x);
    return sin(x);
}
