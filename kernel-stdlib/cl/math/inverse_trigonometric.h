// Inverse trigonometric functions, in radians or in half turns. `unit` is a radian and `half_turn` is pi, in the
// result's measure.

// The arcsine of a magnitude up to a half. Beyond that, half of the arccosine.
static T arc(T size) {
    bool is_large = size > (T)0.5;
    T square = is_large ? fma(size, (T)-0.5, (T)0.5) : size * size, root = sqrt(square), r = is_large ? root : size;
    return fma(asin_polynomial(square) * square, r, r);
}

static T arcsine(T x, T unit, T half_turn) {
    T angle = arc(fabs(x));
    return copysign(fabs(x) > (T)0.5 ? fma(angle, -2 * unit, half_turn / 2) : angle * unit, x);
}

static T arccosine(T x, T unit, T half_turn) {
    bool is_large = fabs(x) > (T)0.5;
    T start = is_large ? (x < 0 ? half_turn : 0) : half_turn / 2;
    return fma(copysign(arc(fabs(x)), x), is_large ? 2 * unit : -unit, start);
}

// Of a ratio up to 1, or of its inverse if `is_steep`. It is measured from the nearest eighth of a turn.
static T quadrant_arctangent(T above, T below, bool is_steep, T unit, T half_turn) {
    bool is_far = above > below * (T)(M_SQRT2 - 1);
    T r = (is_far ? above - below : above) / (is_far ? below + above : below), square = r * r;
    T start = is_far ? half_turn / 4 : is_steep ? half_turn / 2 : 0;
    return fma(fma(atan_polynomial(square) * square, r, r), is_steep ? -unit : unit, start);
}

static T arctangent(T x, T unit, T half_turn) {
    T size = fabs(x);
    return copysign(quadrant_arctangent(AT_MOST(size, 1), AT_LEAST(size, 1), size > 1, unit, half_turn), x);
}

static T arctangent2(T y, T x, T unit, T half_turn) {
    T across = fabs(x), up = fabs(y);
    bool is_steep = up > across;
    T angle = quadrant_arctangent((is_steep ? across : up) / (is_steep ? up : across), (T)1, is_steep, unit, half_turn);
    angle = up == across ? (up == 0 ? 0 : half_turn / 4) : angle;
    return copysign(AS(U, x) & SIGN_BIT ? half_turn - angle : angle, y);
}

// 4, 4, 5 and 6 ulps.
ELEMENTWISE T asin(T x) { return arcsine(x, 1, PI_1); }
ELEMENTWISE T acos(T x) { return arccosine(x, 1, PI_1); }
ELEMENTWISE T atan(T x) { return arctangent(x, 1, PI_1); }
ELEMENTWISE T atan2(T y, T x) { return arctangent2(y, x, 1, PI_1); }

// 5, 5, 5 and 6 ulps.
ELEMENTWISE T asinpi(T x) { return arcsine(x, (T)M_1_PI, 1); }
ELEMENTWISE T acospi(T x) { return arccosine(x, (T)M_1_PI, 1); }
ELEMENTWISE T atanpi(T x) { return arctangent(x, (T)M_1_PI, 1); }
ELEMENTWISE T atan2pi(T y, T x) { return arctangent2(y, x, (T)M_1_PI, 1); }
