// Written by coefficients.py, which explains the errors. Do not edit.

#if PRECISION == 24

#define LN2_1 (0x1.62e43p-1f)
#define LN2_2 (-0x1.05c61p-29f)
#define SHORT_LN2_1 (0x1.62ep-1f)
#define SHORT_LN2_2 (0x1.0bfbe8p-15f)
#define LOG2E_1 (0x1.715476p+0f)
#define LOG2E_2 (0x1.4ae0cp-26f)
#define LOG10E_1 (0x1.bcb7b2p-2f)
#define LOG10E_2 (-0x1.5b235ep-27f)
#define LOG10_2_1 (0x1.344136p-2f)
#define LOG10_2_2 (-0x1.ec10cp-27f)
#define LOG2_10 (0x1.a934fp+1f)
#define PI_1 (0x1.921fb6p+1f)
#define PI_2 (-0x1.777a5cp-24f)
#define PI_3 (-0x1.ee59dap-49f)
#define SQRT_2PI (0x1.40d932p+1f)
#define LOG_SQRT_2PI (0x1.d67f1cp-1f)
#define CBRT2 (0x1.428a3p+0f)
#define CBRT_HALF (0x1.965feap-1f)
#define ERFC_PIVOT 2.0f

// (b^x - 1) / x, from -0.3473 to 0.3473. Error 1.6.
static T exp_polynomial(T x) {
    T p = 0x1.0fa528p-7f;
    p = fma(p, x, 0x1.573c78p-5f);
    p = fma(p, x, 0x1.555a7ap-3f);
    p = fma(p, x, 0x1.fffdcp-2f);
    p = fma(p, x, 0x1.fffff6p-1f);
    return p;
}

// (b^x - 1) / x, from -0.5 to 0.5. Error 1.6.
static T exp2_polynomial(T x) {
    T p = 0x1.5bf8c2p-10f;
    p = fma(p, x, 0x1.3cea66p-7f);
    p = fma(p, x, 0x1.c6b6a2p-5f);
    p = fma(p, x, 0x1.ebf9bcp-3f);
    p = fma(p, x, 0x1.62e42ap-1f);
    return p;
}

// (b^x - 1) / x, from -0.1508 to 0.1508. Error 0.059.
static T exp10_polynomial(T x) {
    T p = 0x1.a2ed24p-3f;
    p = fma(p, x, 0x1.156d72p-1f);
    p = fma(p, x, 0x1.2bddbcp+0f);
    p = fma(p, x, 0x1.046f98p+1f);
    p = fma(p, x, 0x1.535246p+1f);
    p = fma(p, x, 0x1.26bb1cp+1f);
    return p;
}

// (e^x - 1 - x) / x^2, from -0.3473 to 0.3473. Error 0.23.
static T expm1_polynomial(T x) {
    T p = 0x1.6d56b4p-10f;
    p = fma(p, x, 0x1.12291ap-7f);
    p = fma(p, x, 0x1.5554ep-5f);
    p = fma(p, x, 0x1.5554aep-3f);
    p = fma(p, x, 0x1p-1f);
    return p;
}

// (f(r) / r - 1) / x at x = r^2, from 0 to 0.1206. Error 0.22.
static T sinh_polynomial(T x) {
    T p = 0x1.122914p-7f;
    p = fma(p, x, 0x1.5554aep-3f);
    return p;
}

// (f(r) - 1) / x at x = r^2, from 0 to 0.1206. Error 0.0017.
static T cosh_polynomial(T x) {
    T p = 0x1.6d5182p-10f;
    p = fma(p, x, 0x1.5554e4p-5f);
    p = fma(p, x, 0x1p-1f);
    return p;
}

// (log((1 + s) / (1 - s)) / s - 2) / x at x = s^2, from 0 to 0.04. Error 0.048.
static T log_polynomial(T x) {
    T p = 0x1.36e8dcp-2f;
    p = fma(p, x, 0x1.992ac6p-2f);
    p = fma(p, x, 0x1.5555b4p-1f);
    return p;
}

