// Powers and roots.

// x^(y + y_low) for an x that is not negative, as p 2^n with p near 1: gives (p, n). Only n holds if it is not finite
// or is far beyond overflow. The logarithm is kept as a sum of two numbers, with about 8 more bits than the type has.
static T2 split_power(T x, T y, T y_low, bool has_y_low) {
    T2 parts = split_around_one(x);
    T f = parts.x - 1, reciprocal = 1 / (2 + f), s = f * reciprocal, square = s * s;
    T s_low = fma(-s, f, f - (s + s)) * reciprocal;
    // The logarithm of 1 + f is s times this factor.
    T curve = precise_log2_polynomial(square), factor = fma(curve, square, 2 * LOG2E_1);
    T factor_low = fma(curve, square, 2 * LOG2E_1 - factor) + fma(curve, fma(s, s, -square), 2 * LOG2E_2);
    T head = s * factor, slope = fma(square, 2 * LOG2E_1, 2 * LOG2E_1);
    T tail = fma(s_low, slope, fma(s, factor_low, fma(s, factor, -head)));
    T high = parts.y + head, low = parts.y - high + head + tail;

    T n = rint(y * high), r = fma(y, low, fma(y, high, -n));
    if (has_y_low) r = fma(y_low, high, r);
    return (T2)(small_exp2(r), n);
}

static T whole_power(T x, T y, T y_low, bool has_y_low) {
    T2 parts = split_power(x, y, y_low, has_y_low);
    return SCALE(fabs(parts.y) >= POWER_LIMIT ? 1 : parts.x, within(parts.y, POWER_LIMIT));
}

// 16 ulps, as are the next three.
ELEMENTWISE T powr(T x, T y) { return whole_power(x, y, 0, false); }

// Programs often raise to small constant powers, and then all but a few multiplications fold away. Up to this power,
// those err by at most 12 ulps.
#define LARGEST_MULTIPLIED 12

static T multiplied_power(T x, int n) {
    T square = x * x, fourth = square * square, low = (n & 1 ? x : 1) * (n & 2 ? square : 1);
    return low * (n & 4 ? fourth : 1) * (n & 8 ? fourth * fourth : 1);
}

ELEMENTWISE T pow(T x, T y) {
    T halves = y + y;
    if (halves == rint(AT_MOST(AT_LEAST(halves, 1), 2 * LARGEST_MULTIPLIED))) {
        T whole = multiplied_power(x, (int)y);
        return rint(y) == y ? whole : x == -INFINITY ? INFINITY : fabs(whole * sqrt(x));
    }
    T2 parts = split_power(fabs(x), y, 0, false);
    T size = SCALE(parts.x, parts.y);
    bool is_in_range = fabs(parts.y) < POWER_LIMIT;
    if (is_in_range & x > 0) return size;
    size = y == 0 | fabs(x) == 1 ? 1 : is_in_range ? size : parts.y < 0 ? 0 : parts.y * INFINITY;
    T halved = y * (T)0.5, signed_size = rint(halved) == halved ? size : copysign(size, x);
    return rint(y) == y ? signed_size : x < 0 & x > -INFINITY ? NAN : size;
}

ELEMENTWISE T pown(T x, int n) {
    if ((uint)n <= LARGEST_MULTIPLIED) return multiplied_power(x, n);
    // Both parts of n are exact in a float.
    T coarse = n & -256, fine = n & 255, y = coarse + fine;
    T size = whole_power(fabs(x), y, fine - (y - coarse), PRECISION < 32);
    return n & 1 ? copysign(size, x) : size;
}

ELEMENTWISE T rootn(T x, int n) {
    T y = 1 / (T)n, size = whole_power(fabs(x), y, fma(-y, (T)n, (T)1) * y, true);
    return n & 1 ? copysign(size, x) : n == 0 | x < 0 ? NAN : size;
}

#if PRECISION == FLT_MANT_DIG
// 2 ulps.
ELEMENTWISE T rsqrt(T x) { return 1 / sqrt(x); }
#else
// Quicker than a root and a division. Halving the bits of a normal number gives a start within 3.5%, a polynomial
// corrects that, and one step of third order finishes.
static T normal_rsqrt(T x) {
    T start = AS(T, 0x5fe6eb50c7b537a9 - (AS(U, x) >> 1));
    T guess = start * rsqrt_polynomial(x * start * start), error = fma(-(x * guess), guess, (T)1);
    return fma(fma(error, (T)0.375, (T)0.5), guess * error, guess);
}

ELEMENTWISE T rsqrt(T x) {
    T result = normal_rsqrt(x);
    if (AS(U, x) - AS(U, DBL_MIN) > AS(U, DBL_MAX) - AS(U, DBL_MIN)) {
        T n = rint(EXPONENT(x) * (T)-0.5);
        result = SCALE(normal_rsqrt(SCALE(x, 2 * n)), n);
        result = x == 0 ? copysign((T)INFINITY, x) : x == INFINITY ? 0 : x < 0 ? NAN : result;
    }
    return result;
}
#endif

// 2 ulps: one step of Halley's method triples the bits of a first guess.
ELEMENTWISE T cbrt(T x) {
    T2 parts = split_around_one(fabs(x));
    T n = rint(parts.y * (T)(1.0 / 3)), left_over = fma(n, (T)-3, parts.y), cube = SCALE(parts.x, left_over);
    // A parabola through the cube roots of a half, 1 and 2.
    T factor = fma(fma(left_over, (CBRT2 + CBRT_HALF) / 2 - 1, (CBRT2 - CBRT_HALF) / 2), left_over, (T)1);
    T root = cbrt_polynomial(parts.x) * factor, square = root * root, error = fma(-square, root, cube);
    root = fma(root, error / fma(square + square, root, cube), root);
    T result = copysign(SCALE(root, n), x);
    return left_over == left_over ? result : x;
}

// 4 ulps. Very large and very small numbers are scaled so that their squares fit.
ELEMENTWISE T hypot(T x, T y) {
    T sum = fma(x, x, y * y), limit = PICK(0x1p100, 0x1p960), step = PICK(0x1p90, 0x1p600), scale = 1;
    if (!(sum < limit & sum > 1 / limit)) {
        scale = sum < 1 ? 1 / step : step;
        T a = x / scale, b = y / scale;
        sum = fabs(x) == INFINITY | fabs(y) == INFINITY ? INFINITY : fma(a, a, b * b);
    }
    return sqrt(sum) * scale;
}
