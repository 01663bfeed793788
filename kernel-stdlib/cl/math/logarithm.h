// Logarithms and inverse hyperbolic functions. The special values all come from EXPONENT and MANTISSA.

// x as m 2^n with m from 0.75 to 1.5: gives (m, n).
static T2 split_around_one(T x) {
    T mantissa = MANTISSA(x), exponent = EXPONENT(x);
    return (T2)(mantissa, mantissa < 1 ? exponent + 1 : exponent);
}

// log(1 + f) - f + addend. With s = f / (2 + f) the series is odd, and starts with 2s = f - sf.
static T log_excess(T f, T addend) {
    T s = f / (2 + f), square = s * s;
    return fma(s, fma(log_polynomial(square), square, -f), addend);
}

static T small_log(T mantissa) { return log_excess(mantissa - 1, mantissa - 1); }

// 3 ulps, as are the next two.
ELEMENTWISE T log(T x) {
    T2 parts = split_around_one(x);
    return fma(parts.y, LN2_1, small_log(parts.x));
}

ELEMENTWISE T log2(T x) {
    T2 parts = split_around_one(x);
    return fma(small_log(parts.x), LOG2E_1, parts.y);
}

ELEMENTWISE T log10(T x) {
    T2 parts = split_around_one(x);
    return fma(parts.y, LOG10_2_1, small_log(parts.x) * LOG10E_1);
}

// log((1 + x) 2^doublings). What the sum loses to rounding comes back as a correction.
static T log1p_doubled(T x, T doublings) {
    T sum = 1 + x, correction = (x - (sum - 1)) / sum;
    T2 parts = split_around_one(sum);
    T f = parts.x - 1;
    return fma(parts.y + doublings, LN2_1, f + log_excess(f, correction == correction ? correction : 0));
}

// 2 ulps.
ELEMENTWISE T log1p(T x) { return copysign(log1p_doubled(x, -(T)0), x); }

// Beyond this, x + sqrt(x^2 +- 1) is 2x.
#define HYPERBOLIC_LIMIT PICK(0x1p26, 0x1p55)

// 4 ulps, as is acosh.
ELEMENTWISE T asinh(T x) {
    T size = fabs(x), excess = fma(size, size / (1 + sqrt(fma(size, size, (T)1))), size);
    bool is_large = size > HYPERBOLIC_LIMIT;
    return copysign(log1p_doubled(is_large ? size : excess, is_large ? 1 : 0), x);
}

ELEMENTWISE T acosh(T x) {
    T above = x - 1, excess = above + sqrt(fma(above, x, above));
    bool is_large = x > HYPERBOLIC_LIMIT;
    T result = log1p_doubled(is_large ? x : excess, is_large ? 1 : 0);
    return x < 1 ? NAN : result;
}

// 5 ulps.
ELEMENTWISE T atanh(T x) {
    T size = fabs(x);
    return copysign((T)0.5 * log1p_doubled(2 * size / (1 - size), -(T)0), x);
}
