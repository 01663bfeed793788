//! Checks that a function is well formed:
//!
//! - An instruction stands in one region, and constants, parameters and results in none.
//! - An operand is a constant, or is defined earlier in its own region or an enclosing one.
//! - A region ends in a terminator and holds no other. Only an `if` has a second region.
//! - A `break` names an enclosing construct and has the types of its results. A `continue` ends its own loop's body and
//!   has the types of its parameters.
//! - Operands and results have the types that [`Op`] states. A scalar access may have a scalar mask.
//!
//! Calls are not checked against their callees.

use cranelift_entity::SecondaryMap;

use crate::{Access, BinaryOp, CompareOp, ConvertOp, Function, Label, Op, Scalar, Type, UnaryOp, Value};

#[derive(Debug, thiserror::Error)]
#[error("in {function}: {problem}: `{instruction}`")]
pub struct VerifyError {
    pub function: String,
    pub problem: String,
    pub instruction: String,
}

pub fn verify(func: &Function) -> Result<(), VerifyError> {
    let mut verifier = Verifier { func, states: SecondaryMap::new(), scope: Vec::new(), open: vec![Label::BODY] };
    verifier.region(func.body(), func.params(), None).map_err(|(value, problem)| VerifyError {
        function: func.name.clone(),
        problem,
        instruction: value.map_or_else(|| "the body".to_owned(), |value| func.inst_text(value)),
    })
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Undefined,
    Visible,
    Hidden,
}

struct Verifier<'a> {
    func: &'a Function,
    states: SecondaryMap<Value, State>,
    /// The visible values, in order of definition.
    scope: Vec<Value>,
    open: Vec<Label>,
}

type Fault = (Option<Value>, String);

fn require(holds: bool, problem: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.to_owned()) }
}

impl Verifier<'_> {
    fn region(&mut self, region: &[Value], params: &[Value], head: Option<Value>) -> Result<(), Fault> {
        let func = self.func;
        let outer = self.scope.len();
        let label = *self.open.last().expect("the body is open");
        self.define_all(params, Op::Param(label)).map_err(|problem| (head, problem))?;
        if !region.last().is_some_and(|&last| func[last].op.is_terminator()) {
            return Err((head, "a region does not end in a terminator".to_owned()));
        }
        for (index, &value) in region.iter().enumerate() {
            let here = |problem| (Some(value), problem);
            self.instruction(value, index + 1 == region.len(), head).map_err(here)?;
            if let Some(label) = func[value].op.construct() {
                self.open.push(label);
                self.region(&func[label].body, &func[label].params, Some(value))?;
                if matches!(func[value].op, Op::If(_)) {
                    self.region(&func[label].otherwise, &[], Some(value))?;
                } else {
                    require(func[label].otherwise.is_empty(), "only an if has a second region").map_err(here)?;
                }
                self.open.pop();
                self.define_all(&func[label].results, Op::Result(label)).map_err(here)?;
            }
        }
        for value in self.scope.drain(outer..) {
            self.states[value] = State::Hidden;
        }
        Ok(())
    }

    fn define_all(&mut self, values: &[Value], op: Op) -> Result<(), String> {
        for &value in values {
            require(self.func[value].op == op, "a parameter or result belongs to another construct")?;
            self.define(value)?;
        }
        Ok(())
    }

    fn define(&mut self, value: Value) -> Result<(), String> {
        require(self.states[value] == State::Undefined, "a value is defined twice")?;
        let lanes = self.func.ty(value).lanes;
        require(lanes.is_power_of_two() && usize::from(lanes) <= Type::MAX_LANES, "no type has this many lanes")?;
        self.states[value] = State::Visible;
        self.scope.push(value);
        Ok(())
    }

    fn instruction(&mut self, value: Value, is_last: bool, head: Option<Value>) -> Result<(), String> {
        let func = self.func;
        let inst = &func[value];
        for &arg in &inst.args {
            let ty = func.ty(arg);
            match func.constant_lanes(arg) {
                Some(lanes) => require(
                    lanes.len() == usize::from(ty.lanes) && lanes.iter().all(|bits| bits & !ty.all_ones() == 0),
                    "a constant does not fit its type",
                )?,
                None if self.states[arg] == State::Visible => {}
                None => return Err(format!("{arg} is not visible")),
            }
        }
        require(is_last || !inst.op.is_terminator(), "a terminator is not last in its region")?;
        match inst.op {
            Op::Break(label) => require(self.open.contains(&label), "the construct does not enclose its break")?,
            Op::Continue(label) => {
                let ends_loop = head.is_some_and(|head| func[head].op == Op::Loop(label));
                require(ends_loop, "a continue does not end its own loop's body")?;
            }
            _ => {}
        }
        let operands: smallvec::SmallVec<[Type; 8]> = inst.args.iter().map(|&arg| func.ty(arg)).collect();
        if !is_well_typed(func, value, &operands) {
            let operands: Vec<String> = operands.iter().map(Type::to_string).collect();
            return Err(format!("wrong types: ({}) -> {}", operands.join(", "), inst.ty));
        }
        self.define(value)
    }
}

