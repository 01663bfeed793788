//! The checked program: a tree in an arena, with every name resolved, every expression typed and every conversion
//! spelled out.

use std::cell::Cell;
use std::ops::Range;

use jetcl_ir::{self as ir, Inlining, Space};
use jetcl_preprocess::{Span, Symbol};

use crate::types::{Signature, Type};

pub type ExprRef<'a> = &'a Expr<'a>;

pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    /// For an lvalue it includes the object's qualifiers and address space.
    pub ty: Type<'a>,
    pub span: Span,
    pub depth: u16,
    /// Roughly how many operations it takes, or [`Expr::UNSAFE`].
    pub cost: u8,
    /// Whether it is made of constants alone.
    pub is_foldable: bool,
}

impl Expr<'_> {
    /// The cost of what may fault, has an effect or is slow, and so must not run unless the program says so.
    pub const UNSAFE: u8 = u8::MAX;
}

/// An lvalue that stands where a value is needed is read.
#[derive(Clone, Copy)]
pub enum ExprKind<'a> {
    /// A scalar, a pointer or a handle, as its register holds it.
    Constant(u64),
    Variable(&'a Variable<'a>),
    /// An unnamed variable, which is initialised each time the expression is evaluated.
    Literal(&'a Variable<'a>),
    /// Only ever called.
    Callee(Callee<'a>),
    Deref(ExprRef<'a>),
    AddressOf(ExprRef<'a>),
    /// The part of a record at this offset.
    Member(ExprRef<'a>, u64),
    /// An element of an array or a vector, at a `long` index.
    Index(ExprRef<'a>, ExprRef<'a>),
    Swizzle(ExprRef<'a>, &'a [u8]),
    /// Converts as a cast does, which includes widening a scalar to a vector.
    Convert(ExprRef<'a>),
    Reinterpret(ExprRef<'a>),
    /// The components of these scalars and vectors, and then zeros.
    Vector(&'a [ExprRef<'a>]),
    Negate(ExprRef<'a>),
    Complement(ExprRef<'a>),
    /// Both operands have the result's type.
    Arithmetic(Arithmetic, ExprRef<'a>, ExprRef<'a>),
    /// Both operands have one type.
    Compare(Comparison, ExprRef<'a>, ExprRef<'a>),
    /// The operands of these three are scalars.
    Not(ExprRef<'a>),
    And(ExprRef<'a>, ExprRef<'a>),
    Or(ExprRef<'a>, ExprRef<'a>),
    /// A pointer, a `long` index and the bytes that it counts in.
    Offset(ExprRef<'a>, ExprRef<'a>, i64),
    /// A vector condition selects by the top bit of each component.
    Conditional(ExprRef<'a>, ExprRef<'a>, ExprRef<'a>),
    Comma(ExprRef<'a>, ExprRef<'a>),
    Assign(ExprRef<'a>, ExprRef<'a>),
    /// Stores a value that is computed from `Current`.
    Update {
        target: ExprRef<'a>,
        value: ExprRef<'a>,
        yields_old: bool,
    },
    /// The value of the innermost `Update`'s target.
    Current,
    /// With more than one lane, an elementwise built-in is called for each.
    Call {
        function: &'a Function<'a>,
        args: &'a [ExprRef<'a>],
        lanes: u8,
    },
    Intrinsic(&'a ir::Op, &'a [ExprRef<'a>]),
    /// The format, then the arguments after their promotions.
    Printf(&'a [ExprRef<'a>]),
    /// GNU C's `({ statements; value; })`.
    Statements(&'a [Stmt<'a>], Option<ExprRef<'a>>),
}

#[derive(Clone, Copy)]
pub enum Callee<'a> {
    /// A function's overloads, and the width that its name asks for, if any.
    Overloads(&'a [&'a Function<'a>], Option<u8>),
    /// One that the checker knows by name.
    Special(Symbol),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    /// A product that may be fused with a sum that uses it.
    FusibleMul,
    Div,
    Rem,
    Shl,
    Shr,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

pub struct Variable<'a> {
    /// Unique among the unit's variables and functions.
    pub id: u32,
    pub name: Symbol,
    pub span: Span,
    /// Its address space is always present. Unless that is `Private`, the variable is one of the module's.
    pub ty: Cell<Type<'a>>,
    pub align: Cell<u32>,
    /// How many functions and blocks enclose it.
    pub nesting: u32,
    pub linkage: Cell<ir::Linkage>,
    /// Replaces the name in the module.
    pub symbol: Cell<Option<Symbol>>,
    /// For a private variable.
    pub initializer: Cell<Option<Initializer<'a>>>,
    /// For any other.
    pub data: Cell<Option<StaticData<'a>>>,
    /// The components of one that cannot change and starts as a constant.
    pub value: Cell<Option<&'a [u64]>>,
    pub is_assigned: Cell<bool>,
    pub has_address_taken: Cell<bool>,
    /// Whether a subscript that is not constant is applied to it.
    pub is_indexed: Cell<bool>,
}

impl Variable<'_> {
    pub fn space(&self) -> Space {
        self.ty.get().space.unwrap_or(Space::Private)
    }

    pub fn keeps_first_value(&self) -> bool {
        !self.is_assigned.get() && !self.has_address_taken.get() && !self.ty.get().is_volatile()
    }
}

#[derive(Clone, Copy)]
pub struct Initializer<'a> {
    /// Values and their offsets, in the order that they are stored.
    pub parts: &'a [(u64, ExprRef<'a>)],
    /// Whether the object must be zeroed first.
    pub is_partial: bool,
}

#[derive(Clone, Copy, Default)]
pub struct StaticData<'a> {
    /// The rest are zero.
    pub bytes: &'a [u8],
    /// At each offset, a variable's address plus some bytes.
    pub addresses: &'a [(u64, &'a Variable<'a>, i64)],
}

pub struct Function<'a> {
    pub id: u32,
    pub name: Symbol,
    pub span: Span,
    pub signature: Cell<&'a Signature<'a>>,
    pub traits: Cell<Traits<'a>>,
    pub is_built_in: bool,
    /// Where a built-in's body is in the library's text, until it is queued to be parsed.
    pub unparsed_body: Cell<Option<(usize, usize)>>,
    pub body: Cell<Option<&'a Body<'a>>>,
}

/// What a function's declarations say of it, beyond its type.
#[derive(Clone, Copy, Default)]
pub struct Traits<'a> {
    pub is_kernel: bool,
    pub is_static: bool,
    /// Some declaration says `inline`.
    pub is_inline: bool,
    /// Some declaration is `extern` or not `inline`, so other units may call it.
    pub is_external: bool,
    pub is_overloadable: bool,
    /// Another unit's definition replaces it.
    pub is_weak: bool,
    /// Replaces the name in the module.
    pub symbol: Option<Symbol>,
    pub inlining: Option<Inlining>,
    pub widths: Widths,
    pub required_group_size: Option<[u32; 3]>,
    /// What `CL_KERNEL_ATTRIBUTES` reports.
    pub kernel_attributes: &'a str,
}

/// Which vector widths a built-in that is declared for scalars serves.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Widths {
    #[default]
    AsDeclared,
    All,
    VectorsOnly,
}

