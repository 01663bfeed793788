//! Objects in memory: where variables live, and loading, storing, copying and initialising.

use jetcl_ir::{self as ir, Access, BinaryOp, CompareOp, GlobalId, Op, Slot, SlotData, Space, Value};

use super::{Lowering, Values, static_data};
use crate::ast::{ExprKind, ExprRef, Initializer, Variable};
use crate::types::{Kind, Leaf, Scalar, Type};

#[derive(Clone, Copy)]
pub(super) struct Place {
    base: Value,
    offset: u64,
    space: Space,
    is_volatile: bool,
}

#[derive(Clone)]
pub(super) enum Storage {
    /// A variable that never changes and has no address.
    Values(Values),
    Slot(Slot),
    /// A table that all work-items share.
    Shared(GlobalId),
    /// Memory that the caller provides.
    Memory(Place),
}

/// How many steps of pointer arithmetic are followed back to find where a generic pointer points.
const MOST_TRACED_STEPS: usize = 8;
/// A larger array is likely to be mostly zeros, which are not worth storing.
const MOST_TABLE_BYTES: u64 = 1 << 16;

impl Place {
    pub fn new(base: Value, space: Space) -> Place {
        Place { base, offset: 0, space, is_volatile: false }
    }

    pub fn at(self, bytes: u64) -> Place {
        Place { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

impl<'a> Lowering<'_, '_, 'a> {
    /// Where an expression's value is. One that is not in memory is put there.
    pub(super) fn place(&mut self, expr: ExprRef<'a>) -> Place {
        let place = match expr.kind {
            ExprKind::Variable(variable) if !matches!(self.storage.get(&variable.id), Some(Storage::Values(_))) => {
                self.variable_place(variable)
            }
            ExprKind::Literal(variable) => {
                let place = self.variable_place(variable);
                if let Some(initializer) = variable.initializer.get().filter(|_| variable.space() == Space::Private) {
                    self.initialize(place, expr.ty, initializer);
                }
                place
            }
            ExprKind::Deref(pointer) => {
                let address = self.scalar(pointer);
                Place::new(address, self.pointee_space(pointer, address))
            }
            ExprKind::Member(record, offset) => self.place(record).at(offset),
            ExprKind::Index(sequence, index) => {
                let (whole, index) = (self.place(sequence), self.scalar(index));
                self.element(whole, index, expr.ty.size() as i64)
            }
            _ if expr.ty.leaves().is_none() => self.large_value(expr),
            _ => self.spill(expr),
        };
        Place { is_volatile: expr.ty.is_volatile(), ..place }
    }

    /// Whether an expression names an object in memory whose value is not known.
    pub(super) fn is_in_memory(&self, expr: ExprRef<'a>) -> bool {
        match expr.kind {
            ExprKind::Variable(variable) => {
                variable.value.get().is_none() && !matches!(self.storage.get(&variable.id), Some(Storage::Values(_)))
            }
            kind => {
                matches!(kind, ExprKind::Literal(_) | ExprKind::Deref(_) | ExprKind::Member(..) | ExprKind::Index(..))
            }
        }
    }

    pub(super) fn element(&mut self, first: Place, index: Value, stride: i64) -> Place {
        if let Some(index) = self.constant_of(index) {
            return first.at(index.wrapping_mul(stride as u64));
        }
        let bytes = if stride == 1 { index } else { self.with_constant(BinaryOp::Mul, index, stride as u64) };
        Place { base: self.emit(Op::PtrAdd, ir::Type::I64, &[first.base, bytes]), ..first }
    }

    pub(super) fn address(&mut self, place: Place) -> Value {
        if place.offset == 0 {
            return place.base;
        }
        let offset = self.builder.constant(ir::Type::I64, place.offset);
        self.emit(Op::PtrAdd, ir::Type::I64, &[place.base, offset])
    }

    /// The narrowest space that a pointer is known to point into.
    pub(super) fn pointee_space(&self, mut pointer: ExprRef<'a>, mut address: Value) -> Space {
        while let Some(pointee) = pointer.ty.pointee() {
            match (pointee.space, pointer.kind) {
                (Some(Space::Generic), ExprKind::Convert(inner) | ExprKind::Offset(inner, ..)) => pointer = inner,
                (Some(Space::Generic) | None, _) => break,
                (Some(space), _) => return space,
            }
        }
        for _ in 0..MOST_TRACED_STEPS {
            let inst = &self.builder.func()[address];
            match inst.op {
                Op::PtrAdd => address = inst.args[0],
                Op::SlotAddr(_) => return Space::Private,
                Op::GlobalAddr(global) => return self.unit.module.globals[global].space,
                _ => break,
            }
        }
        self.spaces.get(&address).copied().unwrap_or(Space::Generic)
    }

    pub(super) fn temporary(&mut self, size: u64, align: u32) -> Place {
        let slot = self.new_slot(size, align);
        self.start_of(Op::SlotAddr(slot), Space::Private)
    }

    fn new_slot(&mut self, size: u64, align: u32) -> Slot {
        self.builder.slot(SlotData { size: size.max(1), align, space: Space::Private })
    }

    fn start_of(&mut self, object: Op, space: Space) -> Place {
        Place::new(self.builder.emit(object, ir::Type::I64, &[]), space)
    }

    /// A private copy of an expression's value.
    pub(super) fn spill(&mut self, expr: ExprRef<'a>) -> Place {
        let place = self.temporary(expr.ty.size(), expr.ty.align());
        self.store_expr(place, expr);
        place
    }

    pub(super) fn variable_place(&mut self, variable: &'a Variable<'a>) -> Place {
        match self.storage.get(&variable.id) {
            Some(&Storage::Slot(slot)) => self.start_of(Op::SlotAddr(slot), Space::Private),
            Some(&Storage::Shared(global)) => self.start_of(Op::GlobalAddr(global), Space::Constant),
            Some(&Storage::Memory(place)) => place,
            _ if variable.space() == Space::Private => {
                let slot = self.new_slot(variable.ty.get().size(), variable.align.get());
                self.storage.insert(variable.id, Storage::Slot(slot));
                self.variable_place(variable)
            }
            _ => {
                let global = self.unit.global(variable);
                self.start_of(Op::GlobalAddr(global), variable.space())
            }
        }
    }

    /// Gives a variable its first value, which stays in registers if it is also its last.
    pub(super) fn bind(&mut self, variable: &'a Variable<'a>, values: Values) {
        if stays_in_registers(variable) {
            self.storage.insert(variable.id, Storage::Values(values));
        } else {
            let place = self.variable_place(variable);
            self.store(place, variable.ty.get(), &values);
        }
    }

    /// `may_be_skipped` says that a jump can enter the variable's scope after its declaration.
    pub(super) fn declare(&mut self, variable: &'a Variable<'a>, may_be_skipped: bool) {
        let ty = variable.ty.get();
        match variable.initializer.get() {
            Some(Initializer { parts: [(_, value)], .. }) if stays_in_registers(variable) && !may_be_skipped => {
                let values = self.values(value);
                self.bind(variable, values);
            }
            Some(initializer) if self.share_table(variable, initializer) => {}
            Some(initializer) => {
                let place = self.variable_place(variable);
                self.initialize(place, ty, initializer);
            }
            // Otherwise a variable declared in a loop would seem to carry its value round.
            None if !ty.is_aggregate() => {
                let place = self.variable_place(variable);
                self.zero(place, ty);
            }
            None => {}
        }
    }

    pub(super) fn load_leaf(&mut self, place: Place, leaf: Leaf) -> Value {
        let address = self.address(place.at(leaf.offset.into()));
        let bits = self.builder.load(access(place, leaf.scalar), leaf.scalar.register(), address);
        self.after_load(bits, leaf.scalar)
    }

    /// Memory gives narrow integers zero-extended.
    pub(super) fn after_load(&mut self, bits: Value, scalar: Scalar) -> Value {
        if scalar.is_signed() { self.wrap(bits, scalar) } else { bits }
    }

    pub(super) fn store_leaf(&mut self, place: Place, leaf: Leaf, value: Value) {
        let address = self.address(place.at(leaf.offset.into()));
        self.builder.store(access(place, leaf.scalar), address, value);
    }

    pub(super) fn load(&mut self, place: Place, ty: Type<'a>) -> Values {
        ty.leaves().unwrap_or_default().into_iter().map(|leaf| self.load_leaf(place, leaf)).collect()
    }

    pub(super) fn store(&mut self, place: Place, ty: Type<'a>, values: &[Value]) {
        for (leaf, &value) in ty.leaves().unwrap_or_default().into_iter().zip(values) {
            self.store_leaf(place, leaf, value);
        }
    }

    pub(super) fn store_expr(&mut self, place: Place, expr: ExprRef<'a>) {
        if expr.ty.leaves().is_some() {
            let values = self.values(expr);
            self.store(place, expr.ty, &values);
        } else {
            let source = self.place(expr);
            self.copy(place, source, expr.ty);
        }
    }

    pub(super) fn copy(&mut self, to: Place, from: Place, ty: Type<'a>) {
        self.each_piece(ty, &|this, index, piece| {
            let [to, from] = [to, from].map(|place| this.element(place, index, piece.size() as i64));
            let values = this.load(from, piece);
            this.store(to, piece, &values);
        });
    }

    /// Runs `body` for each `long` index below `count`, which is not zero.
    pub(super) fn counted_loop(&mut self, count: u64, body: impl FnOnce(&mut Self, Value)) {
        let [zero, count] = [0, count].map(|bits| self.builder.constant(ir::Type::I64, bits));
        let (label, params) = self.builder.open_loop(&[zero]);
        let is_done = self.builder.compare(CompareOp::SLe, count, params[0]);
        self.builder.jump_if(is_done, label, &[]);
        body(self, params[0]);
        let next = self.with_constant(BinaryOp::Add, params[0], 1);
        self.builder.repeat(&[next]);
        self.builder.close();
    }

    fn initialize(&mut self, place: Place, ty: Type<'a>, initializer: Initializer<'a>) {
        if initializer.is_partial {
            self.zero(place, ty);
        }
        for &(offset, part) in initializer.parts {
            self.store_expr(place.at(offset), part);
        }
    }

    /// Puts a private array that is only a table of constants in constant memory, where all work-items share it.
    fn share_table(&mut self, variable: &'a Variable<'a>, initializer: Initializer<'a>) -> bool {
        let is_table = variable.ty.get().is_array() && variable.is_indexed.get() && variable.keeps_first_value();
        if is_table
            && variable.ty.get().size() <= MOST_TABLE_BYTES
            && initializer.parts.iter().all(|(_, part)| part.is_foldable)
            && !self.storage.contains_key(&variable.id)
            && let Ok(data) = static_data(self.unit.context, initializer)
        {
            let global = self.unit.global_with(variable, Space::Constant, data);
            self.storage.insert(variable.id, Storage::Shared(global));
            return true;
        }
        false
    }

    fn zero(&mut self, place: Place, ty: Type<'a>) {
        self.each_piece(ty, &|this, index, piece| {
            let (place, zeros) = (this.element(place, index, piece.size() as i64), this.zeros(piece));
            this.store(place, piece, &zeros);
        });
    }

    /// Visits a small object whole, and a large one in a loop over equal pieces.
    fn each_piece(&mut self, ty: Type<'a>, visit: &dyn Fn(&mut Self, Value, Type<'a>)) {
        if ty.leaves().is_some() {
            let first = self.builder.constant(ir::Type::I64, 0);
            return visit(self, first, ty);
        }
        let piece = match ty.innermost() {
            element if !matches!(element.kind, Kind::Record(_)) || element.leaves().is_some() => element,
            _ => Type::number(Scalar::integer(1 << ty.size().trailing_zeros().min(2), false), 1),
        };
        self.counted_loop(ty.size() / piece.size().max(1), |this, index| visit(this, index, piece));
    }
}

fn stays_in_registers(variable: &Variable<'_>) -> bool {
    variable.keeps_first_value() && !variable.is_indexed.get() && !variable.ty.get().is_aggregate()
}

fn access(place: Place, scalar: Scalar) -> Access {
    // Nothing else can see private memory, so `volatile` there would only keep variables out of registers.
    Access { space: place.space, bytes: scalar.size(), volatile: place.is_volatile && place.space != Space::Private }
}
