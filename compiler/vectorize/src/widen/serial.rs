//! Runs atomics and calls lane by lane. Atomics on an address that all lanes share are first combined into one.

use jetcl_ir::{Access, Args, BinaryOp, CompareOp, EntityRef, Op, ScanKind, SlotData, Space, Type, UnaryOp, Value};
use jetcl_passes::memory::{self, Location};

use super::Widener;
use super::forms::Form;
use super::sub_groups::scan;

/// A value in a form from which any lane can be had.
enum Spread {
    Uniform(Value),
    /// In memory, with the type that it has outside.
    Stored(Value, Type),
    Address {
        base: Value,
        indices: Box<Spread>,
        scale: u8,
    },
}

/// The folder knows nothing of these slots, so it must leave their accesses alone.
fn lane_access(ty: Type) -> Access {
    Access { space: Space::Local, bytes: stored_type(ty).lane_bytes(), volatile: true }
}

fn stored_type(ty: Type) -> Type {
    if ty.is_bool() { ty.with_scalar(jetcl_ir::Scalar::I32) } else { ty }
}

impl Widener<'_> {
    pub(super) fn one_by_one(&mut self, value: Value) {
        let (from, inst) = (self.copier.from, &self.copier.from[value]);
        if self.combine_atomic(value).is_some() {
            return;
        }
        let (operands, outputs): (&[Value], Args) = match inst.op {
            Op::Call(_) => {
                let results =
                    self.following.iter().copied().filter(|&other| matches!(from[other].op, Op::CallResult(_)));
                (
                    &inst.args[..inst.args.len() - 1],
                    results.take_while(|&result| from[result].args[0] == value).collect(),
                )
            }
            op => (
                &inst.args[..op.mask_position().unwrap_or(0)],
                self.is_used[value.index()].then_some(value).into_iter().collect(),
            ),
        };
        let homes: Args = outputs.iter().map(|&output| self.lane_slot(from.ty(output))).collect();
        let mut results: Vec<Args> = Vec::new();
        for copy in 0..self.tile.copies {
            let mask = if matches!(inst.op, Op::Call(_)) {
                self.vector(inst.args[operands.len()], copy)
            } else {
                self.mask(value, copy)
            };
            let mut spread = |&operand: &Value| {
                let form = self.form(operand, copy);
                self.spread(form)
            };
            let operands: Vec<Spread> = operands.iter().map(&mut spread).collect();
            let may_unroll = self.plan.speculates && matches!(inst.op, Op::Atomic(_, Space::Local));
            self.each_lane(mask, may_unroll, &memory::written_by(from, inst.op, &inst.args), |widener, lane| {
                let args: Args = operands.iter().map(|operand| widener.lane_of(operand, lane)).collect();
                let done = widener.copier.out.emit(inst.op, inst.ty, &args);
                let fetch = |&output: &Value| {
                    if output == value {
                        done
                    } else {
                        widener.copier.out.emit(from[output].op, from.ty(output), &[done])
                    }
                };
                let scalars: Args = outputs.iter().map(fetch).collect();
                homes.iter().zip(scalars).for_each(|(&home, scalar)| widener.store_lanes(home, lane, scalar));
            });
            let (zero, lanes) = (self.copier.out.int(Type::I32, 0), self.plan.lanes);
            results.push(
                outputs
                    .iter()
                    .zip(&homes)
                    .map(|(&output, &home)| self.load_lanes(home, zero, from.ty(output).with_lanes(lanes)))
                    .collect(),
            );
        }
        for (position, &output) in outputs.iter().enumerate() {
            self.define(output, |_, copy| Form::Vector(results[copy][position]));
            self.mark_done(output);
        }
    }

    /// Runs `body` for each lane that is on, from the first.
    fn each_lane(
        &mut self,
        mask: Value,
        may_unroll: bool,
        written: &[Location],
        mut body: impl FnMut(&mut Self, Value),
    ) {
        if may_unroll && let Some(known) = self.copier.out.func().constant_lanes(mask) {
            for lane in (0..known.len()).filter(|&lane| known[lane] != 0) {
                let lane = self.copier.out.int(Type::I32, lane as i64);
                body(self, lane);
            }
            return;
        }
        let out = &mut self.copier.out;
        let (done, bits) = (out.open_block(), out.emit(Op::MaskToBits, Type::I32, &[mask]));
        let is_empty = out.compare_with(CompareOp::Eq, bits, 0);
        out.jump_if(is_empty, done, &[]);
        let (label, left) = out.open_loop(&[bits], written);
        let lane = out.unary(UnaryOp::Ctz, left[0]);
        body(self, lane);
        let out = &mut self.copier.out;
        let lower = out.binary_with(BinaryOp::Sub, left[0], 1);
        let left = out.and(left[0], lower);
        let is_last = out.compare_with(CompareOp::Eq, left, 0);
        out.jump_if(is_last, label, &[]);
        out.repeat(&[left]);
        out.close();
        out.close();
    }

    fn spread(&mut self, form: Form) -> Spread {
        let out = &mut self.copier.out;
        if let Some(scalar) = self.forms.scalar(out, form) {
            return Spread::Uniform(scalar);
        }
        if matches!(form, Form::Affine(affine) if out.ty(affine.base) == Type::I64)
            || matches!(form, Form::Indexed { .. })
        {
            let (base, index, scale) = self.forms.indexed(out, form);
            return Spread::Address { base, indices: Box::new(self.spread(Form::Vector(index))), scale };
        }
        let (vector, zero) = (self.forms.vector(out, form), out.int(Type::I32, 0));
        let ty = out.ty(vector).lane();
        let home = self.lane_slot(ty);
        self.store_lanes(home, zero, vector);
        Spread::Stored(home, ty)
    }

    /// The address of a constant lane. The back end chooses how to take a vector apart, and can do so late.
    pub(super) fn lane_address(&mut self, addresses: Form, lane: u8) -> Value {
        let (base, indices, scale) = self.forms.indexed(&mut self.copier.out, addresses);
        let index = self.copier.out.extract(indices, lane);
        self.element_address(base, index, scale)
    }

    fn lane_of(&mut self, spread: &Spread, lane: Value) -> Value {
        match *spread {
            Spread::Uniform(scalar) => scalar,
            Spread::Stored(home, ty) => self.load_lanes(home, lane, ty),
            Spread::Address { base, ref indices, scale } => {
                let index = self.lane_of(indices, lane);
                self.element_address(base, index, scale)
            }
        }
    }

    fn lane_slot(&mut self, ty: Type) -> Value {
        let size = u64::from(stored_type(ty).lane_bytes()) * u64::from(self.plan.lanes);
        let slot = self.copier.out.slot(SlotData { size, align: 64, space: Space::Generic });
        self.copier.out.slot_address(slot)
    }

    fn store_lanes(&mut self, home: Value, first: Value, value: Value) {
        let out = &mut self.copier.out;
        let (access, value) =
            (lane_access(out.ty(value)), if out.ty(value).is_bool() { out.truth_to_number(value) } else { value });
        let address = out.index(home, first, access.bytes.into());
        out.store(access, address, value);
    }

    fn load_lanes(&mut self, home: Value, first: Value, ty: Type) -> Value {
        let (out, access) = (&mut self.copier.out, lane_access(ty));
        let address = out.index(home, first, access.bytes.into());
        let stored = out.load(access, stored_type(ty), address);
        if ty.is_bool() { out.compare_with(CompareOp::Ne, stored, 0) } else { stored }
    }

    /// One atomic for the whole tile, of which each lane sees the state after the lanes before it.
    fn combine_atomic(&mut self, value: Value) -> Option<()> {
        let inst = &self.copier.from[value];
        let Op::Atomic(atomic, _) = inst.op else { return None };
        let op = atomic.arithmetic().filter(|_| !self.shapes.varies(inst.args[0]))?;
        let identity = crate::tallies::identity(atomic, inst.ty);
        let (lanes, is_used) = (self.plan.lanes, self.is_used[value.index()]);
        let identities = self.copier.out.int(inst.ty.with_lanes(lanes), identity);
        let (mut total, mut runs, mut earlier) =
            (self.copier.out.int(inst.ty, identity), self.copier.out.int(Type::BOOL.with_lanes(lanes), 0), Args::new());
        let mut sums = identities;
        for copy in 0..self.tile.copies {
            let (operand, mask) = (self.vector(inst.args[1], copy), self.mask(value, copy));
            let out = &mut self.copier.out;
            let operand = out.select(mask, operand, identities);
            let (before, within) = (out.splat(total, lanes), scan(out, op, ScanKind::Exclusive, operand, identities));
            earlier.push(out.binary(op, before, within));
            (sums, runs) = (out.binary(op, sums, operand), out.or(runs, mask));
            if is_used || copy + 1 == self.tile.copies {
                total = scan(out, op, ScanKind::Reduce(lanes), sums, identities);
            }
        }
        let (address, runs) = (self.copier.get(inst.args[0]), self.copier.out.any(runs));
        let update =
            |widener: &mut Self| smallvec::smallvec![widener.copier.out.emit(inst.op, inst.ty, &[address, total])];
        let old = self.either(runs, update, |_| smallvec::smallvec![total])[0];
        self.define(value, |widener, copy| {
            let old = widener.copier.out.splat(old, lanes);
            Form::Vector(widener.copier.out.binary(op, old, earlier[copy]))
        });
        Some(())
    }
}
