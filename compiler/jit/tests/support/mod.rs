use std::cell::Cell;
use std::sync::Arc;

use jetcl_frontend::{Options, compile};
use jetcl_jit::{Backend, Program, Settings};

thread_local! {
    /// How many variants this thread has compiled.
    pub static COMPILED: Cell<usize> = const { Cell::new(0) };
}

pub fn program(source: &str, backend: Option<Backend>) -> Arc<Program> {
    let compiled = compile(source.as_bytes(), &Options::default(), &[]);
    let module = jetcl_ir::link(vec![compiled.unit.expect(&compiled.log).module], false).unwrap();
    let settings = Settings {
        backend,
        checked: false,
        host_function: |_| Some(1),
        on_large_stack: |compile| compile(),
        on_compiled: |_, _, _| COMPILED.set(COMPILED.get() + 1),
        threads: 2,
    };
    Program::new(module, settings).unwrap()
}
