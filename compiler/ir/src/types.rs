//! The types of values.

/// The type of one lane. Integers have no sign; operations do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// The type of an instruction that gives no value.
    Void,
    /// A truth value. A vector of them is a mask. It is never in memory.
    Bool,
    I32,
    I64,
    F32,
    F64,
}

/// A scalar, or a vector of 2, 4, 8 or 16 lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: u8,
}

impl Type {
    pub const VOID: Type = Type { scalar: Scalar::Void, lanes: 1 };
    pub const BOOL: Type = Type { scalar: Scalar::Bool, lanes: 1 };
    pub const I32: Type = Type { scalar: Scalar::I32, lanes: 1 };
    pub const I64: Type = Type { scalar: Scalar::I64, lanes: 1 };
    pub const F32: Type = Type { scalar: Scalar::F32, lanes: 1 };
    pub const F64: Type = Type { scalar: Scalar::F64, lanes: 1 };
    pub const MAX_LANES: usize = 16;

    pub fn with_lanes(self, lanes: u8) -> Type {
        Type { lanes, ..self }
    }

    pub fn with_scalar(self, scalar: Scalar) -> Type {
        Type { scalar, ..self }
    }

    /// The type of one lane.
    pub fn lane(self) -> Type {
        self.with_lanes(1)
    }

    /// The mask type with as many lanes.
    pub fn mask(self) -> Type {
        self.with_scalar(Scalar::Bool)
    }

    /// The integer type of the same size.
    pub fn as_int(self) -> Type {
        match self.scalar {
            Scalar::F32 => self.with_scalar(Scalar::I32),
            Scalar::F64 => self.with_scalar(Scalar::I64),
            _ => self,
        }
    }

    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub fn is_bool(self) -> bool {
        self.scalar == Scalar::Bool
    }

    pub fn is_int(self) -> bool {
        matches!(self.scalar, Scalar::I32 | Scalar::I64)
    }

    pub fn is_float(self) -> bool {
        matches!(self.scalar, Scalar::F32 | Scalar::F64)
    }

    pub fn lane_bits(self) -> u32 {
        match self.scalar {
            Scalar::Void => 0,
            Scalar::Bool => 1,
            Scalar::I32 | Scalar::F32 => 32,
            Scalar::I64 | Scalar::F64 => 64,
        }
    }

    pub fn lane_bytes(self) -> u8 {
        (self.lane_bits() / 8) as u8
    }

    /// A lane with every bit set. Constants keep the bits above it clear.
    pub fn all_ones(self) -> u64 {
        u64::MAX.checked_shr(64 - self.lane_bits()).unwrap_or(0)
    }

    /// A lane's bits, read as a signed number.
    pub fn signed(self, bits: u64) -> i64 {
        if self.lane_bits() == 32 { i64::from(bits as i32) } else { bits as i64 }
    }
}