// (log((1 + s) / (1 - s)) / s - 2) / x at x = s^2, over log 2, from 0 to 0.04. Error 0.00038.
static T precise_log2_polynomial(T x) {
    T p = 0x1.64118cp-2f;
    p = fma(p, x, 0x1.a522fap-2f);
    p = fma(p, x, 0x1.27786ap-1f);
    p = fma(p, x, 0x1.ec709cp-1f);
    return p;
}

// The cube root, to a third of the bits, from 0.75 to 1.5. Error 1.1e+04.
static T cbrt_polynomial(T x) {
    T p = -0x1.8f053cp-4f;
    p = fma(p, x, 0x1.108c32p-1f);
    p = fma(p, x, 0x1.211fdep-1f);
    return p;
}

// (f(r) / r - 1) / x at x = r^2, from 0 to 2.772. Error 0.2.
static T wide_sin_polynomial(T x) {
    T p = 0x1.5b20ep-19f;
    p = fma(p, x, -0x1.9f3fb2p-13f);
    p = fma(p, x, 0x1.110dc6p-7f);
    p = fma(p, x, -0x1.555544p-3f);
    return p;
}

// (f(r) / r - 1) / x at x = r^2, from 0 to 0.6931. Error 0.1.
static T sin_polynomial(T x) {
    T p = -0x1.986686p-13f;
    p = fma(p, x, 0x1.11048ep-7f);
    p = fma(p, x, -0x1.55553ep-3f);
    return p;
}

// (f(r) - 1) / x at x = r^2, from 0 to 0.6931. Error 1.1.
static T cos_polynomial(T x) {
    T p = -0x1.6356e2p-10f;
    p = fma(p, x, 0x1.553878p-5f);
    p = fma(p, x, -0x1.ffff92p-2f);
    return p;
}

// (f(r) / r - 1) / x at x = r^2, from 0 to 0.25. Error 0.082.
static T asin_polynomial(T x) {
    T p = 0x1.5959aap-5f;
    p = fma(p, x, 0x1.8c415ap-6f);
    p = fma(p, x, 0x1.747b72p-5f);
    p = fma(p, x, 0x1.330206p-4f);
    p = fma(p, x, 0x1.5555c8p-3f);
    return p;
}

// (f(r) / r - 1) / x at x = r^2, from 0 to 0.1716. Error 0.34.
static T atan_polynomial(T x) {
    T p = 0x1.49e732p-4f;
    p = fma(p, x, -0x1.1c380ap-3f);
    p = fma(p, x, 0x1.9924dap-3f);
    p = fma(p, x, -0x1.555454p-2f);
    return p;
}

// (sin(pi r) / r - 2) / x at x = r^2 - 1/4, from -0.25 to 0. Error 0.086.
static T sinpi_polynomial(T x) {
    T p = 0x1.3da63cp-4f;
    p = fma(p, x, -0x1.0a9852p-1f);
    p = fma(p, x, 0x1.10b33ap+1f);
    p = fma(p, x, -0x1.fffffp+1f);
    return p;
}

// (erfc(a) e^(a^2) (a + k) - k) / w at w = a / (a + k) = x + 1/2, where k is ERFC_PIVOT, from -0.5 to 0.34. Error 1.
static T erfc_polynomial(T x) {
    T p = -0x1.e0a1b2p-4f;
    p = fma(p, x, -0x1.33fc9ep-5f);
    p = fma(p, x, 0x1.ac9d9p-3f);
    p = fma(p, x, 0x1.9ed4a8p-4f);
    p = fma(p, x, -0x1.93d5e4p-2f);
    p = fma(p, x, -0x1.82384ep-4f);
    p = fma(p, x, 0x1.2a3f16p+0f);
    p = fma(p, x, -0x1.f4f31cp+0f);
    return p;
}

// -log(erfc(x)) / x, from 0 to 4. Error 3.4.
static T erf_polynomial(T x) {
    T p = -0x1.cacadcp-14f;
    p = fma(p, x, 0x1.293512p-11f);
    p = fma(p, x, 0x1.0d0106p-10f);
    p = fma(p, x, -0x1.4471bep-6f);
    p = fma(p, x, 0x1.a5a59cp-4f);
    p = fma(p, x, 0x1.45f114p-1f);
    p = fma(p, x, 0x1.20dd78p+0f);
    return p;
}

