// Device-side enqueue. Queues and events are the runtime's pointers, and zero is none.
//
// Each block that is enqueued is a kernel of the program, whose name starts with '^'. Its first argument is the block's
// captured variables, as one value, and any others are local pointers. The front end turns enqueue_kernel into
// __enqueue_kernel, and drops the block from the queries, as their answers are the same for every kernel.

typedef struct {
    ulong queue;
    ulong flags;
    ndrange_t range;
    ulong wait_count;
    const clk_event_t *waits;
    clk_event_t *event;
    constant char *kernel_name;
    const void *captures;
    ulong capture_bytes;
    const ulong *local_sizes;
    ulong local_count;
} __enqueue_request;

int __jetcl_host_enqueue_kernel(ulong services, const __enqueue_request *request);
int __jetcl_host_enqueue_marker(ulong services, ulong queue, uint wait_count, const clk_event_t *waits,
                                clk_event_t *event);
ulong __jetcl_host_default_queue(ulong services);
ulong __jetcl_host_create_user_event(ulong services);
void __jetcl_host_retain_event(ulong services, ulong event);
void __jetcl_host_release_event(ulong services, ulong event);
void __jetcl_host_set_user_event_status(ulong services, ulong event, int status);
void __jetcl_host_capture_event_times(ulong services, ulong event, global void *times);

#define SERVICES __builtin_jetcl_services()

int __enqueue_kernel(queue_t queue, kernel_enqueue_flags_t flags, ndrange_t range, uint wait_count,
                     const clk_event_t *waits, clk_event_t *event, constant char *kernel_name, const void *captures,
                     ulong capture_bytes, const ulong *local_sizes, uint local_count) {
    __enqueue_request request = {
        (ulong)queue, flags, range, wait_count, waits, event, kernel_name,
        captures, capture_bytes, local_sizes, local_count,
    };
    return __jetcl_host_enqueue_kernel(SERVICES, &request);
}

int enqueue_marker(queue_t queue, uint wait_count, const clk_event_t *waits, clk_event_t *event) {
    return __jetcl_host_enqueue_marker(SERVICES, (ulong)queue, wait_count, waits, event);
}

queue_t get_default_queue(void) { return (queue_t)__jetcl_host_default_queue(SERVICES); }
clk_event_t create_user_event(void) { return (clk_event_t)__jetcl_host_create_user_event(SERVICES); }
bool is_valid_event(clk_event_t event) { return (ulong)event != 0; }
void retain_event(clk_event_t event) { __jetcl_host_retain_event(SERVICES, (ulong)event); }
void release_event(clk_event_t event) { __jetcl_host_release_event(SERVICES, (ulong)event); }

void set_user_event_status(clk_event_t event, int status) {
    __jetcl_host_set_user_event_status(SERVICES, (ulong)event, status);
}

void capture_event_profiling_info(clk_event_t event, clk_profiling_info name, global void *times) {
    __jetcl_host_capture_event_times(SERVICES, (ulong)event, times);
}

uint __get_kernel_work_group_size(void) { return MAX_GROUP_SIZE; }
uint __get_kernel_preferred_work_group_size_multiple(void) { return SUB_GROUP_SIZE; }

// A range without a local size may get the largest.
static uint group_items_of(ndrange_t range) {
    size_t items = range.local_size[0] * range.local_size[1] * range.local_size[2];
    size_t total = range.global_size[0] * range.global_size[1] * range.global_size[2];
    return items ? items : min(total, (size_t)MAX_GROUP_SIZE);
}

uint __get_kernel_sub_group_count_for_ndrange(ndrange_t range) {
    return (group_items_of(range) + SUB_GROUP_SIZE - 1) / SUB_GROUP_SIZE;
}

uint __get_kernel_max_sub_group_size_for_ndrange(ndrange_t range) { return SUB_GROUP_SIZE; }

// An unused dimension has offset 0 and size 1. A local size of zero is left to the runtime.
#define RANGES(N, PARAM, ALL) \
    ndrange_t ndrange_##N##D(PARAM(offset), PARAM(global_size), PARAM(local_size)) { \
        return (ndrange_t){N, ALL(offset, 0), ALL(global_size, 1), ALL(local_size, 1)}; \
    } \
    ndrange_t ndrange_##N##D(PARAM(global_size), PARAM(local_size)) { \
        return (ndrange_t){N, {0}, ALL(global_size, 1), ALL(local_size, 1)}; \
    } \
    ndrange_t ndrange_##N##D(PARAM(global_size)) { return (ndrange_t){N, {0}, ALL(global_size, 1), {0}}; }
#define SCALAR(name) size_t name
#define ARRAY(name) const size_t *name
#define ONE(x, unused) {x, unused, unused}
#define TWO(x, unused) {x[0], x[1], unused}
#define THREE(x, unused) {x[0], x[1], x[2]}
RANGES(1, SCALAR, ONE)
RANGES(2, ARRAY, TWO)
RANGES(3, ARRAY, THREE)
