//! OpenCL C's types and their layout.

use std::cell::Cell;

use jetcl_ir::{self as ir, AccessQualifier, ImageKind, Space};
use jetcl_preprocess::{Span, Symbol, sym};
use smallvec::SmallVec;

use crate::ast::Function;

/// In order of conversion rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scalar {
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

#[derive(Clone, Copy)]
pub struct Type<'a> {
    pub kind: Kind<'a>,
    /// An array has those of its elements, and likewise their space.
    pub qualifiers: Qualifiers,
    /// Always present in what a pointer points to.
    pub space: Option<Space>,
    /// The logarithm of an alignment that a `typedef` asked for, plus one.
    pub aligned: u8,
    /// The `typedef` or `enum` that it was spelled by, or the empty symbol.
    pub name: Symbol,
}

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    /// The type of whatever has been reported as wrong. It raises no further errors.
    Error,
    Void,
    /// A scalar has one lane.
    Number(Scalar, u8),
    Pointer(&'a Type<'a>),
    Array(&'a Array<'a>),
    Record(&'a Record<'a>),
    Function(&'a Signature<'a>),
    Block(&'a Block<'a>),
    Atomic(Scalar),
    Image(ImageKind, AccessQualifier),
    Pipe(&'a Type<'a>, AccessQualifier),
    Opaque(Opaque),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opaque {
    Sampler,
    Event,
    DeviceEvent,
    Queue,
    ReserveId,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Qualifiers(u8);

pub struct Array<'a> {
    pub element: Type<'a>,
    pub length: Option<u64>,
    /// Zero while the length is unknown.
    pub size: u64,
}

pub struct Record<'a> {
    pub tag: Symbol,
    pub is_union: bool,
    /// Absent until the closing brace.
    pub layout: Cell<Option<&'a Layout<'a>>>,
}

pub struct Layout<'a> {
    pub fields: &'a [Field<'a>],
    pub size: u64,
    pub align: u32,
    pub leaves: Option<&'a [Leaf]>,
    /// How deeply records are nested in it.
    pub depth: u32,
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    /// Empty for an anonymous struct or union.
    pub name: Symbol,
    pub ty: Type<'a>,
    pub offset: u64,
}

pub struct Signature<'a> {
    pub result: Type<'a>,
    pub params: &'a [Param<'a>],
    pub is_variadic: bool,
}

#[derive(Clone, Copy)]
pub struct Param<'a> {
    pub name: Symbol,
    pub ty: Type<'a>,
    pub span: Span,
}

/// A block variable can hold only the literal that it starts with, so it takes that literal's type, which names the
/// code. The value is a record of the captured variables.
pub struct Block<'a> {
    pub signature: &'a Signature<'a>,
    pub literal: Option<(&'a Function<'a>, &'a Layout<'a>)>,
}

/// One of the scalars that a value is split into.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub offset: u32,
    pub scalar: Scalar,
}

pub type Leaves = SmallVec<[Leaf; 16]>;

/// A type with more scalars than this stays in memory.
pub const MOST_LEAVES: usize = 64;

impl Scalar {
    pub const ALL: [Scalar; 12] = {
        use Scalar::*;
        [Bool, Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double]
    };

    pub fn name(self) -> &'static str {
        ["bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"]
            [self as usize]
    }

    pub fn size(self) -> u8 {
        [1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8][self as usize]
    }

    pub fn integer(size: u8, is_signed: bool) -> Scalar {
        Scalar::ALL[2 * size.ilog2() as usize + if is_signed { 1 } else { 2 }]
    }

    pub fn is_float(self) -> bool {
        self >= Scalar::Half
    }

    /// Whether it is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Scalar::Char | Scalar::Short | Scalar::Int | Scalar::Long)
    }

    pub fn promoted(self) -> Scalar {
        self.max(Scalar::Int)
    }

    /// The type of the IR value that holds it.
    pub fn register(self) -> ir::Type {
        match self {
            Scalar::Long | Scalar::ULong => ir::Type::I64,
            Scalar::Float => ir::Type::F32,
            Scalar::Double => ir::Type::F64,
            _ => ir::Type::I32,
        }
    }

    /// The number that an integer's register holds.
    pub fn value(self, bits: u64) -> i128 {
        if self.is_signed() { self.register().signed(bits).into() } else { bits.into() }
    }
}

