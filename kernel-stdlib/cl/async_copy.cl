// Copies between global and local memory. The work-items share each copy, so waiting for one is a barrier.

// COPIED is the type to move each element as, since a three-component vector's padding is copied too.
#define COPY(T, COPIED, TO, FROM, to_stride, from_stride) \
    event_t async_work_group_strided_copy(TO T *to, const FROM T *from, size_t count, size_t stride, event_t event) { \
        for (size_t i = get_local_linear_id(); i < count; i += group_item_count()) \
            ((TO COPIED *)to)[i * to_stride] = ((const FROM COPIED *)from)[i * from_stride]; \
        return event; \
    } \
    event_t async_work_group_copy(TO T *to, const FROM T *from, size_t count, event_t event) { \
        return async_work_group_strided_copy(to, from, count, 1, event); \
    }

// A prefetch is a hint, and the CPU's own prefetcher does the work.
#define COPIES(T, COPIED) \
    COPY(T, COPIED, local, global, 1, stride) \
    COPY(T, COPIED, global, local, stride, 1) \
    void prefetch(const global T *p, size_t count) {}

#define ALL_WIDTHS(T) \
    COPIES(T, T) COPIES(T##2, T##2) COPIES(T##3, T##4) COPIES(T##4, T##4) COPIES(T##8, T##8) COPIES(T##16, T##16)
FOR_NUMBERS(ALL_WIDTHS)

// The work-items share each line, in bytes.
#define BOXES(TO, FROM) \
    event_t async_work_group_copy_3D3D(TO void *to, size_t to_offset, const FROM void *from, size_t from_offset, \
                                       size_t element_bytes, size_t width, size_t lines, size_t planes, \
                                       size_t from_line, size_t from_plane, size_t to_line, size_t to_plane, \
                                       event_t event) { \
        for (size_t z = 0; z < planes; z++) \
            for (size_t y = 0; y < lines; y++) { \
                size_t to_byte = (to_offset + z * to_plane + y * to_line) * element_bytes; \
                size_t from_byte = (from_offset + z * from_plane + y * from_line) * element_bytes; \
                async_work_group_copy((TO uchar *)to + to_byte, (const FROM uchar *)from + from_byte, \
                                      width * element_bytes, event); \
            } \
        return event; \
    } \
    event_t async_work_group_copy_2D2D(TO void *to, size_t to_offset, const FROM void *from, size_t from_offset, \
                                       size_t element_bytes, size_t width, size_t lines, size_t from_line, \
                                       size_t to_line, event_t event) { \
        return async_work_group_copy_3D3D(to, to_offset, from, from_offset, element_bytes, width, lines, 1, from_line, \
                                          0, to_line, 0, event); \
    }
BOXES(local, global)
BOXES(global, local)

void wait_group_events(int count, event_t *events) { __builtin_jetcl_barrier(); }