fn is_number(ty: Type) -> bool {
    ty.is_int() || ty.is_float()
}

fn is_well_typed(func: &Function, value: Value, operands: &[Type]) -> bool {
    let (op, ty) = (func[value].op, func.ty(value));
    let matches = |values: &[Value]| values.iter().map(|&value| func.ty(value)).eq(operands.iter().copied());
    let is_void = ty == Type::VOID;
    match (op, operands) {
        (Op::Unary(op), &[x]) => x == ty && unary_takes(op, ty),
        (Op::Binary(op), &[a, b]) => a == ty && b == ty && binary_takes(op, ty),
        (Op::Compare(op), &[a, b]) => a == b && ty == a.mask() && compare_takes(op, a),
        (Op::Convert(op), &[x]) => x.lanes == ty.lanes && converts(op, x.lane(), ty.lane()),
        (Op::Fma, _) => ty.is_float() && operands == [ty; 3],
        (Op::Select, &[condition, a, b]) => {
            (condition == ty.mask() || condition == Type::BOOL) && a == ty && b == ty && !is_void
        }
        (Op::PtrAdd, _) => ty.scalar == Scalar::I64 && operands == [ty, ty],
        (Op::PtrIndex(_), _) => ty.scalar == Scalar::I64 && operands == [ty, ty.with_scalar(Scalar::I32)],
        (Op::Splat, &[x]) => x == ty.lane() && ty.is_vector(),
        (Op::Extract(lane), &[vector]) => vector.is_vector() && ty == vector.lane() && lane < vector.lanes,
        (Op::Insert(lane), _) => ty.is_vector() && operands == [ty, ty.lane()] && lane < ty.lanes,
        (Op::Shuffle, &[a, b, indices]) => {
            a == b && a.is_vector() && is_number(a) && a.scalar == ty.scalar && indices == ty.with_scalar(Scalar::I32)
        }
        (Op::MaskToBits, &[mask]) => mask.is_bool() && ty == Type::I32,
        (Op::BitsToMask, &[Type::I32]) => ty.is_bool(),
        (Op::Load(_) | Op::Store(_) | Op::Gather(..) | Op::Scatter(..) | Op::Atomic(..), _) => {
            is_well_typed_access(op, ty, operands)
        }
        (Op::Call(_), _) => is_void,
        (Op::CallResult(_), &[_]) => matches!(func[func[value].args[0]].op, Op::Call(_)) && !is_void,
        (Op::CallHost, &[Type::I64, ref arguments @ ..]) => {
            let is_word = |ty: &Type| ty.is_int() && !ty.is_vector();
            arguments.len() <= 6 && arguments.iter().all(is_word) && (is_void || is_word(&ty))
        }
        (Op::Block(label) | Op::EachItem(label), []) | (Op::If(label), [Type::BOOL]) => func[label].params.is_empty(),
        (Op::Loop(label) | Op::Continue(label), _) => matches(&func[label].params),
        (Op::Break(Label::BODY), _) => operands == func.result_types,
        (Op::Break(label), _) => matches(&func[label].results),
        (Op::Fence | Op::Unreachable | Op::Barrier | Op::SubGroupBarrier, []) => is_void,
        (Op::SlotAddr(slot), []) => ty == Type::I64 && func.slots.is_valid(slot),
        (Op::Query(crate::Query::Active, _), []) => ty == Type::BOOL,
        (Op::Clock | Op::GlobalAddr(_) | Op::Query(..), []) => ty == Type::I64,
        (Op::Query(..), [Type::I32]) => ty == Type::I32,
        (Op::Buffer { .. }, [Type::I64, Type::I64]) => ty == Type::I64,
        (Op::Argument { bytes, .. }, []) => is_number(ty) && bytes <= ty.lane_bytes(),
        (Op::SubGroupShuffle, &[x, Type::I32]) => x == ty,
        (Op::SubGroupBallot, [Type::BOOL]) => ty == Type::I32,
        (Op::SubGroupScan(op, _), _) => operands == [ty, ty] && binary_takes(op, ty),
        (Op::Any | Op::Possibly, [Type::BOOL]) => ty == Type::BOOL,
        _ => false,
    }
}

