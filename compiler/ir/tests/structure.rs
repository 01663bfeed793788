//! Structures random graphs, and checks that a walk through the result meets the nodes that one through the graph does.

use jetcl_ir::structure::{self, Graph, Node, Structure};
use jetcl_ir::{Access, Builder, Function, Label, Op, Space, Type, Value};

const STEPS: usize = 60;

struct Emitter {
    builder: Builder,
    structure: Structure,
    successors: Vec<Vec<Node>>,
}

impl Graph for Emitter {
    fn parts(&mut self) -> (&mut Builder, &mut Structure) {
        (&mut self.builder, &mut self.structure)
    }

    /// A store to global memory marks the visit.
    fn emit_start(&mut self, node: Node) {
        let number = self.builder.constant(Type::I64, node as u64);
        self.builder.store(Access::new(Space::Global, 8), number, number);
    }

    fn emit_jumps(&mut self, node: Node) {
        match self.successors[node][..] {
            [only] => {
                if node.is_multiple_of(3) {
                    structure::jump(self, only)
                } else {
                    structure::finish(self, only)
                }
            }
            [yes, no] => {
                let condition = self.builder.func().params()[0];
                structure::branch(self, condition, yes, no);
            }
            _ => self.builder.jump(Label::BODY, &[]),
        }
    }
}

/// Runs a function whose parameter gives the next of some choices each time that it is tested.
struct Walk<'f> {
    func: &'f Function,
    choices: fastrand::Rng,
    selector: Option<u64>,
    visited: Vec<Node>,
}

impl Walk<'_> {
    /// Gives the terminator that leaves a region.
    fn region(&mut self, insts: &[Value]) -> Op {
        let func = self.func;
        for &value in insts {
            let (op, args) = (func[value].op, &func[value].args);
            let exit = match op {
                _ if self.visited.len() == STEPS => return Op::Break(Label::BODY),
                Op::Store(access) => {
                    match access.space {
                        Space::Global => self.visited.extend(func.constant(args[1]).map(|node| node as Node)),
                        _ => self.selector = func.constant(args[1]),
                    }
                    continue;
                }
                Op::Block(label) => self.region(&func[label].body),
                Op::If(label) => {
                    let holds = match func[args[0]].op {
                        Op::Compare(_) => func.constant(func[args[0]].args[1]) == self.selector,
                        op => self.choices.bool() != matches!(op, Op::Unary(_)),
                    };
                    self.region(if holds { &func[label].body } else { &func[label].otherwise })
                }
                Op::Loop(label) => std::iter::repeat_with(|| self.region(&func[label].body))
                    .find(|&exit| exit != Op::Continue(label))
                    .unwrap(),
                _ if op.is_terminator() => return op,
                _ => continue,
            };
            if Some(exit) != op.construct().map(Op::Break) {
                return exit;
            }
        }
        panic!("a region has no terminator")
    }
}

#[test]
fn structured_graphs_visit_the_same_nodes() {
    for seed in 0..3000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = random.usize(1..14);
        let mut edges = |_| (0..[0, 1, 1, 2, 2, 2, 2][random.usize(..7)]).map(|_| random.usize(..count)).collect();
        let successors: Vec<Vec<Node>> = (0..count).map(&mut edges).collect();
        let (builder, structure) = (Builder::new("graph", &[Type::BOOL], &[]), Structure::new(&successors).unwrap());
        let mut emitter = Emitter { builder, structure, successors: successors.clone() };
        structure::emit(&mut emitter);
        let func = emitter.builder.finish();
        jetcl_ir::verify(&func).unwrap();

        let mut walk = Walk { func: &func, choices: random.clone(), selector: None, visited: Vec::new() };
        assert_eq!(walk.region(func.body()), Op::Break(Label::BODY));
        let next = |&node: &Node| match successors[node][..] {
            [yes, no] => Some(if random.bool() { yes } else { no }),
            ref others => others.first().copied(),
        };
        let expected: Vec<Node> = std::iter::successors(Some(0), next).take(STEPS).collect();
        assert_eq!(walk.visited, expected, "{successors:?}\n{func}");
    }
}
