//! Programs made from SPIR-V. The kernel cases also run through SPIR-V: see `tests/kernels.rs`.

use std::ptr::{null, null_mut};

use jetcl_conformance::sys::*;
use jetcl_conformance::{Error, Grid, Program, Session, attempt, create};
use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Operand};
use rspirv::spirv::{
    AddressingModel, Capability, Decoration, ExecutionModel, FunctionControl, LinkageType, MemoryModel, StorageClass,
    Word,
};

use crate::support::session;

const STEP_ID: u32 = 7;

/// A module whose kernel `k` replaces the `int` at its argument. `compute` is given the type `int` and the old value.
fn module(compute: impl FnOnce(&mut Builder, Word, Word) -> Word, declare: impl FnOnce(&mut Builder, Word)) -> Vec<u8> {
    let mut builder = Builder::new();
    builder.set_version(1, 2);
    [Capability::Addresses, Capability::Kernel, Capability::Linkage].into_iter().for_each(|it| builder.capability(it));
    builder.memory_model(AddressingModel::Physical64, MemoryModel::OpenCL);
    let (void, int) = (builder.type_void(), builder.type_int(32, 0));
    declare(&mut builder, int);
    let pointer = builder.type_pointer(None, StorageClass::CrossWorkgroup, int);
    let signature = builder.type_function(void, [pointer]);
    let function = builder.begin_function(void, None, FunctionControl::NONE, signature).unwrap();
    let argument = builder.function_parameter(pointer).unwrap();
    builder.begin_block(None).unwrap();
    let old = builder.load(int, None, argument, None, []).unwrap();
    let new = compute(&mut builder, int, old);
    builder.store(argument, new, None, []).unwrap();
    builder.ret().unwrap();
    builder.end_function().unwrap();
    builder.entry_point(ExecutionModel::Kernel, function, "k", []);
    bytemuck::cast_slice(&builder.module().assemble()).to_vec()
}

/// Adds a specialisation constant, which is 1 unless it is set.
fn adding_module() -> Vec<u8> {
    let add = |builder: &mut Builder, int, old| {
        let step = builder.spec_constant_bit32(int, 1);
        builder.decorate(step, Decoration::SpecId, [Operand::LiteralBit32(STEP_ID)]);
        builder.i_add(int, None, old, step).unwrap()
    };
    module(add, |_, _| {})
}

/// What the kernel makes of 100.
fn run(session: &Session, program: &Program) -> i32 {
    let (buffer, kernel) = (session.buffer(&[100]).unwrap(), program.kernel("k").unwrap());
    kernel.set_args(&[buffer.arg()]).unwrap();
    session.launch(&kernel, &Grid::linear(1)).unwrap();
    session.read(&buffer).unwrap()[0]
}

#[test]
fn a_specialization_constant_is_kept_in_the_binary() {
    let session = session();
    assert_eq!(run(&session, &session.program_from_spirv(&adding_module()).unwrap().build("").unwrap()), 101);

    let program = session.program_from_spirv(&adding_module()).unwrap();
    let set = |id, size| unsafe {
        attempt!(
            session.driver,
            clSetProgramSpecializationConstant(program.object.raw(), id, size, (&raw const MINUS_FIVE).cast())
        )
    };
    static MINUS_FIVE: i32 = -5;
    assert_eq!(set(STEP_ID + 1, 4).unwrap_err().code(), Some(CL_INVALID_SPEC_ID));
    assert_eq!(set(STEP_ID, 2).unwrap_err().code(), Some(CL_INVALID_VALUE));
    set(STEP_ID, 4).unwrap();
    let binary = program.build("").unwrap().binary().unwrap();
    assert_eq!(run(&session, &session.program_from_binary(&binary).unwrap().build("").unwrap()), 95);
}

#[test]
fn a_module_links_with_source() {
    let session = session();
    let imported = std::cell::Cell::new(0);
    let import = |builder: &mut Builder, int| {
        let signature = builder.type_function(int, [int]);
        imported.set(builder.begin_function(int, None, FunctionControl::NONE, signature).unwrap());
        builder.function_parameter(int).unwrap();
        builder.end_function().unwrap();
        let linkage = [Operand::LiteralString("triple".into()), Operand::LinkageType(LinkageType::Import)];
        builder.decorate(imported.get(), Decoration::LinkageAttributes, linkage);
    };
    let caller = module(|builder, int, old| builder.function_call(int, None, imported.get(), [old]).unwrap(), import);
    let units = [session.program_from_spirv(&caller), session.program("int triple(int x) { return 3 * x; }")]
        .map(Result::unwrap);
    let (driver, handles) = (session.driver, units.each_ref().map(|unit| unit.object.raw()));
    let object = unsafe {
        for unit in handles {
            attempt!(driver, clCompileProgram(unit, 0, null(), null(), 0, null(), null_mut(), None, null_mut()))
                .unwrap();
        }
        create!(
            driver,
            clLinkProgram(session.context.raw(), 0, null(), null(), 2, handles.as_ptr(), None, null_mut()),
            clReleaseProgram
        )
    };
    assert_eq!(run(&session, &Program { driver, object: object.unwrap() }), 300);
}

#[test]
fn a_faulty_module_is_refused_with_its_place() {
    let session = session();
    let whole = adding_module();
    for bytes in [&b"kernel void k() {}"[..], &whole[..whole.len() - 1], &whole[..24]] {
        assert_eq!(session.program_from_spirv(bytes).err().and_then(|error| error.code()), Some(CL_INVALID_VALUE));
    }
    let undefined = module(|builder, int, old| builder.i_add(int, None, old, 999).unwrap(), |_, _| {});
    let Err(Error::Build(log)) = session.program_from_spirv(&undefined).unwrap().build("") else { panic!("it builds") };
    assert_eq!(log, "error: SPIR-V instruction 14, OpIAdd: %999 is not a value that is defined before here\n");
}
