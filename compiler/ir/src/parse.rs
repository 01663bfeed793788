//! Reads the text form that `print` writes. Values and labels may have any name, the body being `L0`, and `//` starts a
//! comment. The function is taken as written: nothing is numbered, hoisted or verified.

use std::str::FromStr;

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

use crate::{
    Access, Args, AtomicOp, BinaryOp, CompareOp, Construct, ConvertOp, Function, Inst, Label, Loc, Op, Query, Scalar,
    ScanKind, SlotData, Space, Type, UnaryOp, Value,
};

#[derive(Debug, thiserror::Error)]
#[error("line {line}: cannot read `{text}`")]
pub struct ParseError {
    pub line: u32,
    pub text: String,
}

impl FromStr for Function {
    type Err = ParseError;

    /// Each instruction's [`Loc`] is its line in the text.
    fn from_str(text: &str) -> Result<Function, ParseError> {
        let func = Function {
            name: String::new(),
            result_types: Vec::new(),
            insts: PrimaryMap::new(),
            constructs: PrimaryMap::new(),
            slots: PrimaryMap::new(),
            lane_lists: PrimaryMap::new(),
        };
        let mut parser =
            Parser { func, values: FxHashMap::default(), labels: FxHashMap::default(), open: Vec::new(), line: 0 };
        for text in text.lines() {
            parser.line += 1;
            let text = text.split_once("//").map_or(text, |(code, _)| code).trim();
            if !text.is_empty() && parser.statement(text).is_none() {
                return Err(ParseError { line: parser.line, text: text.to_owned() });
            }
        }
        if parser.func.constructs.is_empty() || !parser.open.is_empty() {
            return Err(ParseError { line: parser.line, text: "the end of the text".to_owned() });
        }
        Ok(parser.func)
    }
}

struct Parser<'a> {
    func: Function,
    /// Named values, and constants by their text.
    values: FxHashMap<&'a str, Value>,
    labels: FxHashMap<&'a str, Label>,
    /// The open constructs, and whether each is in its second region.
    open: Vec<(Label, bool)>,
    line: u32,
}

impl<'a> Parser<'a> {
    fn statement(&mut self, text: &'a str) -> Option<()> {
        match text {
            _ if self.func.constructs.is_empty() => self.header(text),
            "}" => self.open.pop().map(drop),
            "} else {" => self.open.last_mut().map(|(_, in_otherwise)| *in_otherwise = true),
            _ if text.contains(" align ") => self.slot(text),
            _ => self.instruction(text),
        }
    }

    /// `function name(name: type, ..) -> type, .. {`
    fn header(&mut self, text: &'a str) -> Option<()> {
        let (name, rest) = text.strip_prefix("function ")?.strip_suffix('{')?.split_once('(')?;
        let (params, results) = rest.split_once(')')?;
        self.func.name = name.to_owned();
        self.func.result_types = list(results.trim().trim_start_matches("->")).map(ty).collect::<Option<_>>()?;
        let label = self.new_label("L0");
        self.func.constructs[label].params = self.define_list(params, Op::Param(label))?;
        self.open.push((label, false));
        Some(())
    }

    /// `slot = space size align alignment`
    fn slot(&mut self, text: &str) -> Option<()> {
        let [_, "=", space, size, "align", align] = text.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        let data = SlotData { size: size.parse().ok()?, align: align.parse().ok()?, space: Space::from_name(space)? };
        self.func.slots.push(data);
        Some(())
    }

    /// `name: type, .. = operation operands`, where what comes before the operation may be left out.
    fn instruction(&mut self, text: &'a str) -> Option<()> {
        let (defined, text) = text.split_once('=').filter(|(defined, _)| !defined.contains('(')).unwrap_or(("", text));
        let (name, rest) = first_word(text);
        let (region, in_otherwise) = *self.open.last()?;
        let value = match name {
            "block" => self.construct(Op::Block, defined, rest)?,
            "if" => self.construct(Op::If, defined, rest)?,
            "loop" => self.construct(Op::Loop, defined, rest)?,
            "each_item" => self.construct(Op::EachItem, defined, rest)?,
            "break" | "continue" => {
                let (label, operands) = first_word(rest);
                let label = *self.labels.get(label)?;
                let args = self.operands(operands)?;
                self.push(if name == "break" { Op::Break(label) } else { Op::Continue(label) }, Type::VOID, args)
            }
            _ => {
                let (op, args) = (operation(name)?, self.operands(rest)?);
                if defined.is_empty() { self.push(op, Type::VOID, args) } else { self.define(defined, op, args)? }
            }
        };
        let construct = &mut self.func.constructs[region];
        if in_otherwise { &mut construct.otherwise } else { &mut construct.body }.push(value);
        Some(())
    }

    /// `label operands {`, or for a loop `label (name: type = operand, ..) {`
    fn construct(&mut self, op: fn(Label) -> Op, results: &'a str, text: &'a str) -> Option<Value> {
        let (name, operands) = first_word(text.strip_suffix('{')?);
        let label = self.new_label(name);
        let mut args = Args::new();
        if let Some(params) = operands.strip_prefix('(') {
            for param in list(params.strip_suffix(')')?) {
                let (param, initial) = param.split_once('=')?;
                args.push(self.operand(initial.trim())?);
                let param = self.define(param, Op::Param(label), Args::new())?;
                self.func.constructs[label].params.push(param);
            }
        } else {
            args = self.operands(operands)?;
        }
        self.func.constructs[label].results = self.define_list(results, Op::Result(label))?;
        self.open.push((label, false));
        Some(self.push(op(label), Type::VOID, args))
    }

