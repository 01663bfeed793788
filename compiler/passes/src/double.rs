//! Gives each small loop two copies of its body, exits included. A CPU takes about one jump a cycle, which is
//! what limits a scalar loop of a few instructions.

use jetcl_ir::{Function, Op, Value};

use crate::{Copier, Rewrite};

const LARGEST_BODY: usize = 20;

pub fn double_small_loops(func: &Function) -> Function {
    let mut doubler = Doubler(Copier::new(func));
    doubler.region(func.body());
    doubler.0.out.finish()
}

struct Doubler<'a>(Copier<'a>);

impl<'a> Rewrite<'a> for Doubler<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.0
    }

    fn inst(&mut self, value: Value) {
        let from = self.0.from;
        let Op::Continue(label) = from[value].op else { return self.copy(value) };
        let body = &from[label].body;
        if body.len() <= LARGEST_BODY && from.size(label) <= LARGEST_BODY {
            let next = self.0.args(value);
            self.0.bind_all(&from[label].params, &next);
            // The plain copier leaves inner loops as they are, and ends this one.
            self.0.region(body);
        } else {
            self.copy(value);
        }
    }
}
