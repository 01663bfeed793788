// Atomics, in the forms of OpenCL 1.x and of C11. Each is sequentially consistent, which meets any order and scope.

#define ATOMIC(op) __builtin_jetcl_atomic_##op

// What every type has: atomic_read, and atomic_replace, which gives the old value and stores only if that was expected.

#define WHOLE_WORD(T, W) \
    static T atomic_read(volatile T *p) { return AS(T, ATOMIC(load)((volatile W *)p)); } \
    static T atomic_replace(volatile T *p, T expected, T desired) { \
        return AS(T, ATOMIC(cmpxchg)((volatile W *)p, AS(W, expected), AS(W, desired))); \
    } \
    T atomic_xchg(volatile T *p, T value) { return AS(T, ATOMIC(xchg)((volatile W *)p, AS(W, value))); }
WHOLE_WORD(int, int)
WHOLE_WORD(uint, uint)
WHOLE_WORD(long, long)
WHOLE_WORD(ulong, ulong)
WHOLE_WORD(float, uint)
WHOLE_WORD(double, ulong)

// A half is reached through the aligned word that holds it.
#define WORD_OF(p) ((volatile uint *)((volatile char *)(p) - ((size_t)(p) & 2)))
#define SHIFT_OF(p) (8 * ((uint)(size_t)(p) & 2))

static half atomic_read(volatile half *p) { return as_half((ushort)(ATOMIC(load)(WORD_OF(p)) >> SHIFT_OF(p))); }

static half atomic_replace(volatile half *p, half expected, half desired) {
    uint change = (uint)(as_ushort(expected) ^ as_ushort(desired)) << SHIFT_OF(p);
    for (;;) {
        uint word = ATOMIC(load)(WORD_OF(p));
        ushort old = word >> SHIFT_OF(p);
        if (old != as_ushort(expected) || ATOMIC(cmpxchg)(WORD_OF(p), word, word ^ change) == word) return as_half(old);
    }
}

// OpenCL 1.x. The atom_ names are those of the extensions.

#define CLASSIC(T, prefix, MIN, MAX) \
    T prefix##add(volatile T *p, T value) { return ATOMIC(add)(p, value); } \
    T prefix##sub(volatile T *p, T value) { return ATOMIC(add)(p, -value); } \
    T prefix##inc(volatile T *p) { return ATOMIC(add)(p, 1); } \
    T prefix##dec(volatile T *p) { return ATOMIC(add)(p, -1); } \
    T prefix##and(volatile T *p, T value) { return ATOMIC(and)(p, value); } \
    T prefix##or(volatile T *p, T value) { return ATOMIC(or)(p, value); } \
    T prefix##xor(volatile T *p, T value) { return ATOMIC(xor)(p, value); } \
    T prefix##min(volatile T *p, T value) { return ATOMIC(MIN)(p, value); } \
    T prefix##max(volatile T *p, T value) { return ATOMIC(MAX)(p, value); } \
    T prefix##cmpxchg(volatile T *p, T expected, T desired) { return ATOMIC(cmpxchg)(p, expected, desired); }

// C11. Each function has a plain form, one with orders and one with a scope as well.

#define UNPACK(...) __VA_ARGS__
#define FORMS(R, name, params, orders, ...) \
    R name(UNPACK params) __VA_ARGS__ \
    R name##_explicit(UNPACK params, UNPACK orders) __VA_ARGS__ \
    R name##_explicit(UNPACK params, UNPACK orders, memory_scope scope) __VA_ARGS__
#define ONE_ORDER (memory_order order)
#define OBJECT(T) ((volatile T *)object)

#define COMPARE_EXCHANGE(T, name) \
    FORMS(bool, name, (volatile atomic_##T *object, T *expected, T desired), (memory_order yes, memory_order no), { \
        T wanted = *expected, old = atomic_replace(OBJECT(T), wanted, desired); \
        if (AS(UNSIGNED(T), old) == AS(UNSIGNED(T), wanted)) return true; \
        *expected = old; \
        return false; \
    })

#define ACCESSES(T) \
    void atomic_init(volatile atomic_##T *object, T value) { *OBJECT(T) = value; } \
    FORMS(T, atomic_load, (volatile atomic_##T *object), ONE_ORDER, { return atomic_read(OBJECT(T)); }) \
    FORMS(void, atomic_store, (volatile atomic_##T *object, T value), ONE_ORDER, { atomic_exchange(object, value); }) \
    COMPARE_EXCHANGE(T, atomic_compare_exchange_strong) \
    COMPARE_EXCHANGE(T, atomic_compare_exchange_weak)

#define DIRECT(T, name, classic) \
    FORMS(T, atomic_##name, (volatile atomic_##T *object, T value), ONE_ORDER, { return classic(OBJECT(T), value); })

// What the CPU has no instruction for is tried until no one else gets in between.
#define RETRIED(T, name, desired) \
    FORMS(T, atomic_##name, (volatile atomic_##T *object, T value), ONE_ORDER, { \
        T old = atomic_read(OBJECT(T)); \
        while (!atomic_compare_exchange_strong(object, &old, desired)) {} \
        return old; \
    })

#define INTEGER(T, MIN, MAX) \
    CLASSIC(T, atomic_, MIN, MAX) \
    CLASSIC(T, atom_, MIN, MAX) \
    T atom_xchg(volatile T *p, T value) { return atomic_xchg(p, value); } \
    ACCESSES(T) \
    DIRECT(T, exchange, atomic_xchg) \
    DIRECT(T, fetch_add, atomic_add) \
    DIRECT(T, fetch_sub, atomic_sub) \
    DIRECT(T, fetch_and, atomic_and) \
    DIRECT(T, fetch_or, atomic_or) \
    DIRECT(T, fetch_xor, atomic_xor) \
    DIRECT(T, fetch_min, atomic_min) \
    DIRECT(T, fetch_max, atomic_max)
INTEGER(int, smin, smax)
INTEGER(uint, umin, umax)
INTEGER(long, smin, smax)
INTEGER(ulong, umin, umax)

// A number beats a NaN, and -0 is less than +0.
#define FLOATING(T) \
    ACCESSES(T) \
    RETRIED(T, fetch_add, old + value) \
    RETRIED(T, fetch_sub, old - value) \
    RETRIED(T, fetch_min, value < old || old != old || (value == old && signbit(value)) ? value : old) \
    RETRIED(T, fetch_max, value > old || old != old || (value == old && signbit(old)) ? value : old)
FOR_FLOATS(FLOATING)
RETRIED(half, exchange, value)
DIRECT(float, exchange, atomic_xchg)
DIRECT(double, exchange, atomic_xchg)

FORMS(bool, atomic_flag_test_and_set, (volatile atomic_flag *object), ONE_ORDER, { return atomic_exchange(object, 1); })
FORMS(void, atomic_flag_clear, (volatile atomic_flag *object), ONE_ORDER, { atomic_store(object, 0); })
