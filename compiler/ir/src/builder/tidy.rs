//! Closes constructs in their simplest form, which only shows once their contents are known.

use cranelift_entity::EntityRef;

use super::Builder;
use crate::{Args, Label, Op, Value};

/// What became of a construct.
pub enum Closed {
    /// Its results. For an `if` that only one of its regions can leave, also the value of its condition from here on.
    Results(Args, Option<bool>),
    /// An `if` whose regions both ran without it, and the results of each, between which the caller has to select.
    Flattened(Args, Args),
}

impl Builder {
    /// Like `close`, but code that always ends in the construct's only break moves out of it, results that are the same
    /// at every break are replaced, and an `if` with at most `speculation_limit` cheap instructions is dissolved.
    pub fn close_tidily(&mut self, speculation_limit: usize) -> Closed {
        let frame = self.end_construct();
        let (label, op, breaks) = (frame.label, frame.head.op, frame.breaks.clone());
        let construct = &self.func[label];
        let ends_in = |region: &[Value], jump: Value| region.last() == Some(&jump);
        match (op, &breaks[..]) {
            _ if frame.dead => {}
            (Op::Block(_), &[only]) if ends_in(&construct.body, only) => {
                return Closed::Results(self.lift_region(label, true), None);
            }
            (Op::Block(_), []) => {
                let region = std::mem::take(&mut self.func.constructs[label].body);
                self.append(&region);
                self.top_mut().terminated = true;
                return Closed::Results(Args::new(), None);
            }
            (Op::If(_), &[only]) if ends_in(&construct.body, only) || ends_in(&construct.otherwise, only) => {
                let taken = ends_in(&construct.body, only);
                self.func.constructs[label].results.clear();
                self.place_construct(frame);
                let results = self.lift_region(label, taken);
                self.func.insts[only].args.clear();
                self.region_mut(label, taken).push(only);
                return Closed::Results(results, Some(taken));
            }
            (Op::If(_), &[_, _]) if self.can_speculate(label, speculation_limit) => {
                return Closed::Flattened(self.lift_region(label, true), self.lift_region(label, false));
            }
            _ => {}
        }
        let mut results = self.place_construct(frame);
        for (index, result) in results.iter_mut().enumerate() {
            let first = self.func[breaks[0]].args[index];
            if self.is_visible(first) && breaks.iter().all(|&jump| self.func[jump].args[index] == first) {
                *result = first;
            }
        }
        Closed::Results(results, None)
    }

    fn can_speculate(&self, label: Label, limit: usize) -> bool {
        use crate::{BinaryOp::*, UnaryOp::Sqrt};
        let construct = &self.func[label];
        let is_cheap =
            |op: Op| op.is_pure() && !matches!(op, Op::Binary(SDiv | UDiv | SRem | URem | FDiv) | Op::Unary(Sqrt));
        construct.body.len() + construct.otherwise.len() + construct.results.len() <= limit + 2
            && construct.insts().map(|value| self.func[value].op).all(|op| op == Op::Break(label) || is_cheap(op))
    }

    /// Moves a closed region, but for its final break, to the current one. Gives the values of that break.
    fn lift_region(&mut self, label: Label, first: bool) -> Args {
        let mut region = std::mem::take(self.region_mut(label, first));
        let jump = region.pop().expect("a region ends in a terminator");
        self.append(&region);
        self.func[jump].args.clone()
    }

    fn region_mut(&mut self, label: Label, first: bool) -> &mut Vec<Value> {
        let construct = &mut self.func.constructs[label];
        if first { &mut construct.body } else { &mut construct.otherwise }
    }

    fn append(&mut self, region: &[Value]) {
        let home = self.here();
        for &value in region {
            self.homes[value.index()] = home;
            if let Some(inner) = self.func[value].op.construct() {
                for result in &self.func.constructs[inner].results {
                    self.homes[result.index()] = home;
                }
            }
        }
        self.top_mut().insts.extend_from_slice(region);
    }
}
