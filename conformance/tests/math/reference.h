// What the references in functions.txt use besides C's library.

#include <float.h>
#include <limits.h>
#include <math.h>

#define PI 3.14159265358979323846264338327950288L

// Takes turns off exactly, so that the zeros are exact and have the sign of x.
static long double sin_pi(long double x) {
    long double r = remainderl(x, 2);
    if (fabsl(r) > 0.5L) r = copysignl(1, r) - r;
    return r == 0 ? copysignl(0, x) : sinl(PI * r);
}

static long double cos_pi(long double x) { return sin_pi(0.5L - fabsl(remainderl(x, 2))); }

static long double clamp(long double x, long double low, long double high) {
    return isnan(x) ? 0 : fminl(fmaxl(x, low), high) + 0;
}

// Rounds to a format with these many bits, this least exponent and this greatest value.
static long double directed(long double round(long double), long double x, int bits, int least, long double greatest) {
    int exponent;
    if (!isfinite(x)) return x;
    frexpl(x, &exponent);
    int unit = (exponent < least ? least : exponent) - bits;
    long double rounded = ldexpl(round(ldexpl(x, -unit)), unit);
    if (fabsl(rounded) <= greatest) return rounded;
    return copysignl(round(copysignl(0.75L, x)) == 0 ? greatest : INFINITY, x);
}
