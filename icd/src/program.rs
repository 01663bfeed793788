//! Creating and building programs, and their queries. A build is over by the time that its call returns.

use std::sync::Arc;

use jetcl_frontend::{Header, Options};
use jetcl_ir::{BLOCK_PREFIX, Space};
use jetcl_runtime::binary::{Binary, BinaryKind};
use jetcl_runtime::context::Context;
use jetcl_runtime::device::Device;
use jetcl_runtime::program::{Origin, Program, SpirV, Status};
use opencl_sys::*;

use crate::context::{device_in, put_devices};
use crate::error::{ApiError, ApiResult, OrRefuse, require};
use crate::ffi::{
    Answered, Array, BytesThenSize, Id, InfoOut, List, Object, Out, SizeThenBytes, Text, UserData, entry_point, id_of,
};

type Notify = Option<extern "C" fn(Id<Program>, UserData)>;

pub(crate) fn executable_of(program: &Program) -> ApiResult<Arc<jetcl_jit::Program>> {
    program.last_build().executable.clone().or_refuse(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built")
}

/// The index and name of each kernel that the application can create, which those made from blocks are not.
pub(crate) fn named_kernels(executable: &jetcl_jit::Program) -> Vec<(usize, &str)> {
    let names = executable.module().kernels.iter().map(|kernel| &*kernel.name);
    names.enumerate().filter(|(_, name)| !name.starts_with(BLOCK_PREFIX)).collect()
}

pub(crate) fn check_device(program: &Program, device: Id<Device>) -> ApiResult<()> {
    let device = device.get()?;
    let is_known = program.devices.iter().any(|own| device.is_within(own));
    require(is_known, CL_INVALID_DEVICE, "the device is not one of the program's")
}

#[entry_point(clCreateProgramWithSource)]
fn create_program_with_source(
    context: Id<Context>,
    strings: List<Text>,
    lengths: Array<usize>,
) -> ApiResult<Arc<Program>> {
    let context = context.share()?;
    let strings = strings.at_least_one()?;
    let mut source = Vec::new();
    for (index, string) in strings.iter().enumerate() {
        // SAFETY: there is a length for each string, if there are any.
        let bytes = unsafe { string.bytes_of_length(lengths.read(strings.len()).map_or(0, |lengths| lengths[index])) };
        source.extend(bytes.or_refuse(CL_INVALID_VALUE, "a string is NULL")?);
        // Applications often count the terminator.
        while source.pop_if(|byte| *byte == 0).is_some() {}
    }
    Ok(Program::new(context.clone(), context.devices.clone(), Origin::Source(source)))
}

#[entry_point(clCreateProgramWithBinary)]
fn create_program_with_binary(
    context: Id<Context>,
    devices: List<Id<Device>>,
    lengths: Array<usize>,
    binaries: Array<Array<u8>>,
    statuses: Out<cl_int>,
) -> ApiResult<Arc<Program>> {
    let context = context.share()?;
    let devices = devices_in(&context, devices.at_least_one()?)?;
    // SAFETY: the three arrays have an element for each device.
    let arrays = unsafe { lengths.read(devices.len()).zip(binaries.read(devices.len())) };
    let (lengths, binaries) = arrays.or_refuse(CL_INVALID_VALUE, "lengths or binaries is NULL")?;
    let load = |index: usize| {
        // SAFETY: as above, and each binary has its length.
        let (bytes, status) = unsafe { (binaries[index].read(lengths[index]), statuses.element(index)) };
        let bytes = bytes.filter(|bytes| !bytes.is_empty()).or_refuse(CL_INVALID_VALUE, "a binary is NULL or empty");
        let binary = bytes.and_then(|bytes| {
            Binary::parse(bytes).map_err(|error| ApiError::new(CL_INVALID_BINARY, error.to_string()))
        });
        status.set(binary.as_ref().map_or_else(|error| error.code, |_| CL_SUCCESS));
        binary
    };
    // Every status is set before any failure is returned.
    let loaded: Vec<ApiResult<Binary>> = (0..devices.len()).map(load).collect();
    let mut loaded = loaded.into_iter().collect::<ApiResult<Vec<_>>>()?;
    loaded.dedup();
    require(loaded.len() == 1, CL_INVALID_BINARY, "the devices of a program all run the same binary")?;
    Ok(Program::new(context, devices, Origin::Binary(Arc::new(loaded.remove(0)))))
}

#[entry_point(clCreateProgramWithBuiltInKernels)]
fn create_program_with_built_in_kernels(
    context: Id<Context>,
    devices: List<Id<Device>>,
    _names: Text,
) -> ApiResult<usize> {
    devices_in(&*context.get()?, devices.at_least_one()?)?;
    Err(ApiError::new(CL_INVALID_VALUE, "the device has no built-in kernels"))
}

#[entry_point(clCreateProgramWithIL)]
fn create_program_with_il(context: Id<Context>, code: BytesThenSize) -> ApiResult<Arc<Program>> {
    let context = context.share()?;
    let code = code.0.bytes().or_refuse(CL_INVALID_VALUE, "there is no module")?.to_vec();
    let module =
        jetcl_spirv::Module::parse(&code).map_err(|error| ApiError::new(CL_INVALID_VALUE, error.to_string()))?;
    let origin = Origin::SpirV(SpirV { code, module, constants: Default::default() });
    Ok(Program::new(context.clone(), context.devices.clone(), origin))
}

#[entry_point(clSetProgramSpecializationConstant)]
fn set_specialization_constant(program: Id<Program>, id: cl_uint, value: SizeThenBytes) -> ApiResult<()> {
    let program = program.get()?;
    let spirv = program.spirv().or_refuse(CL_INVALID_PROGRAM, "the program is not made from SPIR-V")?;
    let size = spirv.module.constant_size(id).or_refuse(CL_INVALID_SPEC_ID, "the module has no such constant")?;
    let bytes = value.bytes().filter(|bytes| bytes.len() == size);
    let bytes = bytes.or_refuse(CL_INVALID_VALUE, "the value is not of the constant's size")?;
    let mut constants = spirv.constants.lock();
    constants.retain(|(known, _)| *known != id);
    constants.push((id, bytes.to_vec()));
    Ok(())
}

#[entry_point(clSetProgramReleaseCallback)]
fn set_program_release_callback(program: Id<Program>, _notify: Notify, _data: UserData) -> ApiResult<()> {
    program.get()?;
    Err(ApiError::new(CL_INVALID_OPERATION, "program-scope variables have no destructors"))
}

fn devices_in(context: &Context, devices: &[Id<Device>]) -> ApiResult<Vec<Arc<Device>>> {
    devices.iter().map(|&device| device_in(context, device)).collect()
}

#[entry_point(clRetainProgram)]
fn retain_program(program: Id<Program>) -> ApiResult<()> {
    program.retain()
}

#[entry_point(clReleaseProgram)]
fn release_program(program: Id<Program>) -> ApiResult<()> {
    program.release()
}

#[entry_point(clBuildProgram)]
fn build_program(
    program: Id<Program>,
    devices: List<Id<Device>>,
    options: Text,
    notify: Notify,
    data: UserData,
) -> ApiResult<()> {
    let program = program.share()?;
    check_build(&program, &devices, notify, data)?;
    require(!matches!(program.origin, Origin::Link), CL_INVALID_OPERATION, "a linked program cannot be built")?;
    let outcome = program.build(options.text(CL_INVALID_BUILD_OPTIONS)?);
    conclude(&program, outcome, [CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE], notify, data)
}

#[entry_point(clCompileProgram)]
fn compile_program(
    program: Id<Program>,
    devices: List<Id<Device>>,
    options: Text,
    headers: List<Id<Program>>,
    header_names: Array<Text>,
    notify: Notify,
    data: UserData,
) -> ApiResult<()> {
    let program = program.share()?;
    check_build(&program, &devices, notify, data)?;
    let programs =
        headers.items(CL_INVALID_VALUE)?.iter().map(|header| header.share()).collect::<ApiResult<Vec<_>>>()?;
    require(programs.is_empty() == header_names.is_null(), CL_INVALID_VALUE, "the headers and their names disagree")?;
    // SAFETY: each header has a name.
    let names = unsafe { header_names.read(programs.len()) }.unwrap_or_default();
    let mut headers = Vec::new();
    for (header, name) in programs.iter().zip(names) {
        let source = header.source().or_refuse(CL_INVALID_OPERATION, "a header has no source")?;
        headers.push(Header { name: name.text(CL_INVALID_VALUE)?, source });
    }
    let has_code = !matches!(program.origin, Origin::Binary(_) | Origin::Link);
    require(has_code, CL_INVALID_OPERATION, "the program has no source")?;
    let outcome = program.compile(options.text(CL_INVALID_COMPILER_OPTIONS)?, &headers);
    conclude(&program, outcome, [CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE], notify, data)
}

/// A link that fails still gives its program, which holds the log.
#[entry_point(clLinkProgram)]
fn link_program(
    context: Id<Context>,
    devices: List<Id<Device>>,
    options: Text,
    inputs: List<Id<Program>>,
    notify: Notify,
    data: UserData,
) -> ApiResult<(Arc<Program>, ApiResult<()>)> {
    let context = context.share()?;
    let devices = match devices.items(CL_INVALID_VALUE)? {
        [] => context.devices.clone(),
        devices => devices_in(&context, devices)?,
    };
    data.require_callback(notify.is_some())?;
    let inputs = inputs.at_least_one()?.iter().map(|input| input.share()).collect::<ApiResult<Vec<_>>>()?;
    let options = options.text(CL_INVALID_LINKER_OPTIONS)?;
    Options::parse_link(options).map_err(|error| ApiError::new(CL_INVALID_LINKER_OPTIONS, error.to_string()))?;
    let can_link =
        |input: &Arc<Program>| input.last_build().binary.as_ref().is_some_and(|it| it.kind != BinaryKind::Executable);
    require(inputs.iter().all(can_link), CL_INVALID_OPERATION, "an input is neither a compiled object nor a library")?;

    let program = Program::new(context, devices, Origin::Link);
    let outcome = program.link(options, &inputs);
    let outcome = conclude(&program, outcome, [CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE], notify, data);
    Ok((program, outcome))
}

fn check_build(program: &Program, devices: &List<Id<Device>>, notify: Notify, data: UserData) -> ApiResult<()> {
    devices.items(CL_INVALID_VALUE)?.iter().try_for_each(|&device| check_device(program, device))?;
    data.require_callback(notify.is_some())
}

/// Calls back if the build began, and gives its outcome with the call's own codes for bad options and for failure.
fn conclude(
    program: &Arc<Program>,
    outcome: Result<(), jetcl_runtime::Error>,
    [bad_options, failure]: [cl_int; 2],
    notify: Notify,
    data: UserData,
) -> ApiResult<()> {
    let outcome = outcome.map_err(|error| match ApiError::from(error) {
        error if error.code == CL_INVALID_BUILD_OPTIONS => ApiError { code: bad_options, ..error },
        error if error.code == CL_BUILD_PROGRAM_FAILURE => ApiError { code: failure, ..error },
        error => error,
    });
    if let Some(notify) = notify.filter(|_| outcome.as_ref().err().is_none_or(|error| error.code == failure)) {
        notify(id_of(program), data);
    }
    outcome
}

#[entry_point(clGetProgramInfo)]
fn get_program_info(program: Id<Program>, name: cl_program_info, out: InfoOut) -> ApiResult<Answered> {
    let program = program.get()?;
    let binary = || program.last_build().binary.clone().map_or(Vec::new(), |binary| binary.to_bytes());
    match name {
        CL_PROGRAM_REFERENCE_COUNT => out.put::<cl_uint>(program.app_refs()),
        CL_PROGRAM_CONTEXT => out.put(id_of(&program.context)),
        CL_PROGRAM_NUM_DEVICES => out.put(program.devices.len() as cl_uint),
        CL_PROGRAM_DEVICES => put_devices(out, &program.devices),
        CL_PROGRAM_SOURCE => out.put_text(program.source().unwrap_or_default()),
        CL_PROGRAM_IL => out.put_all(program.spirv().map_or(&[][..], |spirv| &spirv.code)),
        CL_PROGRAM_BINARY_SIZES => out.put_all::<usize>(&vec![binary().len(); program.devices.len()]),
        // SAFETY: the application sizes its buffers by the query above.
        CL_PROGRAM_BINARIES => unsafe { out.put_behind_pointers(program.devices.len(), &binary()) },
        CL_PROGRAM_NUM_KERNELS => out.put::<usize>(named_kernels(&*executable_of(&program)?).len()),
        CL_PROGRAM_KERNEL_NAMES => {
            let executable = executable_of(&program)?;
            out.put_text(named_kernels(&executable).iter().map(|(_, name)| *name).collect::<Vec<_>>().join(";"))
        }
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            executable_of(&program).and_then(|_| out.put_bool(false))
        }
        _ => Err(ApiError::unknown_query(name)),
    }
}

