// Pipes: a ring of packets, with a count of those ever written and of those ever read.
//
// What a kernel writes need be seen only after it ends, so reserving moves a count and committing does nothing.
// A reservation is the place of its first packet in the ring.

// The runtime's `Pipe`.
typedef struct {
    uint packet_bytes, max_packets;
    ulong written, read;
    ulong padding[13];
} PipeHeader;

#define HEADER(p) ((global PipeHeader *)p)
#define NO_RESERVATION ((ulong)CLK_NULL_RESERVE_ID)

// Moves a count on by `packets`, unless that would take it past `limit`.
static ulong reserve_packets(global PipeHeader *header, global ulong *count, ulong limit, uint packets) {
    for (ulong first = *(volatile global ulong *)count; packets > 0 && first + packets <= limit;) {
        ulong seen = atom_cmpxchg(count, first, first + packets);
        if (seen == first) return first % header->max_packets;
        first = seen;
    }
    return NO_RESERVATION;
}

static global uchar *packet_address(global PipeHeader *header, reserve_id_t id, uint index) {
    return (global uchar *)(header + 1) + ((ulong)id + index) % header->max_packets * header->packet_bytes;
}

bool is_valid_reserve_id(reserve_id_t id) { return (ulong)id != NO_RESERVATION; }

reserve_id_t reserve_read_pipe(read_only pipe void p, uint packets) {
    return (reserve_id_t)reserve_packets(HEADER(p), &HEADER(p)->read, HEADER(p)->written, packets);
}

reserve_id_t reserve_write_pipe(write_only pipe void p, uint packets) {
    ulong limit = HEADER(p)->read + HEADER(p)->max_packets;
    return (reserve_id_t)reserve_packets(HEADER(p), &HEADER(p)->written, limit, packets);
}

int read_pipe(read_only pipe void p, reserve_id_t id, uint index, void *packet) {
    if (!is_valid_reserve_id(id)) return -1;
    global uchar *source = packet_address(HEADER(p), id, index);
    for (uint byte = 0; byte < HEADER(p)->packet_bytes; byte++) ((uchar *)packet)[byte] = source[byte];
    return 0;
}

int write_pipe(write_only pipe void p, reserve_id_t id, uint index, const void *packet) {
    if (!is_valid_reserve_id(id)) return -1;
    global uchar *target = packet_address(HEADER(p), id, index);
    for (uint byte = 0; byte < HEADER(p)->packet_bytes; byte++) target[byte] = ((const uchar *)packet)[byte];
    return 0;
}

int read_pipe(read_only pipe void p, void *packet) { return read_pipe(p, reserve_read_pipe(p, 1), 0, packet); }
int write_pipe(write_only pipe void p, const void *packet) { return write_pipe(p, reserve_write_pipe(p, 1), 0, packet); }

#define GROUP_RESERVATION(group, is_first, verb)                                                                       \
    reserve_id_t group##_reserve_##verb##_pipe(verb##_only pipe void p, uint packets) {                                \
        ulong id = is_first ? (ulong)reserve_##verb##_pipe(p, packets) : 0;                                            \
        return (reserve_id_t)group##_reduce_max(id);                                                                   \
    }                                                                                                                  \
    void group##_commit_##verb##_pipe(verb##_only pipe void p, reserve_id_t id) {}

#define PIPE_END(verb)                                                                                                 \
    GROUP_RESERVATION(work_group, get_local_linear_id() == 0, verb)                                                    \
    GROUP_RESERVATION(sub_group, get_sub_group_local_id() == 0, verb)                                                  \
    void commit_##verb##_pipe(verb##_only pipe void p, reserve_id_t id) {}                                             \
    uint get_pipe_num_packets(verb##_only pipe void p) { return HEADER(p)->written - HEADER(p)->read; }                \
    uint get_pipe_max_packets(verb##_only pipe void p) { return HEADER(p)->max_packets; }

PIPE_END(read)
PIPE_END(write)
