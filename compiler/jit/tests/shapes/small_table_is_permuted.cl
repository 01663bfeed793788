//> has shuffle
//> lacks gather
constant uchar box[256] = {3, 1, 4, 1, 5};
kernel void k(global uchar *text) { text[get_global_id(0)] = box[text[get_global_id(0)]]; }
