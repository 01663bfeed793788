//! SPIR-V's types, and the OpenCL C types that hold them.

use rspirv::spirv::Word;

#[derive(Clone, PartialEq)]
pub enum Type {
    Void,
    /// A scalar has one lane.
    Number(Scalar, u8),
    /// The name of an address space, and what it points to.
    Pointer(&'static str, Word),
    /// The type's own id, and its element. It is wrapped in a struct, so that it can be copied.
    Array(Word, Word),
    /// The type's own id, and its members.
    Struct(Word, Vec<Word>),
    Image(Image),
    Sampler,
    /// Held as the image and the sampler in a `ulong2`.
    SampledImage(Image),
    /// A pipe, queue, event or reservation, with its name in OpenCL C.
    Handle(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    Bool,
    /// With its size in bytes.
    Integer(u8),
    Float(u8),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Image {
    pub access: &'static str,
    pub name: &'static str,
    pub dimensions: u8,
    pub is_array: bool,
}

impl Type {
    /// The type of the variables that hold it. A vector of `bool` is one of `int`, in which true is -1.
    pub fn name(&self) -> String {
        match self {
            Type::Void => "void".to_owned(),
            Type::Number(Scalar::Bool, 1) => "bool".to_owned(),
            Type::Number(Scalar::Integer(_), _) => format!("u{}", self.signed_name()),
            Type::Number(Scalar::Float(bytes), lanes) => {
                format!("{}{}", ["half", "float", "double"][usize::from(bytes / 4)], suffix(*lanes))
            }
            Type::Number(Scalar::Bool, _) => self.signed_name(),
            Type::Pointer(space, _) => format!("{space} char *"),
            Type::Array(id, _) | Type::Struct(id, _) => format!("t{id}"),
            Type::Sampler => "uint".to_owned(),
            Type::SampledImage(_) => "ulong2".to_owned(),
            Type::Image(_) | Type::Handle(_) => "ulong".to_owned(),
        }
    }

    /// The signed integers of the same size and lanes.
    pub fn signed_name(&self) -> String {
        let bytes = match self {
            Type::Number(Scalar::Integer(bytes) | Scalar::Float(bytes), _) => *bytes,
            Type::Number(Scalar::Bool, _) => 4,
            _ => 8,
        };
        format!("{}{}", ["char", "short", "int", "long"][bytes.ilog2() as usize], suffix(self.lanes()))
    }

    /// The type that built-ins and kernel arguments know it by.
    pub fn source_name(&self) -> String {
        match self {
            Type::Image(image) | Type::SampledImage(image) => format!("{} {}", image.access, image.name),
            Type::Sampler => "sampler_t".to_owned(),
            Type::Handle(name) => (*name).to_owned(),
            _ => self.name(),
        }
    }

    pub fn lanes(&self) -> u8 {
        if let Type::Number(_, lanes) = self { *lanes } else { 1 }
    }

    /// The type of one lane.
    pub fn lane(&self) -> Type {
        if let Type::Number(scalar, _) = self { Type::Number(*scalar, 1) } else { self.clone() }
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Type::Number(Scalar::Integer(_), _))
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Type::Array(..) | Type::Struct(..))
    }

    /// Makes a value of this type from an expression that may be signed, promoted or a comparison's result.
    pub fn adopt(&self, expression: &str) -> String {
        match self {
            Type::Number(Scalar::Bool, 2..) => format!("convert_{}({expression})", self.name()),
            Type::Number(Scalar::Integer(_), 2..) => format!("as_{}({expression})", self.name()),
            Type::Number(_, 2..) | Type::Array(..) | Type::Struct(..) | Type::SampledImage(_) => {
                format!("({expression})")
            }
            _ => format!("(({})({expression}))", self.name()),
        }
    }

    /// A vector of this type, from scalars and vectors.
    pub fn vector(&self, parts: impl Iterator<Item = String>) -> String {
        let is_mask = matches!(self, Type::Number(Scalar::Bool, _));
        let parts: Vec<String> = parts.map(|part| if is_mask { format!("-(({part}) & 1)") } else { part }).collect();
        format!("(({})({}))", self.name(), parts.join(", "))
    }
}

/// What a vector's type, or a built-in for vectors, adds to its name.
pub fn suffix(lanes: u8) -> String {
    if lanes == 1 { String::new() } else { lanes.to_string() }
}
