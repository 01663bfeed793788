//! The folder's rules and ranges against plain evaluation, on random expressions.

use fastrand::Rng;
use jetcl_ir::{BinaryOp, Builder, CompareOp, ConvertOp, Function, Op, Type, UnaryOp, Value, eval};
use jetcl_passes::Folder;

const PARAMS: [Type; 4] = [Type::I32, Type::I32, Type::I64, Type::I64];

/// Numbers near the edges are where rules go wrong.
fn number(random: &mut Rng) -> u64 {
    let power = 1u64 << random.u32(..64);
    [random.u64(..40), random.u64(..9).wrapping_neg(), power, power - 1, power.wrapping_neg(), random.u64(..)]
        [random.usize(..6)]
}

fn evaluate(func: &Function, value: Value, inputs: &[u64]) -> u64 {
    let inst = &func[value];
    match inst.op {
        Op::Const(bits) => bits,
        Op::Param(_) => inputs[func.params().iter().position(|&param| param == value).unwrap()] & inst.ty.all_ones(),
        op => {
            let args: Vec<u64> = inst.args.iter().map(|&arg| evaluate(func, arg, inputs)).collect();
            eval::lane(op, func.ty(*inst.args.last().unwrap()), inst.ty, &args).unwrap()
        }
    }
}

/// The same expression as it is given and as it is folded.
struct Twins {
    random: Rng,
    plain: Builder,
    folder: Folder,
}

impl Twins {
    fn expression(&mut self, ty: Type, depth: u32) -> [Value; 2] {
        let other = if ty == Type::I32 { Type::I64 } else { Type::I32 };
        let integers: Vec<BinaryOp> = BinaryOp::ALL.iter().copied().filter(|op| !op.is_float()).collect();
        let (op, operands) = match self.random.u32(..10) {
            choice if ty.is_bool() && choice < 3 && depth > 0 => {
                (Op::Binary([BinaryOp::And, BinaryOp::Or, BinaryOp::Xor][choice as usize]), vec![ty; 2])
            }
            3 if ty.is_bool() => (Op::Unary(UnaryOp::Not), vec![ty]),
            _ if ty.is_bool() => {
                (Op::Compare(CompareOp::ALL[self.random.usize(..6)]), vec![PARAMS[self.random.usize(..4)]; 2])
            }
            choice if depth == 0 || choice == 0 => return self.leaf(ty),
            1 => (Op::Select, vec![Type::BOOL, ty, ty]),
            2 if ty == Type::I32 => (Op::Convert(ConvertOp::Truncate), vec![other]),
            2 | 3 if ty == Type::I64 => {
                (Op::Convert([ConvertOp::SignExtend, ConvertOp::ZeroExtend][self.random.usize(..2)]), vec![other])
            }
            3 => (Op::Unary(UnaryOp::ALL[self.random.usize(..7)]), vec![ty]),
            _ => (Op::Binary(integers[self.random.usize(..integers.len())]), vec![ty; 2]),
        };
        let operand = |ty: Type| {
            let depth = self.random.u32(..depth.max(1));
            self.expression(ty, depth)
        };
        let (plain, folded): (Vec<Value>, Vec<Value>) = operands.into_iter().map(operand).map(|[a, b]| (a, b)).unzip();
        [self.plain.emit(op, ty, &plain), self.folder.emit(op, ty, &folded)]
    }

    fn leaf(&mut self, ty: Type) -> [Value; 2] {
        let (bits, param) = (number(&mut self.random), self.random.usize(..2) + if ty == Type::I32 { 0 } else { 2 });
        match self.random.bool() {
            true => [self.plain.constant(ty, bits), self.folder.builder.constant(ty, bits)],
            false => [self.plain.func().params()[param], self.folder.func().params()[param]],
        }
    }
}

#[test]
fn folding_keeps_values_and_ranges_hold_them() {
    for seed in 0..200_000 {
        let builder = || Builder::new("f", &PARAMS, &[]);
        let mut twins =
            Twins { random: Rng::with_seed(seed), plain: builder(), folder: Folder::for_machine(builder()) };
        let ty = PARAMS[seed as usize % 4];
        let [plain, folded] = twins.expression(ty, 6);
        let range = twins.folder.range(folded);
        for _ in 0..4 {
            let inputs = PARAMS.map(|_| number(&mut twins.random));
            let expected = evaluate(twins.plain.func(), plain, &inputs);
            let is_in_range =
                (range.low..=range.high).contains(&ty.signed(expected)) && expected.trailing_zeros() >= range.zeros;
            if evaluate(twins.folder.func(), folded, &inputs) != expected || !is_in_range {
                panic!(
                    "{plain} is {expected:#x} for {inputs:x?}, in {range:?}:\n{}\n{folded}:\n{}",
                    twins.plain.finish(),
                    twins.folder.builder.finish()
                );
            }
        }
    }
}
