// Reductions, scans and broadcasts over sub-groups and work-groups.
//
// In the macros, T is combined as a W, by the IR's operation OP, which has the identity ID.

#define BARRIER() __builtin_jetcl_barrier()
#define MAX_SUB_GROUPS (MAX_GROUP_SIZE / SUB_GROUP_SIZE)
#define REDUCE(OP, x, ID) __builtin_jetcl_reduce_##OP(x, ID, SUB_GROUP_SIZE)

#define SUB_GROUP(prefix, T, W, name, OP, ID, x) \
    T prefix##reduce_##name(T value) { return REDUCE(OP, (W)x, ID); } \
    T prefix##scan_inclusive_##name(T value) { return __builtin_jetcl_inclusive_##OP((W)x, ID); } \
    T prefix##scan_exclusive_##name(T value) { return __builtin_jetcl_exclusive_##OP((W)x, ID); }

// The cluster's size is a constant in the program, so only one of these branches is left.
#define NON_UNIFORM(T, W, name, OP, ID, x) \
    SUB_GROUP(sub_group_non_uniform_, T, W, name, OP, ID, x) \
    T sub_group_clustered_reduce_##name(T value, uint cluster) { \
        if (cluster == 1) return x; \
        if (cluster == 2) return __builtin_jetcl_reduce_##OP((W)x, ID, 2); \
        if (cluster == 4) return __builtin_jetcl_reduce_##OP((W)x, ID, 4); \
        if (cluster == 8) return __builtin_jetcl_reduce_##OP((W)x, ID, 8); \
        return REDUCE(OP, (W)x, ID); \
    }

// Each sub-group leaves its total in local memory, and the first sub-group combines those. What is read after the
// second barrier is not written again until after the first barrier of the next call, so two are enough.
#define WORK_GROUP(T, W, name, OP, ID) \
    T work_group_reduce_##name(T value) { \
        local W totals[MAX_SUB_GROUPS], result; \
        W total = REDUCE(OP, (W)value, ID); \
        if (get_sub_group_local_id() == 0) totals[get_sub_group_id()] = total; \
        BARRIER(); \
        if (get_sub_group_id() == 0) { \
            W share = ID; \
            for (uint i = get_local_linear_id(); i < get_num_sub_groups(); i += SUB_GROUP_SIZE) \
                share = __builtin_jetcl_##OP(share, totals[i]); \
            share = REDUCE(OP, share, ID); \
            if (get_local_linear_id() == 0) result = share; \
        } \
        BARRIER(); \
        return result; \
    } \
    static W earlier_sub_groups_##name(T value) { \
        local W totals[MAX_SUB_GROUPS], earlier[MAX_SUB_GROUPS]; \
        W total = REDUCE(OP, (W)value, ID); \
        if (get_sub_group_local_id() == 0) totals[get_sub_group_id()] = total; \
        BARRIER(); \
        if (get_sub_group_id() == 0) { \
            W carried = ID; \
            for (uint first = 0; first < get_num_sub_groups(); first += SUB_GROUP_SIZE) { \
                uint i = first + get_local_linear_id(); \
                W own = i < get_num_sub_groups() ? totals[i] : ID; \
                earlier[i] = __builtin_jetcl_##OP(carried, __builtin_jetcl_exclusive_##OP(own, ID)); \
                carried = __builtin_jetcl_##OP(carried, REDUCE(OP, own, ID)); \
            } \
        } \
        BARRIER(); \
        return earlier[get_sub_group_id()]; \
    } \
    T work_group_scan_inclusive_##name(T value) { \
        return __builtin_jetcl_##OP(earlier_sub_groups_##name(value), __builtin_jetcl_inclusive_##OP((W)value, ID)); \
    } \
    T work_group_scan_exclusive_##name(T value) { \
        return __builtin_jetcl_##OP(earlier_sub_groups_##name(value), __builtin_jetcl_exclusive_##OP((W)value, ID)); \
    }

#define EVERY_SCOPE(T, W, name, OP, ID) \
    SUB_GROUP(sub_group_, T, W, name, OP, ID, value) \
    NON_UNIFORM(T, W, name, OP, ID, value) \
    WORK_GROUP(T, W, name, OP, ID)

#define ARITHMETIC(T, W, ADD, MUL, MIN, MAX) \
    EVERY_SCOPE(T, W, add, ADD, (W)0) \
    EVERY_SCOPE(T, W, min, MIN, GREATEST(T)) \
    EVERY_SCOPE(T, W, max, MAX, LEAST(T)) \
    NON_UNIFORM(T, W, mul, MUL, (W)1, value)

#define INTEGER(T, MIN, MAX) \
    ARITHMETIC(T, __typeof__(+(T)0), add, mul, MIN, MAX) \
    NON_UNIFORM(T, T, and, and, -1, value) \
    NON_UNIFORM(T, T, or, or, 0, value) \
    NON_UNIFORM(T, T, xor, xor, 0, value)
FOR_SIGNED(INTEGER, smin, smax)
FOR_UNSIGNED(INTEGER, umin, umax)
ARITHMETIC(half, float, fadd, fmul, fmin, fmax)
ARITHMETIC(float, float, fadd, fmul, fmin, fmax)
ARITHMETIC(double, double, fadd, fmul, fmin, fmax)

NON_UNIFORM(int, int, logical_and, and, 1, (value != 0))
NON_UNIFORM(int, int, logical_or, or, 0, (value != 0))
NON_UNIFORM(int, int, logical_xor, xor, 0, (value != 0))

int work_group_all(int predicate) { return work_group_reduce_min(predicate != 0); }
int work_group_any(int predicate) { return work_group_reduce_max(predicate != 0); }

#define BROADCAST(T) \
    T work_group_broadcast(T value, size_t x, size_t y, size_t z) { \
        local T shared; \
        if (get_local_linear_id() == (z * get_local_size(1) + y) * get_local_size(0) + x) shared = value; \
        BARRIER(); \
        T result = shared; \
        BARRIER(); \
        return result; \
    } \
    T work_group_broadcast(T value, size_t x, size_t y) { return work_group_broadcast(value, x, y, 0); } \
    T work_group_broadcast(T value, size_t x) { return work_group_broadcast(value, x, 0, 0); }
FOR_NUMBERS(BROADCAST)
