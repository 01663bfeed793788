//! Building, linking and binaries.

use std::ptr::{null, null_mut};

use jetcl_conformance::sys::*;
use jetcl_conformance::{Arg, Error, Grid, Program, Session, attempt, create};

use crate::support::{ADD, session};

/// What the kernel `k` of a program makes of the buffer `[1, 2]` and the value 10.
fn run(session: &Session, program: &Program) -> Vec<i32> {
    let (buffer, kernel) = (session.buffer(&[1, 2]).unwrap(), program.kernel("k").unwrap());
    kernel.set_args(&[buffer.arg(), Arg::value(&10)]).unwrap();
    session.launch(&kernel, &Grid::linear(2)).unwrap();
    session.read(&buffer).unwrap()
}

#[test]
fn a_binary_needs_neither_its_headers_nor_its_options() {
    let session = session();
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("headers with spaces");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("add.h"), ADD.replace("+= step", "+= SCALE * step")).unwrap();
    let program = session.build("#include \"add.h\"", &format!("-I \"{}\" -DSCALE=3", folder.display())).unwrap();
    assert_eq!(program.log().unwrap(), "");
    std::fs::remove_dir_all(folder).unwrap();
    let reloaded = session.program_from_binary(&program.binary().unwrap()).unwrap().build("").unwrap();
    assert_eq!(run(&session, &reloaded), [31, 32]);
}

#[test]
fn a_binary_of_the_first_format_opens() {
    let session = session();
    let program = session.program_from_binary(include_bytes!("format-1.bin")).unwrap().build("").unwrap();
    assert_eq!(run(&session, &program), [11, 12]);
}

#[test]
fn truncated_and_altered_binaries_are_refused() {
    let session = session();
    let binary = session.build(ADD, "").unwrap().binary().unwrap();
    for at in 0..binary.len() {
        let mut altered = binary.clone();
        altered[at] ^= 0x10;
        for damaged in [&altered, &binary[..at.max(1)]] {
            assert_eq!(session.program_from_binary(damaged).err().and_then(|it| it.code()), Some(CL_INVALID_BINARY));
        }
    }
}

#[test]
fn units_link_through_a_library_and_its_binary() {
    let session = session();
    let (driver, context) = (session.driver, session.context.raw());
    let compile = |source| unsafe {
        let program = session.program(source).unwrap();
        attempt!(
            driver,
            clCompileProgram(program.object.raw(), 0, null(), null(), 0, null(), null_mut(), None, null_mut())
        )
        .unwrap();
        program
    };
    let link = |inputs: &[&Program], options: &std::ffi::CStr| unsafe {
        let inputs: Vec<_> = inputs.iter().map(|input| input.object.raw()).collect();
        let count = inputs.len() as u32;
        let object = create!(
            driver,
            clLinkProgram(context, 0, null(), options.as_ptr(), count, inputs.as_ptr(), None, null_mut()),
            clReleaseProgram
        );
        object.map(|object| Program { driver, object })
    };
    let user =
        compile("int twice(int); kernel void k(global int *x, int step) { x[get_global_id(0)] += twice(step); }");
    assert_eq!(link(&[&user], c"").err().and_then(|error| error.code()), Some(CL_LINK_PROGRAM_FAILURE));
    let library = link(&[&compile("int twice(int x) { return 2 * x; }")], c"-create-library").unwrap();
    let library = session.program_from_binary(&library.binary().unwrap()).unwrap();
    let linked = link(&[&user, &library], c"").unwrap();
    assert_eq!(run(&session, &linked), [21, 22]);
    let reloaded = session.program_from_binary(&linked.binary().unwrap()).unwrap().build("").unwrap();
    assert_eq!(run(&session, &reloaded), [21, 22]);
}

#[test]
fn a_failed_build_says_where() {
    let Err(Error::Build(log)) = session().build("kernel void k() {\n  nothing = 1;\n}", "") else {
        panic!("it built")
    };
    assert!(log.contains(":2:3: error:") && log.contains("nothing"), "{log}");
}

#[test]
fn a_program_with_kernels_cannot_be_built_again() {
    let session = session();
    let program = session.build(ADD, "").unwrap();
    let rebuild = || unsafe {
        attempt!(session.driver, clBuildProgram(program.object.raw(), 0, null(), null(), None, null_mut()))
    };
    let kernel = program.kernel("k").unwrap();
    assert_eq!(rebuild().unwrap_err().code(), Some(CL_INVALID_OPERATION));
    drop(kernel);
    rebuild().unwrap();
    assert_eq!(run(&session, &program), [11, 12]);
}
