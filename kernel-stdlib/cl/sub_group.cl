// Sub-groups: their shape, votes, ballots and shuffles. A sub-group is a run of linear local ids.

static uint enqueued_item_count(void) {
    return get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2);
}

uint get_sub_group_id(void) { return (uint)get_local_linear_id() / SUB_GROUP_SIZE; }
uint get_sub_group_local_id(void) { return (uint)get_local_linear_id() % SUB_GROUP_SIZE; }
uint get_num_sub_groups(void) { return (group_item_count() + SUB_GROUP_SIZE - 1) / SUB_GROUP_SIZE; }
uint get_enqueued_num_sub_groups(void) { return (enqueued_item_count() + SUB_GROUP_SIZE - 1) / SUB_GROUP_SIZE; }
uint get_max_sub_group_size(void) { return SUB_GROUP_SIZE; }

uint get_sub_group_size(void) {
    return min(group_item_count() - get_sub_group_id() * SUB_GROUP_SIZE, (uint)SUB_GROUP_SIZE);
}

#define BALLOT __builtin_jetcl_sub_group_ballot
#define SHUFFLE __builtin_jetcl_sub_group_shuffle
#define LANE get_sub_group_local_id()
#define ALL_LANES ((1u << SUB_GROUP_SIZE) - 1)
#define MEMBERS ((1u << get_sub_group_size()) - 1)

int sub_group_any(int predicate) { return BALLOT(predicate) != 0; }
int sub_group_all(int predicate) { return BALLOT(!predicate) == 0; }
int sub_group_non_uniform_any(int predicate) { return sub_group_any(predicate); }
int sub_group_non_uniform_all(int predicate) { return sub_group_all(predicate); }
int sub_group_elect(void) { return LANE == ctz(BALLOT(1)); }

uint4 sub_group_ballot(int predicate) { return (uint4)(BALLOT(predicate), 0, 0, 0); }
int sub_group_ballot_bit_extract(uint4 value, uint index) { return shuffle(value, (uint2)(index / 32)).x >> index & 1; }
int sub_group_inverse_ballot(uint4 value) { return value.x >> LANE & 1; }
uint sub_group_ballot_bit_count(uint4 value) { return popcount(value.x & ALL_LANES); }
uint sub_group_ballot_inclusive_scan(uint4 value) { return popcount(value.x & get_sub_group_le_mask().x); }
uint sub_group_ballot_exclusive_scan(uint4 value) { return popcount(value.x & get_sub_group_lt_mask().x); }
uint sub_group_ballot_find_lsb(uint4 value) { return ctz(value.x & ALL_LANES); }
uint sub_group_ballot_find_msb(uint4 value) { return 31 - clz(value.x & ALL_LANES); }

#define MASK(name, bits) uint4 get_sub_group_##name##_mask(void) { return (uint4)(bits, 0, 0, 0); }
MASK(eq, 1u << LANE)
MASK(lt, (1u << LANE) - 1)
MASK(le, (2u << LANE) - 1)
MASK(ge, -1u << LANE & MEMBERS)
MASK(gt, -2u << LANE & MEMBERS)

#define EXCHANGES(T) \
    ELEMENTWISE T sub_group_broadcast(T x, uint lane) { return SHUFFLE(x, lane); } \
    ELEMENTWISE T sub_group_non_uniform_broadcast(T x, uint lane) { return SHUFFLE(x, lane); } \
    ELEMENTWISE T sub_group_broadcast_first(T x) { return SHUFFLE(x, ctz(BALLOT(1))); } \
    ELEMENTWISE T sub_group_shuffle(T x, uint lane) { return SHUFFLE(x, lane); } \
    ELEMENTWISE T sub_group_shuffle_xor(T x, uint mask) { return SHUFFLE(x, LANE ^ mask); } \
    ELEMENTWISE T sub_group_shuffle_up(T x, uint delta) { return SHUFFLE(x, LANE - delta); } \
    ELEMENTWISE T sub_group_shuffle_down(T x, uint delta) { return SHUFFLE(x, LANE + delta); } \
    ELEMENTWISE T sub_group_rotate(T x, int delta) { return SHUFFLE(x, LANE + delta); } \
    ELEMENTWISE T sub_group_clustered_rotate(T x, int delta, uint cluster) { \
        return SHUFFLE(x, bitselect(LANE, LANE + delta, cluster - 1)); \
    } \
    int sub_group_non_uniform_all_equal(T x) { return sub_group_all(x == sub_group_broadcast_first(x)); }
FOR_NUMBERS(EXCHANGES)
