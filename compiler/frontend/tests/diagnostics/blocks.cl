// options: -cl-std=CL2.0
kernel void k(global int *out, int n) {
    void (^unset)(void);
    void (^change)(void) = ^{ n = 1; };
    change = ^{};
    enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^(local void *scratch) {});
}
