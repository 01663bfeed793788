//! Creating kernels, and setting their arguments.

use std::sync::Arc;

use jetcl_ir::{AccessQualifier, ArgKind, ImageKind, KernelArg, Space};
use jetcl_runtime::kernel::{Argument, Kernel};
use jetcl_runtime::memory::{Kind, Memory};
use jetcl_runtime::program::Program;
use jetcl_runtime::queue::Queue;
use jetcl_runtime::sampler::Sampler;
use jetcl_stdlib::{DEVICE_VERSION, Version};
use opencl_sys::*;

use crate::context::require_same_context;
use crate::error::{ApiError, ApiResult, OrRefuse, require};
use crate::ffi::{Id, Object, OutList, SizeThenBytes, Text, entry_point};
use crate::program::{executable_of, named_kernels};

pub(crate) fn declared_argument(kernel: &Kernel, index: cl_uint) -> ApiResult<&KernelArg> {
    kernel.declaration().args.get(index as usize).or_refuse(CL_INVALID_ARG_INDEX, "the kernel has no such argument")
}

#[entry_point(clCreateKernel)]
fn create_kernel(program: Id<Program>, name: Text) -> ApiResult<Arc<Kernel>> {
    let program = program.share()?;
    let name = name.bytes().or_refuse(CL_INVALID_VALUE, "the name is NULL")?;
    let executable = executable_of(&program)?;
    let index = named_kernels(&executable).into_iter().find(|(_, own)| own.as_bytes() == name).map(|(index, _)| index);
    Ok(Kernel::new(program, executable, index.or_refuse(CL_INVALID_KERNEL_NAME, "the program has no such kernel")?))
}

#[entry_point(clCreateKernelsInProgram)]
fn create_kernels_in_program(program: Id<Program>, out: OutList<Id<Kernel>>) -> ApiResult<()> {
    let program = program.share()?;
    let executable = executable_of(&program)?;
    let indices = named_kernels(&executable).into_iter().map(|(index, _)| index);
    out.put_all(indices.map(|index| Id::give(Kernel::new(program.clone(), executable.clone(), index))))
}

#[entry_point(clCloneKernel)]
fn clone_kernel(kernel: Id<Kernel>) -> ApiResult<Arc<Kernel>> {
    Ok(kernel.get()?.duplicate())
}

#[entry_point(clRetainKernel)]
fn retain_kernel(kernel: Id<Kernel>) -> ApiResult<()> {
    kernel.retain()
}

#[entry_point(clReleaseKernel)]
fn release_kernel(kernel: Id<Kernel>) -> ApiResult<()> {
    kernel.release()
}

#[entry_point(clSetKernelArg)]
fn set_kernel_arg(kernel: Id<Kernel>, index: cl_uint, value: SizeThenBytes) -> ApiResult<()> {
    set_argument(&*kernel.get()?, index, &value)
}

pub(crate) fn set_argument(kernel: &Kernel, index: cl_uint, value: &SizeThenBytes) -> ApiResult<()> {
    let declared = declared_argument(kernel, index)?;
    let is_sized = declared.kind == ArgKind::Local || value.size == declared.size as usize;
    require(is_sized, CL_INVALID_ARG_SIZE, "that is not the argument's size")?;
    let set = |argument| kernel.set_argument(index as usize, argument);
    match declared.kind {
        ArgKind::Value => set(Argument::Bytes(value.bytes().or_refuse(CL_INVALID_ARG_VALUE, "the value is NULL")?)),
        ArgKind::Local => {
            require(value.is_null(), CL_INVALID_ARG_VALUE, "a local argument takes no value")?;
            require(value.size > 0 || DEVICE_VERSION >= Version(3, 1, 0), CL_INVALID_ARG_SIZE, "the size is 0")?;
            set(Argument::Word(value.size as u64));
        }
        ArgKind::Pointer(_) if value.is_null() || handle_in::<Memory>(value)?.is_null() => set(Argument::Null),
        ArgKind::Pointer(_) | ArgKind::Image(_) | ArgKind::Pipe => {
            let memory = handle_in::<Memory>(value)?.get()?;
            check_memory_argument(kernel, declared, &memory)?;
            kernel.set_argument(index as usize, Argument::Memory(&memory));
        }
        ArgKind::Sampler => set(Argument::Word(handle_in::<Sampler>(value)?.get()?.bits())),
        ArgKind::Queue => {
            let queue = handle_in::<Queue>(value).and_then(Id::get).ok().filter(|queue| queue.is_on_device());
            let queue = queue.or_refuse(CL_INVALID_DEVICE_QUEUE, "that is not a queue on the device")?;
            require_same_context(&kernel.program.context, &queue.context)?;
            kernel.set_argument(index as usize, Argument::Queue(&queue));
        }
    }
    Ok(())
}

