__attribute__((overloadable)) int pick(int x) { return x; }
__attribute__((overloadable)) int pick(float x) { return 0; }
int plain(int x);
int plain(long x);

kernel void k(global float *out, int i, uint u, float2 pair) {
    out[0] = pick(pair);
    out[1] = mul24(i, u);
    out[2] = cross(pair, pair).x;
    out[3] = plain(1, 2) + missing(i);
}