impl Qualifiers {
    pub const NONE: Qualifiers = Qualifiers(0);
    pub const CONST: Qualifiers = Qualifiers(1);
    pub const VOLATILE: Qualifiers = Qualifiers(2);
    pub const RESTRICT: Qualifiers = Qualifiers(4);

    pub fn with(self, other: Qualifiers) -> Qualifiers {
        Qualifiers(self.0 | other.0)
    }

    pub fn contains(self, other: Qualifiers) -> bool {
        self.with(other) == self
    }
}

impl<'a> Type<'a> {
    pub const ERROR: Type<'a> = Type::new(Kind::Error);
    pub const VOID: Type<'a> = Type::new(Kind::Void);
    pub const INT: Type<'a> = Type::number(Scalar::Int, 1);
    pub const UINT: Type<'a> = Type::number(Scalar::UInt, 1);
    pub const LONG: Type<'a> = Type::number(Scalar::Long, 1);
    pub const ULONG: Type<'a> = Type::number(Scalar::ULong, 1);

    pub const fn new(kind: Kind<'a>) -> Type<'a> {
        Type { kind, qualifiers: Qualifiers::NONE, space: None, aligned: 0, name: sym::EMPTY }
    }

    pub const fn number(scalar: Scalar, lanes: u8) -> Type<'a> {
        Type::new(Kind::Number(scalar, lanes))
    }

