//! The operations. Their doc comments are the IR's specification, and [`crate::eval`] is its arithmetic.

use crate::{FuncId, GlobalId, Label, LaneList, Slot};

/// Declares an enum whose variants each have a name in the text form.
macro_rules! named_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $($name::$variant => $text,)* }
            }

            pub fn from_name(name: &str) -> Option<$name> {
                match name { $($text => Some($name::$variant),)* _ => None }
            }
        }
    };
}

/// What an instruction does. Operands are listed in brackets; `mask?` may be left out, and then is all true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// These bits in every lane. Constants stand in no region and are visible everywhere.
    Const(u64),
    /// A constant vector whose lanes differ.
    ConstLanes(LaneList),
    /// A parameter of a loop, or of the function. It stands in no region.
    Param(Label),
    /// A result of a construct. It stands in no region and is visible after the construct.
    Result(Label),

    /// `[x]`, of the result's type.
    Unary(UnaryOp),
    /// `[a, b]`, both of the result's type.
    Binary(BinaryOp),
    /// `[a, b]`, of one numeric type. Gives `bool` lanes.
    Compare(CompareOp),
    /// `[x]`, with as many lanes as the result.
    Convert(ConvertOp),
    /// `[a, b, c]`: `a * b + c`, rounded once.
    Fma,
    /// `[condition, if_true, if_false]`. The condition has the result's lanes, or is one scalar for all.
    Select,
    /// `[pointer, bytes]`: an `i64` sum that points into the same object as `pointer`. Front ends use it for all
    /// pointer arithmetic, as it is how the passes tell which object an access touches.
    PtrAdd,
    /// `[pointer, index]`: `PtrAdd` of the sign-extended `i32` index times this scale. It also promises that wherever
    /// the result is accessed, the index is far from wrapping.
    PtrIndex(u32),

    /// `[x]`: a scalar in every lane.
    Splat,
    /// `[vector]`: this lane.
    Extract(u8),
    /// `[vector, x]`: the vector with this lane replaced.
    Insert(u8),
    /// `[a, b, indices]`: lane `i` is lane `indices[i] % 2n` of `a` followed by `b`, where both have `n > 1` lanes of a
    /// numeric type. `indices` is `i32` with the result's lanes, which need not be `n`, and is usually constant.
    Shuffle,
    /// `[mask]`: an `i32` with bit `i` set where lane `i` is true.
    MaskToBits,
    /// `[bits]`: the mask whose lane `i` is bit `i` of an `i32`.
    BitsToMask,

    /// `[address, mask?]`. A vector is read from consecutive elements. A lane that is off reads as zero and cannot fault.
    /// In machine-level code only vector accesses have masks, and the address is scalar. No alignment is needed.
    Load(Access),
    /// `[address, value, mask?]`. A lane that is off is not written and cannot fault.
    Store(Access),
    /// `[base, indices, mask?]`: a load per lane from `base + indices[i] * scale`. Indices are signed `i32` or `i64`, and
    /// the scale is 1, 2, 4 or 8.
    Gather(Access, u8),
    /// `[base, indices, value, mask?]`: a store per lane. Of lanes that collide, the highest wins.
    Scatter(Access, u8),
    /// `[address, operands.., mask?]`, on an `i32` or `i64`, sequentially consistent. Gives the value that was there
    /// before. In machine-level code it is scalar and has no mask.
    Atomic(AtomicOp, Space),
    /// No access moves across it, in the compiler or the CPU.
    Fence,
    /// `[arguments..]`. Its results are read by `CallResult`. In machine-level code the callee is an index into the
    /// list of functions being compiled, takes at most six `i64` values and gives none.
    Call(FuncId),
    /// `[call]`: this result of a call.
    CallResult(u16),
    /// `[address, arguments..]`: calls a C function with at most six scalar integers. Gives nothing or an integer.
    CallHost,
    /// A counter that never decreases, as an `i64`.
    Clock,

    /// Runs its body.
    Block(Label),
    /// `[condition]`, a scalar: runs its body or its other region.
    If(Label),
    /// `[initial values of its parameters..]`: runs its body until a `Break`.
    Loop(Label),
    /// `[results..]`: leaves this enclosing construct. A break of [`Label::BODY`] returns from the function.
    Break(Label),
    /// `[next values of the parameters..]`: starts this loop's next iteration. It may only end the loop's own body,
    /// so C's `continue` is a break of a block inside it.
    Continue(Label),
    /// Ends a region where control never arrives, as after a construct that is never left by its own label.
    Unreachable,

    /// The address of a work-item's private object. Its contents are unspecified each time the function is entered.
    SlotAddr(Slot),
    /// The address of a program-scope or `local` variable.
    GlobalAddr(GlobalId),
    /// A part of a kernel's arguments: `bytes` at `offset` in the argument block, zero-extended.
    Argument { offset: u32, bytes: u8 },
    /// A fact about the launch or the work-item, as an `i64`. The second field is the dimension, 0 to 2, or else 0.
    /// Once a variant knows a limit that it stays below, it is an `i32` with that constant as its operand.
    Query(Query, u8),
    /// `[address, size]`: the address, as the start of what a kernel reaches through an argument. Buffers of different
    /// classes do not overlap. A small one has less than [`Op::SMALL_OBJECT`] bytes. Only variants have it.
    Buffer { class: u16, small: bool },
    /// Waits for the whole work-group, and orders all its accesses.
    Barrier,
    /// Orders the accesses of a sub-group's work-items, which always run in step.
    SubGroupBarrier,
    /// `[x, lane]`: `x` as the work-item with sub-group local id `lane % 16` has it. `lane` is an `i32`.
    SubGroupShuffle,
    /// `[condition]`: an `i32` with a bit for each active work-item of the sub-group whose condition holds.
    SubGroupBallot,
    /// `[x, identity]`: combines `x` over the active work-items of the sub-group.
    SubGroupScan(BinaryOp, ScanKind),
    /// `[condition]`: whether it holds in any lane that runs in step with this one. Only the vectoriser makes it.
    Any,
    /// `[condition]`: true where `Any` is, and perhaps elsewhere, which makes it cheaper.
    Possibly,
    /// Runs its body once for each work-item of the group, or of the span. Only the vectoriser makes it.
    EachItem(Label),
}

