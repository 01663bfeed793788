// Sine, cosine and tangent. A modest angle loses its half or quarter turns to three fused steps.

// Up to here, a turn's count is good to a small part of one.
#define MODEST_ANGLE PICK(0x1p20, 0x1p40)

static T without_half_turns(T angle, T n) { return fma(n, -PI_3, fma(n, -PI_2, fma(n, -PI_1, angle))); }

// The sine of r, which is within a quarter turn, plus a number of half turns. Rounding may overshoot 1.
static T sine(T r, U half_turns) {
    T square = r * r, result = within(fma(wide_sin_polynomial(square), square * r, r), (T)1);
    return AS(T, AS(U, result) ^ half_turns << (BITS(T) - 1));
}

// The sine and cosine of r, which is within an eighth of a turn, plus a number of quarter turns.
static T2 sine_and_cosine(T r, U quadrant) {
    T square = r * r, s = fma(sin_polynomial(square), square * r, r), c = fma(cos_polynomial(square), square, (T)1);
    bool is_swapped = quadrant & 1;
    U turn = quadrant << (BITS(T) - 2);
    return (T2)(flip(is_swapped ? c : s, turn), flip(is_swapped ? s : c, turn + (SIGN_BIT >> 1)));
}

static T modest_sin(T x) {
    T size = fabs(x), count = fma(size, (T)M_1_PI, ROUNDER);
    return flip(sine(without_half_turns(size, count - ROUNDER), AS(U, count)), AS(U, x));
}

static T modest_cos(T x) {
    T size = fabs(x), count = fma(size, (T)M_1_PI, (T)0.5) + ROUNDER;
    return sine(without_half_turns(size, count - ROUNDER - (T)0.5), AS(U, count));
}

static T2 modest_sine_and_cosine(T size) {
    T count = fma(size, (T)M_2_PI, ROUNDER);
    return sine_and_cosine(without_half_turns(size, fma(count, (T)0.5, -ROUNDER / 2)), AS(U, count));
}

static T modest_tan(T x) {
    T2 both = modest_sine_and_cosine(fabs(x));
    return flip(both.x / both.y, AS(U, x));
}

static T2 any_sine_and_cosine(T size) {
    T2 both = modest_sine_and_cosine(size);
    if (size > MODEST_ANGLE) both = JOIN(convert_, T2)(huge_sine_and_cosine(size));
    return both;
}

// 4 ulps, as are the next two.
ELEMENTWISE T sin(T x) {
    T result = modest_sin(x);
    if (fabs(x) > MODEST_ANGLE) result = flip((T)huge_sine_and_cosine(fabs(x)).x, AS(U, x));
    return result;
}

ELEMENTWISE T cos(T x) {
    T result = modest_cos(x);
    if (fabs(x) > MODEST_ANGLE) result = huge_sine_and_cosine(fabs(x)).y;
    return result;
}

ELEMENTWISE T sincos(T x, T *cosine) {
    T2 both = any_sine_and_cosine(fabs(x));
    *cosine = both.y;
    return flip(both.x, AS(U, x));
}

// 5 ulps.
ELEMENTWISE T tan(T x) {
    T2 both = any_sine_and_cosine(fabs(x));
    return flip(both.x / both.y, AS(U, x));
}

// A number of half turns, less whole turns, which come off exactly.
static T within_turn(T x) { return fma(rint(x * (T)0.5), (T)-2, x); }

// For r up to a half. The polynomial is centred there, so that the result reaches 1 and never passes it.
static T small_sinpi(T r) {
    T centered = fma(r, r, (T)-0.25);
    return r * fma(sinpi_polynomial(centered), centered, (T)2);
}

// 4, 4 and 6 ulps. Each zero comes out positive, before the sign of x goes in.
ELEMENTWISE T sinpi(T x) {
    T turn = within_turn(fabs(x));
    return flip(small_sinpi(fma(within(turn, (T)0.5), (T)2, -turn)), AS(U, x));
}

ELEMENTWISE T cospi(T x) { return small_sinpi((T)0.5 - fabs(within_turn(x))); }
ELEMENTWISE T tanpi(T x) { return sinpi(x) / cospi(x); }
