// The math built-ins that only compare numbers or work on their bits, for all three precisions.

#define SIGN_BIT(T) ((UNSIGNED(T))1 << (BITS(T) - 1))
#define BITS_OF(T, x) AS(UNSIGNED(T), x)
#define FROM_BITS(T, bits) AS(T, (UNSIGNED(T))(bits))

#define SIGNS(T) \
    ELEMENTWISE T copysign(T x, T y) { \
        return FROM_BITS(T, BITS_OF(T, x) & ~SIGN_BIT(T) | BITS_OF(T, y) & SIGN_BIT(T)); \
    } \
    ELEMENTWISE T fdim(T x, T y) { return x <= y ? (T)0 : x - y; } \
    ELEMENTWISE T maxmag(T x, T y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); } \
    ELEMENTWISE T minmag(T x, T y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); } \
    ELEMENTWISE T mad(T a, T b, T c) { return fma(a, b, c); } \
    ELEMENTWISE T nan(UNSIGNED(T) code) { \
        UNSIGNED(T) infinity = BITS_OF(T, GREATEST(T)); \
        return FROM_BITS(T, code & ~SIGN_BIT(T) | infinity | infinity >> 1); \
    } \
    ELEMENTWISE T nextafter(T x, T y) { \
        T next = x == 0 ? copysign(FROM_BITS(T, 1), y) : FROM_BITS(T, BITS_OF(T, x) + (x < y == x > 0 ? 1 : -1)); \
        return x < y | x > y ? next : x == y ? y : x + y; \
    } \
    ELEMENTWISE T modf(T x, T *whole) { \
        T truncated = trunc(x); \
        *whole = truncated; \
        return copysign(x == truncated ? (T)0 : x - truncated, x); \
    } \
    ELEMENTWISE T fract(T x, T *whole) { \
        T below = floor(x), almost_one = FROM_BITS(T, BITS_OF(T, (T)1) - 1), rest = x - below; \
        *whole = below; \
        return x == 0 | fabs(x) == GREATEST(T) ? copysign((T)0, x) : almost_one < rest ? almost_one : rest; \
    }
FOR_FLOATS(SIGNS)
