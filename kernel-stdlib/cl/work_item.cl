// Work-item functions, barriers and fences.

#define PER_DIMENSION(name, beyond) \
    size_t get_##name(uint dimension) { \
        size_t x = __builtin_jetcl_##name(0), y = __builtin_jetcl_##name(1), z = __builtin_jetcl_##name(2); \
        return dimension == 0 ? x : dimension == 1 ? y : dimension == 2 ? z : beyond; \
    }
PER_DIMENSION(global_id, 0)
PER_DIMENSION(local_id, 0)
PER_DIMENSION(group_id, 0)
PER_DIMENSION(global_offset, 0)
PER_DIMENSION(global_size, 1)
PER_DIMENSION(local_size, 1)
PER_DIMENSION(enqueued_local_size, 1)
PER_DIMENSION(num_groups, 1)

uint get_work_dim(void) { return __builtin_jetcl_work_dim(); }

size_t get_local_linear_id(void) { return __builtin_jetcl_local_linear_id(); }

size_t get_global_linear_id(void) {
    size_t x = get_global_id(0) - get_global_offset(0);
    size_t y = get_global_id(1) - get_global_offset(1);
    size_t z = get_global_id(2) - get_global_offset(2);
    return (z * get_global_size(1) + y) * get_global_size(0) + x;
}

static uint group_item_count(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

// One thread runs a whole work-group, so only an order that other groups can see needs the CPU's help.
static void fence_at(memory_scope scope) {
    if (scope == memory_scope_device || scope == memory_scope_all_devices) __builtin_jetcl_fence();
}

void barrier(cl_mem_fence_flags flags) { __builtin_jetcl_barrier(); }

void work_group_barrier(cl_mem_fence_flags flags) { __builtin_jetcl_barrier(); }

void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    fence_at(scope);
    __builtin_jetcl_barrier();
}

void sub_group_barrier(cl_mem_fence_flags flags) { __builtin_jetcl_sub_group_barrier(); }

void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    fence_at(scope);
    __builtin_jetcl_sub_group_barrier();
}

// Programs for OpenCL 1.x use these to order their accesses for other groups too, and GPUs let them.
void mem_fence(cl_mem_fence_flags flags) {
    if (flags & ~CLK_LOCAL_MEM_FENCE) __builtin_jetcl_fence();
    else __builtin_jetcl_sub_group_barrier();
}

void read_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }

void write_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }

void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    if (order != memory_order_relaxed) mem_fence(flags);
}

#define CLOCK(scope) \
    ulong clock_read_##scope(void) { return __builtin_jetcl_clock(); } \
    uint2 clock_read_hilo_##scope(void) { return as_uint2(__builtin_jetcl_clock()); }
CLOCK(device)
CLOCK(work_group)
CLOCK(sub_group)