named_enum! {
    UnaryOp {
        /// Flips every bit of an integer or a `bool`.
        Not = "not",
        /// The magnitude of a signed integer. The least value maps to itself.
        Abs = "abs",
        /// Leading zero bits; the width for zero.
        Clz = "clz",
        /// Trailing zero bits; the width for zero.
        Ctz = "ctz",
        Popcount = "popcount",
        /// Sign-extends the low byte of an `i32`.
        SignExtend8 = "sext8",
        /// Sign-extends the low two bytes of an `i32`.
        SignExtend16 = "sext16",
        /// Flips the sign bit, of a NaN too.
        FNeg = "fneg",
        /// Clears the sign bit, of a NaN too.
        FAbs = "fabs",
        Sqrt = "sqrt",
        Floor = "floor",
        Ceil = "ceil",
        Trunc = "trunc",
        /// Rounds to the nearest integer, ties to even.
        Rint = "rint",
        /// The greatest whole `n` with `2^n <= |x|`, as a float. Zero gives minus infinity, and an infinity plus
        /// infinity.
        Exponent = "exponent",
        /// `x` times the power of two that brings it to at least 0.75 and below 1.5. Zeros and plus infinity give 1,
        /// and a number below zero gives NaN.
        Mantissa = "mantissa",
    }
}

named_enum! {
    /// Integer arithmetic wraps. Floating-point arithmetic is IEEE 754's, to nearest, with denormals.
    BinaryOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        SMulHigh = "smulhi",
        UMulHigh = "umulhi",
        /// In all four divisions a zero divisor counts as 1, and the least value over -1 wraps.
        SDiv = "sdiv",
        UDiv = "udiv",
        SRem = "srem",
        URem = "urem",
        /// The three bitwise operations take integers or `bool`.
        And = "and",
        Or = "or",
        Xor = "xor",
        /// Shift and rotation counts are taken modulo the width.
        Shl = "shl",
        LShr = "lshr",
        AShr = "ashr",
        RotateLeft = "rotl",
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
        /// `a < b ? a : b`, so `b` if either is NaN or both are zeros.
        FMin = "fmin",
        /// `a > b ? a : b`.
        FMax = "fmax",
        /// `a * 2^b`, rounded once. Unless `a` is NaN, the result is unspecified if `b` is not whole, or if either half
        /// of `b` would take 1 or `a` out of the normal numbers. A `b` from -1 to 1 is always safe.
        FScale = "fscale",
    }
}

