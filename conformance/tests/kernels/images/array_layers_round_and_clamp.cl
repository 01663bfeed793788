//> launch k 5
//> image 1d_array R UNSIGNED_INT16 2x3 ushort 10..16
//> sampler unnormalized clamp nearest
//> buffer uint 0*5 -> 311 311 313 315 315
kernel void k(read_only image1d_array_t image, sampler_t sampler, global uint *out) {
    int i = get_global_id(0);
    out[i] = read_imageui(image, sampler, (float2)(1.5f, i - 1.4f)).x + 100 * get_image_array_size(image);
}
