//! Compiles SPIR-V, by translating it to OpenCL C for the front end.
//!
//! So a module gets the same type checking, layout, calling convention, built-ins and structuring as source does, and
//! links with source programs. A value is a variable, a basic block is a label, integers are unsigned, pointers point
//! to `char`, and images and other handles are `ulong`; each instruction casts its operands to what it needs.

mod declarations;
mod extended;
mod function;
mod group;
mod memory;
mod objects;
mod operations;
mod reader;
mod translator;
mod types;

use std::ffi::CStr;

use jetcl_frontend::{Options, Outcome};
use jetcl_stdlib::Version;
pub use reader::Module;

/// The versions of SPIR-V that are accepted, oldest first.
pub const VERSIONS: &[Version] = &[
    Version(1, 0, 0),
    Version(1, 1, 0),
    Version(1, 2, 0),
    Version(1, 3, 0),
    Version(1, 4, 0),
    Version(1, 5, 0),
    Version(1, 6, 0),
];

pub const INSTRUCTION_SETS: &[&CStr] = &[c"OpenCL.std"];

pub const EXTENSIONS: &[&CStr] = &[
    c"SPV_EXT_shader_atomic_float16_add",
    c"SPV_EXT_shader_atomic_float_add",
    c"SPV_EXT_shader_atomic_float_min_max",
    c"SPV_KHR_bit_instructions",
    c"SPV_KHR_expect_assume",
    c"SPV_KHR_integer_dot_product",
    c"SPV_KHR_linkonce_odr",
    c"SPV_KHR_no_integer_wrap_decoration",
    c"SPV_KHR_shader_clock",
    c"SPV_KHR_subgroup_rotate",
];

pub const CAPABILITIES: &[rspirv::spirv::Capability] = {
    use rspirv::spirv::Capability::*;
    &[
        Addresses,
        AtomicFloat16AddEXT,
        AtomicFloat16MinMaxEXT,
        AtomicFloat32AddEXT,
        AtomicFloat32MinMaxEXT,
        AtomicFloat64AddEXT,
        AtomicFloat64MinMaxEXT,
        BitInstructions,
        DeviceEnqueue,
        DotProduct,
        DotProductInput4x8Bit,
        DotProductInput4x8BitPacked,
        ExpectAssumeKHR,
        Float16,
        Float16Buffer,
        Float64,
        GenericPointer,
        GroupNonUniform,
        GroupNonUniformArithmetic,
        GroupNonUniformBallot,
        GroupNonUniformClustered,
        GroupNonUniformRotateKHR,
        GroupNonUniformShuffle,
        GroupNonUniformShuffleRelative,
        GroupNonUniformVote,
        Groups,
        Image1D,
        ImageBasic,
        ImageBuffer,
        ImageMipmap,
        ImageReadWrite,
        Int16,
        Int64,
        Int64Atomics,
        Int8,
        Kernel,
        Linkage,
        LiteralSampler,
        Pipes,
        Sampled1D,
        SampledBuffer,
        ShaderClockKHR,
        SubgroupDispatch,
        UniformDecoration,
        Vector16,
    ]
};

/// Why a module cannot be read or translated, and where.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// Compiles a module. `constants` are the id and bytes of each specialisation constant that is set.
pub fn compile(module: &Module, constants: &[(u32, Vec<u8>)], options: &Options) -> Outcome {
    let options = Options {
        language: Some(Version(3, 0, 0)),
        uniform_work_group_size: options.uniform_work_group_size,
        whole_program: options.whole_program,
        is_translated: true,
        no_warnings: true,
        ..Options::default()
    };
    match translator::translate(module, constants) {
        Ok(source) => jetcl_frontend::compile(source.as_bytes(), &options, &[]),
        Err(error) => Outcome { log: format!("error: {error}\n"), unit: None },
    }
}
