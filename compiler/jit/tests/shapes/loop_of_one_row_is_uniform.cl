//> lacks divergent loop
//> lacks gather
kernel void k(global const int *start, global const float *b, global float *c) {
    int x = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int j = start[row]; j < start[row + 1]; j++) sum += b[j * 1024 + x];
    c[row * 1024 + x] = sum;
}
