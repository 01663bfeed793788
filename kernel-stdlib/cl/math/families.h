// The math built-ins of one precision. The file that includes this one defines the type `T`, its `PRECISION` in bits,
// its `MAX_EXPONENT`, and `PICK`, which takes a constant for each precision.
//
// Ordinary arguments take no branch, so a function vectorises as it is. The errors that the comments give are the
// specification's bounds, in ulps.

#define U UNSIGNED(T)
#define T2 JOIN(T, 2)
#define SIGN_BIT ((U)1 << (BITS(T) - 1))
// Adding this to a number well below it rounds that to a whole one, which is then in the low bits of the sum.
#define ROUNDER PICK(0x1.8p23, 0x1.8p52)

#define EXPONENT __builtin_jetcl_exponent
#define MANTISSA __builtin_jetcl_mantissa
#define SCALE __builtin_jetcl_fscale
// These two keep a NaN.
#define AT_MOST(x, limit) __builtin_jetcl_fmin((T)(limit), x)
#define AT_LEAST(x, limit) __builtin_jetcl_fmax((T)(limit), x)

// Negates x if the top bit of `bits` is set.
static T flip(T x, U bits) { return AS(T, AS(U, x) ^ bits & SIGN_BIT); }

#include "math/coefficients.h"
#include "math/exact.h"
#include "math/exponential.h"
#include "math/inverse_trigonometric.h"
#include "math/logarithm.h"
#include "math/power.h"
#include "math/special.h"
#include "math/trigonometric.h"
