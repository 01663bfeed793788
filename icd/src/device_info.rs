//! The device's queries.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use jetcl_jit::{MAX_GROUP_SIZE, SUB_GROUP_SIZE};
use jetcl_runtime::allocation::ALIGNMENT;
use jetcl_runtime::device::{Device, LOCAL_MEMORY_BYTES};
use jetcl_runtime::image;
use jetcl_runtime::system::machine;
use jetcl_stdlib::{DEVICE_VERSION, EXTENSIONS, FEATURES, LANGUAGE_VERSIONS, Named};
use opencl_sys::*;

use crate::device::affinity_domains;
use crate::error::{ApiError, ApiResult};
use crate::ffi::{Answered, Id, InfoOut, Object, entry_point, id_of};
use crate::mutable_dispatch::UPDATABLE_FIELDS;
use crate::platform::{self, packed, put_names, put_names_with_versions};
use crate::queue::{DEVICE_QUEUE_BYTES, HOST_QUEUE_FLAGS};

// Only memory limits these things, so the numbers are merely what is promised.
const DEVICE_QUEUES: cl_uint = 16;
const DEVICE_EVENTS: cl_uint = 1 << 16;
const ARGUMENTS_OF_A_KIND: cl_uint = 128;
const ARGUMENT_BYTES: usize = 4096;
const CONSTANT_BYTES: cl_ulong = 4 << 20;
const GLOBAL_VARIABLE_BYTES: usize = 64 << 20;
const PRINTF_BYTES: usize = 4 << 20;

const FLOAT_CONFIG: cl_device_fp_config =
    CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;
const ATOMIC_CAPABILITIES: cl_device_atomic_capabilities = CL_DEVICE_ATOMIC_ORDER_RELAXED
    | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | CL_DEVICE_ATOMIC_SCOPE_DEVICE
    | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;

// From cl_ext_float_atomics, which opencl-sys lacks. The bits for local memory are those for global memory, 16 up.
const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;
const FLOAT_ATOMIC_LOAD_STORE: cl_bitfield = 0b001 | 0b001 << 16;
const FLOAT_ATOMIC_ARITHMETIC: cl_bitfield = 0b110 | 0b110 << 16;

/// A group of queries. It gives the writer back if the name is not one of its own.
type Section = fn(&Device, cl_device_info, InfoOut) -> Result<ApiResult<Answered>, InfoOut>;

#[entry_point(clGetDeviceInfo)]
fn get_device_info(device: Id<Device>, name: cl_device_info, mut out: InfoOut) -> ApiResult<Answered> {
    let device = device.get()?;
    for section in [identity as Section, execution, memory, images, arithmetic, partitioning, on_device] {
        match section(&device, name, out) {
            Ok(answer) => return answer,
            Err(unused) => out = unused,
        }
    }
    Err(ApiError::unknown_query(name))
}

fn identity(device: &Device, name: cl_device_info, out: InfoOut) -> Result<ApiResult<Answered>, InfoOut> {
    Ok(match name {
        CL_DEVICE_TYPE => out.put::<cl_device_type>(CL_DEVICE_TYPE_CPU),
        CL_DEVICE_NAME => out.put_text(format!("{} on {}", platform::NAME, machine::PROCESSOR.name)),
        CL_DEVICE_VENDOR => out.put_text(platform::NAME),
        // Applications take a PCI vendor's id to mean that vendor's driver, and Khronos has assigned none to this one.
        CL_DEVICE_VENDOR_ID => out.put::<cl_uint>(0),
        CL_DEVICE_PLATFORM => out.put(platform::platform_id()),
        CL_DEVICE_PROFILE => out.put_text("FULL_PROFILE"),
        CL_DRIVER_VERSION => out.put_text(platform::RELEASE),
        CL_DEVICE_VERSION => out.put_text(platform::version_text()),
        CL_DEVICE_NUMERIC_VERSION => out.put::<cl_version>(packed(DEVICE_VERSION)),
        CL_DEVICE_OPENCL_C_VERSION => out.put_text(format!("OpenCL C 1.2 {}", platform::NAME)),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            let versions = LANGUAGE_VERSIONS.iter().map(|&version| Named { name: "OpenCL C", version });
            put_names_with_versions(out, &versions.collect::<Vec<_>>())
        }
        CL_DEVICE_OPENCL_C_FEATURES => put_names_with_versions(out, FEATURES),
        CL_DEVICE_EXTENSIONS => put_names(out, EXTENSIONS),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => put_names_with_versions(out, EXTENSIONS),
        CL_DEVICE_IL_VERSION => {
            let names = jetcl_spirv::VERSIONS.iter().map(|version| format!("SPIR-V_{}.{}", version.0, version.1));
            out.put_text(names.collect::<Vec<_>>().join(" "))
        }
        CL_DEVICE_ILS_WITH_VERSION => {
            let versions = jetcl_spirv::VERSIONS.iter().map(|&version| Named { name: "SPIR-V", version });
            put_names_with_versions(out, &versions.collect::<Vec<_>>())
        }
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR => put_strings(out, jetcl_spirv::INSTRUCTION_SETS),
        CL_DEVICE_SPIRV_EXTENSIONS_KHR => put_strings(out, jetcl_spirv::EXTENSIONS),
        CL_DEVICE_SPIRV_CAPABILITIES_KHR => out.put_all(jetcl_spirv::CAPABILITIES),
        CL_DEVICE_BUILT_IN_KERNELS => put_names(out, &[]),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => put_names_with_versions(out, &[]),
        CL_DEVICE_UUID => out.put(uuid((&machine::PROCESSOR.name, &device.cpus))),
        CL_DRIVER_UUID => out.put(uuid(platform::version_text())),
        // A locally unique id is a notion of Windows.
        CL_DEVICE_LUID_VALID => out.put_bool(false),
        CL_DEVICE_LUID => out.put([0u8; CL_LUID_SIZE as usize]),
        CL_DEVICE_NODE_MASK => out.put::<cl_uint>(0),
        // No result has been submitted to Khronos.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => out.put_text("v0000-01-01-00"),
        CL_DEVICE_AVAILABLE | CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => out.put_bool(true),
        _ => return Err(out),
    })
}

