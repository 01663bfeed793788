int counter;
constant int unset;

void helper(global int *from) {
    local int tile[4];
    int *mine = from;
    local int *shared = (local int *)from;
}

kernel int k(int *pointer, bool flag) {
    local int total = 0;
    global int elsewhere;
}
