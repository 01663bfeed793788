//! Calls, elementwise built-ins, intrinsics and `printf`.

use jetcl_ir::{self as ir, Definition, FuncId, Inlining, Linkage, Op, Query, Space, Value};
use smallvec::SmallVec;

use super::place::Place;
use super::{Lowering, Spaces, Values, is_generic_pointer};
use crate::ast::{ExprRef, Function};
use crate::types::{Kind, Leaf, Param, Scalar, Type};

/// From this width on, an elementwise built-in of more than so many instructions is called in a loop.
const LOOPED_LANES: u8 = 8;
const LOOPED_SIZE: usize = 48;

impl<'a> Lowering<'_, '_, 'a> {
    /// `result` is where a large aggregate is to be returned.
    pub(super) fn call(
        &mut self,
        function: &'a Function<'a>,
        args: &[ExprRef<'a>],
        lanes: u8,
        result: Option<Place>,
    ) -> Values {
        let signature = function.signature.get();
        let mut values: SmallVec<[Values; 4]> = args.iter().map(|arg| self.argument(arg)).collect();
        let mut spaces = Spaces::new();
        if function.is_built_in {
            for (index, _) in signature.params.iter().enumerate().filter(|(_, param)| is_generic_pointer(param.ty)) {
                spaces.push(self.pointee_space(args[index], values[index][0]));
            }
        }
        let callee = self.unit.instance(function, spaces);
        if let Some(result) = result {
            values.insert(0, Values::from_elem(self.address(result), 1));
        }
        if lanes == 1 {
            return self.emit_call(callee, &values.concat());
        }
        if lanes >= LOOPED_LANES && self.unit.sizes[callee] > LOOPED_SIZE {
            return self.call_in_loop(callee, signature.params, &values, signature.result, lanes);
        }
        let call_lane = |lane: u8| {
            let index = self.builder.constant(ir::Type::I64, lane.into());
            let args =
                self.lane_arguments(signature.params, &values, index, |_, param| values[param][usize::from(lane)]);
            self.emit_call(callee, &args)
        };
        (0..lanes).flat_map(call_lane).collect()
    }

    pub(super) fn intrinsic(&mut self, op: Op, args: &[ExprRef<'a>], ty: Type<'a>) -> Values {
        let values: Values = match op {
            Op::SubGroupBallot => Values::from_elem(self.condition(args[0]), 1),
            _ => args.iter().map(|arg| self.scalar(arg)).collect(),
        };
        let op = match op {
            Op::Atomic(op, _) => Op::Atomic(op, self.pointee_space(args[0], values[0])),
            _ => op,
        };
        if ty.is_void() {
            self.emit(op, ir::Type::VOID, &values);
            return Values::new();
        }
        Values::from_elem(self.emit(op, ty.scalar().register(), &values), 1)
    }

    /// Writes a record for each argument to a private buffer, which the runtime formats.
    pub(super) fn printf(&mut self, args: &[ExprRef<'a>]) -> Value {
        let data_bytes = |ty: Type<'a>| (u64::from(ty.lanes()) * u64::from(ty.scalar().size())).next_multiple_of(8);
        let values: Vec<Values> = args.iter().map(|arg| self.values(arg)).collect();
        let size = args[1..].iter().map(|arg| 8 + data_bytes(arg.ty)).sum();
        let records = self.temporary(size, 8);
        let mut next = records;
        for (arg, values) in args.iter().zip(&values).skip(1) {
            let class = if let Kind::Number(scalar, _) = arg.ty.kind { scalar.is_float().into() } else { 2 };
            let header = u64::from_le_bytes([class, arg.ty.scalar().size(), arg.ty.lanes(), 0, 0, 0, 0, 0]);
            let header = self.builder.constant(ir::Type::I64, header);
            self.store(next, Type::ULONG, &[header]);
            self.store(next.at(8), arg.ty, values);
            next = next.at(8 + data_bytes(arg.ty));
        }
        let callee = *self.unit.printf.get_or_insert_with(|| {
            self.unit.module.functions.push(Definition {
                name: format!("{}printf", super::HOST_PREFIX),
                linkage: Linkage::Host,
                inlining: Inlining::Auto,
                param_types: vec![ir::Type::I64; 4],
                result_types: vec![ir::Type::I32],
                body: None,
            })
        });
        let services = self.builder.emit(Op::Query(Query::Services, 0), ir::Type::I64, &[]);
        let args = [services, values[0][0], self.address(records), self.builder.constant(ir::Type::I64, size)];
        self.emit_call(callee, &args)[0]
    }

    fn argument(&mut self, arg: ExprRef<'a>) -> Values {
        if arg.ty.leaves().is_some() {
            return self.values(arg);
        }
        let copy = self.spill(arg);
        Values::from_elem(self.address(copy), 1)
    }

    fn emit_call(&mut self, callee: FuncId, args: &[Value]) -> Values {
        self.callee_size = self.callee_size.saturating_add(self.unit.sizes[callee]);
        let call = self.builder.emit(Op::Call(callee), ir::Type::VOID, args);
        let results = self.unit.module.functions[callee].result_types.iter().zip(0..);
        results.map(|(&ty, index)| self.builder.emit(Op::CallResult(index), ty, &[call])).collect()
    }

    /// The arguments of one lane's call. `component` gives that lane of the argument with an index.
    fn lane_arguments(
        &mut self,
        params: &[Param<'a>],
        whole: &[Values],
        lane: Value,
        component: impl Fn(&mut Self, usize) -> Value,
    ) -> Values {
        let mut args = Values::new();
        for (index, param) in params.iter().enumerate() {
            match param.ty.kind {
                Kind::Number(_, 1) => args.push(component(self, index)),
                Kind::Pointer(Type { kind: Kind::Number(scalar, 1), .. }) => {
                    let element = self.element(Place::new(whole[index][0], Space::Generic), lane, scalar.size().into());
                    args.push(self.address(element));
                }
                _ => args.extend_from_slice(&whole[index]),
            }
        }
        args
    }

    fn call_in_loop(
        &mut self,
        callee: FuncId,
        params: &[Param<'a>],
        whole: &[Values],
        result: Type<'a>,
        lanes: u8,
    ) -> Values {
        let vector = |ty: Type<'a>| Type::number(ty.scalar(), lanes);
        let mut array = |ty: Type<'a>| self.temporary(vector(ty).size(), ty.scalar().size().into());
        let inputs: Vec<Option<Place>> =
            params.iter().map(|param| matches!(param.ty.kind, Kind::Number(_, 1)).then(|| array(param.ty))).collect();
        let output = array(result);
        for (index, input) in inputs.iter().enumerate() {
            input.inspect(|&input| self.store(input, vector(params[index].ty), &whole[index]));
        }
        let lane_of = |this: &mut Self, array: Place, lane: Value, scalar: Scalar| {
            (this.element(array, lane, scalar.size().into()), Leaf { offset: 0, scalar })
        };
        self.counted_loop(lanes.into(), |this, lane| {
            let args = this.lane_arguments(params, whole, lane, |this, index| {
                let input = inputs[index].expect("each scalar parameter has an array");
                let (place, leaf) = lane_of(this, input, lane, params[index].ty.scalar());
                this.load_leaf(place, leaf)
            });
            if let [value] = this.emit_call(callee, &args)[..] {
                let (place, leaf) = lane_of(this, output, lane, result.scalar());
                this.store_leaf(place, leaf, value);
            }
        });
        if result.is_void() { Values::new() } else { self.load(output, vector(result)) }
    }
}
