// Powers and roots.

// x^(y + y_low) for an x that is not negative, as p 2^n with p near 1: gives (p, n). A power of two beyond `limit` is
// cut to that. The logarithm is kept as a sum of two numbers, which gives it about 8 more bits than the type has.
static T2 split_power(T x, T y, T y_low, bool has_y_low, T limit) {
    T2 parts = split_around_one(x);
    T f = parts.x, reciprocal = 1 / (2 + f), s = f * reciprocal, square = s * s;
    T s_low = fma(-s, f, fma((T)-2, s, f)) * reciprocal;
    // The logarithm of 1 + f is s times this factor.
    T curve = precise_log2_polynomial(square), factor = fma(curve, square, 2 * LOG2E_1);
    T factor_low = fma(curve, square, 2 * LOG2E_1 - factor) + fma(curve, fma(s, s, -square), 2 * LOG2E_2);
    T head = s * factor, slope = fma(square, 2 * LOG2E_1, 2 * LOG2E_1);
    T tail = fma(s_low, slope, fma(s, factor_low, fma(s, factor, -head)));
    T high = parts.y + head, low = parts.y - high + head + tail;

    T estimate = y * high, n = rint(within(estimate, limit));
    T r = fma(y, low, fma(y, high, -n));
    if (has_y_low) r = fma(y_low, high, r);
    return (T2)(small_exp2(fabs(estimate) >= limit ? 0 : r), n);
}

static T whole_power(T x, T y, T y_low, bool has_y_low) {
    T2 parts = split_power(x, y, y_low, has_y_low, POWER_LIMIT);
    return SCALE(parts.x, parts.y);
}

// 16 ulps, as are the next three.
ELEMENTWISE T powr(T x, T y) { return whole_power(x, y, 0, false); }

ELEMENTWISE T pow(T x, T y) {
    T size = powr(fabs(x), y), halved = y * (T)0.5;
    size = y == 0 | fabs(x) == 1 ? 1 : size;
    T signed_size = rint(halved) == halved ? size : copysign(size, x);
    return rint(y) == y ? signed_size : x < 0 & x > -INFINITY ? NAN : size;
}

ELEMENTWISE T pown(T x, int n) {
    // Both parts of n are exact in a float.
    T coarse = n & -256, fine = n & 255, y = coarse + fine;
    T size = whole_power(fabs(x), y, fine - (y - coarse), PRECISION < 32);
    return n == 0 ? 1 : n & 1 ? copysign(size, x) : size;
}

ELEMENTWISE T rootn(T x, int n) {
    T y = 1 / (T)n, size = whole_power(fabs(x), y, fma(-y, (T)n, (T)1) * y, true);
    return n & 1 ? copysign(size, x) : n == 0 | x < 0 ? NAN : size;
}

// 2 ulps.
ELEMENTWISE T rsqrt(T x) { return 1 / sqrt(x); }

// 2 ulps: one step of Halley's method triples the bits of a first guess.
ELEMENTWISE T cbrt(T x) {
    T2 parts = split_around_one(fabs(x));
    T mantissa = parts.x + 1, n = rint(parts.y * (T)(1.0 / 3)), left_over = fma(n, (T)-3, parts.y);
    T cube = SCALE(mantissa, left_over);
    T root = cbrt_polynomial(mantissa) * (left_over > 0 ? CBRT2 : left_over < 0 ? CBRT_HALF : 1), square = root * root;
    root = fma(root, fma(-square, root, cube) / fma(2 * square, root, cube), root);
    T result = copysign(SCALE(root, n), x);
    return fabs(parts.y) < INFINITY ? result : x;
}

// 4 ulps. Very large and very small numbers are scaled so that their squares fit.
ELEMENTWISE T hypot(T x, T y) {
    T sum = fabs(x) + fabs(y), limit = PICK(0x1p50, 0x1p480), step = PICK(0x1p90, 0x1p600);
    T there = sum > limit ? 1 / step : sum < 1 / limit ? step : 1, back = sum > limit ? step : sum < 1 / limit ? 1 / step : 1;
    T a = x * there, b = y * there, result = sqrt(fma(a, a, b * b)) * back;
    return fabs(x) == INFINITY | fabs(y) == INFINITY ? INFINITY : result;
}
