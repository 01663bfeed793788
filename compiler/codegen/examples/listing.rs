//! Shows what a back end makes of machine-level IR, such as the last step that `JETCL_DUMP=1` prints, and how long
//! that takes: `cargo run --example listing avx512 < kernel.ir`.

use std::time::Instant;

use jetcl_codegen::{Backend, compile, listing};
use jetcl_ir::{Function, Label};

const ROUNDS: usize = 10;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let name = std::env::args().nth(1).unwrap_or_default();
    let backend = Backend::ALL.into_iter().find(|backend| backend.name() == name).ok_or("name a back end")?;
    let functions: [Function; 1] = [std::io::read_to_string(std::io::stdin())?.parse()?];
    println!("{}", listing(backend, &functions)?);
    let time = |_| {
        let start = Instant::now();
        compile(backend, &functions).map(|_| start.elapsed())
    };
    let least = (0..ROUNDS).flat_map(time).min().unwrap_or_default();
    eprintln!("{} instructions in {least:.0?}", functions[0].size(Label::BODY));
    Ok(())
}
