//> launch into_a_loop 6
//> buffer int 0*6 -> 0 1 11 12 22 23
//> launch unrolled_copy 7
//> buffer int 0*7 -> 1..8
//> launch cases 8
//> buffer int 0*8 -> 11 10 -1 7 7 7 100 -1
//> launch out_of_an_expression 4
//> buffer int 0*4 -> 0 1 -1 -1

// The loop has two entries.
kernel void into_a_loop(global int *out) {
    int left = get_global_id(0), total = 0;
    if (left & 1) goto odd;
    while (left > 0) {
        total += 10, left--;
    odd:
        total += 1, left--;
    }
    out[get_global_id(0)] = total;
}

kernel void unrolled_copy(global int *out) {
    int count = get_global_id(0) + 1, rounds = (count + 2) / 3, done = 0;
    switch (count % 3) {
    case 0: do { done++;
    case 2:      done++;
    case 1:      done++;
            } while (--rounds > 0);
    }
    out[get_global_id(0)] = done;
}

kernel void cases(global int *out) {
    int result = 0;
    for (int once = 0; once < 1; once++) {
        switch (get_global_id(0)) {
            int shared;
        case 0: result = 1;
        case 1: shared = 10; result += shared; break;
        default: result = -1; continue;
        case 3 ... 5: result = 7; break;
        case 6: do { result = 100; if (result) break; result = 0; } while (0);
        }
    }
    out[get_global_id(0)] = result;
}

kernel void out_of_an_expression(global int *out) {
    int me = get_global_id(0);
    out[me] = ({ if (me > 1) goto failed; me; });
    return;
failed:
    out[me] = -1;
}
