// A database query: each group adds up the rows that pass a predicate.
//> large n=2097152
//> small n=16384
//> launch n/8 local 128
//> in int n 0 2500
//> in int n 0 11
//> in int n 1 50
//> in int n 100 10000
//> out long n/1024
kernel void k(global const int *date, global const int *discount, global const int *quantity, global const int *price,
              global long *totals) {
    local long sums[128];
    int t = get_local_id(0);
    long sum = 0;
    for (int j = 0; j < 8; j++) {
        int i = get_group_id(0) * 1024 + j * 128 + t;
        if (date[i] >= 700 && date[i] < 1065 && discount[i] >= 5 && discount[i] <= 7 && quantity[i] < 24)
            sum += (long)price[i] * discount[i];
    }
    sums[t] = sum;
    for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < step) sums[t] += sums[t + step];
    }
    if (t == 0) totals[get_group_id(0)] = sums[0];
}