named_enum! {
    /// "Greater" is spelled by swapping the operands. With a NaN only `FNe` is true.
    CompareOp {
        Eq = "eq",
        Ne = "ne",
        SLt = "slt",
        SLe = "sle",
        ULt = "ult",
        ULe = "ule",
        FEq = "feq",
        FNe = "fne",
        FLt = "flt",
        FLe = "fle",
    }
}

named_enum! {
    /// A `bool` becomes a number through `Select`, and a number a `bool` through `Compare`.
    ConvertOp {
        /// Between an integer and a float of one width.
        Bitcast = "bitcast",
        /// `i32` to `i64`.
        SignExtend = "sext",
        /// `i32` to `i64`.
        ZeroExtend = "zext",
        /// `i64` to `i32`.
        Truncate = "narrow",
        /// Rounds to nearest.
        SignedToFloat = "stof",
        /// Rounds to nearest.
        UnsignedToFloat = "utof",
        /// Rounds toward zero. NaN and values out of range give the least value.
        FloatToSigned = "ftos",
        /// Rounds toward zero. NaN and values out of range give all ones.
        FloatToUnsigned = "ftou",
        /// Between `f32` and `f64`, rounding to nearest.
        FloatResize = "fresize",
        /// The half-precision number in the low 16 bits of an `i32`, as an `f32`.
        HalfToFloat = "htof",
        /// An `f32` rounded to the nearest half-precision number, whose bits are zero-extended to `i32`.
        FloatToHalf = "ftoh",
    }
}

named_enum! {
    /// Each takes one operand after the address, but for the two that say otherwise.
    AtomicOp {
        /// Takes no operand.
        Load = "load",
        Exchange = "xchg",
        /// Takes the expected value, then the new one.
        CompareExchange = "cmpxchg",
        Add = "add",
        And = "and",
        Or = "or",
        Xor = "xor",
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
    }
}

named_enum! {
    /// An address space. All share one flat range of addresses, in which null is 0.
    Space {
        Private = "private",
        Local = "local",
        Global = "global",
        /// Never written while a kernel runs.
        Constant = "constant",
        Generic = "generic",
    }
}

named_enum! {
    Query {
        GlobalId = "global_id",
        LocalId = "local_id",
        GroupId = "group_id",
        GlobalSize = "global_size",
        LocalSize = "local_size",
        EnqueuedLocalSize = "enqueued_local_size",
        NumGroups = "num_groups",
        GlobalOffset = "global_offset",
        WorkDim = "work_dim",
        /// A sub-group is 16 consecutive values of this id.
        LocalLinearId = "local_linear_id",
        /// The address of the argument block, which is `constant` memory. Structs are copied from it.
        Arguments = "arguments",
        /// The runtime's pointer for this launch, for host functions.
        Services = "services",
        /// The group's `local` memory runs from here to `PrivateStart`.
        LocalStart = "local_start",
        /// Private objects run from here to `PrivateEnd`.
        PrivateStart = "private_start",
        PrivateEnd = "private_end",
        /// The lane that runs the work-item. Only the vectoriser makes it.
        Lane = "lane",
        /// A `bool` that holds unless this lane pads a short vector. Only the vectoriser makes it.
        Active = "active",
    }
}

/// Which work-items a [`Op::SubGroupScan`] combines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScanKind {
    /// Those up to and including this one.
    Inclusive,
    /// Those before this one.
    Exclusive,
    /// Those in the same aligned cluster of this size, a power of two up to 16.
    Reduce(u8),
}

/// How an instruction touches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    /// The size of an element in memory: that of a lane, or 1 or 2 for an `i32`, which loads zero-extend and stores cut.
    pub bytes: u8,
    pub volatile: bool,
}

