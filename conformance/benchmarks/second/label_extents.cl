// The area and the bounding box of each label in a picture.
//> large w=1024 h=512
//> small w=128 h=64
//> launch w h
//> in uchar w*h 0 200
//> out int 600
kernel void k(global const uchar *labels, global int *table) {
    int x = get_global_id(0), y = get_global_id(1), label = labels[y * get_global_size(0) + x];
    atomic_inc(&table[3 * label]);
    atomic_max(&table[3 * label + 1], x);
    atomic_max(&table[3 * label + 2], y);
}
