//! The text form and the verifier.

use jetcl_ir::{Function, verify};

const SUM: &str = "function sum(p: i64, n: i32) -> f32x4 {
  slot0 = private 16 align 4
  total: f32x4 = loop items (i: i32 = 0:i32, sum: f32x4 = [0.0 -1.5 inf 0x7fc00001]:f32x4) {
    done: bool = sle n, i
    if exit done { // The only way out.
      break items sum
    } else {
      break exit
    }
    address: i64 = ptrindex.16 p, i
    x: f32x4 = load.global.4.volatile address, [1 0 1 1]:boolx4
    more: f32x4 = fadd sum, x
    next: i32 = sub i, -1:i32
    continue items next, more
  }
  break L0 total
}";

#[test]
fn printing_and_parsing_agree() {
    let func: Function = SUM.parse().unwrap();
    verify(&func).unwrap();
    let text = func.to_string();
    assert!(text.contains("[0.0 -1.5 inf 0x7fc00001]:f32x4"), "{text}");
    assert_eq!(text.parse::<Function>().unwrap().to_string(), text);
}

#[test]
fn unreadable_text_is_reported_with_its_line() {
    assert_eq!(SUM.replace("fadd", "plus").parse::<Function>().unwrap_err().line, 12);
}

#[test]
fn the_verifier_names_each_broken_rule() {
    for (old, new, problem) in [
        ("break L0 total", "break L0 more", "is not visible"),
        ("break L0 total", "break items total", "does not enclose"),
        ("break L0 total", "fence", "does not end in a terminator"),
        ("break exit", "continue items i, sum", "its own loop's body"),
        ("break exit", "break exit\nunreachable", "is not last"),
        ("break items sum", "break items i", "wrong types: (i32)"),
        ("fadd sum", "add sum", "wrong types"),
        ("global.4", "global.2", "wrong types"),
        ("[1 0 1 1]:boolx4", "[1 0]:boolx4", "does not fit"),
    ] {
        let error = verify(&SUM.replace(old, new).parse().unwrap()).unwrap_err().to_string();
        assert!(error.contains(problem), "{new}: {error}");
    }
}
