//> launch k 3
//> image 2d R FLOAT 4x1 float 8 16 24 32
//> sampler normalized clamp_to_edge linear
//> buffer float 0*3 -> 8 20 32
//> launch k 3
//> image 2d R FLOAT 4x1 float 8 16 24 32
//> sampler normalized clamp linear
//> buffer float 0*3 -> 0 20 0
//> launch k 3
//> image 2d R FLOAT 4x1 float 8 16 24 32
//> sampler normalized repeat linear
//> buffer float 0*3 -> 28 20 12
//> launch k 3
//> image 2d R FLOAT 4x1 float 8 16 24 32
//> sampler normalized mirrored_repeat linear
//> buffer float 0*3 -> 12 20 28
kernel void k(read_only image2d_t image, sampler_t sampler, global float *out) {
    int i = get_global_id(0);
    out[i] = read_imagef(image, sampler, (float2)(0.75f * i - 0.25f, 0.5f)).x;
}
