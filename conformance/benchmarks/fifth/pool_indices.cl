// Max pooling with a stride of two, whose flat index is taken apart by division.
//> large c=64 w=112
//> small c=4 w=56
//> launch c*w/2*w/2
//> in float c*w*w -1 1
//> out float c*w/2*w/2
//> out int c*w/2*w/2
//> value int w
//> value int w/2
//> value int 3
//> value int 2
kernel void k(global const float *in, global float *out, global int *where, int width, int pooled, int size, int stride) {
    int id = get_global_id(0), px = id % pooled, py = id / pooled % pooled, channel = id / pooled / pooled;
    int x0 = px * stride - 1, y0 = py * stride - 1, x1 = min(x0 + size, width), y1 = min(y0 + size, width), best = -1;
    float top = -FLT_MAX;
    in += channel * width * width;
    for (int y = max(y0, 0); y < y1; y++)
        for (int x = max(x0, 0); x < x1; x++)
            if (in[y * width + x] > top) best = y * width + x, top = in[best];
    out[id] = top, where[id] = best;
}
