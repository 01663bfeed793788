//! Sources, and the tokens that they should give.

use jetcl_preprocess::{Bump, Context, Environment, Header, Preprocessor, self_contained_text};

const HEADERS: &[Header<'_>] = &[
    Header { name: "lib/once.h", source: b"#pragma once\nonce\n#include \"beside.h\"" },
    Header { name: "lib/beside.h", source: b"beside __FILE__ __LINE__" },
];

/// The tokens, each with its file and line, and the text that stands for them in a program binary.
fn preprocess(source: &[u8]) -> (Vec<(String, String)>, Vec<u8>) {
    let arena = Bump::new();
    let mut context = Context::new(&arena, "");
    let predefined = &|name: &[u8]| (name == b"GIVEN").then(|| " given".into());
    let tokens = Preprocessor::new(&mut context, Environment { headers: HEADERS, include_dirs: &[], predefined })
        .run("main", source);
    assert_eq!(context.diagnostics.log, "");
    let described = tokens[..tokens.len() - 1].iter().map(|token| {
        let position = context.sources.position(token.span).unwrap();
        (
            context.name(token.symbol).into(),
            format!("{}:{}", context.sources.names[position.file as usize], position.line),
        )
    });
    (described.collect(), self_contained_text(&context, &tokens))
}

#[track_caller]
fn check(source: impl AsRef<[u8]>, expected: &str) {
    let (tokens, text) = preprocess(source.as_ref());
    assert_eq!(tokens.iter().map(|(spelling, _)| &**spelling).collect::<Vec<_>>().join(" "), expected);
    assert_eq!(preprocess(&text).0, tokens, "the preprocessed text gives other tokens");
}

#[test]
fn a_macro_does_not_expand_inside_itself() {
    check("#define size size + 1\nsize", "size + 1");
    check("#define ping pong\n#define pong ping\nping pong", "ping pong");
    check("#define same(x) x\n#define grow same(grow) !\nsame(same(grow))", "grow !");
    check("#define call(x) x(2)\n#define twice(x) x x\ncall(twice) twice", "2 2 twice");
    check("#define open twice(\n#define twice(x) x x\nopen 1)", "1 1");
}

#[test]
fn operands_of_hash_are_not_expanded() {
    check(
        "#define N 4\n#define s(x) #x\n#define t(x) s(x)\ns(N) t(N) s(  a  +b\n\"\\n\" )",
        r#""N" "4" "a +b \"\\n\"""#,
    );
    check(
        "#define N 4\n#define j(a, b) a##b\n#define k(a, b) j(a, b)\nj(v, N) k(v, N) j(, N) j(,) j(<, <=)",
        "vN v4 4 <<=",
    );
    check("#define j(a, b, c) [a##b##c]\nj(,,z) j(x,,z) j(1 2,,3 4)", "[ z ] [ xz ] [ 1 23 4 ]");
}

#[test]
fn variadic_macros_take_the_rest() {
    check("#define f(a, ...) a(__VA_ARGS__)\nf(g) f(g, 1, (2, 3))", "g ( ) g ( 1 , ( 2 , 3 ) )");
    check("#define f(a, rest...) g(a, ##rest)\nf(1) f(1, 2, 3)", "g ( 1 ) g ( 1 , 2 , 3 )");
}

#[test]
fn conditions_follow_c() {
    check("#if -1 < 0u\nsigned\n#elif 1 || 1 / 0\nlazy\n#else\nlast\n#endif", "lazy");
    check(
        "#define HAS defined(GIVEN)\n#if HAS && !defined other && 'a' == 97 && (2 ? 1 << 40 : 0)\nyes\n#endif",
        "yes",
    );
    check("#if 0\n#if don't\n#else\n#nonsense \"\n#endif\n/*\n#endif\n*/\n#else\nkept\n#endif", "kept");
    check("#if __has_include(<lib/once.h>) && !__has_include(\"absent.h\")\nyes\n#endif", "yes");
    check("#define f(x) [x]\nf(\n#ifdef GIVEN\n1\n#else\n2\n#endif\n)", "[ 1 ]");
}

#[test]
fn headers_are_found_beside_their_includers() {
    let once = "once beside \"lib/beside.h\" 1";
    check("#define s(x) #x\n#define path(d) s(d/once.h)\n#include path(lib)\n#include <lib/once.h>", once);
}

#[test]
fn lines_can_be_renamed() {
    check("__LINE__\n#line 70 \"a\\\\b\"\n\n__LINE__ __FILE__\n# 5\n__LINE__", r#"1 71 "a\\b" 5"#);
}

#[test]
fn any_encoding_and_line_ending_is_read() {
    check(b"\xef\xbb\xbf#define A 1 \\\r\n + 2\r\nA // caf\xe9\r__LI\\\nNE__ ??( <: %:", "1 + 2 4 [ [ #");
}

#[test]
fn predefined_macros_can_be_removed() {
    check("GIVEN\n#undef GIVEN\nGIVEN __COUNTER__ __COUNTER__", "given GIVEN 0 1");
}
