//> launch k 3 local 3
//> buffer int 0..14 -> 0 0 2 2 4 4 6 6 8 8 10 10 12 12
kernel void k(global int *x) {
    local int evens[7];
    event_t copied = async_work_group_strided_copy(evens, x, 7, 2, 0);
    wait_group_events(1, &copied);
    copied = async_work_group_strided_copy(x + 1, evens, 7, 2, 0);
    wait_group_events(1, &copied);
}
