kernel void first(global int *out) {
    int total = 0
    for (int i = 0; i < 4; i++ { total += i; }
    out[0] = (total + ;
    flaot scale = 2;
    out[1] = scale @ 2;
    if (total) break;
    goto nowhere;
}

struct flags { int low : 4; };

kernel void second(global int *out) {
    printf("not closed);
}
