// Integer functions, extended bit operations and integer dot products.

#define ANY_SIGN(T, MIN, MAX) \
    ELEMENTWISE T min(T x, T y) { return __builtin_jetcl_##MIN(x, y); } \
    ELEMENTWISE T max(T x, T y) { return __builtin_jetcl_##MAX(x, y); } \
    ELEMENTWISE T clamp(T x, T low, T high) { return min(max(x, low), high); } \
    ELEMENTWISE UNSIGNED(T) abs_diff(T x, T y) { return max(x, y) - min(x, y); } \
    ELEMENTWISE T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); } \
    ELEMENTWISE T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); } \
    ELEMENTWISE T mad_hi(T x, T y, T z) { return mul_hi(x, y) + z; } \
    ELEMENTWISE T popcount(T x) { return __builtin_jetcl_popcount((UNSIGNED(T))x); }
FOR_SIGNED(ANY_SIGN, smin, smax)
FOR_UNSIGNED(ANY_SIGN, umin, umax)

#define ABS_SIGNED(T) ELEMENTWISE UNSIGNED(T) abs(T x) { return __builtin_jetcl_abs(x); }
#define ABS_UNSIGNED(T) ELEMENTWISE T abs(T x) { return x; }
FOR_SIGNED(ABS_SIGNED)
FOR_UNSIGNED(ABS_UNSIGNED)

// Types that are narrower than a register compute exactly in WIDE, and then clamp.
#define NARROW(T, WIDE) \
    ELEMENTWISE T add_sat(T x, T y) { return clamp(x + y, (int)LEAST(T), (int)GREATEST(T)); } \
    ELEMENTWISE T sub_sat(T x, T y) { return clamp(x - y, (int)LEAST(T), (int)GREATEST(T)); } \
    ELEMENTWISE T mul_hi(T x, T y) { return (WIDE)x * y >> BITS(T); } \
    ELEMENTWISE T clz(T x) { return __builtin_jetcl_clz((UNSIGNED(T))x) - (32 - BITS(T)); } \
    ELEMENTWISE T ctz(T x) { return __builtin_jetcl_ctz(x | 1 << BITS(T)); } \
    ELEMENTWISE T rotate(T x, T count) { \
        uint bits = (UNSIGNED(T))x; \
        return (bits << BITS(T) | bits) << (count & (BITS(T) - 1)) >> BITS(T); \
    }
NARROW(char, int)
NARROW(uchar, uint)
NARROW(short, int)
NARROW(ushort, uint)

#define MAD_SAT(T, WIDE) \
    ELEMENTWISE T mad_sat(T x, T y, T z) { return clamp((WIDE)x * y + z, (WIDE)LEAST(T), (WIDE)GREATEST(T)); }
MAD_SAT(char, int)
MAD_SAT(uchar, uint)
MAD_SAT(short, int)
MAD_SAT(ushort, uint)
MAD_SAT(int, long)
MAD_SAT(uint, ulong)

