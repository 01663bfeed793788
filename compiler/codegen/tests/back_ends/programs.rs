//! Each operation alone, and random programs. `JETCL_TEST_SEEDS` sets how many of those.

use jetcl_codegen::{Backend, Executable};
use jetcl_cranelift::Machine;
use jetcl_ir::Function;

use crate::generator::{Generator, LANES, signatures};
use crate::{back_ends, check, difference};

/// For each operation and type, a program that runs it on many operands, and its memory.
fn each_operation(count: usize) -> impl Iterator<Item = (String, [Function; 2], Vec<u64>)> {
    LANES.into_iter().flat_map(signatures).zip(0..).map(move |(signature, seed)| {
        let mut generator = Generator::new(seed);
        for _ in 0..count {
            if let Some(value) = generator.operation(&signature) {
                generator.observe(value);
            }
        }
        let (functions, memory) = generator.finish();
        (format!("{signature:?}"), functions, memory)
    })
}

#[test]
fn every_operation_on_every_type() {
    each_operation(24).for_each(|(name, functions, memory)| check(&name, &functions, &memory, back_ends()));
}

#[test]
fn every_operation_without_the_extensions_of_this_cpu() {
    let machine = Machine::named(&format!("{}-unknown-linux-gnu", std::env::consts::ARCH)).unwrap();
    for (name, functions, memory) in each_operation(8) {
        let executable = Executable::new(machine.compile(&functions).unwrap()).unwrap();
        assert_eq!(difference(&functions, &executable, &memory), None, "{name}");
    }
}

#[test]
fn every_operation_compiles_for_aarch64() {
    let machine = Machine::named("aarch64-unknown-linux-gnu").unwrap();
    for (name, functions, _) in each_operation(8) {
        let code = machine.compile(&functions).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(code.bytes.as_chunks().0.contains(&0xd65f_03c0_u32.to_le_bytes()), "{name} has no `ret`");
    }
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("JETCL_TEST_SEEDS").map_or(600, |count| count.parse().unwrap())
}

/// Draws on few operations and types, so that they meet in patterns and compete for one class of registers.
fn check_program(seed: u64, statements: usize, depth: u32, reach: usize) {
    let mut generator = Generator::new(seed);
    let mut choices = signatures([1, 2, 4, 8, 8, 16, 16, 16][generator.rng.usize(..8)]);
    if generator.rng.u8(..4) == 0 {
        choices.extend(signatures(1));
    }
    let scalar = choices[generator.rng.usize(..choices.len())].1.scalar;
    if generator.rng.bool() {
        choices.retain(|(_, ty, operands)| ty.scalar == scalar || operands.iter().any(|ty| ty.scalar == scalar));
    }
    generator.rng.shuffle(&mut choices);
    choices.truncate(generator.rng.usize(3..30));
    (generator.signatures, generator.reach) = (choices, reach);
    generator.statements(statements, depth);
    let (functions, memory) = generator.finish();
    // Cranelift's allocator is not ours to test, and is slow when it spills.
    let chosen = back_ends().filter(|&backend| reach < 16 || backend != Backend::Cranelift);
    check(&format!("seed {seed}"), &functions, &memory, chosen);
}

#[test]
fn short_runs_that_fuse() {
    for seed in seeds() {
        check_program(3 * seed, 40, 0, 1);
        check_program(3 * seed + 1, 40, 0, 2);
    }
}

#[test]
fn control_flow() {
    seeds().for_each(|seed| check_program(seed, 4 + seed as usize % 29, 4, 4));
}

#[test]
fn control_flow_under_register_pressure() {
    seeds().step_by(4).for_each(|seed| check_program(seed, 100, 3, 48));
}
