// Every level survives being decoded and encoded, and decodes to the specification's curve.
//> launch k 64
//> image 2d sRGBA UNORM_INT8 64x1 uchar 0..256
//> image 2d sRGBA UNORM_INT8 64x1 uchar 0*256 -> 0..256
//> buffer float 1*64 -> 0*64 within 3e-6
kernel void k(read_only image2d_t in, write_only image2d_t out, global float *errors) {
    int x = get_global_id(0);
    float4 pixel = read_imagef(in, (int2)(x, 0));
    write_imagef(out, (int2)(x, 0), pixel);
    double3 stored = (4 * x + (double3)(0, 1, 2)) / 255;
    double3 exact = stored <= 0.04045 ? stored / 12.92 : pow((stored + 0.055) / 1.055, 2.4);
    errors[x] = length((convert_double3(pixel.xyz) - exact) / fmax(exact, 0.01));
}