    fn new_label(&mut self, name: &'a str) -> Label {
        let label = self.func.constructs.push(Construct::default());
        self.labels.insert(name, label);
        label
    }

    fn push(&mut self, op: Op, ty: Type, args: Args) -> Value {
        self.func.insts.push(Inst { op, ty, args, loc: Loc { file: 0, line: self.line } })
    }

    /// `name: type`
    fn define(&mut self, text: &'a str, op: Op, args: Args) -> Option<Value> {
        let (name, type_name) = text.split_once(':')?;
        let value = self.push(op, ty(type_name.trim())?, args);
        self.values.insert(name.trim(), value);
        Some(value)
    }

    fn define_list(&mut self, text: &'a str, op: Op) -> Option<Args> {
        list(text).map(|item| self.define(item, op, Args::new())).collect()
    }

    fn operands(&mut self, text: &'a str) -> Option<Args> {
        list(text).map(|item| self.operand(item)).collect()
    }

    /// `name`, `number:type` or `[number ..]:type`
    fn operand(&mut self, text: &'a str) -> Option<Value> {
        if let Some(&known) = self.values.get(text) {
            return Some(known);
        }
        let (lanes, type_name) = text.split_once(':')?;
        let ty = ty(type_name)?;
        let op = match lanes.strip_prefix('[') {
            Some(lanes) => {
                let lanes = lanes.strip_suffix(']')?.split_whitespace().map(|text| lane(ty, text));
                Op::ConstLanes(self.func.lane_lists.push(lanes.collect::<Option<_>>()?))
            }
            None => Op::Const(lane(ty, lanes)?),
        };
        let value = self.push(op, ty, Args::new());
        self.values.insert(text, value);
        Some(value)
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(' ').map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty())
}

fn ty(text: &str) -> Option<Type> {
    let (lane, lanes) = text.split_once('x').unwrap_or((text, "1"));
    let scalars = [Type::VOID, Type::BOOL, Type::I32, Type::I64, Type::F32, Type::F64];
    Some(scalars.into_iter().find(|ty| ty.to_string() == lane)?.with_lanes(lanes.parse().ok()?))
}

fn lane(ty: Type, text: &str) -> Option<u64> {
    let bits = match (text.strip_prefix("0x"), ty.scalar) {
        (Some(digits), _) => u64::from_str_radix(digits, 16).ok()?,
        (None, Scalar::F32) => text.parse::<f32>().ok()?.to_bits().into(),
        (None, Scalar::F64) => text.parse::<f64>().ok()?.to_bits(),
        (None, _) => text.parse::<i128>().ok()? as u64,
    };
    Some(bits & ty.all_ones())
}

fn entity<E: EntityRef>(text: &str, prefix: &str) -> Option<E> {
    Some(E::new(text.strip_prefix(prefix)?.parse().ok()?))
}

fn access(parts: &[&str]) -> Option<Access> {
    let ([space, bytes] | [space, bytes, "volatile"]) = parts else { return None };
    Some(Access { space: Space::from_name(space)?, bytes: bytes.parse().ok()?, volatile: parts.len() == 3 })
}

fn operation(text: &str) -> Option<Op> {
    use Op::*;
    Some(match text.split('.').collect::<Vec<_>>()[..] {
        [name] => {
            let data = [Fma, Select, PtrAdd, Splat, Shuffle, MaskToBits, BitsToMask, Any, Possibly];
            let effects = [Fence, CallHost, Clock, Unreachable, Barrier];
            let sub_group = [SubGroupBarrier, SubGroupShuffle, SubGroupBallot];
            (UnaryOp::from_name(name).map(Unary))
                .or_else(|| BinaryOp::from_name(name).map(Binary))
                .or_else(|| CompareOp::from_name(name).map(Compare))
                .or_else(|| ConvertOp::from_name(name).map(Convert))
                .or_else(|| data.into_iter().chain(effects).chain(sub_group).find(|op| op.to_string() == name))?
        }
        ["ptrindex", scale] => PtrIndex(scale.parse().ok()?),
        ["extract", lane] => Extract(lane.parse().ok()?),
        ["insert", lane] => Insert(lane.parse().ok()?),
        ["load", ref rest @ ..] => Load(access(rest)?),
        ["store", ref rest @ ..] => Store(access(rest)?),
        ["gather", scale, ref rest @ ..] => Gather(access(rest)?, scale.parse().ok()?),
        ["scatter", scale, ref rest @ ..] => Scatter(access(rest)?, scale.parse().ok()?),
        ["atomic", op, space] => Atomic(AtomicOp::from_name(op)?, Space::from_name(space)?),
        ["call", callee] => Call(entity(callee, "fn")?),
        ["call_result", index] => CallResult(index.parse().ok()?),
        ["address", object] => entity(object, "slot").map(SlotAddr).or(entity(object, "global").map(GlobalAddr))?,
        ["argument", offset, bytes] => Argument { offset: offset.parse().ok()?, bytes: bytes.parse().ok()? },
        ["query", query, dimension] => Query(self::Query::from_name(query)?, dimension.parse().ok()?),
        ["buffer", class, size] => Buffer { class: class.parse().ok()?, small: size == "small" },
        ["sub_group_scan", op, kind] => {
            let kind = match kind {
                "inclusive" => ScanKind::Inclusive,
                "exclusive" => ScanKind::Exclusive,
                size => ScanKind::Reduce(size.parse().ok()?),
            };
            SubGroupScan(BinaryOp::from_name(op)?, kind)
        }
        _ => return None,
    })
}
