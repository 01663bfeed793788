//! Source within each limit compiles, and source past it gets an error that names the limit.

use jetcl_frontend::{Header, Options, compile};

fn log(source: String) -> String {
    let build = move || {
        let headers = [Header { name: "again.h", source: b"#include \"again.h\"" }];
        compile(source.as_bytes(), &Options::parse("-cl-std=CL3.0").unwrap(), &headers).log
    };
    std::thread::Builder::new().stack_size(64 << 20).spawn(build).unwrap().join().unwrap()
}

#[track_caller]
fn check(within: usize, past: usize, source: impl Fn(usize) -> String) {
    assert_eq!(log(source(within)), "");
    let refusal = log(source(past));
    assert!(refusal.lines().any(|line| line.contains("error: ") && line.contains("limit")), "{refusal}");
}

fn kernel(body: String) -> String {
    format!("kernel void k(global int *p, int x) {{ {body} }}")
}

fn nest(open: &str, inside: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + inside + &close.repeat(depth)
}

#[test]
fn nesting() {
    for (open, close) in
        [("(", ")"), ("-", " "), ("abs(", ")"), ("p[", "]"), ("x ? 1 : ", ""), ("x = ", ""), ("(int)", "")]
    {
        check(1900, 100_000, |depth| kernel(format!("*p = {};", nest(&format!("{open} "), "x", close, depth))));
    }
    for (open, close) in [("{", "}"), ("if (x) *p = 1; else ", ""), ("while (*p) ", ""), ("switch (x) case 1: ", "")] {
        check(1900, 100_000, |depth| kernel(nest(open, "x++;", close, depth)));
    }
    check(600, 100_000, |depth| kernel(nest("({", "x++;", "});", depth)));
    check(1900, 100_000, |depth| kernel(nest("struct { ", "int x;", "} s;", depth)));
    check(1900, 100_000, |depth| {
        kernel(format!("int {} = {};", nest("(", "y", ")", depth), nest("{", "1", "}", depth)))
    });
    check(1900, 100_000, |depth| format!("#if {}\n#endif", nest("(", "1", ")", depth)));
    check(1000, 100_000, |depth| format!("#define f(x) x\nconstant int c = {};", nest("f(", "1", ")", depth)));
    check(60, 100_000, |depth| kernel(format!("int {}y;", "*".repeat(depth))));
}

#[test]
fn long_chains() {
    check(19_000, 21_000, |terms| kernel(format!("*p = x{};", " + x".repeat(terms))));
    check(19_000, 21_000, |terms| kernel(format!("*p = x{};", " && *p".repeat(terms))));
}

#[test]
fn macros_that_double() {
    check(12, 60, |levels| {
        let definitions: String =
            (0..levels).map(|level| format!("#define m{} m{level} m{level}\n", level + 1)).collect();
        format!("#define m0 ;\n{definitions}m{levels}")
    });
    check(8, 60, |levels| {
        format!("#define j(x) x##x\n#define f(x) j(x)\nconstant int {} = 1;", nest("f(", "a", ")", levels))
    });
}

#[test]
fn inclusion() {
    assert!(log("#include \"again.h\"".to_owned()).contains("#include is nested beyond the limit of 200"));
}

#[test]
fn sizes() {
    check(1 << 20, 65 << 20, |bytes| " ".repeat(bytes));
    check(1 << 20, 1 << 39, |length| format!("global int table[{length}];"));
    check(1 << 20, 1 << 30, |index| format!("global char table[] = {{[{index}] = 1}};"));
}

#[test]
fn long_functions_and_call_chains_have_no_limit() {
    assert_eq!(
        log(kernel(
            (0..20_000).map(|n| format!("l{n}: if (p[{n}]) goto l{};", n + 1)).collect::<String>() + "l20000:;"
        )),
        ""
    );
    let chain: String = (0..20_000).map(|n| format!("int f{}(int x) {{ return f{n}(x); }}", n + 1)).collect();
    assert_eq!(log(format!("int f0(int x) {{ return x; }} {chain} {}", kernel("*p = f20000(x);".to_owned()))), "");
}
