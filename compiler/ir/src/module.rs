//! Modules: the functions, variables and kernels of one unit or of a linked program.

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::{Function, Op, Space, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FuncId(u32);
entity_impl!(FuncId, "fn");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub functions: PrimaryMap<FuncId, Definition>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub kernels: Vec<Kernel>,
    /// The names that [`crate::Loc::file`] refers to.
    pub files: Vec<String>,
}

impl Module {
    /// Whether an operation involves other work-items, so that a function that has it must be inlined.
    pub fn is_cooperative(&self, op: Op) -> bool {
        op == Op::Barrier
            || op.is_sub_group_op()
            || matches!(op, Op::GlobalAddr(id) if self.globals[id].space == Space::Local)
    }
}

/// A function as the linker sees it.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub linkage: Linkage,
    pub inlining: Inlining,
    pub param_types: Vec<Type>,
    pub result_types: Vec<Type>,
    /// Absent for `Import` and `Host`.
    pub body: Option<Function>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Seen by its own unit only.
    Internal,
    Export,
    /// A definition that another unit's `Export` replaces, such as an `inline` one.
    Weak,
    /// Defined by another unit.
    Import,
    /// A function that the runtime supplies by name. It takes at most six integers and gives at most one.
    Host,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inlining {
    Auto,
    Always,
    /// For rare, large paths. A function that holds a barrier or a collective is inlined all the same.
    Never,
}

/// A program-scope or `static` variable, a string literal, or a `local` variable.
#[derive(Clone, Debug)]
pub struct Global {
    pub name: String,
    pub linkage: Linkage,
    pub space: Space,
    pub size: u64,
    pub align: u32,
    /// The first bytes; the rest start as zero. `local` variables have none.
    pub initial: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

/// An address in a variable's initial value.
#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: u64,
    pub target: GlobalId,
    pub addend: i64,
}

/// Starts the name of a kernel that is made from a block, which only device-side enqueue can launch.
pub const BLOCK_PREFIX: char = '^';

#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: String,
    /// A function with no parameters, which reads the arguments through `Op::Argument` and `Query::Arguments`.
    pub entry: FuncId,
    pub args: Vec<KernelArg>,
    /// The size of the argument block, which is aligned to 128 bytes.
    pub argument_bytes: u32,
    pub required_group_size: Option<[u32; 3]>,
    /// Whether the local size must divide the global size, as before OpenCL C 2.0.
    pub needs_uniform_groups: bool,
    /// What `CL_KERNEL_ATTRIBUTES` reports.
    pub attributes: String,
}

#[derive(Clone, Debug)]
pub struct KernelArg {
    pub kind: ArgKind,
    /// Where it stands in the argument block.
    pub offset: u32,
    /// Its size there: `sizeof` for a value, 8 for every other kind.
    pub size: u32,
    pub name: String,
    /// What `CL_KERNEL_ARG_TYPE_NAME` reports.
    pub type_name: String,
    pub access: Option<AccessQualifier>,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

/// What an argument is, and so what the argument block holds for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgKind {
    /// A scalar, vector or struct: its bytes.
    Value,
    /// A `global` or `constant` pointer: the address.
    Pointer(Space),
    /// A `local` pointer: the size that the application asked for. `Op::Argument` gives the address.
    Local,
    /// The address of a descriptor in `constant` memory. Its first 8 bytes say what format the image has, and are a
    /// constant in each variant. The next 8 are the address of the pixels.
    Image(ImageKind),
    /// The `CLK_*` bits of a sampler, which are a constant in each variant.
    Sampler,
    /// The address of the pipe.
    Pipe,
    /// The runtime's pointer to a device queue.
    Queue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    Image1d,
    Image1dArray,
    Image1dBuffer,
    Image2d,
    Image2dArray,
    Image2dDepth,
    Image2dArrayDepth,
    Image3d,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessQualifier {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}
