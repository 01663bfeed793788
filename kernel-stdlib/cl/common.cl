// Common functions. F is the type that T is computed in.

#define COMMON(T, F) \
    ELEMENTWISE T min(T x, T y) { return __builtin_jetcl_fmin((F)y, x); } \
    ELEMENTWISE T max(T x, T y) { return __builtin_jetcl_fmax((F)y, x); } \
    ELEMENTWISE T clamp(T x, T low, T high) { return __builtin_jetcl_fmin(__builtin_jetcl_fmax((F)x, low), high); } \
    ELEMENTWISE T degrees(T radians) { return (F)57.295779513082320877 * radians; } \
    ELEMENTWISE T radians(T degrees) { return (F)0.017453292519943295769 * degrees; } \
    ELEMENTWISE T mix(T x, T y, T share) { return __builtin_jetcl_fma((F)y - x, share, x); } \
    ELEMENTWISE T step(T edge, T x) { return x < edge ? (T)0 : (T)1; } \
    ELEMENTWISE T sign(T x) { return x > 0 ? (T)1 : x < 0 ? (T)-1 : x == 0 ? x : (T)0; } \
    ELEMENTWISE T smoothstep(T low, T high, T x) { \
        F t = clamp(((F)x - low) / ((F)high - low), (F)0, (F)1); \
        return t * t * __builtin_jetcl_fma((F)-2, t, 3); \
    }
COMMON(half, float)
COMMON(float, float)
COMMON(double, double)