fn handle_in<T: Object>(value: &SizeThenBytes) -> ApiResult<Id<T>> {
    // SAFETY: the value of an argument that takes an object is a handle.
    unsafe { value.value() }.or_refuse(T::INVALID, "the value is NULL")
}

fn check_memory_argument(kernel: &Kernel, declared: &KernelArg, memory: &Memory) -> ApiResult<()> {
    require_same_context(&kernel.program.context, &memory.context)?;
    let suits = match declared.kind {
        ArgKind::Image(kind) => memory.image().is_some_and(|image| image.shape.image_type == image_type(kind)),
        ArgKind::Pipe => matches!(memory.kind, Kind::Pipe(_)),
        _ => memory.is_buffer(),
    };
    require(suits, CL_INVALID_MEM_OBJECT, "the memory object is not of the argument's type")?;
    let forbidding = match declared.access {
        Some(AccessQualifier::ReadOnly) => CL_MEM_WRITE_ONLY,
        Some(AccessQualifier::WriteOnly) => CL_MEM_READ_ONLY,
        _ => 0,
    };
    require(memory.flags & forbidding == 0, CL_INVALID_ARG_VALUE, "the image's flags forbid the argument's access")
}

fn image_type(kind: ImageKind) -> cl_mem_object_type {
    match kind {
        ImageKind::Image1d => CL_MEM_OBJECT_IMAGE1D,
        ImageKind::Image1dArray => CL_MEM_OBJECT_IMAGE1D_ARRAY,
        ImageKind::Image1dBuffer => CL_MEM_OBJECT_IMAGE1D_BUFFER,
        ImageKind::Image2d | ImageKind::Image2dDepth => CL_MEM_OBJECT_IMAGE2D,
        ImageKind::Image2dArray | ImageKind::Image2dArrayDepth => CL_MEM_OBJECT_IMAGE2D_ARRAY,
        ImageKind::Image3d => CL_MEM_OBJECT_IMAGE3D,
    }
}

#[entry_point(clSetKernelArgSVMPointer)]
fn set_kernel_arg_svm_pointer(kernel: Id<Kernel>, index: cl_uint, address: usize) -> ApiResult<()> {
    set_address(&*kernel.get()?, index, address)
}

#[entry_point(clSetKernelArgDevicePointerEXT)]
fn set_kernel_arg_device_pointer(kernel: Id<Kernel>, index: cl_uint, address: usize) -> ApiResult<()> {
    let kernel = kernel.get()?;
    let is_global = declared_argument(&kernel, index)?.kind == ArgKind::Pointer(Space::Global);
    require(is_global, CL_INVALID_ARG_INDEX, "the argument is not a global pointer")?;
    set_address(&kernel, index, address)
}

pub(crate) fn set_address(kernel: &Kernel, index: cl_uint, address: usize) -> ApiResult<()> {
    let is_pointer = matches!(declared_argument(kernel, index)?.kind, ArgKind::Pointer(_));
    require(is_pointer, CL_INVALID_ARG_VALUE, "the argument is not a global or constant pointer")?;
    kernel.set_argument(index as usize, Argument::Address(address));
    Ok(())
}

#[entry_point(clSetKernelExecInfo)]
fn set_kernel_exec_info(kernel: Id<Kernel>, name: cl_kernel_exec_info, value: SizeThenBytes) -> ApiResult<()> {
    set_exec_info(&*kernel.get()?, name, &value)
}

/// Kernels can reach all of the host's memory, so these settings only say that one means to.
pub(crate) fn set_exec_info(kernel: &Kernel, name: cl_kernel_exec_info, value: &SizeThenBytes) -> ApiResult<()> {
    let is_sized = match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL | CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => {
            value.size.is_multiple_of(size_of::<usize>())
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM
        | CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL..=CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
            value.size == size_of::<cl_bool>()
        }
        _ => return Err(ApiError::new(CL_INVALID_VALUE, "that is not a kernel's setting")),
    };
    require(is_sized && (value.size == 0 || !value.is_null()), CL_INVALID_VALUE, "the value is NULL or missized")?;
    kernel.arguments().reaches_shared_memory = true;
    Ok(())
}
