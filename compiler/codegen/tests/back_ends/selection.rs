//! Patterns that have an instruction of their own. Each gives the right answer, and AVX-512 uses that instruction.

use jetcl_codegen::{Backend, listing};
use jetcl_ir::Function;

use crate::{back_ends, check};

/// Every body may use these, and leaves a result in `r`.
const PRELUDE: &str = "
    q: i64 = ptradd p, 64:i64
    i: i32 = load.global.1 p
    n: i32 = load.global.4 q
    a: i32x16 = load.global.4 p
    b: i32x16 = load.global.4 q
    x: f32x16 = stof a
    y: f32x16 = stof b
    m: boolx16 = bits_to_mask n
    fence";

/// Instructions separated by `;`, and text that the assembly has once its register numbers are gone.
const PATTERNS: &[(&str, &str)] = &[
    ("s: i64 = ptrindex.4 q, i; r: i32x16 = load.global.4 s", "*4+40h]"),
    ("s: f32 = load.global.4 q; t: f32x16 = splat s; r: f32x16 = fmul t, x", "+40h]{1to16}"),
    ("s: f32x16 = fneg x; r: f32x16 = fma s, y, x", "vfnmadd"),
    ("s: f32x16 = fadd x, y; r: f32x16 = select m, s, x", "vaddps zmm{k}, "),
    ("s: boolx16 = flt x, y; t: f32x16 = fmul x, y; r: f32x16 = select s, 0.0:f32x16, t", "vmulps zmm{k}{z}"),
    ("s: f32x16 = load.global.4 q, m; t: f32x16 = fabs x; r: f32x16 = select m, s, t", "vmovups zmm{k}, ["),
    ("s: i32x16 = select m, 1:i32x16, 0:i32x16; r: i32x16 = add s, a", "vpaddd zmm{k}, "),
    ("s: boolx16 = ult a, b; t: boolx16 = and m, s; r: i32 = mask_to_bits t", "vpcmpltud k{k}, "),
    ("s: i32x16 = and a, b; t: i32x16 = not a; u: i32x16 = and t, 9:i32x16; r: i32x16 = or s, u", "vpternlogd"),
    ("s: f32x16 = rint x; r: i32x16 = ftos s", "vcvtps2dq"),
    ("s: i32x16 = load.global.1 q; r: i32x16 = sext8 s", "vpmovsxbd zmm, ["),
    ("s: i64x16 = zext a; t: i64x16 = zext b; r: i64x16 = mul s, t", "vpmuludq"),
    ("r: i32x4 = shuffle a, a, [8 9 10 11]:i32x4", "vextractf32x4"),
    ("r: i32x16 = shuffle a, b, [1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16]:i32x16", "valignd"),
    ("s: i32 = mask_to_bits m; t: bool = eq s, 0:i32; r: i32 = select t, i, n", "kortestw"),
    ("s: i32 = add n, -1:i32; r: i32 = and n, s", "blsr"),
    ("s: i32 = load.global.4 q; r: i32 = sub i, n; t: i32 = sub s, r; store.global.4 q, t", "sub [rdi+40h], "),
    ("s: i32 = load.global.4 q; r: i32 = not n; t: i32 = add s, 1:i32; store.global.4 q, t", "add dword ptr ["),
];

#[test]
fn patterns_take_one_instruction() {
    let memory: Vec<u64> =
        (1..=256_u64).map(|word| word.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 2 & !(1 << 30)).collect();
    for (body, wanted) in PATTERNS {
        let bytes = if body.contains("r: i64") { 8 } else { 4 };
        let text = format!("function f(p: i64) {{ {PRELUDE}; {body}; store.global.{bytes} p, r; break L0; }}");
        let functions: [Function; 1] = [text.replace(';', "\n").parse().unwrap()];
        check(body, &functions, &memory, back_ends());
        if Backend::Avx512.is_supported() {
            let code = listing(Backend::Avx512, &functions).unwrap();
            let names = (0..32).rev().flat_map(|number| [("zmm", number), ("k", number)]);
            let plain = names.fold(code.clone(), |code, (name, number)| code.replace(&format!("{name}{number}"), name));
            assert!(plain.contains(wanted), "no `{wanted}` for `{body}` in:\n{code}");
        }
    }
}
