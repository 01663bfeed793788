// options: -DSCALE=2.0f
#include "faulty.h"
#define QUARTER(x) HALVE(HALVE(x))

kernel void k(global float *out) {
#line 40 "generated.cl"
    out[0] = QUARTER(out[1] * SCALE);
}
