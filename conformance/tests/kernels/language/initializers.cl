//> launch k 1
//> buffer int 0*24 -> 1 2 3 0 4 0 9 7 104 0 3 20 30 5 6 0 8 2 16 1065353216 99 12 122 0
typedef struct { int a; int b[2]; } Row;
typedef struct { char tag; union { int whole; struct { short low, high; }; }; } Tagged;

constant Row rows[] = {1, 2, 3, {0, {4}}, [3].b[1] = 9};
constant int numbers[] = {10, 20, 30};
constant int *constant middle = &numbers[1];
constant char *constant words[] = {"ab", "cd"};
constant struct { char exact[3], after; } fitted = {"xyz"};
constant float4 ramp = (float4)(1, (float2)(2, 3), 4) * 2;
enum { SIZE = sizeof(Row) / sizeof(int), WIDE = 0x100000000 };

kernel void k(global int *out) {
    int n = 0;
    out[n++] = rows[0].a, out[n++] = rows[0].b[0], out[n++] = rows[0].b[1];
    out[n++] = rows[1].a, out[n++] = rows[1].b[0], out[n++] = rows[2].a, out[n++] = rows[3].b[1];
    Tagged tagged = {.high = 7, .tag = 1};
    out[n++] = tagged.whole >> 16;
    char text[8] = "hi";
    out[n++] = text[0], out[n++] = text[7];
    int sized[SIZE];
    out[n++] = sizeof sized / sizeof *sized;
    out[n++] = *middle, out[n++] = middle[1];
    int large[200] = {5, [150] = 6};
    large[n] += 0;
    out[n++] = large[0], out[n++] = large[150], out[n++] = large[199];
    out[n++] = ramp.w;
    out[n++] = ((int[]){1, 2, 3})[get_global_id(0) + 1];
    out[n++] = WIDE >> 28;
    out[n++] = ((union { float f; int i; }){1.0f}).i;
    out[n++] = words[1][0];
    out[n++] = (size_t)&((Row *)0)->b[2];
    out[n++] = fitted.exact[2], out[n++] = fitted.after;
}
