// Which memory a generic pointer points into. The front end gives to_global and its kin their result types.

static bool is_between(const volatile void *p, ulong start, ulong end) { return (ulong)p - start < end - start; }

ulong __to_local(const volatile void *p) {
    return is_between(p, __builtin_jetcl_local_start(), __builtin_jetcl_private_start()) ? (ulong)p : 0;
}

ulong __to_private(const volatile void *p) {
    return is_between(p, __builtin_jetcl_private_start(), __builtin_jetcl_private_end()) ? (ulong)p : 0;
}

ulong __to_global(const volatile void *p) {
    return is_between(p, __builtin_jetcl_local_start(), __builtin_jetcl_private_end()) ? 0 : (ulong)p;
}

cl_mem_fence_flags get_fence(const volatile void *p) {
    return __to_local(p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