#[entry_point(clGetProgramBuildInfo)]
fn get_program_build_info(
    program: Id<Program>,
    device: Id<Device>,
    name: cl_uint,
    out: InfoOut,
) -> ApiResult<Answered> {
    let program = program.get()?;
    check_device(&program, device)?;
    let build = program.last_build();
    match name {
        CL_PROGRAM_BUILD_STATUS => out.put::<cl_build_status>(match build.status {
            Status::None => CL_BUILD_NONE,
            Status::InProgress => CL_BUILD_IN_PROGRESS,
            Status::Failed => CL_BUILD_ERROR,
            Status::Built => CL_BUILD_SUCCESS,
        }),
        CL_PROGRAM_BUILD_OPTIONS => out.put_text(&build.options),
        CL_PROGRAM_BUILD_LOG => out.put_text(&build.log),
        CL_PROGRAM_BINARY_TYPE => {
            out.put(build.binary.as_ref().map_or(CL_PROGRAM_BINARY_TYPE_NONE, |binary| binary.kind as cl_uint))
        }
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            let variables = build.executable.iter().flat_map(|executable| executable.module().globals.values());
            out.put::<usize>(variables.filter(|it| it.space == Space::Global).map(|it| it.size as usize).sum())
        }
        _ => Err(ApiError::unknown_query(name)),
    }
}