// (1 / gamma(1 + x) - 1) / (x (x - 1)), from 0 to 1. Error 0.089.
static T gamma_polynomial(T x) {
    T p = -0x1.1f6b7cp-10f;
    p = fma(p, x, 0x1.693f86p-8f);
    p = fma(p, x, -0x1.b4d0aap-9f);
    p = fma(p, x, -0x1.78d11cp-5f);
    p = fma(p, x, 0x1.ee5344p-4f);
    p = fma(p, x, 0x1.42327ep-4f);
    p = fma(p, x, -0x1.2788dp-1f);
    return p;
}

// (gamma(1 / x) over Stirling's formula - 1) / x, from 0 to 0.3333. Error 0.086.
static T stirling_polynomial(T x) {
    T p = 0x1.5eec66p-12f;
    p = fma(p, x, -0x1.72a7b8p-9f);
    p = fma(p, x, 0x1.c91f54p-9f);
    p = fma(p, x, 0x1.5554cep-4f);
    return p;
}

#else

#define LN2_1 (0x1.62e42fefa39efp-1)
#define LN2_2 (0x1.abc9e3b39803fp-56)
#define SHORT_LN2_1 (0x1.62e42fefa4p-1)
#define SHORT_LN2_2 (-0x1.8432a1b0e2634p-43)
#define LOG2E_1 (0x1.71547652b82fep+0)
#define LOG2E_2 (0x1.777d0ffda0d24p-56)
#define LOG10E_1 (0x1.bcb7b1526e50ep-2)
#define LOG10E_2 (0x1.95355baaafad3p-57)
#define LOG10_2_1 (0x1.34413509f79ffp-2)
#define LOG10_2_2 (-0x1.9dc1da994fd21p-59)
#define LOG2_10 (0x1.a934f0979a371p+1)
#define PI_1 (0x1.921fb54442d18p+1)
#define PI_2 (0x1.1a62633145c07p-53)
#define PI_3 (-0x1.f1976b7ed8fbcp-109)
#define SQRT_2PI (0x1.40d931ff62706p+1)
#define LOG_SQRT_2PI (0x1.d67f1c864beb5p-1)
#define CBRT2 (0x1.428a2f98d728bp+0)
#define CBRT_HALF (0x1.965fea53d6e3dp-1)
#define ERFC_PIVOT 4.0

// (b^x - 1) / x, from -0.3473 to 0.3473. Error 0.036.
static T exp_polynomial(T x) {
    T square = x * x;
    T even = 0x1.adecbd04f64f9p-26;
    even = fma(even, square, 0x1.71dedf92e8015p-19);
    even = fma(even, square, 0x1.a01a014a1b9eep-13);
    even = fma(even, square, 0x1.1111111121b63p-7);
    even = fma(even, square, 0x1.5555555555513p-3);
    T odd = 0x1.28afc4d0c9032p-22;
    odd = fma(odd, square, 0x1.a019974c5c7a2p-16);
    odd = fma(odd, square, 0x1.6c16c1854fcd3p-10);
    odd = fma(odd, square, 0x1.5555555550239p-5);
    T p = fma(odd, x, even);
    p = fma(p, x, 0x1.000000000000bp-1);
    p = fma(p, x, 0x1p+0);
    return p;
}

// (b^x - 1) / x, from -0.5 to 0.5. Error 0.048.
static T exp2_polynomial(T x) {
    T square = x * x;
    T even = 0x1.e9558cbf9b679p-32;
    even = fma(even, square, 0x1.b525354c54d7dp-24);
    even = fma(even, square, 0x1.ffcbfc5e693fap-17);
    even = fma(even, square, 0x1.5d87fe78a0012p-10);
    even = fma(even, square, 0x1.c6b08d704a127p-5);
    T odd = 0x1.e61af3c2bd8e1p-28;
    odd = fma(odd, square, 0x1.62bfc7d7dee4ep-20);
    odd = fma(odd, square, 0x1.4309130ebe981p-13);
    odd = fma(odd, square, 0x1.3b2ab6fba01b2p-7);
    T p = fma(odd, x, even);
    p = fma(p, x, 0x1.ebfbdff82c5a4p-3);
    p = fma(p, x, 0x1.62e42fefa39efp-1);
    return p;
}

