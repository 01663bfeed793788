// The math built-ins for `double`, and the reduction of huge angles, which serves `float` too.

#define T double
#define PRECISION 53
#define MAX_EXPONENT 1023
#define PICK(for_float, for_double) ((double)(for_double))
#include "math/families.h"

// The 64 bits of 2 / pi from a position on.
static ulong two_over_pi_from(uint position) {
    uint word = position / 64, shift = position % 64;
    return two_over_pi[word] << shift | two_over_pi[word + 1] >> 1 >> (63 - shift);
}

// The sine and cosine of an angle of at least 2^16, by Payne and Hanek's method: of the product with 2 / pi, only two
// bits before the point and 126 after it are computed. No double comes within 2^-62 of a quarter turn.
static NOINLINE double2 huge_sine_and_cosine(double angle) {
    ulong significand = as_ulong(angle) & 0xfffffffffffff | 0x10000000000000;
    uint position = (uint)(as_ulong(angle) >> 52) - 1075 + 62;
    ulong upper = two_over_pi_from(position), middle = two_over_pi_from(position + 64);
    ulong carried = __builtin_jetcl_umulhi(significand, two_over_pi_from(position + 128));
    ulong low = significand * middle + carried;
    ulong high = significand * upper + __builtin_jetcl_umulhi(significand, middle) + (low < carried);

    ulong quadrant = (high + (1ul << 61)) >> 62;
    long fraction = high << 2 | low >> 62;
    double coarse = (double)(fraction & -2048), fine = fma((double)(low << 2), 0x1p-64, (double)(fraction & 2047));
    double sum = coarse + fine, lost = fine - (sum - coarse);
    double rest = fma(sum, PI_1, fma(lost, PI_1, sum * PI_2)) * 0x1p-65;
    // An infinity gives NaN.
    return sine_and_cosine(rest + (angle - angle), quadrant);
}
