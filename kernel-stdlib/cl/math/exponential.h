// Exponentials and hyperbolic functions. Each takes out a whole power of two, and has a polynomial for the rest.

// Two to this power overflows, and its reciprocal rounds to zero.
#define POWER_LIMIT PICK(152, 1077)

static T within(T x, T limit) { return AT_MOST(AT_LEAST(x, -limit), limit); }

// x as r + n log 2 with a whole n: gives (r, n).
static T2 split_off_twos(T x) {
    T n = rint(x * LOG2E_1);
    return (T2)(fma(n, -LN2_2, fma(n, -LN2_1, x)), n);
}

static T small_exp(T r) { return fma(exp_polynomial(r), r, (T)1); }
static T small_exp2(T r) { return fma(exp2_polynomial(r), r, (T)1); }

// 3 ulps, as are the next three.
ELEMENTWISE T exp(T x) {
    T2 parts = split_off_twos(within(x, POWER_LIMIT * LN2_1));
    return SCALE(small_exp(parts.x), parts.y);
}

ELEMENTWISE T exp2(T x) {
    x = within(x, POWER_LIMIT);
    T n = rint(x);
    return SCALE(small_exp2(x - n), n);
}

ELEMENTWISE T exp10(T x) {
    x = within(x, POWER_LIMIT * LOG10_2_1);
    T n = rint(x * LOG2_10), r = fma(n, -LOG10_2_2, fma(n, -LOG10_2_1, x));
    return SCALE(fma(exp10_polynomial(r), r, (T)1), n);
}

// For an argument from -40 up to overflow: 2^n (e^r - 1 + 1 - 2^-n), where the last two terms add exactly if they
// matter.
static T unchecked_expm1(T x) {
    T2 parts = split_off_twos(x);
    T r = parts.x, offset = 1 - SCALE((T)1, -parts.y);
    return SCALE(fma(expm1_polynomial(r), r * r, r + offset), parts.y);
}

ELEMENTWISE T expm1(T x) {
    T result = unchecked_expm1(AT_MOST(AT_LEAST(x, -40), POWER_LIMIT * LN2_1));
    return x == 0 ? x : result;
}

// The hyperbolic sine and cosine of a magnitude, as multiples of 2^n: gives (sinh, cosh, n). They come from the
// formulas for a sum, so nothing is divided and nothing cancels near zero.
static JOIN(T, 3) hyperbolic_parts(T size) {
    T2 parts = split_off_twos(size);
    T r = parts.x, square = r * r, reciprocal = SCALE((T)1, -2 * AT_MOST(parts.y, 40));
    T odd = fma(sinh_polynomial(square) * square, r, r), even = cosh_polynomial(square) * square;
    T difference = 1 - reciprocal, sum = 1 + reciprocal;
    T sine = fma(sum, odd, fma(difference, even, difference)), cosine = fma(difference, odd, fma(sum, even, sum));
    return (JOIN(T, 3))(sine, cosine, parts.y - 1);
}

// 4 ulps, as is cosh.
ELEMENTWISE T sinh(T x) {
    JOIN(T, 3) parts = hyperbolic_parts(AT_MOST(fabs(x), POWER_LIMIT * LN2_1));
    return copysign(SCALE(parts.x, parts.z), x);
}

ELEMENTWISE T cosh(T x) {
    JOIN(T, 3) parts = hyperbolic_parts(AT_MOST(fabs(x), POWER_LIMIT * LN2_1));
    return SCALE(parts.y, parts.z);
}

// 5 ulps.
ELEMENTWISE T tanh(T x) {
    T grown = unchecked_expm1(2 * AT_MOST(fabs(x), 20));
    return copysign(grown / (grown + 2), x);
}