// (b^x - 1) / x, from -0.1508 to 0.1508. Error 0.054.
static T exp10_polynomial(T x) {
    T square = x * x;
    T even = 0x1.f76dd0a4420b9p-13;
    even = fma(even, square, 0x1.4899dfac37f7ap-8);
    even = fma(even, square, 0x1.16e4deeb3a9b2p-4);
    even = fma(even, square, 0x1.1429ffd21fcacp-1);
    even = fma(even, square, 0x1.0470591de2b47p+1);
    T odd = 0x1.2f7587d1aed46p-10;
    odd = fma(odd, square, 0x1.41165d7014145p-6);
    odd = fma(odd, square, 0x1.a7ed70a270835p-3);
    odd = fma(odd, square, 0x1.2bd7609fd4d4p+0);
    T p = fma(odd, x, even);
    p = fma(p, x, 0x1.53524c73cea78p+1);
    p = fma(p, x, 0x1.26bb1bbb55516p+1);
    return p;
}

// (e^x - 1 - x) / x^2, from -0.3473 to 0.3473. Error 0.16.
static T expm1_polynomial(T x) {
    T square = x * x;
    T even = 0x1.28a3309360c4dp-22;
    even = fma(even, square, 0x1.a019a610b1622p-16);
    even = fma(even, square, 0x1.6c16c17f57103p-10);
    even = fma(even, square, 0x1.55555555520a3p-5);
    T odd = 0x1.af75a32c6ca49p-26;
    odd = fma(odd, square, 0x1.71ddeaba7f348p-19);
    odd = fma(odd, square, 0x1.a01a01b580111p-13);
    odd = fma(odd, square, 0x1.111111110e7f1p-7);
    T p = fma(odd, x, even);
    p = fma(p, x, 0x1.555555555555cp-3);
    p = fma(p, x, 0x1.0000000000005p-1);
    return p;
}

// (f(r) / r - 1) / x at x = r^2, from 0 to 0.1206. Error 0.0024.
static T sinh_polynomial(T x) {
    T p = 0x1.af5fb94b01dc7p-26;
    p = fma(p, x, 0x1.71ddf7cccce66p-19);
    p = fma(p, x, 0x1.a01a01b017414p-13);
    p = fma(p, x, 0x1.111111110f638p-7);
    p = fma(p, x, 0x1.5555555555559p-3);
    return p;
}

// (f(r) - 1) / x at x = r^2, from 0 to 0.1206. Error 0.032.
static T cosh_polynomial(T x) {
    T p = 0x1.28b1434b67ce7p-22;
    p = fma(p, x, 0x1.a01995777802bp-16);
    p = fma(p, x, 0x1.6c16c18619288p-10);
    p = fma(p, x, 0x1.555555554fdd8p-5);
    p = fma(p, x, 0x1.000000000000cp-1);
    return p;
}

// (log((1 + s) / (1 - s)) / s - 2) / x at x = s^2, from 0 to 0.04. Error 0.13.
static T log_polynomial(T x) {
    T p = 0x1.3abdc77bb7ec3p-3;
    p = fma(p, x, 0x1.3852e1246aep-3);
    p = fma(p, x, 0x1.7474e25c7be24p-3);
    p = fma(p, x, 0x1.c71c016599d06p-3);
    p = fma(p, x, 0x1.249249b22294dp-2);
    p = fma(p, x, 0x1.99999998f0bdbp-2);
    p = fma(p, x, 0x1.5555555555776p-1);
    return p;
}