#define WHOLE_REGISTER(T, MUL_HI) \
    ELEMENTWISE T mul_hi(T x, T y) { return __builtin_jetcl_##MUL_HI(x, y); } \
    ELEMENTWISE T clz(T x) { return __builtin_jetcl_clz(x); } \
    ELEMENTWISE T ctz(T x) { return __builtin_jetcl_ctz(x); } \
    ELEMENTWISE T rotate(T x, T count) { return __builtin_jetcl_rotl(x, count); }

// A signed result has overflowed if its sign is one that the operands cannot give.
#define WIDE_TYPES(S, U) \
    WHOLE_REGISTER(S, smulhi) \
    WHOLE_REGISTER(U, umulhi) \
    ELEMENTWISE U add_sat(U x, U y) { return x + min(y, ~x); } \
    ELEMENTWISE U sub_sat(U x, U y) { return x - min(y, x); } \
    ELEMENTWISE S add_sat(S x, S y) { \
        S sum = x + y; \
        return ((x ^ sum) & (y ^ sum)) < 0 ? (x >> (BITS(S) - 1)) ^ GREATEST(S) : sum; \
    } \
    ELEMENTWISE S sub_sat(S x, S y) { \
        S difference = x - y; \
        return ((x ^ y) & (x ^ difference)) < 0 ? (x >> (BITS(S) - 1)) ^ GREATEST(S) : difference; \
    }
WIDE_TYPES(int, uint)
WIDE_TYPES(long, ulong)

ELEMENTWISE ulong mad_sat(ulong x, ulong y, ulong z) { return add_sat(x * y, z) | -(ulong)(mul_hi(x, y) != 0); }

// The 128-bit result fits if its high half only repeats the sign of its low half.
ELEMENTWISE long mad_sat(long x, long y, long z) {
    long low = x * y + z;
    long high = mul_hi(x, y) + (z >> 63) + ((ulong)low < (ulong)z);
    return high == low >> 63 ? low : (high >> 63) ^ LONG_MAX;
}

// Operands beyond 24 bits may give any result, so the full product serves.
#define BITS_24(T) \
    ELEMENTWISE T mul24(T x, T y) { return x * y; } \
    ELEMENTWISE T mad24(T x, T y, T z) { return x * y + z; }
BITS_24(int)
BITS_24(uint)

#define UPSAMPLE(T, WIDE) ELEMENTWISE WIDE upsample(T high, UNSIGNED(T) low) { return (WIDE)high << BITS(T) | low; }
UPSAMPLE(char, short)
UPSAMPLE(uchar, ushort)
UPSAMPLE(short, int)
UPSAMPLE(ushort, uint)
UPSAMPLE(int, long)
UPSAMPLE(uint, ulong)

#define SWAP_GROUPS(x, width, mask) ((x) >> width & mask | ((x) & mask) << width)
static uint reversed_bits(uint x) {
    x = SWAP_GROUPS(x, 1, 0x55555555);
    x = SWAP_GROUPS(x, 2, 0x33333333);
    x = SWAP_GROUPS(x, 4, 0x0f0f0f0f);
    return rotate(SWAP_GROUPS(x, 8, 0x00ff00ff), 16u);
}

static ulong reversed_bits(ulong x) { return upsample(reversed_bits((uint)x), reversed_bits((uint)(x >> 32))); }

// A field is moved to the top of a register of type S or U, and then down again.
#define BIT_FIELDS(T, S, U) \
    ELEMENTWISE T bit_reverse(T x) { return reversed_bits((U)x) >> (BITS(U) - BITS(T)); } \
    ELEMENTWISE T bitfield_insert(T base, T insert, uint offset, uint count) { \
        U field = count == 0 ? 0 : (U)-1 >> (BITS(U) - count) << offset; \
        return base & ~field | (U)insert << offset & field; \
    } \
    ELEMENTWISE SIGNED(T) bitfield_extract_signed(T base, uint offset, uint count) { \
        return count == 0 ? 0 : (S)base << (BITS(S) - offset - count) >> (BITS(S) - count); \
    } \
    ELEMENTWISE UNSIGNED(T) bitfield_extract_unsigned(T base, uint offset, uint count) { \
        return count == 0 ? 0 : (U)base << (BITS(U) - offset - count) >> (BITS(U) - count); \
    }
BIT_FIELDS(char, int, uint)
BIT_FIELDS(uchar, int, uint)
BIT_FIELDS(short, int, uint)
BIT_FIELDS(ushort, int, uint)
BIT_FIELDS(int, int, uint)
BIT_FIELDS(uint, int, uint)
BIT_FIELDS(long, long, ulong)
BIT_FIELDS(ulong, long, ulong)

#define DOT(R, A, B, signs) \
    R dot(A a, B b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; } \
    R dot_acc_sat(A a, B b, R sum) { return add_sat(dot(a, b), sum); } \
    R dot_4x8packed_##signs##_##R(uint a, uint b) { return dot(as_##A(a), as_##B(b)); } \
    R dot_acc_sat_4x8packed_##signs##_##R(uint a, uint b, R sum) { return dot_acc_sat(as_##A(a), as_##B(b), sum); }
DOT(uint, uchar4, uchar4, uu)
DOT(int, char4, char4, ss)
DOT(int, uchar4, char4, us)
DOT(int, char4, uchar4, su)
