//! Writes the text form:
//!
//! ```text
//! function sum(v0: i64) -> f32 {
//!   v9: f32 = loop L1 (v3: i64 = v0, v4: f32 = 0.0:f32) {
//!     v5: f32 = load.global.4 v3
//!     ..
//!     continue L1 v7, v6
//!   }
//!   break L0 v9
//! }
//! ```

use std::fmt::{self, Display, Formatter};

use crate::{Access, Function, Op, Scalar, ScanKind, Type, Value, eval};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self.scalar {
            Scalar::Void => "void",
            Scalar::Bool => "bool",
            Scalar::I32 => "i32",
            Scalar::I64 => "i64",
            Scalar::F32 => "f32",
            Scalar::F64 => "f64",
        })?;
        if self.is_vector() { write!(f, "x{}", self.lanes) } else { Ok(()) }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}{}", self.space.name(), self.bytes, if self.volatile { ".volatile" } else { "" })
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Op::Const(_) | Op::ConstLanes(_) => f.write_str("const"),
            Op::Param(_) => f.write_str("param"),
            Op::Result(_) => f.write_str("result"),
            Op::Unary(op) => f.write_str(op.name()),
            Op::Binary(op) => f.write_str(op.name()),
            Op::Compare(op) => f.write_str(op.name()),
            Op::Convert(op) => f.write_str(op.name()),
            Op::Fma => f.write_str("fma"),
            Op::Select => f.write_str("select"),
            Op::PtrAdd => f.write_str("ptradd"),
            Op::PtrIndex(scale) => write!(f, "ptrindex.{scale}"),
            Op::Splat => f.write_str("splat"),
            Op::Extract(lane) => write!(f, "extract.{lane}"),
            Op::Insert(lane) => write!(f, "insert.{lane}"),
            Op::Shuffle => f.write_str("shuffle"),
            Op::MaskToBits => f.write_str("mask_to_bits"),
            Op::BitsToMask => f.write_str("bits_to_mask"),
            Op::Load(access) => write!(f, "load.{access}"),
            Op::Store(access) => write!(f, "store.{access}"),
            Op::Gather(access, scale) => write!(f, "gather.{scale}.{access}"),
            Op::Scatter(access, scale) => write!(f, "scatter.{scale}.{access}"),
            Op::Atomic(op, space) => write!(f, "atomic.{}.{}", op.name(), space.name()),
            Op::Fence => f.write_str("fence"),
            Op::Call(callee) => write!(f, "call.{callee}"),
            Op::CallResult(index) => write!(f, "call_result.{index}"),
            Op::CallHost => f.write_str("call_host"),
            Op::Clock => f.write_str("clock"),
            Op::Block(label) => write!(f, "block {label}"),
            Op::If(label) => write!(f, "if {label}"),
            Op::Loop(label) => write!(f, "loop {label}"),
            Op::Break(label) => write!(f, "break {label}"),
            Op::Continue(label) => write!(f, "continue {label}"),
            Op::Unreachable => f.write_str("unreachable"),
            Op::SlotAddr(slot) => write!(f, "address.{slot}"),
            Op::GlobalAddr(global) => write!(f, "address.{global}"),
            Op::Argument { offset, bytes } => write!(f, "argument.{offset}.{bytes}"),
            Op::Query(query, dimension) => write!(f, "query.{}.{dimension}", query.name()),
            Op::Buffer { class, small } => write!(f, "buffer.{class}.{}", if small { "small" } else { "large" }),
            Op::Barrier => f.write_str("barrier"),
            Op::SubGroupBarrier => f.write_str("sub_group_barrier"),
            Op::SubGroupShuffle => f.write_str("sub_group_shuffle"),
            Op::SubGroupBallot => f.write_str("sub_group_ballot"),
            Op::SubGroupScan(op, ScanKind::Inclusive) => write!(f, "sub_group_scan.{}.inclusive", op.name()),
            Op::SubGroupScan(op, ScanKind::Exclusive) => write!(f, "sub_group_scan.{}.exclusive", op.name()),
            Op::SubGroupScan(op, ScanKind::Reduce(size)) => write!(f, "sub_group_scan.{}.{size}", op.name()),
            Op::Any => f.write_str("any"),
            Op::Possibly => f.write_str("possibly"),
            Op::EachItem(label) => write!(f, "each_item {label}"),
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "function {}({})", self.name, self.typed_list(self.params()))?;
        if !self.result_types.is_empty() {
            write!(f, " -> {}", join(self.result_types.iter().map(Type::to_string)))?;
        }
        writeln!(f, " {{")?;
        for (slot, data) in &self.slots {
            writeln!(f, "  {slot} = {} {} align {}", data.space.name(), data.size, data.align)?;
        }
        self.write_region(f, self.body(), 2)?;
        writeln!(f, "}}")
    }
}

impl Function {
    /// An instruction as one line of the text form, without the regions of a construct.
    pub fn inst_text(&self, value: Value) -> String {
        let inst = &self[value];
        let defined = match inst.op.construct() {
            Some(label) => self.typed_list(&self[label].results),
            None if inst.ty != Type::VOID || matches!(inst.op, Op::Call(_)) => self.typed_list(&[value]),
            None => String::new(),
        };
        let operands = inst.args.iter().map(|&arg| self.operand_text(arg));
        let operands = match inst.op {
            Op::Loop(label) => {
                let params = self[label].params.iter().zip(operands);
                format!(
                    "({})",
                    join(params.map(|(&param, initial)| format!("{param}: {} = {initial}", self.ty(param))))
                )
            }
            _ => join(operands),
        };
        let equals = if defined.is_empty() { "" } else { " = " };
        format!("{defined}{equals}{} {operands}", inst.op).trim_end().to_owned()
    }

    fn write_region(&self, f: &mut Formatter<'_>, region: &[Value], indent: usize) -> fmt::Result {
        for &value in region {
            write!(f, "{:indent$}{}", "", self.inst_text(value))?;
            if let Some(label) = self[value].op.construct() {
                writeln!(f, " {{")?;
                self.write_region(f, &self[label].body, indent + 2)?;
                if !self[label].otherwise.is_empty() {
                    writeln!(f, "{:indent$}}} else {{", "")?;
                    self.write_region(f, &self[label].otherwise, indent + 2)?;
                }
                write!(f, "{:indent$}}}", "")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }

    fn typed_list(&self, values: &[Value]) -> String {
        join(values.iter().map(|&value| format!("{value}: {}", self.ty(value))))
    }

    fn operand_text(&self, value: Value) -> String {
        let ty = self.ty(value);
        match self[value].op {
            Op::Const(bits) => format!("{}:{ty}", lane_text(ty, bits)),
            Op::ConstLanes(list) => {
                let lanes: Vec<String> = self.lane_lists[list].iter().map(|&bits| lane_text(ty, bits)).collect();
                format!("[{}]:{ty}", lanes.join(" "))
            }
            _ => value.to_string(),
        }
    }
}

/// NaNs are written as their bits, so that the text keeps their payload.
fn lane_text(ty: Type, bits: u64) -> String {
    match ty.scalar {
        _ if ty.is_float() && eval::float(ty, bits).is_nan() => format!("{bits:#x}"),
        Scalar::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Scalar::F64 => format!("{:?}", f64::from_bits(bits)),
        _ => ty.signed(bits).to_string(),
    }
}

fn join(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