// (log((1 + s) / (1 - s)) / s - 2) / x at x = s^2, over log 2, from 0 to 0.04. Error 0.0013.
static T precise_log2_polynomial(T x) {
    T p = 0x1.98fc454ee9194p-3;
    p = fma(p, x, 0x1.853bffb5192e5p-3);
    p = fma(p, x, 0x1.c6c07bedba199p-3);
    p = fma(p, x, 0x1.0c99f0eaaf51p-2);
    p = fma(p, x, 0x1.484b15dbfba5bp-2);
    p = fma(p, x, 0x1.a61762a3c7558p-2);
    p = fma(p, x, 0x1.2776c50efb944p-1);
    p = fma(p, x, 0x1.ec709dc3a03f4p-1);
    return p;
}

// The cube root, to a third of the bits, from 0.75 to 1.5. Error 1.1e+10.
static T cbrt_polynomial(T x) {
    T p = 0x1.4f7061ae4be54p-6;
    p = fma(p, x, -0x1.28443022f69c5p-3);
    p = fma(p, x, 0x1.bf223dffbccf8p-2);
    p = fma(p, x, -0x1.8404fbadb62c5p-1);
    p = fma(p, x, 0x1.03ec91baf1681p+0);
    p = fma(p, x, 0x1.b8608b3b83eaap-2);
    return p;
}

// (f(r) / r - 1) / x at x = r^2, from 0 to 2.772. Error 0.0078.
static T wide_sin_polynomial(T x) {
    T p = 0x1.86a68fb78c605p-49;
    p = fma(p, x, -0x1.ae3456f9e6329p-41);
    p = fma(p, x, 0x1.612390f12b15fp-33);
    p = fma(p, x, -0x1.ae6453df1b364p-26);
    p = fma(p, x, 0x1.71de3a507e143p-19);
    p = fma(p, x, -0x1.a01a01a00fcf4p-13);
    p = fma(p, x, 0x1.111111111107p-7);
    p = fma(p, x, -0x1.5555555555554p-3);
    return p;
}

// (f(r) / r - 1) / x at x = r^2, from 0 to 0.6931. Error 0.075.
static T sin_polynomial(T x) {
    T p = 0x1.5d1e47ba9ccdep-33;
    p = fma(p, x, -0x1.ae5cc65d02f1dp-26);
    p = fma(p, x, 0x1.71de3353a7196p-19);
    p = fma(p, x, -0x1.a01a019986589p-13);
    p = fma(p, x, 0x1.111111110e38bp-7);
    p = fma(p, x, -0x1.555555555553bp-3);
    return p;
}

// (f(r) - 1) / x at x = r^2, from 0 to 0.6931. Error 0.0014.
static T cos_polynomial(T x) {
    T p = -0x1.8f23f00e26336p-37;
    p = fma(p, x, 0x1.1ee8d4a7e2187p-29);
    p = fma(p, x, -0x1.27e4f65d085fdp-22);
    p = fma(p, x, 0x1.a01a019a44dfdp-16);
    p = fma(p, x, -0x1.6c16c16c13773p-10);
    p = fma(p, x, 0x1.555555555553fp-5);
    p = fma(p, x, -0x1p-1);
    return p;
}

// (f(r) / r - 1) / x at x = r^2, from 0 to 0.25. Error 0.13.
static T asin_polynomial(T x) {
    T square = x * x;
    T even = -0x1.09cd46f98e6bap-6;
    even = fma(even, square, 0x1.abd4da40e2fb9p-8);
    even = fma(even, square, 0x1.c6fdd9de8e28cp-7);
    even = fma(even, square, 0x1.6e89f45346ac7p-6);
    even = fma(even, square, 0x1.6db6db427c348p-5);
    T odd = 0x1.056b6bbc0fbafp-5;
    odd = fma(odd, square, 0x1.3ff0e73f2e738p-6);
    odd = fma(odd, square, 0x1.8ec25b411fa72p-7);
    odd = fma(odd, square, 0x1.1c6be075ee572p-6);
    odd = fma(odd, square, 0x1.f1c72c3840962p-6);
    T p = fma(odd, x, even);
    p = fma(p, x, 0x1.333333336e7fp-4);
    p = fma(p, x, 0x1.555555555539p-3);
    return p;
}

