//! What the linker makes of several units.

use jetcl_frontend::{Options, compile};
use jetcl_ir::{LinkError, Module, link};

const CALLER: &str = "int f(int x); kernel void k(global int *p) { *p = f(*p); }";

fn units(sources: &[&str]) -> Vec<Module> {
    sources.iter().map(|source| compile(source.as_bytes(), &Options::default(), &[]).unit.unwrap().module).collect()
}

fn error(sources: &[&str]) -> Option<LinkError> {
    link(units(sources), false).err()
}

#[test]
fn a_call_needs_exactly_one_definition_of_its_type() {
    let definition = "int f(int x) { return x; }";
    assert_eq!(error(&[CALLER, definition]), None);
    assert_eq!(error(&[CALLER]), Some(LinkError::Missing("f".into())));
    assert_eq!(error(&[CALLER, "static int f(int x) { return x; }"]), Some(LinkError::Missing("f".into())));
    assert_eq!(error(&[CALLER, definition, definition]), Some(LinkError::Duplicate("f".into())));
    assert_eq!(error(&[CALLER, "int f(float x) { return x; }"]), Some(LinkError::Mismatch("f".into())));
}

#[test]
fn a_library_may_lack_definitions_until_it_is_linked() {
    let library = link(units(&["extern constant int step; int f(int x) { return x + step; }"]), true).unwrap();
    let with = |sources| link([vec![library.clone()], units(sources)].concat(), false).err();
    assert_eq!(with(&[CALLER]), Some(LinkError::Missing("step".into())));
    assert_eq!(with(&[CALLER, "constant int step = 2;"]), None);
}

#[test]
fn every_unit_may_define_an_inline_function() {
    let user =
        |name| format!("inline int f(int x) {{ return x; }} kernel void {name}(global int *p) {{ *p = f(*p); }}");
    assert_eq!(error(&[&user("a"), &user("b"), "int f(int x) { return x; }"]), None);
}

#[test]
fn calls_past_the_limits_are_refused() {
    let program = |leaf: &str, calls: usize, levels: usize| {
        let level = |i: usize| format!("void f{i}(void) {{ {} }}\n", format!("f{}();", i - 1).repeat(calls));
        format!(
            "void f0(void) {{ {leaf} }} {} kernel void k() {{ f{levels}(); }}",
            (1..=levels).map(level).collect::<String>()
        )
    };
    assert_eq!(error(&[&program("", 2, 1900)]), None);
    assert_eq!(error(&[&program("", 1, 2100)]), Some(LinkError::TooDeep("f2001".into())));
    assert_eq!(error(&[&program("barrier(CLK_LOCAL_MEM_FENCE);", 2, 10)]), None);
    assert!(matches!(error(&[&program("barrier(CLK_LOCAL_MEM_FENCE);", 2, 40)]), Some(LinkError::TooLarge(_))));
}

#[test]
fn recursion_across_units_is_named() {
    let cycle =
        error(&[CALLER, "int g(int); int f(int x) { return g(x); }", "int f(int); int g(int x) { return f(x); }"]);
    assert_eq!(cycle, Some(LinkError::Recursion(["f", "g", "f"].map(String::from).to_vec())));
}
