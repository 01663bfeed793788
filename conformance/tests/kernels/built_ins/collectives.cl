// The groups have more sub-groups than one sub-group has work-items, and their last is short.
//> options -cl-std=CL3.0
//> launch work_groups 600 local 300
//> buffer int 0*600 -> 1..301 1..301
//> buffer int 0*600 -> 44850*300 134850*300
//> buffer int 0*600 -> 7*300 307*300
//> launch sub_groups 20 local 20
//> buffer int 0*20 -> 120*16 70*4
//> buffer int 0*20 -> 1 0 3 2 5 4 7 6 9 8 11 10 13 12 15 14 17 16 19 18
//> buffer int 0*20 -> 0 0 0 1 0 2 0 3 0 4 0 5 0 6 0 7 0 0 0 1
//> buffer int 0*20 -> 3*4 7*4 11*4 15*4 19*4
kernel void work_groups(global int *scanned, global int *totals, global int *told) {
    int me = get_global_id(0);
    scanned[me] = work_group_scan_inclusive_add(1) * work_group_all(me >= 0);
    totals[me] = work_group_reduce_add(me) + work_group_any(me < 0);
    told[me] = work_group_broadcast(me, 7);
}

__attribute__((intel_reqd_sub_group_size(16)))
kernel void sub_groups(global int *totals, global int *swapped, global int *ranks, global int *largest) {
    int me = get_global_id(0);
    totals[me] = sub_group_reduce_add(me);
    swapped[me] = sub_group_shuffle_xor(me, 1);
    if (me & 1) ranks[me] = sub_group_ballot_exclusive_scan(sub_group_ballot(1));
    largest[me] = sub_group_clustered_reduce_max((char)me, 4);
}
