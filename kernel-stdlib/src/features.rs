//! What the device supports. The predefined macros and the device queries both come from these lists.

/// Major, minor and patch numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

/// An extension or a feature.
#[derive(Clone, Copy, Debug)]
pub struct Named {
    pub name: &'static str,
    pub version: Version,
}

/// The version of OpenCL that the device reports.
pub const DEVICE_VERSION: Version = Version(3, 1, 0);

/// How many work-items a full sub-group has.
pub const SUB_GROUP_SIZE: u32 = 16;

/// The versions of OpenCL C that `-cl-std` accepts, oldest first.
pub const LANGUAGE_VERSIONS: &[Version] =
    &[Version(1, 0, 0), Version(1, 1, 0), Version(1, 2, 0), Version(2, 0, 0), Version(3, 0, 0), Version(3, 1, 0)];

/// The device's extensions. Each is also a macro in every version of OpenCL C.
pub const EXTENSIONS: &[Named] = &[
    extension("cl_khr_3d_image_writes"),
    extension("cl_khr_byte_addressable_store"),
    Named { name: "cl_khr_command_buffer", version: Version(0, 9, 8) },
    Named { name: "cl_khr_command_buffer_mutable_dispatch", version: Version(0, 9, 5) },
    extension("cl_khr_create_command_queue"),
    extension("cl_khr_depth_images"),
    extension("cl_khr_device_uuid"),
    extension("cl_khr_expect_assume"),
    extension("cl_khr_extended_async_copies"),
    extension("cl_khr_extended_bit_ops"),
    extension("cl_khr_fp16"),
    extension("cl_khr_fp64"),
    extension("cl_khr_global_int32_base_atomics"),
    extension("cl_khr_global_int32_extended_atomics"),
    Named { name: "cl_khr_icd", version: Version(2, 0, 1) },
    extension("cl_khr_il_program"),
    extension("cl_khr_image2d_from_buffer"),
    extension("cl_khr_int64_base_atomics"),
    extension("cl_khr_int64_extended_atomics"),
    Named { name: "cl_khr_integer_dot_product", version: Version(2, 0, 0) },
    extension("cl_khr_kernel_clock"),
    extension("cl_khr_local_int32_base_atomics"),
    extension("cl_khr_local_int32_extended_atomics"),
    extension("cl_khr_mipmap_image"),
    extension("cl_khr_mipmap_image_writes"),
    extension("cl_khr_spirv_linkonce_odr"),
    extension("cl_khr_spirv_no_integer_wrap_decoration"),
    extension("cl_khr_spirv_queries"),
    extension("cl_khr_srgb_image_writes"),
    extension("cl_khr_subgroup_ballot"),
    extension("cl_khr_subgroup_clustered_reduce"),
    extension("cl_khr_subgroup_extended_types"),
    extension("cl_khr_subgroup_non_uniform_arithmetic"),
    extension("cl_khr_subgroup_non_uniform_vote"),
    extension("cl_khr_subgroup_rotate"),
    extension("cl_khr_subgroup_shuffle"),
    extension("cl_khr_subgroup_shuffle_relative"),
    extension("cl_khr_suggested_local_work_size"),
    Named { name: "cl_ext_buffer_device_address", version: Version(1, 0, 2) },
    extension("cl_ext_float_atomics"),
    extension("cl_ext_image_from_buffer"),
    Named { name: "cl_ext_image_requirements_info", version: Version(0, 5, 0) },
    extension("cl_intel_required_subgroup_size"),
    Named { name: "cl_intel_unified_shared_memory", version: Version(1, 1, 0) },
];

/// The optional features of OpenCL C. Each is also a macro from OpenCL C 2.0 on.
pub const FEATURES: &[Named] = &[
    feature("__opencl_c_3d_image_writes"),
    feature("__opencl_c_atomic_order_acq_rel"),
    feature("__opencl_c_atomic_order_seq_cst"),
    feature("__opencl_c_atomic_scope_all_devices"),
    feature("__opencl_c_atomic_scope_device"),
    feature("__opencl_c_device_enqueue"),
    feature("__opencl_c_ext_fp16_global_atomic_add"),
    feature("__opencl_c_ext_fp16_global_atomic_load_store"),
    feature("__opencl_c_ext_fp16_global_atomic_min_max"),
    feature("__opencl_c_ext_fp16_local_atomic_add"),
    feature("__opencl_c_ext_fp16_local_atomic_load_store"),
    feature("__opencl_c_ext_fp16_local_atomic_min_max"),
    feature("__opencl_c_ext_fp32_global_atomic_add"),
    feature("__opencl_c_ext_fp32_global_atomic_min_max"),
    feature("__opencl_c_ext_fp32_local_atomic_add"),
    feature("__opencl_c_ext_fp32_local_atomic_min_max"),
    feature("__opencl_c_ext_fp64_global_atomic_add"),
    feature("__opencl_c_ext_fp64_global_atomic_min_max"),
    feature("__opencl_c_ext_fp64_local_atomic_add"),
    feature("__opencl_c_ext_fp64_local_atomic_min_max"),
    feature("__opencl_c_fp64"),
    feature("__opencl_c_generic_address_space"),
    feature("__opencl_c_images"),
    feature("__opencl_c_int64"),
    feature("__opencl_c_integer_dot_product_input_4x8bit"),
    feature("__opencl_c_integer_dot_product_input_4x8bit_packed"),
    feature("__opencl_c_kernel_clock_scope_device"),
    feature("__opencl_c_kernel_clock_scope_sub_group"),
    feature("__opencl_c_kernel_clock_scope_work_group"),
    feature("__opencl_c_pipes"),
    feature("__opencl_c_program_scope_global_variables"),
    feature("__opencl_c_read_write_images"),
    feature("__opencl_c_subgroups"),
    feature("__opencl_c_work_group_collective_functions"),
];

const fn extension(name: &'static str) -> Named {
    Named { name, version: Version(1, 0, 0) }
}

const fn feature(name: &'static str) -> Named {
    Named { name, version: Version(3, 0, 0) }
}
