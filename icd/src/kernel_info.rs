//! The queries of kernels, their arguments, their work-groups and their sub-groups.

use jetcl_ir::{AccessQualifier, ArgKind, KernelArg, Space};
use jetcl_jit::{MAX_GROUP_SIZE, SUB_GROUP_SIZE};
use jetcl_runtime::device::Device;
use jetcl_runtime::kernel::Kernel;
use opencl_sys::*;

use crate::error::{ApiError, ApiResult, OrRefuse, require};
use crate::ffi::{Answered, Id, InfoOut, Object, SizeThenBytes, entry_point, id_of};
use crate::kernel::declared_argument;
use crate::program::check_device;

const MOST_ITEMS: usize = MAX_GROUP_SIZE as usize;
const LANES: usize = SUB_GROUP_SIZE as usize;

#[entry_point(clGetKernelInfo)]
fn get_kernel_info(kernel: Id<Kernel>, name: cl_kernel_info, out: InfoOut) -> ApiResult<Answered> {
    let kernel = kernel.get()?;
    match name {
        CL_KERNEL_FUNCTION_NAME => out.put_text(&kernel.declaration().name),
        CL_KERNEL_NUM_ARGS => out.put(kernel.declaration().args.len() as cl_uint),
        CL_KERNEL_REFERENCE_COUNT => out.put::<cl_uint>(kernel.app_refs()),
        CL_KERNEL_CONTEXT => out.put(id_of(&kernel.program.context)),
        CL_KERNEL_PROGRAM => out.put(id_of(&kernel.program)),
        CL_KERNEL_ATTRIBUTES => out.put_text(&kernel.declaration().attributes),
        _ => Err(ApiError::unknown_query(name)),
    }
}

#[entry_point(clGetKernelArgInfo)]
fn get_kernel_arg_info(
    kernel: Id<Kernel>,
    index: cl_uint,
    name: cl_kernel_arg_info,
    out: InfoOut,
) -> ApiResult<Answered> {
    let kernel = kernel.get()?;
    let argument = declared_argument(&kernel, index)?;
    match name {
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => out.put::<cl_kernel_arg_address_qualifier>(match argument.kind {
            ArgKind::Pointer(Space::Constant) => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ArgKind::Pointer(_) | ArgKind::Image(_) | ArgKind::Pipe => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            ArgKind::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
            ArgKind::Value | ArgKind::Sampler | ArgKind::Queue => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => out.put::<cl_kernel_arg_access_qualifier>(match argument.access {
            Some(AccessQualifier::ReadOnly) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            Some(AccessQualifier::WriteOnly) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            Some(AccessQualifier::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            None => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_NAME => out.put_text(&argument.type_name),
        CL_KERNEL_ARG_TYPE_QUALIFIER => out.put(type_qualifiers(argument)),
        CL_KERNEL_ARG_NAME => out.put_text(&argument.name),
        _ => Err(ApiError::unknown_query(name)),
    }
}

fn type_qualifiers(argument: &KernelArg) -> cl_kernel_arg_type_qualifier {
    let qualifiers = [
        (argument.is_const, CL_KERNEL_ARG_TYPE_CONST),
        (argument.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
        (argument.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
        (argument.kind == ArgKind::Pipe, CL_KERNEL_ARG_TYPE_PIPE),
    ];
    qualifiers.into_iter().filter(|(is_present, _)| *is_present).map(|(_, bit)| bit).sum()
}

/// The device may be left out if there is only one.
fn check_kernel_device(kernel: &Kernel, device: Id<Device>) -> ApiResult<()> {
    if device.is_null() && kernel.program.devices.len() == 1 { Ok(()) } else { check_device(&kernel.program, device) }
}

#[entry_point(clGetKernelWorkGroupInfo)]
fn get_work_group_info(kernel: Id<Kernel>, device: Id<Device>, name: cl_uint, out: InfoOut) -> ApiResult<Answered> {
    let kernel = kernel.get()?;
    check_kernel_device(&kernel, device)?;
    match name {
        CL_KERNEL_WORK_GROUP_SIZE => out.put::<usize>(MOST_ITEMS),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            out.put_all(&kernel.declaration().required_group_size.unwrap_or_default().map(|size| size as usize))
        }
        CL_KERNEL_LOCAL_MEM_SIZE => out.put::<cl_ulong>(kernel.local_bytes(&kernel.arguments())),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => out.put::<usize>(LANES),
        // Registers spill to the stack that the kernel runs on, so no memory is set aside for that.
        CL_KERNEL_SPILL_MEM_SIZE_INTEL => out.put::<cl_ulong>(0),
        CL_KERNEL_PRIVATE_MEM_SIZE => out.put::<cl_ulong>(kernel.needs.private_bytes),
        _ => Err(ApiError::unknown_query(name)),
    }
}

#[entry_point(clGetKernelSubGroupInfo)]
fn get_sub_group_info(
    kernel: Id<Kernel>,
    device: Id<Device>,
    name: cl_kernel_sub_group_info,
    input: SizeThenBytes,
    out: InfoOut,
) -> ApiResult<Answered> {
    let kernel = kernel.get()?;
    check_kernel_device(&kernel, device)?;
    match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => product_of_sizes(&input, 3).and_then(|_| out.put::<usize>(LANES)),
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => out.put::<usize>(product_of_sizes(&input, 3)?.div_ceil(LANES)),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let dimensions = out.capacity().map_or(3, |bytes| bytes / size_of::<usize>()).min(3);
            require(dimensions > 0, CL_INVALID_VALUE, "param_value_size is too small")?;
            let size = local_size_for(&kernel, product_of_sizes(&input, 1)?);
            let fits = size[dimensions..].iter().all(|&unused| unused == 1);
            out.put_all(&(if fits { size } else { [0; 3] })[..dimensions])
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => out.put::<usize>(MOST_ITEMS / LANES),
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => {
            let is_required = kernel.declaration().attributes.contains("intel_reqd_sub_group_size");
            out.put::<usize>(if is_required { LANES } else { 0 })
        }
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => out.put::<usize>(0),
        _ => Err(ApiError::unknown_query(name)),
    }
}

/// A local size with this many sub-groups, or zeros.
fn local_size_for(kernel: &Kernel, sub_groups: usize) -> [usize; 3] {
    let required = kernel.declaration().required_group_size.map(|size| size.map(|size| size as usize));
    let size = required.unwrap_or([sub_groups.saturating_mul(LANES), 1, 1]);
    let items = size.into_iter().fold(1, usize::saturating_mul);
    if (1..=MOST_ITEMS).contains(&items) && items.div_ceil(LANES) == sub_groups { size } else { [0; 3] }
}

/// Reads from one to `most` sizes.
fn product_of_sizes(input: &SizeThenBytes, most: usize) -> ApiResult<usize> {
    let sizes = input
        .bytes()
        .map(<[u8]>::as_chunks)
        .filter(|(sizes, rest)| rest.is_empty() && (1..=most).contains(&sizes.len()));
    let (sizes, _) = sizes.or_refuse(CL_INVALID_VALUE, "the input is NULL or missized")?;
    Ok(sizes.iter().copied().map(usize::from_ne_bytes).fold(1, usize::saturating_mul))
}
