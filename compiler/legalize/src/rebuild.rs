//! Copies a function's control flow while a pass rewrites its instructions, perhaps into several values each.

use jetcl_ir::{Args, Builder, Function, Label, Op, SecondaryMap, Value};

pub(crate) trait Rewrite {
    fn builder(&mut self) -> &mut Builder;

    /// Emits what stands for an instruction that is neither a construct nor a jump.
    fn instruction(&mut self, old: Value);

    /// Appends the values that carry an old one along a jump.
    fn carry(&mut self, old: Value, carriers: &mut Args);

    /// Takes the values that carry a parameter or a result.
    fn receive(&mut self, old: Value, carriers: &mut dyn Iterator<Item = Value>);
}

pub(crate) fn rebuild(func: &Function, pass: &mut impl Rewrite) {
    let params = Args::from_slice(pass.builder().func().params());
    let mut rebuilder = Rebuilder { func, pass, labels: SecondaryMap::with_default(Label::BODY) };
    rebuilder.receive(func.params(), params);
    rebuilder.region(func.body());
}

struct Rebuilder<'a, R> {
    func: &'a Function,
    pass: &'a mut R,
    labels: SecondaryMap<Label, Label>,
}

impl<R: Rewrite> Rebuilder<'_, R> {
    fn region(&mut self, region: &[Value]) {
        for &value in region {
            let inst = &self.func[value];
            if !self.pass.builder().is_reachable() {
                return;
            }
            self.pass.builder().loc = inst.loc;
            if !inst.op.is_terminator() && inst.op.construct().is_none() {
                self.pass.instruction(value);
                continue;
            }
            let mut args = Args::new();
            inst.args.iter().for_each(|&arg| self.pass.carry(arg, &mut args));
            match inst.op {
                Op::Break(label) => self.pass.builder().jump(self.labels[label], &args),
                Op::Continue(_) => self.pass.builder().repeat(&args),
                Op::Unreachable => self.pass.builder().unreachable(),
                op => self.construct(op, &args),
            }
        }
    }

    fn construct(&mut self, op: Op, args: &[Value]) {
        let (func, builder) = (self.func, self.pass.builder());
        let (old, (new, params)) = match op {
            Op::Block(old) => (old, (builder.open_block(), Args::new())),
            Op::If(old) => (old, (builder.open_if(args[0]), Args::new())),
            Op::Loop(old) => (old, builder.open_loop(args)),
            _ => unreachable!("`{op}` in machine-level code"),
        };
        self.labels[old] = new;
        self.receive(&func[old].params, params);
        self.region(&func[old].body);
        if matches!(op, Op::If(_)) {
            self.pass.builder().otherwise();
            self.region(&func[old].otherwise);
        }
        let results = self.pass.builder().close();
        if self.pass.builder().is_reachable() {
            self.receive(&func[old].results, results);
        }
    }

    fn receive(&mut self, old: &[Value], carriers: Args) {
        let mut carriers = carriers.into_iter();
        old.iter().for_each(|&value| self.pass.receive(value, &mut carriers));
    }
}
