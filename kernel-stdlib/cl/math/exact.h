// Functions whose results are exact or correctly rounded.

ELEMENTWISE T fabs(T x) { return __builtin_jetcl_fabs(x); }
ELEMENTWISE T sqrt(T x) { return __builtin_jetcl_sqrt(x); }
ELEMENTWISE T floor(T x) { return __builtin_jetcl_floor(x); }
ELEMENTWISE T ceil(T x) { return __builtin_jetcl_ceil(x); }
ELEMENTWISE T trunc(T x) { return __builtin_jetcl_trunc(x); }
ELEMENTWISE T rint(T x) { return __builtin_jetcl_rint(x); }
ELEMENTWISE T fma(T a, T b, T c) { return __builtin_jetcl_fma(a, b, c); }

// A full half would carry the number just below it up to 1.
ELEMENTWISE T round(T x) { return trunc(x + copysign(PICK(0x1.fffffep-2, 0x1.fffffffffffffp-2), x)); }

ELEMENTWISE T fmin(T x, T y) {
    T least = __builtin_jetcl_fmin(x, y);
    return y == y ? least : x;
}

ELEMENTWISE T fmax(T x, T y) {
    T greatest = __builtin_jetcl_fmax(x, y);
    return y == y ? greatest : x;
}

ELEMENTWISE T logb(T x) { return EXPONENT(x); }

// Minus infinity converts to FP_ILOGB0.
ELEMENTWISE int ilogb(T x) {
    int exponent = (int)EXPONENT(x);
    return fabs(x) < INFINITY ? exponent : FP_ILOGBNAN;
}

ELEMENTWISE T frexp(T x, int *exponent) {
    T mantissa = MANTISSA(fabs(x)), fraction = copysign(mantissa < 1 ? mantissa : mantissa * (T)0.5, x);
    bool is_ordinary = x != 0 & fabs(x) < INFINITY;
    *exponent = is_ordinary ? (int)EXPONENT(x) + 1 : 0;
    return is_ordinary ? fraction : x;
}

// Multiplies by as much of 2^n as a normal number holds, and takes that from n.
static T take_power(T x, int *n) {
    int part = clamp(*n, 1 - MAX_EXPONENT, MAX_EXPONENT);
    *n -= part;
    return x * AS(T, (U)(part + MAX_EXPONENT) << (PRECISION - 1));
}

// The largest factor comes last, so an earlier one can only round what ends as zero.
ELEMENTWISE T ldexp(T x, int n) {
    T last = take_power((T)1, &n), middle = take_power((T)1, &n);
    return take_power(x, &n) * middle * last;
}

// A quotient of this many bits is off by less than a half.
#define QUOTIENT_BITS (PRECISION - 3)

// The remainder and the quotient of two magnitudes, where the quotient has at most QUOTIENT_BITS + 1 bits.
static T2 short_division(T x, T y) {
    T quotient = trunc(x / y), rest = fma(-quotient, y, x);
    return rest < 0 ? (T2)(rest + y, quotient - 1) : (T2)(x < y ? x : rest, quotient);
}

// Likewise for any magnitudes, but only the low seven bits of the quotient are right.
static T2 long_division(T x, T y) {
    while (x >= y * (T)((U)1 << QUOTIENT_BITS) & y > 0 & x < INFINITY) {
        int shift = __builtin_jetcl_smax((int)(EXPONENT(x) - EXPONENT(y)) - QUOTIENT_BITS, 7);
        x = short_division(x, ldexp(y, shift)).x;
    }
    return short_division(x, y);
}

// The quotient is rounded to nearest, ties to even.
static T2 nearest_division(T x, T y) {
    T quotient = rint(x / y), rest = fma(-quotient, y, x);
    if (2 * fabs(rest) < y & quotient < (T)((U)1 << QUOTIENT_BITS)) return (T2)(rest, quotient);
    T2 down = long_division(x, y);
    T short_by = y - down.x;
    bool is_odd = AS(U, down.y + ROUNDER) & 1;
    return down.x > short_by | down.x == short_by & is_odd ? (T2)(-short_by, down.y + 1) : down;
}

// A remainder that comes out in range is exact, however large the quotient.
ELEMENTWISE T fmod(T x, T y) {
    T size = fabs(x), modulus = fabs(y), rest = fma(-trunc(size / modulus), modulus, size);
    if (!(rest >= 0 & rest < modulus)) rest = long_division(size, modulus).x;
    return copysign(rest, x);
}

ELEMENTWISE T remainder(T x, T y) { return flip(nearest_division(fabs(x), fabs(y)).x, AS(U, x)); }

ELEMENTWISE T remquo(T x, T y, int *quotient) {
    T2 result = nearest_division(fabs(x), fabs(y));
    int low_bits = result.x == result.x ? (int)AS(U, result.y + ROUNDER) & 127 : 0;
    *quotient = (AS(U, x) ^ AS(U, y)) & SIGN_BIT ? -low_bits : low_bits;
    return flip(result.x, AS(U, x));
}
