// Relational functions. A true scalar is 1, and a true component has every bit set.

#define TEST(T, name, params, holds) \
    int name params { return holds; } \
    VECTORS_ONLY SIGNED(T) name params { return (holds) ? (SIGNED(T))-1 : (SIGNED(T))0; }

// F is the type that T is computed in.
#define TESTS(T, F, LEAST_NORMAL) \
    TEST(T, isequal, (T x, T y), x == y) \
    TEST(T, isnotequal, (T x, T y), x != y) \
    TEST(T, isgreater, (T x, T y), x > y) \
    TEST(T, isgreaterequal, (T x, T y), x >= y) \
    TEST(T, isless, (T x, T y), x < y) \
    TEST(T, islessequal, (T x, T y), x <= y) \
    TEST(T, islessgreater, (T x, T y), x < y || x > y) \
    TEST(T, isordered, (T x, T y), x == x && y == y) \
    TEST(T, isunordered, (T x, T y), x != x || y != y) \
    TEST(T, isnan, (T x), x != x) \
    TEST(T, isinf, (T x), __builtin_jetcl_fabs((F)x) == INFINITY) \
    TEST(T, isfinite, (T x), __builtin_jetcl_fabs((F)x) < INFINITY) \
    TEST(T, isnormal, (T x), __builtin_jetcl_fabs((F)x) >= LEAST_NORMAL && __builtin_jetcl_fabs((F)x) < INFINITY) \
    TEST(T, signbit, (T x), AS(SIGNED(T), x) < 0)
TESTS(half, float, HALF_MIN)
TESTS(float, float, FLT_MIN)
TESTS(double, double, DBL_MIN)

#define TOP_BITS(T, name, op) \
    int name(T x) { return x < 0; } \
    int name(T##2 x) { return (x.x op x.y) < 0; } \
    int name(T##3 x) { return (x.x op x.y op x.z) < 0; } \
    int name(T##4 x) { return name(x.lo op x.hi); } \
    int name(T##8 x) { return name(x.lo op x.hi); } \
    int name(T##16 x) { return name(x.lo op x.hi); }
FOR_SIGNED(TOP_BITS, any, |)
FOR_SIGNED(TOP_BITS, all, &)

#define SELECT(T, C) \
    T select(T no, T yes, C condition) { return condition ? yes : no; } \
    VECTORS_ONLY T select(T no, T yes, C condition) { return (SIGNED(T))condition < 0 ? yes : no; }

#define SELECTS(T) \
    SELECT(T, SIGNED(T)) \
    SELECT(T, UNSIGNED(T)) \
    ELEMENTWISE T bitselect(T no, T yes, T mask) { \
        UNSIGNED(T) zeros = AS(UNSIGNED(T), no), ones = AS(UNSIGNED(T), yes); \
        return AS(T, (UNSIGNED(T))(zeros ^ (zeros ^ ones) & AS(UNSIGNED(T), mask))); \
    }
FOR_NUMBERS(SELECTS)