fn is_well_typed_access(op: Op, ty: Type, operands: &[Type]) -> bool {
    let fixed = op.mask_position().expect("an access");
    let Some((operands @ [Type::I64, ..], mask)) = operands.split_at_checked(fixed) else { return false };
    let data = if matches!(op, Op::Store(_) | Op::Scatter(..)) { operands[fixed - 1] } else { ty };
    let fits = |access: Access| {
        is_number(data)
            && (access.bytes == data.lane_bytes() || data.scalar == Scalar::I32 && matches!(access.bytes, 1 | 2))
    };
    let indexes = |scale: u8| operands[1].is_int() && operands[1].lanes == data.lanes && matches!(scale, 1 | 2 | 4 | 8);
    (mask.is_empty() || mask == [data.mask()])
        && match op {
            Op::Load(access) => fits(access),
            Op::Store(access) => fits(access) && ty == Type::VOID,
            Op::Gather(access, scale) => fits(access) && indexes(scale),
            Op::Scatter(access, scale) => fits(access) && indexes(scale) && ty == Type::VOID,
            _ => ty.is_int() && !ty.is_vector() && operands[1..].iter().all(|&operand| operand == ty),
        }
}

/// Whether an operation works on values of a type.
pub fn unary_takes(op: UnaryOp, ty: Type) -> bool {
    match op {
        UnaryOp::Not => ty.is_int() || ty.is_bool(),
        UnaryOp::Abs | UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount => ty.is_int(),
        UnaryOp::SignExtend8 | UnaryOp::SignExtend16 => ty.scalar == Scalar::I32,
        _ => ty.is_float(),
    }
}

/// Whether an operation works on values of a type.
pub fn binary_takes(op: BinaryOp, ty: Type) -> bool {
    match op {
        BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => ty.is_int() || ty.is_bool(),
        _ if op.is_float() => ty.is_float(),
        _ => ty.is_int(),
    }
}

/// Whether a comparison works on values of a type.
pub fn compare_takes(op: CompareOp, ty: Type) -> bool {
    if op.is_float() { ty.is_float() } else { ty.is_int() }
}

/// Whether a conversion goes from one scalar type to another.
pub fn converts(op: ConvertOp, from: Type, to: Type) -> bool {
    match op {
        ConvertOp::Bitcast => is_number(from) && from != to && from.as_int() == to.as_int(),
        ConvertOp::SignExtend | ConvertOp::ZeroExtend => (from, to) == (Type::I32, Type::I64),
        ConvertOp::Truncate => (from, to) == (Type::I64, Type::I32),
        ConvertOp::SignedToFloat | ConvertOp::UnsignedToFloat => from.is_int() && to.is_float(),
        ConvertOp::FloatToSigned | ConvertOp::FloatToUnsigned => from.is_float() && to.is_int(),
        ConvertOp::FloatResize => from.is_float() && to.is_float() && from != to,
        ConvertOp::HalfToFloat => (from, to) == (Type::I32, Type::F32),
        ConvertOp::FloatToHalf => (from, to) == (Type::F32, Type::I32),
    }
}
