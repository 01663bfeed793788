//! Builds a function from top to bottom.
//!
//! The builder numbers values: a pure instruction that is already visible is not made again, and one that does not
//! depend on an open loop goes before that loop. Whatever is emitted after a terminator is dropped, so callers need
//! not track whether code is reachable.

mod tidy;

use std::hash::{Hash, Hasher};

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

use crate::{
    Access, Args, BinaryOp, CompareOp, Construct, ConvertOp, Function, Inst, Label, LaneList, Loc, Op, Slot, SlotData,
    Type, UnaryOp, Value,
};

pub use tidy::Closed;

pub struct Builder {
    func: Function,
    frames: Vec<Frame>,
    /// Where each value was defined.
    homes: Vec<Home>,
    numbering: FxHashMap<Key, Value>,
    lane_lists: FxHashMap<Box<[u64]>, LaneList>,
    regions_opened: u32,
    /// The source line of the instructions to come.
    pub loc: Loc,
    /// Whether invariant instructions leave their loops.
    pub hoists: bool,
}

/// An open region.
struct Frame {
    label: Label,
    head: Inst,
    insts: Vec<Value>,
    serial: u32,
    terminated: bool,
    /// The construct was opened in unreachable code.
    dead: bool,
    in_otherwise: bool,
    /// The breaks that name it.
    breaks: Args,
}

/// Names a region of the function being built.
#[derive(Clone, Copy)]
pub struct Home {
    depth: u32,
    serial: u32,
}

#[derive(PartialEq, Eq)]
struct Key(Op, Type, [Value; 3]);

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [a, b, c] = self.2.map(|value| value.index() as u64);
        self.0.hash(state);
        state.write_u64(a ^ b << 20 ^ c << 40 ^ (self.1.scalar as u64) << 60 ^ u64::from(self.1.lanes) << 55);
    }
}

impl Builder {
    pub fn new(name: impl Into<String>, param_types: &[Type], result_types: &[Type]) -> Builder {
        let func = Function {
            name: name.into(),
            result_types: result_types.to_vec(),
            insts: PrimaryMap::new(),
            constructs: PrimaryMap::new(),
            slots: PrimaryMap::new(),
            lane_lists: PrimaryMap::new(),
        };
        let mut builder = Builder {
            func,
            frames: Vec::new(),
            homes: Vec::new(),
            numbering: FxHashMap::default(),
            lane_lists: FxHashMap::default(),
            regions_opened: 0,
            loc: Loc::NONE,
            hoists: true,
        };
        let body = builder.open(Op::Block, &[]);
        builder.add_params(body, param_types.iter().copied());
        builder
    }

    /// Starts a function with the name, signature and slots of another.
    pub fn like(other: &Function) -> Builder {
        let param_types: Vec<Type> = other.params().iter().map(|&param| other.ty(param)).collect();
        let mut builder = Builder::new(other.name.clone(), &param_types, &other.result_types);
        builder.func.slots = other.slots.clone();
        builder.func.insts.reserve(other.insts.len());
        builder.homes.reserve(other.insts.len());
        builder.numbering.reserve(other.insts.len() / 2);
        builder
    }

    /// Ends the function. If its end is reachable it returns there, with zeros for any results.
    pub fn finish(mut self) -> Function {
        assert_eq!(self.frames.len(), 1, "a construct is still open");
        let zeros: Args = self.func.result_types.clone().into_iter().map(|ty| self.constant(ty, 0)).collect();
        self.jump(Label::BODY, &zeros);
        self.func.constructs[Label::BODY].body = std::mem::take(&mut self.frames[0].insts);
        self.func
    }

    /// The function so far. The regions of open constructs are still empty in it.
    pub fn func(&self) -> &Function {
        &self.func
    }

    pub fn ty(&self, value: Value) -> Type {
        self.func.ty(value)
    }

    pub fn is_reachable(&self) -> bool {
        !self.top().terminated
    }

    /// Whether the region that defined a value is still open.
    pub fn is_visible(&self, value: Value) -> bool {
        self.is_open(self.homes[value.index()])
    }

    /// The region that instructions now go to.
    pub fn here(&self) -> Home {
        Home { depth: self.depth(), serial: self.top().serial }
    }

    pub fn is_open(&self, home: Home) -> bool {
        self.frames.get(home.depth as usize).is_some_and(|frame| frame.serial == home.serial)
    }

    /// How many constructs enclose a value's definition.
    pub fn depth_of(&self, value: Value) -> u32 {
        self.homes[value.index()].depth
    }

    /// How many constructs are open.
    pub fn depth(&self) -> u32 {
        self.frames.len() as u32 - 1
    }

