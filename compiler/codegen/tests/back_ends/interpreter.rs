//! Runs machine-level IR one lane at a time, on memory whose address is taken to be 0.

use jetcl_ir::{AtomicOp, EntityRef, Function, Label, Op, Value, eval};

type Lanes = [u64; 16];

pub fn interpret(functions: &[Function], words: &mut [u64]) {
    let mut memory: Vec<u8> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
    call(functions, 0, &[[0; 16]], &mut memory);
    for (word, bytes) in words.iter_mut().zip(memory.as_chunks().0) {
        *word = u64::from_ne_bytes(*bytes);
    }
}

/// What every `CallHost` calls.
pub extern "C" fn host_function(a: u64, b: u32, c: u64, d: u64, e: u64, f: u64) -> u64 {
    [b.into(), c, d, e, f].into_iter().fold(a, |hash, word| hash.rotate_left(7) ^ word)
}

fn call(functions: &[Function], callee: usize, args: &[Lanes], memory: &mut [u8]) {
    let func = &functions[callee];
    let mut frame = Frame { functions, func, memory, values: vec![[0; 16]; func.insts.len()] };
    for value in func.insts.keys() {
        if let Some(lanes) = func.constant_lanes(value) {
            frame.values[value.index()][..lanes.len()].copy_from_slice(&lanes);
        }
    }
    frame.bind(func.params(), args);
    frame.region(func.body());
}

struct Frame<'a> {
    functions: &'a [Function],
    func: &'a Function,
    memory: &'a mut [u8],
    values: Vec<Lanes>,
}

impl Frame<'_> {
    fn bind(&mut self, values: &[Value], contents: &[Lanes]) {
        values.iter().zip(contents).for_each(|(value, lanes)| self.values[value.index()] = *lanes);
    }

    /// Gives the jump that left the region, and its arguments.
    fn region(&mut self, region: &[Value]) -> (Op, Vec<Lanes>) {
        for &value in region {
            let inst = &self.func[value];
            let args: Vec<Lanes> = inst.args.iter().map(|arg| self.values[arg.index()]).collect();
            match inst.op.construct() {
                Some(label) => match self.construct(inst.op, label, args) {
                    (jump, results) if jump == Op::Break(label) => self.bind(&self.func[label].results, &results),
                    further => return further,
                },
                None if inst.op.is_terminator() => return (inst.op, args),
                None => self.values[value.index()] = self.instruction(value, &args),
            }
        }
        unreachable!("a region ends in a terminator")
    }

    fn construct(&mut self, op: Op, label: Label, mut args: Vec<Lanes>) -> (Op, Vec<Lanes>) {
        let construct = &self.func[label];
        if op == Op::If(label) && args[0][0] == 0 {
            return self.region(&construct.otherwise);
        }
        loop {
            self.bind(&construct.params, &args);
            match self.region(&construct.body) {
                (jump, next) if jump == Op::Continue(label) => args = next,
                exit => return exit,
            }
        }
    }

    fn instruction(&mut self, value: Value, args: &[Lanes]) -> Lanes {
        let (func, mut result) = (self.func, [0; 16]);
        let inst = &func[value];
        let lanes_of = |arg: usize| usize::from(func.ty(inst.args[arg]).lanes);
        if inst.op.mask_position().is_some() {
            return self.access(value, args);
        }
        for (lane, bits) in result.iter_mut().enumerate().take(inst.ty.lanes.into()) {
            *bits = match inst.op {
                Op::Splat => args[0][0],
                Op::Extract(from) => args[0][usize::from(from)],
                Op::Insert(at) if usize::from(at) == lane => args[1][0],
                Op::Insert(_) => args[0][lane],
                Op::Shuffle => args[args[2][lane] as usize / lanes_of(0) % 2][args[2][lane] as usize % lanes_of(0)],
                Op::MaskToBits => (0..lanes_of(0)).map(|lane| args[0][lane] << lane).sum(),
                Op::BitsToMask => args[0][0] >> lane & 1,
                Op::Fence => 0,
                Op::Call(callee) => {
                    call(self.functions, callee.index(), args, self.memory);
                    0
                }
                Op::CallHost => {
                    host_function(args[1][0], args[2][0] as u32, args[3][0], args[4][0], args[5][0], args[6][0])
                }
                op => {
                    let operands: Vec<u64> = (0..args.len()).map(|arg| args[arg][lane % lanes_of(arg)]).collect();
                    eval::lane(op, func.ty(inst.args[args.len() - 1]), inst.ty, &operands).unwrap()
                }
            };
        }
        result
    }

    fn access(&mut self, value: Value, args: &[Lanes]) -> Lanes {
        let (func, mut result) = (self.func, [0; 16]);
        let inst = &func[value];
        let mask_position = inst.op.mask_position().unwrap();
        let stored = args[mask_position - 1];
        let data = if inst.ty.lane_bits() == 0 { func.ty(inst.args[mask_position - 1]) } else { inst.ty };
        for lane in (0..data.lanes.into()).filter(|&lane| args.get(mask_position).is_none_or(|mask| mask[lane] != 0)) {
            let (bytes, offset) = match inst.op {
                Op::Load(access) | Op::Store(access) => (access.bytes, lane as i64 * i64::from(access.bytes)),
                Op::Gather(access, scale) | Op::Scatter(access, scale) => {
                    (access.bytes, func.ty(inst.args[1]).signed(args[1][lane]) * i64::from(scale))
                }
                _ => (data.lane_bytes(), 0),
            };
            let element = &mut self.memory[args[0][0].wrapping_add_signed(offset) as usize..][..bytes.into()];
            let old = element.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let new = match inst.op {
                Op::Load(_) | Op::Gather(..) | Op::Atomic(AtomicOp::Load, _) => old,
                Op::Atomic(AtomicOp::CompareExchange, _) if old != args[1][0] => old,
                Op::Atomic(op, _) if let Some(op) = op.arithmetic() => {
                    eval::lane(Op::Binary(op), data, data, &[old, stored[0]]).unwrap()
                }
                _ => stored[lane],
            };
            element.copy_from_slice(&new.to_le_bytes()[..bytes.into()]);
            result[lane] = old;
        }
        result
    }
}