impl Access {
    pub fn new(space: Space, bytes: u8) -> Access {
        Access { space, bytes, volatile: false }
    }
}

impl Op {
    /// Offsets into an object smaller than this fit an `i32` with room to spare on both sides.
    pub const SMALL_OBJECT: u64 = 3 << 29;

    /// Whether the result depends on the operands alone, so that the instruction may be moved, repeated or dropped.
    pub fn is_pure(self) -> bool {
        use Op::*;
        matches!(self, Unary(_) | Binary(_) | Compare(_) | Convert(_) | Fma | Select | PtrAdd | PtrIndex(_))
            || matches!(self, Splat | Extract(_) | Insert(_) | Shuffle | MaskToBits | BitsToMask | Any | Possibly)
            || matches!(self, SlotAddr(_) | GlobalAddr(_) | Argument { .. } | Query(..) | Buffer { .. })
    }

    pub fn is_constant(self) -> bool {
        matches!(self, Op::Const(_) | Op::ConstLanes(_))
    }

    pub fn is_terminator(self) -> bool {
        matches!(self, Op::Break(_) | Op::Continue(_) | Op::Unreachable)
    }

    /// Whether it must be lowered before a back end sees it.
    pub fn is_work_item_level(self) -> bool {
        use Op::*;
        self.is_sub_group_op()
            || matches!(self, SlotAddr(_) | GlobalAddr(_) | Argument { .. } | Query(..) | Buffer { .. })
            || matches!(self, Barrier | Any | Possibly | EachItem(_) | CallResult(_))
    }

    pub fn is_sub_group_op(self) -> bool {
        matches!(self, Op::SubGroupBarrier | Op::SubGroupShuffle | Op::SubGroupBallot | Op::SubGroupScan(..))
    }

    /// The construct that this instruction runs.
    pub fn construct(self) -> Option<Label> {
        match self {
            Op::Block(label) | Op::If(label) | Op::Loop(label) | Op::EachItem(label) => Some(label),
            _ => None,
        }
    }

    /// Where the mask stands among the operands of an access that has one.
    pub fn mask_position(self) -> Option<usize> {
        match self {
            Op::Load(_) => Some(1),
            Op::Store(_) | Op::Gather(..) => Some(2),
            Op::Scatter(..) => Some(3),
            Op::Atomic(op, _) => Some(1 + op.operand_count()),
            _ => None,
        }
    }
}

impl BinaryOp {
    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | SMulHigh | UMulHigh | And | Or | Xor | SMin | SMax | UMin | UMax | FAdd | FMul)
    }

    pub fn is_float(self) -> bool {
        use BinaryOp::*;
        matches!(self, FAdd | FSub | FMul | FDiv | FMin | FMax | FScale)
    }
}

impl CompareOp {
    /// The same comparison of signed numbers.
    pub fn signed(self) -> CompareOp {
        match self {
            CompareOp::ULt => CompareOp::SLt,
            CompareOp::ULe => CompareOp::SLe,
            other => other,
        }
    }

    /// The comparison that holds where this one does not, and whether it takes the operands swapped.
    pub fn negated(self) -> Option<(CompareOp, bool)> {
        use CompareOp::*;
        let pairs = [(Eq, Ne, false), (FEq, FNe, false), (SLt, SLe, true), (ULt, ULe, true)];
        pairs
            .into_iter()
            .find(|&(a, b, _)| self == a || self == b)
            .map(|(a, b, swaps)| (if self == a { b } else { a }, swaps))
    }

    pub fn is_float(self) -> bool {
        use CompareOp::*;
        matches!(self, FEq | FNe | FLt | FLe)
    }
}

impl AtomicOp {
    /// How many operands follow the address.
    pub fn operand_count(self) -> usize {
        match self {
            AtomicOp::Load => 0,
            AtomicOp::CompareExchange => 2,
            _ => 1,
        }
    }

    /// The operation that combines the old value with the operand.
    pub fn arithmetic(self) -> Option<BinaryOp> {
        BinaryOp::from_name(self.name())
    }
}