    pub fn slot(&mut self, data: SlotData) -> Slot {
        self.func.slots.push(data)
    }

    /// A constant with these bits, cut to the lane's width, in every lane.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.pure(Op::Const(bits & ty.all_ones()), ty, &[])
    }

    pub fn constant_lanes(&mut self, ty: Type, lanes: &[u64]) -> Value {
        debug_assert_eq!(lanes.len(), usize::from(ty.lanes));
        let lanes: smallvec::SmallVec<[u64; 16]> = lanes.iter().map(|bits| bits & ty.all_ones()).collect();
        if lanes.iter().all(|&bits| bits == lanes[0]) {
            return self.constant(ty, lanes[0]);
        }
        let list = self.lane_lists.get(&lanes[..]).copied().unwrap_or_else(|| {
            let list = self.func.lane_lists.push(lanes[..].into());
            self.lane_lists.insert(lanes[..].into(), list);
            list
        });
        self.pure(Op::ConstLanes(list), ty, &[])
    }

    /// The same constant as one of another function.
    pub fn import_constant(&mut self, from: &Function, value: Value) -> Option<Value> {
        match from[value].op {
            Op::Const(bits) => Some(self.constant(from.ty(value), bits)),
            Op::ConstLanes(list) => Some(self.constant_lanes(from.ty(value), &from.lane_lists[list])),
            _ => None,
        }
    }

    /// Emits any instruction but a construct, a jump or a `ConstLanes`.
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if op.is_pure() || op.is_constant() {
            return self.pure(op, ty, args);
        }
        self.emit_at(self.depth(), op, ty, args)
    }

    /// Emits an instruction just before the open construct at `depth + 1`, or here if there is none.
    pub fn emit_at(&mut self, depth: u32, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.define(depth, Inst { op, ty, args: Args::from_slice(args), loc: self.loc });
        if self.is_reachable() {
            self.frames[depth as usize].insts.push(value);
        }
        value
    }

    pub fn unary(&mut self, op: UnaryOp, x: Value) -> Value {
        self.pure(Op::Unary(op), self.ty(x), &[x])
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.pure(Op::Binary(op), self.ty(a), &[a, b])
    }

    pub fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> Value {
        self.pure(Op::Compare(op), self.ty(a).mask(), &[a, b])
    }

    pub fn convert(&mut self, op: ConvertOp, to: Type, x: Value) -> Value {
        self.pure(Op::Convert(op), to, &[x])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.pure(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    pub fn load(&mut self, access: Access, ty: Type, address: Value) -> Value {
        self.emit(Op::Load(access), ty, &[address])
    }

    pub fn store(&mut self, access: Access, address: Value, value: Value) {
        self.emit(Op::Store(access), Type::VOID, &[address, value]);
    }

    pub fn open_block(&mut self) -> Label {
        self.open(Op::Block, &[])
    }

    /// Opens an `if` and its first region.
    pub fn open_if(&mut self, condition: Value) -> Label {
        self.open(Op::If, &[condition])
    }

    /// Opens a loop, and gives its parameters.
    pub fn open_loop(&mut self, initial: &[Value]) -> (Label, Args) {
        let label = self.open(Op::Loop, initial);
        let types: Vec<Type> = initial.iter().map(|&value| self.ty(value)).collect();
        (label, self.add_params(label, types.into_iter()))
    }

    /// Opens a construct of any kind but a loop.
    pub fn open(&mut self, op: fn(Label) -> Op, args: &[Value]) -> Label {
        let label = self.func.constructs.push(Construct::default());
        let dead = self.frames.last().is_some_and(|frame| frame.terminated);
        let head = Inst { op: op(label), ty: Type::VOID, args: Args::from_slice(args), loc: self.loc };
        self.regions_opened += 1;
        let (insts, serial) = (Vec::new(), self.regions_opened);
        self.frames.push(Frame {
            label,
            head,
            insts,
            serial,
            terminated: dead,
            dead,
            in_otherwise: false,
            breaks: Args::new(),
        });
        label
    }

    /// Ends the first region of the innermost `if` and starts its second.
    pub fn otherwise(&mut self) {
        self.end_region();
        self.regions_opened += 1;
        let serial = self.regions_opened;
        let frame = self.top_mut();
        (frame.serial, frame.terminated, frame.in_otherwise) = (serial, frame.dead, true);
    }

    /// Closes the innermost construct and gives its results, which are typed by the breaks that name it. If there are
    /// none of those, there are no results and the code that follows is unreachable.
    ///
    /// A region that is left open ends with a jump without values: round again for a loop, out for the others.
    pub fn close(&mut self) -> Args {
        let frame = self.end_construct();
        self.place_construct(frame)
    }

    fn end_construct(&mut self) -> Frame {
        if matches!(self.top().head.op, Op::If(_)) && !self.top().in_otherwise {
            self.otherwise();
        }
        self.end_region();
        self.frames.pop().expect("the body stays open")
    }

    fn place_construct(&mut self, frame: Frame) -> Args {
        let depth = self.depth();
        let results = self.func[frame.label].results.clone();
        for result in &results {
            self.homes[result.index()] = Home { depth, serial: self.top().serial };
        }
        if !frame.dead {
            let head = self.define(depth, frame.head);
            self.top_mut().insts.push(head);
            if frame.breaks.is_empty() {
                self.terminate(Op::Unreachable, &[]);
            }
        }
        results
    }

    /// Leaves an open construct with its results.
    pub fn jump(&mut self, label: Label, results: &[Value]) {
        if !self.is_reachable() {
            return;
        }
        // Labels are made in the order that they are opened.
        let depth =
            self.frames.binary_search_by_key(&label, |frame| frame.label).expect("a break of a closed construct");
        if self.frames[depth].breaks.is_empty() && label != Label::BODY {
            for &result in results {
                let inst = Inst { op: Op::Result(label), ty: self.ty(result), args: Args::new(), loc: self.loc };
                let value = self.define(0, inst);
                self.func.constructs[label].results.push(value);
            }
        }
        self.terminate(Op::Break(label), results);
        let jump = *self.top().insts.last().expect("just emitted");
        self.frames[depth].breaks.push(jump);
    }

    /// Leaves an open construct if a condition holds.
    pub fn jump_if(&mut self, condition: Value, label: Label, results: &[Value]) {
        self.open_if(condition);
        self.jump(label, results);
        self.close();
    }

    /// Ends the body of the innermost construct, a loop, with the next values of its parameters.
    pub fn repeat(&mut self, next: &[Value]) {
        self.terminate(Op::Continue(self.top().label), next);
    }

    /// Ends the current region where control cannot arrive.
    pub fn unreachable(&mut self) {
        self.terminate(Op::Unreachable, &[]);
    }

    fn top(&self) -> &Frame {
        self.frames.last().expect("the body stays open")
    }

    fn top_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the body stays open")
    }

    fn define(&mut self, depth: u32, inst: Inst) -> Value {
        self.homes.push(Home { depth, serial: self.frames[depth as usize].serial });
        self.func.insts.push(inst)
    }

    fn add_params(&mut self, label: Label, types: impl Iterator<Item = Type>) -> Args {
        let (depth, loc) = (self.depth(), self.loc);
        let params: Args =
            types.map(|ty| self.define(depth, Inst { op: Op::Param(label), ty, args: Args::new(), loc })).collect();
        self.func.constructs[label].params = params.clone();
        params
    }

    fn terminate(&mut self, op: Op, args: &[Value]) {
        if self.is_reachable() {
            self.emit_at(self.depth(), op, Type::VOID, args);
            self.top_mut().terminated = true;
        }
    }

    fn end_region(&mut self) {
        match self.top().head.op {
            Op::Loop(_) => self.repeat(&[]),
            _ => self.jump(self.top().label, &[]),
        }
        let frame = self.top_mut();
        let (label, in_otherwise, insts) = (frame.label, frame.in_otherwise, std::mem::take(&mut frame.insts));
        let construct = &mut self.func.constructs[label];
        *if in_otherwise { &mut construct.otherwise } else { &mut construct.body } = insts;
    }

    fn pure(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let mut key = Key(op, ty, [Value::new(0); 3]);
        key.2[..args.len()].copy_from_slice(args);
        if let Some(&known) = self.numbering.get(&key)
            && self.is_visible(known)
        {
            return known;
        }
        let value = if op.is_constant() {
            self.define(0, Inst { op, ty, args: Args::new(), loc: Loc::NONE })
        } else if self.is_reachable() {
            self.emit_at(self.placement(args), op, ty, args)
        } else {
            return self.emit_at(self.depth(), op, ty, args);
        };
        self.numbering.insert(key, value);
        value
    }

    /// The depth just outside the outermost loop that changes none of these operands. Nothing leaves an `EachItem`.
    fn placement(&self, args: &[Value]) -> u32 {
        let mut place = self.depth();
        if self.hoists {
            let floor = args.iter().map(|&arg| self.depth_of(arg)).max().unwrap_or(0);
            for depth in (floor + 1..=self.depth()).rev() {
                match self.frames[depth as usize].head.op {
                    Op::Loop(_) => place = depth - 1,
                    Op::EachItem(_) => break,
                    _ => {}
                }
            }
        }
        place
    }
}
