//> launch k 5 local 5
//> buffer short 0..12 -> 5 6 9 10 4..12
kernel void k(global short *x) {
    local short corner[4];
    event_t copied = async_work_group_copy_2D2D(corner, 0, x, 5, sizeof(short), 2, 2, 4, 2, 0);
    wait_group_events(1, &copied);
    copied = async_work_group_copy(x, corner, 4, 0);
    wait_group_events(1, &copied);
}
