//! Accesses beside unmapped pages, and the table of source lines.

use jetcl_codegen::compile;
use jetcl_ir::Function;
use memmap2::MmapMut;

use crate::generator::LANES;
use crate::{back_ends, run};

const PAGE: usize = 1 << 16;

/// Runs a body that has `edge`, an address at one end of the only usable page, and gives that page.
fn run_at_edge(body: &str, edge: usize) -> Vec<Vec<u8>> {
    let functions: [Function; 1] = [format!("function f(edge: i64) {{\n{body}\nbreak L0\n}}").parse().unwrap()];
    jetcl_ir::verify(&functions[0]).unwrap();
    let on_back_end = |backend| {
        let mut memory = MmapMut::map_anon(3 * PAGE).unwrap();
        memory[PAGE + edge] = 1;
        // SAFETY: the guards are parts of the mapping that nothing here reads, and a stray access only faults.
        unsafe {
            for guard in [0, 2 * PAGE] {
                assert_eq!(libc::mprotect(memory.as_mut_ptr().add(guard).cast(), PAGE, libc::PROT_NONE), 0);
            }
            run(&compile(backend, &functions).unwrap(), memory.as_mut_ptr().add(PAGE + edge));
        }
        memory[PAGE..2 * PAGE].to_vec()
    };
    back_ends().map(on_back_end).collect()
}

#[test]
fn idle_lanes_and_narrow_elements_stay_on_their_page() {
    for (lane, bytes) in [("i32", 1), ("i32", 2), ("i32", 4), ("i64", 8)] {
        for lanes in &LANES[1..] {
            let steps: Vec<String> = (0..*lanes).map(|step| step.to_string()).collect();
            let (ty, steps) = (format!("{lane}x{lanes}"), format!("[{}]:i32x{lanes}", steps.join(" ")));
            let mut accesses = vec![format!("x: {ty} = load.global.{bytes} edge, first"), String::new()];
            accesses[1] = format!("x: {ty} = gather.1.global.{bytes} edge, 0:i32x{lanes}");
            accesses.extend(
                [1, 2, 4, 8].map(|scale| format!("x: {ty} = gather.{scale}.global.{bytes} edge, {steps}, first")),
            );
            for (access, edge) in accesses.iter().flat_map(|access| [(access, 0), (access, PAGE - bytes)]) {
                let body = format!(
                    "one: i32 = load.global.1 edge
                    first: boolx{lanes} = bits_to_mask one
                    {access}
                    y: {ty} = add x, 1:{ty}
                    store.global.{bytes} edge, y, first
                    z: {ty} = add y, 1:{ty}
                    scatter.8.global.{bytes} edge, {steps}, z, first"
                );
                let mut expected = vec![0; PAGE];
                expected[edge] = 3;
                assert!(run_at_edge(&body, edge).iter().all(|page| *page == expected), "{body}");
            }
        }
    }
}

#[test]
fn the_clock_never_goes_back() {
    let body =
        "a: i64 = clock\nb: i64 = clock\nok: bool = ule a, b\nx: i32 = select ok, 5:i32, 6:i32\nstore.global.1 edge, x";
    assert!(run_at_edge(body, 0).iter().all(|page| page[0] == 5));
}

#[test]
fn addresses_map_to_source_lines() {
    let text = "function f(p: i64) {\nstore.global.4 p, 1:i32\nfence\nstore.global.4 p, 2:i32\nbreak L0\n}";
    for backend in back_ends() {
        let executable = compile(backend, &[text.parse().unwrap()]).unwrap();
        let mut lines: Vec<u32> =
            (executable.entry..).map_while(|at| executable.locate(at)).map(|loc| loc.line).collect();
        lines.retain(|line| (2..=4).contains(line));
        lines.dedup();
        assert_eq!(lines, [2, 3, 4], "{backend:?}");
        assert_eq!(executable.locate(executable.entry - 1), None);
    }
}