// (f(r) / r - 1) / x at x = r^2, from 0 to 0.1716. Error 0.32.
static T atan_polynomial(T x) {
    T square = x * x;
    T even = -0x1.65187f7483c71p-5;
    even = fma(even, square, -0x1.100530e7b21cep-4);
    even = fma(even, square, -0x1.745bc332e2bbdp-4);
    even = fma(even, square, -0x1.249249057d46cp-3);
    T odd = 0x1.5c51646b2e063p-6;
    odd = fma(odd, square, 0x1.d2551230b84ddp-5);
    odd = fma(odd, square, 0x1.3afc358f95344p-4);
    odd = fma(odd, square, 0x1.c71c65cfacb5fp-4);
    T p = fma(odd, x, even);
    p = fma(p, x, 0x1.9999999949753p-3);
    p = fma(p, x, -0x1.5555555555318p-2);
    return p;
}

// (sin(pi r) / r - 2) / x at x = r^2 - 1/4, from -0.25 to 0. Error 0.0038.
static T sinpi_polynomial(T x) {
    T p = 0x1.9d6c28c20ec47p-21;
    p = fma(p, x, -0x1.55a535780546cp-16);
    p = fma(p, x, 0x1.c22b9e4422b89p-12);
    p = fma(p, x, -0x1.b70780717f5b7p-8);
    p = fma(p, x, 0x1.2c79aface1ee9p-4);
    p = fma(p, x, -0x1.0b0cd906e4146p-1);
    p = fma(p, x, 0x1.10b0cd906e8f7p+1);
    p = fma(p, x, -0x1.fffffffffffffp+1);
    return p;
}

// (erfc(a) e^(a^2) (a + k) - k) / w at w = a / (a + k) = x + 1/2, where k is ERFC_PIVOT, from -0.5 to 0.373. Error 1.6.
static T erfc_polynomial(T x) {
    T square = x * x;
    T even = 0x1.ce5d7e2f6405dp-8;
    even = fma(even, square, -0x1.87ccba1e56a82p-6);
    even = fma(even, square, 0x1.17e4a1f0af0b2p-4);
    even = fma(even, square, -0x1.6830178795916p-3);
    even = fma(even, square, 0x1.4d67158bb2019p-2);
    even = fma(even, square, 0x1.5d408613a1394p-3);
    even = fma(even, square, -0x1.075d6a727ccfbp+2);
    even = fma(even, square, -0x1.21528e52d3ee7p+3);
    even = fma(even, square, -0x1.277cb9afe165cp+3);
    T odd = -0x1.edb9d674e67c5p-8;
    odd = fma(odd, square, 0x1.8e1f4e9e1517ap-6);
    odd = fma(odd, square, -0x1.5a3ac3718e5bfp-5);
    odd = fma(odd, square, 0x1.5ca7ac5038cf5p-5);
    odd = fma(odd, square, 0x1.2b455c9eff825p-4);
    odd = fma(odd, square, -0x1.41ee0afa23db6p-1);
    odd = fma(odd, square, 0x1.7abb3f6872de6p+0);
    odd = fma(odd, square, 0x1.bc8a88013c086p+2);
    odd = fma(odd, square, 0x1.3a0ea844f33b3p+3);
    T p = fma(odd, x, even);
    p = fma(p, x, 0x1.ed6dbb19179cp+2);
    p = fma(p, x, -0x1.73b66a07b8f56p+2);
    return p;
}