/// The same for the same subject, in every process.
fn uuid(subject: impl Hash) -> [u64; 2] {
    [0, 1].map(|half| BuildHasherDefault::<DefaultHasher>::new().hash_one((half, &subject)))
}

fn execution(device: &Device, name: cl_device_info, out: InfoOut) -> Result<ApiResult<Answered>, InfoOut> {
    Ok(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => out.put(device.compute_units as cl_uint),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => out.put::<cl_uint>(machine::PROCESSOR.megahertz),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => out.put::<cl_uint>(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => out.put_all(&[MAX_GROUP_SIZE as usize; 3]),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => out.put(MAX_GROUP_SIZE as usize),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => out.put(SUB_GROUP_SIZE as usize),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => out.put(SUB_GROUP_SIZE as usize),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => out.put((MAX_GROUP_SIZE / SUB_GROUP_SIZE) as cl_uint),
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => out.put_bool(false),
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT
        | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT
        | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => out.put_bool(true),
        CL_DEVICE_MAX_PARAMETER_SIZE => out.put::<usize>(ARGUMENT_BYTES),
        CL_DEVICE_PRINTF_BUFFER_SIZE => out.put::<usize>(PRINTF_BYTES),
        CL_DEVICE_EXECUTION_CAPABILITIES => out.put::<cl_bitfield>(CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES | CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => {
            out.put::<cl_bitfield>(HOST_QUEUE_FLAGS)
        }
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => out.put::<usize>(1),
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => out.put::<cl_bitfield>(
            CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR
                | CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR
                | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR,
        ),
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => out.put::<cl_bitfield>(0),
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR => out.put::<cl_bitfield>(UPDATABLE_FIELDS),
        CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR => out.put::<cl_bitfield>(
            CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR
                | CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR
                | CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR,
        ),
        _ => return Err(out),
    })
}

fn memory(device: &Device, name: cl_device_info, out: InfoOut) -> Result<ApiResult<Answered>, InfoOut> {
    let last_cache = || device.cpus.first().and_then(|&cpu| machine::caches(cpu).pop());
    Ok(match name {
        CL_DEVICE_ADDRESS_BITS => out.put::<cl_uint>(usize::BITS),
        CL_DEVICE_ENDIAN_LITTLE | CL_DEVICE_HOST_UNIFIED_MEMORY => out.put_bool(true),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => out.put_bool(false),
        CL_DEVICE_GLOBAL_MEM_SIZE => out.put::<cl_ulong>(*machine::MEMORY_BYTES),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => out.put::<cl_ulong>(Device::largest_allocation()),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => out.put(8 * ALIGNMENT as cl_uint),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => out.put(ALIGNMENT as cl_uint),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => out.put::<cl_uint>(last_cache().map_or(CL_NONE, |_| CL_READ_WRITE_CACHE)),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => out.put::<cl_ulong>(last_cache().map_or(0, |cache| cache.bytes)),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => out.put::<cl_uint>(last_cache().map_or(0, |cache| cache.line_bytes)),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => out.put::<cl_ulong>(CONSTANT_BYTES),
        CL_DEVICE_MAX_CONSTANT_ARGS => out.put::<cl_uint>(ARGUMENTS_OF_A_KIND),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            out.put::<usize>(GLOBAL_VARIABLE_BYTES)
        }
        CL_DEVICE_LOCAL_MEM_TYPE => out.put::<cl_device_local_mem_type>(CL_GLOBAL),
        CL_DEVICE_LOCAL_MEM_SIZE => out.put::<cl_ulong>(LOCAL_MEMORY_BYTES),
        CL_DEVICE_SVM_CAPABILITIES => out.put::<cl_device_svm_capabilities>(
            CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
                | CL_DEVICE_SVM_ATOMICS,
        ),
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL..=CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => out
            .put::<cl_bitfield>(
                CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL
                    | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL
                    | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL
                    | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL,
            ),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => out.put(ATOMIC_CAPABILITIES),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => out.put(ATOMIC_CAPABILITIES | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
        // 0 stands for each type's own alignment.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => out.put::<cl_uint>(0),
        _ => return Err(out),
    })
}

fn images(_device: &Device, name: cl_device_info, out: InfoOut) -> Result<ApiResult<Answered>, InfoOut> {
    Ok(match name {
        CL_DEVICE_IMAGE_SUPPORT => out.put_bool(true),
        CL_DEVICE_MAX_READ_IMAGE_ARGS
        | CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_SAMPLERS => out.put::<cl_uint>(ARGUMENTS_OF_A_KIND),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => out.put::<usize>(image::MAX_SIZE_2D),
        CL_DEVICE_IMAGE3D_MAX_WIDTH | CL_DEVICE_IMAGE3D_MAX_HEIGHT | CL_DEVICE_IMAGE3D_MAX_DEPTH => {
            out.put::<usize>(image::MAX_SIZE_3D)
        }
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => out.put::<usize>(image::MAX_BUFFER_PIXELS),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => out.put::<usize>(image::MAX_LAYERS),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => out.put::<cl_uint>(1),
        _ => return Err(out),
    })
}

fn arithmetic(_device: &Device, name: cl_device_info, out: InfoOut) -> Result<ApiResult<Answered>, InfoOut> {
    Ok(match name {
        // The compiler vectorises across work-items, which scalar kernels suit best.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => out.put::<cl_uint>(1),
        CL_DEVICE_SINGLE_FP_CONFIG => out.put(FLOAT_CONFIG | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        CL_DEVICE_DOUBLE_FP_CONFIG | CL_DEVICE_HALF_FP_CONFIG => out.put(FLOAT_CONFIG),
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT | CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => {
            out.put(FLOAT_ATOMIC_ARITHMETIC)
        }
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => out.put(FLOAT_ATOMIC_ARITHMETIC | FLOAT_ATOMIC_LOAD_STORE),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => out.put::<cl_bitfield>(
            CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED,
        ),
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => out.put_all(&[CL_FALSE; 6]),
        _ => return Err(out),
    })
}

fn partitioning(device: &Device, name: cl_device_info, out: InfoOut) -> Result<ApiResult<Answered>, InfoOut> {
    let (origin, can_split) = (device.origin.as_ref(), device.compute_units > 1);
    Ok(match name {
        CL_DEVICE_REFERENCE_COUNT => out.put::<cl_uint>(origin.map_or(1, |_| device.app_refs())),
        CL_DEVICE_PARENT_DEVICE => out.put(origin.map_or(Id::NULL, |origin| id_of(&origin.parent))),
        CL_DEVICE_PARTITION_TYPE => out.put_all::<isize>(origin.map_or(&[0], |origin| &origin.properties)),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => out.put(if can_split { device.compute_units as cl_uint } else { 0 }),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => out.put::<cl_device_affinity_domain>(affinity_domains(device)),
        CL_DEVICE_PARTITION_PROPERTIES if !can_split => out.put::<cl_device_partition_property>(0),
        CL_DEVICE_PARTITION_PROPERTIES => {
            let ways =
                [CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS, CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN];
            out.put_all(if affinity_domains(device) == 0 { &ways[..2] } else { &ways })
        }
        _ => return Err(out),
    })
}

/// Pipes and queues on the device.
fn on_device(_device: &Device, name: cl_device_info, out: InfoOut) -> Result<ApiResult<Answered>, InfoOut> {
    Ok(match name {
        CL_DEVICE_PIPE_SUPPORT => out.put_bool(true),
        CL_DEVICE_MAX_PIPE_ARGS | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => out.put::<cl_uint>(ARGUMENTS_OF_A_KIND),
        CL_DEVICE_PIPE_MAX_PACKET_SIZE => out.put::<cl_uint>(crate::pipe::MAX_PACKET_BYTES),
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => {
            out.put::<cl_uint>(DEVICE_QUEUE_BYTES)
        }
        CL_DEVICE_MAX_ON_DEVICE_QUEUES => out.put::<cl_uint>(DEVICE_QUEUES),
        CL_DEVICE_MAX_ON_DEVICE_EVENTS => out.put::<cl_uint>(DEVICE_EVENTS),
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => out.put::<cl_bitfield>(HOST_QUEUE_FLAGS),
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => {
            out.put::<cl_bitfield>(CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT)
        }
        _ => return Err(out),
    })
}

/// Answers with an array of pointers to strings.
fn put_strings(out: InfoOut, strings: &[&'static std::ffi::CStr]) -> ApiResult<Answered> {
    out.put_all(&strings.iter().map(|string| string.as_ptr()).collect::<Vec<_>>())
}
