// Walks 16 complete trees of depth 8 for each sample.
//> large n=32768
//> small n=512
//> launch n
//> in float 12*n 0 1
//> in uchar 8192 0 12
//> in float 8192 0 1
//> out float n
kernel void k(global const float *samples, global const uchar *features, global const float *limits, global float *out) {
    global const float *sample = samples + 12 * get_global_id(0);
    float votes = 0;
    for (int tree = 0; tree < 16; tree++) {
        int node = 1;
        while (node < 256) node = 2 * node + (sample[features[512 * tree + node]] > limits[512 * tree + node]);
        votes += limits[512 * tree + node];
    }
    out[get_global_id(0)] = votes;
}
