//> launch reals 20
//> image 2d ARGB UNORM_INT8 1x2 uchar 7*8 -> 0 0 255 128 7*4
//> launch reals 20
//> image 2d INTENSITY SNORM_INT8 1x2 char 7 7 -> -127 7
//> launch integers 1
//> image 3d RG SIGNED_INT8 1x1x2 char 7*4 -> 7 7 -128 127
kernel void reals(write_only image2d_t image) {
    write_imagef(image, (int2)(get_global_id(0), 0), (float4)(-3, 2, 0.5f, NAN));
}

kernel void integers(write_only image3d_t image) { write_imagei(image, (int4)(0, 0, 1, 0), (int4)(-999, 999, 0, 0)); }
