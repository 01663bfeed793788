//! A builder that simplifies what it is given.
//!
//! Every rule keeps a result's bits, so that all variants of a kernel agree. This file tracks control flow; the rules
//! are in its neighbours, by family.

mod arithmetic;
mod conditions;
mod conversions;
mod division;
mod loads;
mod vectors;

use jetcl_ir::{
    Access, Args, BinaryOp, Builder, Closed, CompareOp, ConvertOp, Function, Home, Inst, Label, Op, Slot, SlotData,
    Type, UnaryOp, Value, eval,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::memory::Location;
use crate::{Range, Ranges};

/// An `if` with this many instructions and results costs about as much as one mispredicted branch in three.
const SPECULATION_LIMIT: usize = 8;

pub struct Folder {
    /// Emits without simplifying. Constructs must be opened and closed through the folder.
    pub builder: Builder,
    /// Whether division by a constant becomes multiplication, after which nothing can tell how it steps.
    expands_division: bool,
    ranges: Ranges,
    scopes: Vec<Scope>,
    /// Conditions that are decided while a region stays open.
    truths: FxHashMap<Value, (bool, Home)>,
    loads: loads::Loads,
}

/// An open construct.
struct Scope {
    label: Label,
    kind: ScopeKind,
    /// Whether something has jumped out of it already, so that what follows may not run.
    left: bool,
}

enum ScopeKind {
    Block,
    If(Value),
    /// With what its body writes.
    Loop(SmallVec<[Location; 4]>),
    EachItem,
}

impl Folder {
    pub fn new(builder: Builder) -> Folder {
        let scopes = vec![Scope { label: Label::BODY, kind: ScopeKind::Block, left: false }];
        Folder {
            builder,
            expands_division: false,
            ranges: Ranges::default(),
            scopes,
            truths: FxHashMap::default(),
            loads: loads::Loads::default(),
        }
    }

    /// A folder for code that is on its way to a back end.
    pub fn for_machine(builder: Builder) -> Folder {
        Folder { expands_division: true, ..Folder::new(builder) }
    }

    pub fn like(func: &Function) -> Folder {
        Folder::new(Builder::like(func))
    }

    /// Ends the function, and drops what it does not use.
    pub fn finish(self) -> Function {
        let mut func = self.builder.finish();
        crate::prune(&mut func);
        func
    }

    pub fn func(&self) -> &Function {
        self.builder.func()
    }

    pub fn ty(&self, value: Value) -> Type {
        self.builder.ty(value)
    }

    pub fn inst(&self, value: Value) -> &Inst {
        &self.func()[value]
    }

    pub fn is_reachable(&self) -> bool {
        self.builder.is_reachable()
    }

    pub fn range(&mut self, value: Value) -> Range {
        self.ranges.extend(self.builder.func());
        self.ranges.get(value)
    }

    /// Takes a value that nothing uses yet to be within a range.
    pub(crate) fn limit(&mut self, value: Value, range: Range) {
        self.ranges.extend(self.builder.func());
        self.ranges.set(value, range);
    }

    /// The value of an integer constant, read as signed.
    pub fn signed_constant(&self, value: Value) -> Option<i64> {
        self.func().constant(value).map(|bits| self.ty(value).signed(bits))
    }

    pub fn slot(&mut self, data: SlotData) -> Slot {
        self.builder.slot(data)
    }

    pub fn slot_address(&mut self, slot: Slot) -> Value {
        self.builder.emit(Op::SlotAddr(slot), Type::I64, &[])
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.builder.constant(ty, value as u64)
    }

    pub fn boolean(&mut self, value: bool) -> Value {
        self.int(Type::BOOL, value.into())
    }

    pub fn lanes(&mut self, ty: Type, lanes: impl IntoIterator<Item = i64>) -> Value {
        let lanes: SmallVec<[u64; 16]> = lanes.into_iter().map(|lane| lane as u64).collect();
        self.builder.constant_lanes(ty, &lanes)
    }

    /// Emits any instruction but a construct or a jump. The value of a store means nothing.
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if !op.is_pure() {
            return self.effect(op, ty, args);
        }
        let simpler = self.evaluate(op, ty, args).or_else(|| match (op, args) {
            (Op::Binary(op), &[a, b]) => self.simplify_binary(op, ty, a, b),
            (Op::Unary(op), &[x]) => self.simplify_unary(op, ty, x),
            (Op::Compare(op), &[a, b]) => self.simplify_compare(op, ty, a, b),
            (Op::Convert(op), &[x]) => self.simplify_convert(op, ty, x),
            (Op::Select, &[condition, a, b]) => self.simplify_select(ty, condition, a, b),
            (Op::PtrAdd, &[pointer, offset]) => self.simplify_pointer(pointer, offset),
            (Op::PtrIndex(scale), &[pointer, index]) => self.simplify_index(pointer, index, scale),
            (Op::Any | Op::Possibly, &[x]) => self.func().constant(x).map(|_| x),
            _ => self.simplify_lanes(op, ty, args),
        });
        simpler.unwrap_or_else(|| self.builder.emit(op, ty, args))
    }

    pub fn unary(&mut self, op: UnaryOp, x: Value) -> Value {
        self.emit(Op::Unary(op), self.ty(x), &[x])
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.emit(Op::Binary(op), self.ty(a), &[a, b])
    }

    /// A binary operation whose second operand is this constant.
    pub fn binary_with(&mut self, op: BinaryOp, a: Value, constant: i64) -> Value {
        let b = self.int(self.ty(a), constant);
        self.binary(op, a, b)
    }

    pub fn not(&mut self, x: Value) -> Value {
        self.unary(UnaryOp::Not, x)
    }

    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.binary(BinaryOp::And, a, b)
    }

    pub fn or(&mut self, a: Value, b: Value) -> Value {
        self.binary(BinaryOp::Or, a, b)
    }

    pub fn add(&mut self, a: Value, b: Value) -> Value {
        self.binary(BinaryOp::Add, a, b)
    }

    pub fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> Value {
        self.emit(Op::Compare(op), self.ty(a).mask(), &[a, b])
    }

    pub fn compare_with(&mut self, op: CompareOp, a: Value, constant: i64) -> Value {
        let b = self.int(self.ty(a), constant);
        self.compare(op, a, b)
    }

    /// Converts to a type with the operand's lanes.
    pub fn convert(&mut self, op: ConvertOp, to: Type, x: Value) -> Value {
        self.emit(Op::Convert(op), to.with_lanes(self.ty(x).lanes), &[x])
    }

    /// The same bits as another type of the same size.
    pub fn bitcast(&mut self, to: Type, x: Value) -> Value {
        if self.ty(x).scalar == to.scalar { x } else { self.convert(ConvertOp::Bitcast, to, x) }
    }

    /// Cuts or sign-extends an integer.
    pub fn resize(&mut self, to: Type, x: Value) -> Value {
        match self.ty(x).lane_bits().cmp(&to.lane_bits()) {
            std::cmp::Ordering::Less => self.convert(ConvertOp::SignExtend, to, x),
            std::cmp::Ordering::Equal => x,
            std::cmp::Ordering::Greater => self.convert(ConvertOp::Truncate, to, x),
        }
    }

    /// Cuts or zero-extends an integer.
    pub fn resize_unsigned(&mut self, to: Type, x: Value) -> Value {
        if self.ty(x).lane_bits() < to.lane_bits() {
            self.convert(ConvertOp::ZeroExtend, to, x)
        } else {
            self.resize(to, x)
        }
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    pub fn offset(&mut self, pointer: Value, bytes: i64) -> Value {
        let bytes = self.int(self.ty(pointer), bytes);
        self.emit(Op::PtrAdd, self.ty(pointer), &[pointer, bytes])
    }

    pub fn index(&mut self, pointer: Value, index: Value, scale: u32) -> Value {
        self.emit(Op::PtrIndex(scale), self.ty(pointer), &[pointer, index])
    }

    pub fn load(&mut self, access: Access, ty: Type, address: Value) -> Value {
        self.emit(Op::Load(access), ty, &[address])
    }

    pub fn store(&mut self, access: Access, address: Value, value: Value) {
        self.emit(Op::Store(access), Type::VOID, &[address, value]);
    }

    pub fn open_block(&mut self) -> Label {
        let label = self.builder.open_block();
        self.enter(label, ScopeKind::Block)
    }

    pub fn open_each_item(&mut self) -> Label {
        self.loads.clobber(&[Location::ANYWHERE]);
        let label = self.builder.open(Op::EachItem, &[]);
        self.enter(label, ScopeKind::EachItem)
    }

    /// Opens an `if`, even on a condition that `truth` knows.
    pub fn open_if(&mut self, condition: Value) -> Label {
        let label = self.builder.open_if(condition);
        self.assume(condition, true);
        self.enter(label, ScopeKind::If(condition))
    }

    pub fn otherwise(&mut self) {
        self.builder.otherwise();
        if let Some(&Scope { kind: ScopeKind::If(condition), .. }) = self.scopes.last() {
            self.assume(condition, false);
        }
    }

    /// Opens a loop whose body writes at most these locations.
    pub fn open_loop(&mut self, initial: &[Value], written: &[Location]) -> (Label, Args) {
        self.loads.clobber(written);
        let (label, params) = self.builder.open_loop(initial);
        (self.enter(label, ScopeKind::Loop(written.into())), params)
    }

    pub fn close(&mut self) -> Args {
        let scope = self.scopes.pop().expect("a construct is open");
        match (self.builder.close_tidily(SPECULATION_LIMIT), scope.kind) {
            (Closed::Flattened(first, second), ScopeKind::If(condition)) => {
                first.into_iter().zip(second).map(|(a, b)| self.select(condition, a, b)).collect()
            }
            (Closed::Results(results, Some(holds)), ScopeKind::If(condition)) => {
                self.assume(condition, holds);
                results
            }
            (Closed::Results(results, _) | Closed::Flattened(results, _), _) => results,
        }
    }

    pub fn jump(&mut self, label: Label, results: &[Value]) {
        if self.is_reachable() {
            self.scopes.iter_mut().rev().take_while(|scope| scope.label >= label).for_each(|scope| scope.left = true);
            self.builder.jump(label, results);
        }
    }

    pub fn jump_if(&mut self, condition: Value, label: Label, results: &[Value]) {
        self.when(condition, |folder| folder.jump(label, results));
    }

    pub fn jump_unless(&mut self, condition: Value, label: Label, results: &[Value]) {
        let opposite = self.not(condition);
        self.jump_if(opposite, label, results);
    }

    pub fn repeat(&mut self, next: &[Value]) {
        self.builder.repeat(next);
    }

    /// Emits code that runs if a condition holds.
    pub fn when(&mut self, condition: Value, then: impl FnOnce(&mut Folder)) {
        match self.truth(condition) {
            Some(true) => then(self),
            Some(false) => {}
            None => {
                self.open_if(condition);
                then(self);
                self.close();
            }
        }
    }

    /// The value that a condition is known to have here.
    pub fn truth(&self, condition: Value) -> Option<bool> {
        match self.inst(condition).op {
            Op::Const(bits) => Some(bits != 0),
            _ => self.truths.get(&condition).filter(|(_, home)| self.builder.is_open(*home)).map(|(holds, _)| *holds),
        }
    }

    fn assume(&mut self, condition: Value, holds: bool) {
        let mut pending: SmallVec<[(Value, bool); 8]> = smallvec::smallvec![(condition, holds)];
        while let Some((condition, holds)) = pending.pop() {
            if self.truth(condition).is_some() {
                continue;
            }
            self.truths.insert(condition, (holds, self.builder.here()));
            let inst = self.inst(condition);
            match (inst.op, holds) {
                (Op::Unary(UnaryOp::Not), _) => pending.push((inst.args[0], !holds)),
                (Op::Binary(BinaryOp::And), true) | (Op::Binary(BinaryOp::Or), false) => {
                    pending.extend(inst.args.iter().map(|&part| (part, holds)));
                }
                _ => {}
            }
        }
    }

    fn enter(&mut self, label: Label, kind: ScopeKind) -> Label {
        self.scopes.push(Scope { label, kind, left: false });
        label
    }

    /// The result of a lane-wise operation on constants.
    fn evaluate(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let func = self.builder.func();
        let operand = func.ty(*args.last()?);
        if !args.iter().all(|&arg| func[arg].op.is_constant()) {
            return None;
        }
        let is_splat = args.iter().all(|&arg| func.constant(arg).is_some());
        let lane = |lane: usize| {
            let bits = args.iter().map(|&arg| match func[arg].op {
                Op::ConstLanes(list) => func.lane_lists[list].get(lane).copied(),
                _ => func.constant(arg),
            });
            eval::lane(op, operand, ty, &bits.collect::<Option<SmallVec<[u64; 3]>>>()?)
        };
        if is_splat {
            let bits = lane(0)?;
            return Some(self.builder.constant(ty, bits));
        }
        let lanes = (0..ty.lanes.into()).map(lane).collect::<Option<SmallVec<[u64; 16]>>>()?;
        Some(self.builder.constant_lanes(ty, &lanes))
    }

    /// The operands of a value, if it is this binary operation.
    fn operands(&self, value: Value, op: BinaryOp) -> Option<(Value, Value)> {
        let inst = self.inst(value);
        (inst.op == Op::Binary(op)).then(|| (inst.args[0], inst.args[1]))
    }

    /// The operands of a value, if it is this binary operation with a constant.
    fn with_constant(&self, value: Value, op: BinaryOp) -> Option<(Value, i64)> {
        let (x, constant) = self.operands(value, op)?;
        Some((x, self.signed_constant(constant)?))
    }

    /// The operand of a value, if it is this operation.
    fn operand(&self, value: Value, op: Op) -> Option<Value> {
        let inst = self.inst(value);
        (inst.op == op).then(|| inst.args[0])
    }
}
