// Which numbers are prime.
//> large n=131072
//> small n=2048
//> launch n
//> out uchar n
kernel void k(global uchar *is_prime) {
    uint x = 2 * get_global_id(0) + 1000001;
    for (uint d = 3; d * d <= x; d += 2)
        if (x % d == 0) return;
    is_prime[get_global_id(0)] = 1;
}
