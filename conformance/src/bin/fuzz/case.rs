//! A generated kernel as a tree, with the launches to try it on.

#[derive(Clone)]
pub struct Case {
    /// The first [`PARAMETERS`] are the kernel's `int` arguments. The others start as zero.
    pub variables: Vec<Type>,
    /// The `long` variables that are written as pointers, each with the array that it is an index into.
    pub pointers: Vec<(usize, usize)>,
    pub arrays: Vec<Array>,
    pub body: Vec<Statement>,
    /// Each starts from the memory that the one before left.
    pub launches: Vec<Launch>,
    /// The global buffers are too large for 32-bit offsets. Only their start is used.
    pub has_huge_buffers: bool,
    /// Decides what the buffers hold at first.
    pub seed: u64,
}

/// A width and a height close to the global size, three small numbers, and any number.
pub const PARAMETERS: usize = 6;

#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    pub dimensions: usize,
    pub global: [u64; 3],
    pub local: Option<[u64; 3]>,
    pub offset: [u64; 3],
    pub parameters: [i32; PARAMETERS],
    /// An array that is given the buffer of another.
    pub alias: Option<(usize, usize)>,
    /// How often it is run from the same memory, which takes the driver through its variants.
    pub runs: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Float,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub scalar: Scalar,
    /// From 1 to 4.
    pub lanes: usize,
}

/// An array is as long as its highest index needs.
#[derive(Clone, Copy)]
pub struct Array {
    pub element: Scalar,
    pub space: Space,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Global,
    Constant,
    Local,
    LocalArgument,
    Private,
    /// A `constant` variable of the program.
    Table,
}

#[derive(Clone)]
pub struct Expression {
    pub ty: Type,
    pub operator: Operator,
    pub operands: Vec<Expression>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Constant(u64),
    Variable(usize),
    Query(Query, usize),
    /// `[index]`
    Element(usize, Form),
    /// `[index, condition]`: an element of the first array or of the second, through one pointer.
    EitherElement(usize, usize),
    /// A C operator, on operands that promotion leaves as they are. `&&`, `||` and `?` skip what C skips.
    Infix(&'static str),
    Prefix(&'static str),
    Function(&'static str),
    Convert,
    Saturate,
    Compose,
    Swizzle([usize; 4]),
}

/// How an access is spelled, and which elements its index means.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Subscript,
    /// Through a pointer to vectors, of 2 or 4.
    Vector,
    /// By `vload` or `vstore`, from the element at the index.
    Unaligned,
    /// One field of a struct with three.
    Field(usize),
    /// One byte of an integer element.
    Byte,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Query {
    GlobalId,
    GlobalSize,
    GlobalOffset,
    GlobalLinearId,
    LocalId,
    LocalSize,
    LocalLinearId,
    GroupId,
    NumGroups,
    SubGroupLocalId,
}

#[derive(Clone)]
pub struct Statement {
    pub kind: Kind,
    pub expressions: Vec<Expression>,
    pub blocks: Vec<Vec<Statement>>,
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    /// `[place, value]`
    Assign,
    /// `[element, value]`, and perhaps a variable for the old value.
    Atomic(&'static str),
    /// `[variable, value]`
    Collective(Scope, Collective),
    Barrier,
    /// `[condition]`, with two blocks.
    If,
    /// `[variable, first, condition, next]`
    For,
    /// `[condition]`
    DoWhile,
    /// `[selector]`: block `i` is case `i`, but the last is the default. Each falls through.
    Switch,
    /// `[fuel variable, conditions..]`: each block uses up fuel, then goes to one of two by its condition. The number
    /// of blocks stands for the end.
    Graph(Vec<[usize; 2]>),
    /// `[variable]`: a function that takes every variable by value and every array by pointer.
    Call {
        is_inlined: bool,
    },
    Break,
    Continue,
    /// `[value]`, which a kernel ignores.
    Return,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    WorkGroup,
    SubGroup,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Collective {
    Sum,
    Greatest,
    InclusiveSum,
    ExclusiveSum,
    Any,
    /// The value of the first work-item.
    Broadcast,
    /// The value of the work-item this much further on in the sub-group, going round.
    Rotate(usize),
}

impl Scalar {
    pub const ALL: [Scalar; 10] = {
        use Scalar::*;
        [Char, Uchar, Short, Ushort, Int, Uint, Long, Ulong, Float, Double]
    };

    pub fn bytes(self) -> usize {
        [1, 1, 2, 2, 4, 4, 8, 8, 4, 8][self as usize]
    }

    pub fn is_float(self) -> bool {
        matches!(self, Scalar::Float | Scalar::Double)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Scalar::Char | Scalar::Short | Scalar::Int | Scalar::Long)
    }

    pub fn times(self, lanes: usize) -> Type {
        Type { scalar: self, lanes }
    }
}

impl Type {
    pub const INT: Type = Type { scalar: Scalar::Int, lanes: 1 };
    pub const UINT: Type = Type { scalar: Scalar::Uint, lanes: 1 };
    pub const SIZE: Type = Type { scalar: Scalar::Ulong, lanes: 1 };
}

impl Kind {
    /// Whether an expression is written to, so that it has to stay a place.
    pub fn writes(&self, expression: usize) -> bool {
        match self {
            Kind::Atomic(_) => expression != 1,
            Kind::Assign | Kind::Collective(..) | Kind::For | Kind::Graph(_) | Kind::Call { .. } => expression == 0,
            _ => false,
        }
    }
}

impl Launch {
    /// The array whose memory an array's name stands for.
    pub fn buffer_of(&self, array: usize) -> usize {
        self.alias.filter(|alias| alias.0 == array).map_or(array, |alias| alias.1)
    }
}

impl Space {
    pub fn is_buffer(self) -> bool {
        matches!(self, Space::Global | Space::Constant)
    }
}

impl Expression {
    pub fn new(ty: Type, operator: Operator, operands: impl Into<Vec<Expression>>) -> Expression {
        Expression { ty, operator, operands: operands.into() }
    }
}

impl Statement {
    pub fn new(
        kind: Kind,
        expressions: impl Into<Vec<Expression>>,
        blocks: impl Into<Vec<Vec<Statement>>>,
    ) -> Statement {
        Statement { kind, expressions: expressions.into(), blocks: blocks.into() }
    }
}
