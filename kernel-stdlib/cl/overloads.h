// What every source of the library may use to spell its overloads. Programs see none of it.

// A scalar function that also serves every vector width, component by component.
#define ELEMENTWISE __attribute__((__elementwise))
// Likewise, but only for vectors, where they differ from the scalar form.
#define VECTORS_ONLY __attribute__((__vectors_only))
// For a rare, large path.
#define NOINLINE __attribute__((noinline))

// Each calls M once per type, with the type first and then any other arguments.
#define FOR_SIGNED(M, ...) M(char, ##__VA_ARGS__) M(short, ##__VA_ARGS__) M(int, ##__VA_ARGS__) M(long, ##__VA_ARGS__)
#define FOR_UNSIGNED(M, ...) \
    M(uchar, ##__VA_ARGS__) M(ushort, ##__VA_ARGS__) M(uint, ##__VA_ARGS__) M(ulong, ##__VA_ARGS__)
#define FOR_INTEGERS(M, ...) FOR_SIGNED(M, ##__VA_ARGS__) FOR_UNSIGNED(M, ##__VA_ARGS__)
#define FOR_FLOATS(M, ...) M(half, ##__VA_ARGS__) M(float, ##__VA_ARGS__) M(double, ##__VA_ARGS__)
#define FOR_NUMBERS(M, ...) FOR_INTEGERS(M, ##__VA_ARGS__) FOR_FLOATS(M, ##__VA_ARGS__)
// Calls M once per vector width, with the width first.
#define FOR_WIDTHS(M, ...) \
    M(2, ##__VA_ARGS__) M(3, ##__VA_ARGS__) M(4, ##__VA_ARGS__) M(8, ##__VA_ARGS__) M(16, ##__VA_ARGS__)

// Pastes after expanding, as in JOIN(UNSIGNED(T), 4).
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define JOIN_EXPANDED(a, b) a##b
// as_T for a type that a macro gives.
#define AS(T, x) __builtin_astype(x, T)

// Facts about a scalar type.
#define BITS(T) (8 * (int)sizeof(T))
#define IS_SIGNED(T) ((T)-1 < (T)0)
#define SIGNED(T) FACT(PICK_SIGNED, JOIN(FACTS_, T))
#define UNSIGNED(T) FACT(PICK_UNSIGNED, JOIN(FACTS_, T))
// Infinite for floating-point types.
#define LEAST(T) ((T)FACT(PICK_LEAST, JOIN(FACTS_, T)))
#define GREATEST(T) ((T)FACT(PICK_GREATEST, JOIN(FACTS_, T)))

#define FACT(pick, facts) pick facts
#define PICK_SIGNED(S, U, least, greatest) S
#define PICK_UNSIGNED(S, U, least, greatest) U
#define PICK_LEAST(S, U, least, greatest) least
#define PICK_GREATEST(S, U, least, greatest) greatest
#define FACTS_char (char, uchar, CHAR_MIN, CHAR_MAX)
#define FACTS_uchar (char, uchar, 0, UCHAR_MAX)
#define FACTS_short (short, ushort, SHRT_MIN, SHRT_MAX)
#define FACTS_ushort (short, ushort, 0, USHRT_MAX)
#define FACTS_int (int, uint, INT_MIN, INT_MAX)
#define FACTS_uint (int, uint, 0, UINT_MAX)
#define FACTS_long (long, ulong, LONG_MIN, LONG_MAX)
#define FACTS_ulong (long, ulong, 0, ULONG_MAX)
#define FACTS_half (short, ushort, -INFINITY, INFINITY)
#define FACTS_float (int, uint, -INFINITY, INFINITY)
#define FACTS_double (long, ulong, -INFINITY, INFINITY)

#define SUB_GROUP_SIZE 16
#define MAX_GROUP_SIZE 4096
