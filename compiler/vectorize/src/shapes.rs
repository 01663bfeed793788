//! Finds the values that differ between work-items, and the constructs that they leave at different times.
//!
//! A construct is *divergent* if it is an `if` on a varying condition, or if a break names it from inside a divergent
//! construct. Its results then vary. A loop's parameters need not: the work-items still in it have all made the same
//! number of iterations.

use jetcl_ir::{EntityRef, Function, Label, Op, Query, Space, Value};

use crate::Plan;

pub(crate) struct Shapes {
    dimensions: [bool; 3],
    varying: Vec<bool>,
    divergent: Vec<bool>,
    /// For each construct, the outermost that a break inside it names, itself included.
    outermost_target: Vec<Label>,
    /// The same among divergent constructs.
    outermost_divergent_target: Vec<Label>,
}

impl Shapes {
    pub fn of(func: &Function) -> Shapes {
        Shapes::along(func, [true; 3])
    }

    /// The shapes among work-items whose ids differ in some dimensions only.
    pub fn along(func: &Function, dimensions: [bool; 3]) -> Shapes {
        let mut shapes = Shapes { dimensions, ..Shapes::all_uniform(func) };
        while shapes.visit(func, Label::BODY, None) {}
        shapes
    }

    /// The shapes within a plan's tile. On one lane nothing varies.
    pub fn under(func: &Function, plan: &Plan) -> Shapes {
        if plan.lanes == 1 { Shapes::all_uniform(func) } else { Shapes::along(func, plan.tile_dimensions()) }
    }

    fn all_uniform(func: &Function) -> Shapes {
        let labels: Vec<Label> = func.constructs.keys().collect();
        let (varying, divergent) = (vec![false; func.insts.len()], vec![false; labels.len()]);
        Shapes {
            dimensions: [false; 3],
            varying,
            divergent,
            outermost_target: labels.clone(),
            outermost_divergent_target: labels,
        }
    }

    pub fn varies(&self, value: Value) -> bool {
        self.varying[value.index()]
    }

    pub fn diverges(&self, label: Label) -> bool {
        self.divergent[label.index()]
    }

    /// Whether a break inside a construct names one outside it.
    pub fn is_left_early(&self, label: Label) -> bool {
        self.outermost_target[label.index()] < label
    }

    /// Whether some of the work-items that enter a construct can leave it for a divergent one outside.
    pub fn loses_items(&self, label: Label) -> bool {
        self.outermost_divergent_target[label.index()] < label
    }

    /// Gives whether anything changed that earlier instructions depend on. `around` is the innermost divergent construct.
    fn visit(&mut self, func: &Function, label: Label, around: Option<Label>) -> bool {
        let around = if self.diverges(label) { Some(label) } else { around };
        let mut changed = false;
        for value in func[label].insts() {
            let inst = &func[value];
            match inst.op {
                Op::Break(target) => {
                    let is_divergent = around.is_some_and(|around| around >= target);
                    changed |= is_divergent && !std::mem::replace(&mut self.divergent[target.index()], true);
                    self.pass(&inst.args, &func[target].results, is_divergent);
                    self.note_targets(label, target, if is_divergent { target } else { label });
                }
                Op::Continue(target) => changed |= self.pass(&inst.args, &func[target].params, false),
                Op::Block(inner) | Op::If(inner) | Op::Loop(inner) | Op::EachItem(inner) => {
                    self.divergent[inner.index()] |= inst.op == Op::If(inner) && self.varies(inst.args[0]);
                    self.pass(&inst.args, &func[inner].params, false);
                    changed |= self.visit(func, inner, around);
                    let targets =
                        [&self.outermost_target, &self.outermost_divergent_target].map(|list| list[inner.index()]);
                    self.note_targets(label, targets[0], targets[1]);
                }
                op => {
                    let inherits =
                        !matches!(op, Op::Any | Op::Possibly) && inst.args.iter().any(|&arg| self.varies(arg));
                    self.varying[value.index()] = inherits || is_source_of_variation(func, op, self.dimensions);
                }
            }
        }
        changed
    }

    fn pass(&mut self, values: &[Value], receivers: &[Value], is_divergent: bool) -> bool {
        let mut changed = false;
        for (&value, &receiver) in values.iter().zip(receivers) {
            if is_divergent || self.varies(value) {
                changed |= !std::mem::replace(&mut self.varying[receiver.index()], true);
            }
        }
        changed
    }

    fn note_targets(&mut self, label: Label, any: Label, divergent: Label) {
        let index = label.index();
        self.outermost_target[index] = self.outermost_target[index].min(any);
        self.outermost_divergent_target[index] = self.outermost_divergent_target[index].min(divergent);
    }
}

fn is_source_of_variation(func: &Function, op: Op, dimensions: [bool; 3]) -> bool {
    match op {
        Op::Query(Query::GlobalId | Query::LocalId, dimension) => dimensions[usize::from(dimension)],
        Op::Query(query, _) => matches!(query, Query::Lane | Query::Active),
        Op::SlotAddr(slot) => func.slots[slot].space == Space::Private,
        Op::Atomic(..) | Op::Call(_) | Op::CallHost | Op::Clock => true,
        _ => op.is_sub_group_op(),
    }
}