    pub fn unqualified(self) -> Type<'a> {
        Type { qualifiers: Qualifiers::NONE, space: None, ..self }
    }

    /// This type as a part of an object of another.
    pub fn inside(self, whole: Type<'a>) -> Type<'a> {
        Type { qualifiers: self.qualifiers.with(whole.qualifiers), space: whole.space, ..self }
    }

    pub fn is_const(self) -> bool {
        self.qualifiers.contains(Qualifiers::CONST)
    }

    pub fn is_volatile(self) -> bool {
        self.qualifiers.contains(Qualifiers::VOLATILE)
    }

    pub fn is_error(self) -> bool {
        matches!(self.kind, Kind::Error)
    }

    pub fn is_void(self) -> bool {
        matches!(self.kind, Kind::Void)
    }

    pub fn is_array(self) -> bool {
        matches!(self.kind, Kind::Array(_))
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.kind, Kind::Array(_) | Kind::Record(_) | Kind::Block(_))
    }

    pub fn is_vector(self) -> bool {
        self.lanes() > 1
    }

    pub fn is_integer(self) -> bool {
        matches!(self.kind, Kind::Number(scalar, 1) if !scalar.is_float())
    }

    pub fn as_number(self) -> Option<(Scalar, u8)> {
        if let Kind::Number(scalar, lanes) = self.kind { Some((scalar, lanes)) } else { None }
    }

    pub fn pointee(self) -> Option<Type<'a>> {
        if let Kind::Pointer(pointee) = self.kind { Some(*pointee) } else { None }
    }

    pub fn lanes(self) -> u8 {
        self.as_number().map_or(1, |(_, lanes)| lanes)
    }

    /// What each component is held as. Pointers and handles are integers.
    pub fn scalar(self) -> Scalar {
        match self.kind {
            Kind::Number(scalar, _) | Kind::Atomic(scalar) => scalar,
            Kind::Opaque(Opaque::Sampler) => Scalar::UInt,
            _ => Scalar::ULong,
        }
    }

    pub fn layout(self) -> Option<&'a Layout<'a>> {
        match self.kind {
            Kind::Record(record) => record.layout.get(),
            Kind::Block(block) => block.literal.map(|(_, captures)| captures),
            _ => None,
        }
    }

    pub fn is_complete(self) -> bool {
        match self.kind {
            Kind::Void | Kind::Function(_) => false,
            Kind::Array(array) => array.length.is_some(),
            Kind::Record(record) => record.layout.get().is_some(),
            _ => true,
        }
    }

    /// `void` counts as one byte, as in GNU C.
    pub fn size(self) -> u64 {
        match self.kind {
            Kind::Error | Kind::Void | Kind::Function(_) => 1,
            Kind::Array(array) => array.size,
            Kind::Record(_) | Kind::Block(_) => self.layout().map_or(0, |layout| layout.size),
            _ => u64::from(self.scalar().size()) * u64::from(self.lanes().next_power_of_two()),
        }
    }

    pub fn align(self) -> u32 {
        match self.kind {
            _ if self.aligned != 0 => 1 << (self.aligned - 1),
            Kind::Array(array) => array.element.align(),
            Kind::Record(_) | Kind::Block(_) => self.layout().map_or(1, |layout| layout.align),
            _ => self.size() as u32,
        }
    }

    /// The element type of an array of any rank, or else the type itself.
    pub fn innermost(self) -> Type<'a> {
        if let Kind::Array(array) = self.kind { array.element.innermost() } else { self }
    }

    /// The scalars of a value, unless there are too many.
    pub fn leaves(self) -> Option<Leaves> {
        let repeated = |scalar: Scalar, count| {
            (0..count).map(|index| Leaf { offset: index * u32::from(scalar.size()), scalar }).collect()
        };
        match self.kind {
            Kind::Error | Kind::Void | Kind::Function(_) => Some(Leaves::new()),
            Kind::Record(_) | Kind::Block(_) => self.layout()?.leaves.map(Leaves::from_slice),
            Kind::Array(Array { size: 0, .. }) => Some(Leaves::new()),
            Kind::Array(array) => {
                let (element, stride) = (array.element.leaves()?, array.element.size());
                let fits = array.length?.checked_mul(element.len().max(1) as u64)? <= MOST_LEAVES as u64;
                let starts = (0..u32::try_from(array.size).ok().filter(|_| fits)?).step_by(stride as usize);
                Some(starts.flat_map(|start| element.iter().map(move |leaf| leaf.moved(start))).collect())
            }
            _ => Some(repeated(self.scalar(), self.lanes().into())),
        }
    }

    /// Whether two types are compatible, their own qualifiers aside.
    pub fn matches(self, other: Type<'a>) -> bool {
        match (self.kind, other.kind) {
            (Kind::Error, _) | (_, Kind::Error) | (Kind::Void, Kind::Void) => true,
            (Kind::Number(a, a_lanes), Kind::Number(b, b_lanes)) => a == b && a_lanes == b_lanes,
            (Kind::Pointer(a), Kind::Pointer(b)) => a.qualifiers == b.qualifiers && a.space == b.space && a.matches(*b),
            (Kind::Array(a), Kind::Array(b)) => {
                a.length.zip(b.length).is_none_or(|(a, b)| a == b) && a.element.matches(b.element)
            }
            (Kind::Record(a), Kind::Record(b)) => std::ptr::eq(a, b),
            (Kind::Function(a), Kind::Function(b)) => a.matches(b),
            (Kind::Block(a), Kind::Block(b)) => a.signature.matches(b.signature),
            (Kind::Atomic(a), Kind::Atomic(b)) => a == b,
            (Kind::Image(a, a_access), Kind::Image(b, b_access)) => a == b && a_access == b_access,
            (Kind::Pipe(a, a_access), Kind::Pipe(b, b_access)) => {
                a_access == b_access && (a.is_void() || b.is_void() || a.matches(*b))
            }
            (Kind::Opaque(a), Kind::Opaque(b)) => a == b,
            _ => false,
        }
    }
}

impl<'a> Signature<'a> {
    pub fn has_params_of(&self, other: &Signature<'a>) -> bool {
        self.params.len() == other.params.len() && self.params.iter().zip(other.params).all(|(a, b)| a.ty.matches(b.ty))
    }

    pub fn matches(&self, other: &Signature<'a>) -> bool {
        std::ptr::eq(self, other) || (self.result.matches(other.result) && self.has_params_of(other))
    }
}

impl<'a> Layout<'a> {
    /// The indices that lead to a field, through any anonymous members, last first.
    pub fn path_to(&self, name: Symbol) -> Option<SmallVec<[usize; 2]>> {
        self.fields.iter().enumerate().find_map(|(index, field)| {
            let mut path = match field.name {
                sym::EMPTY => field.ty.layout()?.path_to(name)?,
                _ => (field.name == name).then(SmallVec::new)?,
            };
            path.push(index);
            Some(path)
        })
    }
}

impl Leaf {
    pub fn moved(self, bytes: u32) -> Leaf {
        Leaf { offset: self.offset + bytes, ..self }
    }
}