pub struct Body<'a> {
    pub params: &'a [&'a Variable<'a>],
    /// For a block, the variables around it that it uses, and the type of its value, which has a field for each.
    pub captures: Option<(&'a [&'a Variable<'a>], Type<'a>)>,
    pub statement: Stmt<'a>,
    pub label_count: u32,
    /// The target of each `Goto`, in source order.
    pub jumps: &'a [LabelId],
}

/// A named label, a case, or where `break` or `continue` goes.
pub type LabelId = u32;

#[derive(Clone)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    pub span: Span,
    /// Whether control can enter it other than at its start.
    pub has_label: bool,
    /// Which of the body's jumps it holds.
    pub jumps: Range<u32>,
}

#[derive(Clone, Copy)]
pub enum StmtKind<'a> {
    Expr(ExprRef<'a>),
    Declare(&'a Variable<'a>),
    Compound(&'a [Stmt<'a>]),
    If(ExprRef<'a>, &'a Stmt<'a>, Option<&'a Stmt<'a>>),
    Loop(&'a Loop<'a>),
    Switch(&'a Switch<'a>),
    Label(LabelId),
    Goto(LabelId),
    Return(Option<ExprRef<'a>>),
}

/// Runs its three parts again and again. The test is an `If` that jumps to `exit`, in `before` or in `after`.
pub struct Loop<'a> {
    pub before: Option<Stmt<'a>>,
    pub body: Stmt<'a>,
    pub after: Option<Stmt<'a>>,
    /// Stands between `body` and `after`.
    pub next: LabelId,
    pub exit: LabelId,
}

pub struct Switch<'a> {
    pub value: ExprRef<'a>,
    /// In order of value.
    pub cases: &'a [Case],
    /// `exit` if there is no default.
    pub default: LabelId,
    pub body: &'a [Stmt<'a>],
    pub exit: LabelId,
}

/// The values from `low` to `high`.
#[derive(Clone, Copy)]
pub struct Case {
    pub low: i128,
    pub high: i128,
    pub label: LabelId,
    pub span: Span,
}
