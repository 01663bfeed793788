// `convert_<type>` with each rounding and with saturation. D is the destination's type and S the source's.

// FOR_INTEGERS and FOR_FLOATS again, as a macro cannot be used inside itself.
#define TO_INTEGERS(M, S) M(char, S) M(uchar, S) M(short, S) M(ushort, S) M(int, S) M(uint, S) M(long, S) M(ulong, S)
#define TO_FLOATS(M, S) M(half, S) M(float, S) M(double, S)
#define FOR_ROUNDINGS(M, D, S) \
    M(D, S, , trunc) M(D, S, _rtz, trunc) M(D, S, _rte, rint) M(D, S, _rtp, ceil) M(D, S, _rtn, floor)

#define INTEGER_FROM_INTEGER(D, S, rounding, round) \
    ELEMENTWISE D convert_##D##rounding(S x) { return (D)x; } \
    ELEMENTWISE D convert_##D##_sat##rounding(S x) { return saturated_##D(x); }
#define BETWEEN_INTEGERS(D, S) \
    static D saturated_##D(S x) { \
        if ((long)LEAST(D) > (long)LEAST(S)) x = __builtin_jetcl_smax(x, (S)LEAST(D)); \
        if ((ulong)GREATEST(D) < (ulong)GREATEST(S)) \
            x = IS_SIGNED(S) ? __builtin_jetcl_smin(x, (S)GREATEST(D)) : __builtin_jetcl_umin(x, (S)GREATEST(D)); \
        return (D)x; \
    } \
    FOR_ROUNDINGS(INTEGER_FROM_INTEGER, D, S)
#define FROM_INTEGER(S) TO_INTEGERS(BETWEEN_INTEGERS, S)
FOR_INTEGERS(FROM_INTEGER)

// A cast cuts toward zero by itself, and a half is rounded as a float.
#define WHOLE_trunc(x) (x)
#define WHOLE_rint rint
#define WHOLE_ceil ceil
#define WHOLE_floor floor
#define WIDE_half float
#define WIDE_float float
#define WIDE_double double

// Out of range, a cast gives the least `int` or `long` and the greatest `uint` or `ulong`, which is half of the work.
// Rounding comes last where it can, as it is then part of the cast.
#define INTEGER_FROM_FLOAT(D, S, rounding, round) \
    ELEMENTWISE D convert_##D##rounding(S x) { return (D)WHOLE_##round((WIDE_##S)x); } \
    ELEMENTWISE D convert_##D##_sat##rounding(S source) { \
        WIDE_##S x = source; \
        if (!IS_SIGNED(D) || sizeof(D) < 4) x = __builtin_jetcl_fmax(x, (WIDE_##S)LEAST(D)); \
        if (sizeof(D) < 4) x = __builtin_jetcl_fmin(x, (WIDE_##S)GREATEST(D)); \
        x = WHOLE_##round(x); \
        D whole = (D)x; \
        if (IS_SIGNED(D) && sizeof(D) >= 4) whole = x >= -(WIDE_##S)LEAST(D) ? GREATEST(D) : whole; \
        return IS_SIGNED(D) && source != source ? 0 : whole; \
    }
#define ROUNDED_TO_INTEGER(D, S) FOR_ROUNDINGS(INTEGER_FROM_FLOAT, D, S)
#define FROM_FLOAT(S) TO_INTEGERS(ROUNDED_TO_INTEGER, S)
FOR_FLOATS(FROM_FLOAT)

// Whether a rounded number is above or below the one that it came from.
static bool is_above(double rounded, long x) { return rounded >= 0x1p63 | (long)rounded > x; }
static bool is_below(double rounded, long x) { return rounded < -0x1p63 | rounded < 0x1p63 & (long)rounded < x; }
static bool is_above(double rounded, ulong x) { return rounded >= 0x1p64 | (ulong)rounded > x; }
static bool is_below(double rounded, ulong x) { return (ulong)rounded < x; }

// A double holds every other source exactly.
#define COMPARED_AS_DOUBLE(S) \
    static bool is_above(double rounded, S x) { return rounded > (double)x; } \
    static bool is_below(double rounded, S x) { return rounded < (double)x; }
COMPARED_AS_DOUBLE(char) COMPARED_AS_DOUBLE(uchar) COMPARED_AS_DOUBLE(short) COMPARED_AS_DOUBLE(ushort)
COMPARED_AS_DOUBLE(int) COMPARED_AS_DOUBLE(uint) FOR_FLOATS(COMPARED_AS_DOUBLE)

// A directed rounding starts from the nearest number, and steps its magnitude if that is on the wrong side.
#define DIRECTED(D, S, rounding, step) \
    ELEMENTWISE D convert_##D##rounding(S x) { \
        D nearest = (D)x; \
        SIGNED(D) bits = AS(SIGNED(D), nearest); \
        int above = is_above((double)nearest, x), below = is_below((double)nearest, x); \
        return AS(D, (SIGNED(D))(bits + (step))); \
    }
#define TO_FLOAT(D, S) \
    ELEMENTWISE D convert_##D(S x) { return (D)x; } \
    ELEMENTWISE D convert_##D##_rte(S x) { return (D)x; } \
    DIRECTED(D, S, _rtz, bits < 0 ? -below : -above) \
    DIRECTED(D, S, _rtp, bits < 0 ? -below : below) \
    DIRECTED(D, S, _rtn, bits < 0 ? above : -above)
#define FROM_NUMBER(S) TO_FLOATS(TO_FLOAT, S)
FOR_NUMBERS(FROM_NUMBER)