// -log(erfc(x)) / x, from 0 to 6. Error 2.3.
static T erf_polynomial(T x) {
    T square = x * x;
    T even = -0x1.d4037158b7bd9p-44;
    even = fma(even, square, -0x1.adf2d807163ap-34);
    even = fma(even, square, -0x1.77e440eb9fffap-27);
    even = fma(even, square, -0x1.62ac8c6781d62p-22);
    even = fma(even, square, -0x1.883dee788868dp-19);
    even = fma(even, square, 0x1.281fee9e9a19cp-19);
    even = fma(even, square, 0x1.0c98910277aebp-14);
    even = fma(even, square, -0x1.356ca09727ef7p-11);
    even = fma(even, square, -0x1.b6b76238a3ffdp-13);
    even = fma(even, square, 0x1.a4f4e2a14e99ap-4);
    T odd = 0x1.4a521ec0eae0fp-38;
    odd = fma(odd, square, 0x1.5719878ec805ap-30);
    odd = fma(odd, square, 0x1.2b1071cdc5cb2p-24);
    odd = fma(odd, square, 0x1.391d5fbd1d12cp-20);
    odd = fma(odd, square, 0x1.182349291b20fp-18);
    odd = fma(odd, square, -0x1.e490f98d2d0fdp-16);
    odd = fma(odd, square, 0x1.b541d7ad2f515p-16);
    odd = fma(odd, square, 0x1.bca73e80d53a6p-10);
    odd = fma(odd, square, -0x1.3966857020b6ep-6);
    T p = fma(odd, x, even);
    p = fma(p, x, 0x1.45f306dc9cbfp-1);
    p = fma(p, x, 0x1.20dd750429b6cp+0);
    return p;
}

// (1 / gamma(1 + x) - 1) / (x (x - 1)), from 0 to 1. Error 0.018.
static T gamma_polynomial(T x) {
    T square = x * x;
    T even = -0x1.abe2945a07cep-23;
    even = fma(even, square, -0x1.3da5a2a83411p-22);
    even = fma(even, square, 0x1.c35e810c73cd6p-14);
    even = fma(even, square, -0x1.4da8839cbb1a4p-10);
    even = fma(even, square, -0x1.e1cc8f5d64bb8p-9);
    even = fma(even, square, 0x1.ee3e777ab75dap-4);
    T odd = 0x1.20663ee414938p-26;
    odd = fma(odd, square, 0x1.f3871e9ecf645p-21);
    odd = fma(odd, square, -0x1.575f03ba93375p-16);
    odd = fma(odd, square, -0x1.c37ebc9320cfdp-14);
    odd = fma(odd, square, 0x1.85af9bc715491p-8);
    odd = fma(odd, square, -0x1.77cbd9380c9bap-5);
    T p = fma(odd, x, even);
    p = fma(p, x, 0x1.423382fda205bp-4);
    p = fma(p, x, -0x1.2788cfc6fb619p-1);
    return p;
}

// (gamma(1 / x) over Stirling's formula - 1) / x, from 0 to 0.3333. Error 0.49.
static T stirling_polynomial(T x) {
    T square = x * x;
    T even = 0x1.69a16c1c16735p-11;
    even = fma(even, square, 0x1.716bf7c1dd0a7p-10);
    even = fma(even, square, -0x1.2e38a1b575ac4p-11);
    even = fma(even, square, 0x1.9b176d34a6c9p-11);
    even = fma(even, square, -0x1.5f72697e7994ap-9);
    T odd = -0x1.a9f3783a5c1b2p-10;
    odd = fma(odd, square, -0x1.64beef11d0b4dp-13);
    odd = fma(odd, square, 0x1.1f10a0a001d24p-14);
    odd = fma(odd, square, -0x1.e13d19bdc4e06p-13);
    T p = fma(odd, x, even);
    p = fma(p, x, 0x1.c71c71cc28fcep-9);
    p = fma(p, x, 0x1.5555555554f95p-4);
    return p;
}

// 1 / sqrt(x), to a third of the bits, from 0.93 to 1.07. Error 7.4e+09.
static T rsqrt_polynomial(T x) {
    T p = -0x1.4183259e2b15ap-2;
    p = fma(p, x, 0x1.517a7ffd67c8fp+0);
    p = fma(p, x, -0x1.18e943724fdc3p+1);
    p = fma(p, x, 0x1.185c613c4841ep+1);
    return p;
}

// The bits of 2 / pi, from 64 before the point.
static constant ulong two_over_pi[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
    0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
};

#endif
