// The error and gamma functions. All are within 16 ulps, but for lgamma, which has no bound.

ELEMENTWISE T erf(T x) {
    T size = AT_MOST(fabs(x), PICK(4, 6));
    return copysign(unchecked_expm1(-size * erf_polynomial(size)), x);
}

// A smooth factor times e^(-x^2). The square is never rounded, as n times the first part of log 2 is exact.
ELEMENTWISE T erfc(T x) {
    T size = AT_MOST(fabs(x), PICK(10.5, 27.5)), reciprocal = 1 / (size + ERFC_PIVOT), w = size * reciprocal;
    T factor = fma(erfc_polynomial(w - (T)0.5), w, ERFC_PIVOT) * reciprocal;
    T n = rint(size * size * -LOG2E_1), r = fma(n, -SHORT_LN2_2, fma(-size, size, n * -SHORT_LN2_1));
    T tail = SCALE(small_exp(r) * factor, n);
    return x < 0 ? 2 - tail : tail;
}

// From here on, Stirling's formula takes over.
#define STIRLING_START 3

// A relative correction d: gamma is Stirling's formula times 1 + d, or below that (x - 1), 1 or 1 / x over 1 + d.
static T gamma_correction(T size) {
    T v = size - floor(size), reciprocal = 1 / size;
    T small = gamma_polynomial(v) * fma(v, v, -v), large = stirling_polynomial(reciprocal) * reciprocal;
    return size < STIRLING_START ? small : large;
}

static bool is_negative_whole(T x) { return x < 0 & x == floor(x); }

// A negative argument is reflected: gamma(-a) gamma(a) = -pi / (a sin(pi a)). The power of two is kept apart until the
// end, as gamma(a) overflows before gamma(-a) underflows.
ELEMENTWISE T tgamma(T x) {
    T size = AT_MOST(fabs(x), PICK(44, 190)), correction = 1 + gamma_correction(size);
    T2 power = split_power(size, size - (T)0.5, 0, false), decay = split_off_twos(-size);
    T stirling = SQRT_2PI * correction * power.x * small_exp(decay.x);
    bool is_small = size < STIRLING_START;
    T n = is_small ? 0 : power.y + decay.y;
    T above = is_small ? (size < 2 ? 1 : size - 1) : stirling, below = is_small ? correction : 1;
    // So far it is gamma(1 + a) for an a below 1.
    T divisor = size < 1 ? x : 1;
    if (x < 0) {
        T swapped = above * sinpi(x) * (size < 1 ? 1 : size);
        above = is_negative_whole(x) ? NAN : PI_1 * below;
        below = swapped;
        // Below this, pi times the argument would lose bits as a denormal.
        if (size < (T)0x1p-60) above = below = 1;
        else divisor = 1;
        n = -n;
    }
    return SCALE(above / below, n) / divisor;
}

ELEMENTWISE T lgamma(T x) {
    T size = fabs(x), correction = log1p(gamma_correction(size));
    T logarithm = log(size < 2 | size >= STIRLING_START ? size : size - 1);
    T small = (size < 1 ? -logarithm : size < 2 ? 0 : logarithm) - correction;
    T large = fma(size - (T)0.5, logarithm - 1, correction + (LOG_SQRT_2PI - (T)0.5));
    T result = size < STIRLING_START ? small : large;
    if (x < (T)-0x1p-60) result = -log(fabs(sinpi(x)) * size * (T)M_1_PI) - result;
    return size == INFINITY | is_negative_whole(x) ? INFINITY : result;
}

ELEMENTWISE T lgamma_r(T x, int *sign) {
    T halved = floor(x) * (T)0.5;
    *sign = x == 0 | is_negative_whole(x) ? 0 : x < 0 & halved != floor(halved) ? -1 : 1;
    return lgamma(x);
}
