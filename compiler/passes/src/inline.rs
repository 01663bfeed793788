//! Inlines calls from the kernel down, so that constant arguments fold a callee's dead branches away before they are
//! copied.
//!
//! A callee that stays a call gets the ids and launch facts that it asks for as extra arguments.

use std::sync::OnceLock;

use jetcl_ir::{
    Args, Builder, EntityRef, FuncId, Function, Inlining, Label, Linkage, Loc, Module, Op, Query, Slot, Space, Type,
    Value,
};

use crate::memory::{Location, Locations};
use crate::{Copier, Folder, Rewrite, promote_slots, simplify};

/// A function this small is inlined whatever the budget, as calling it would take as much.
const TINY: usize = 24;
/// Several passes take time in proportion to how deep constructs nest.
const DEEPEST: u32 = 200;
/// With this budget or more, the user's `noinline` functions are inlined too.
const BUDGET_OVER_HINTS: usize = 100_000;

/// A module's functions, each tidied once when it is first needed.
pub struct Library {
    pub module: Module,
    common_queries: Vec<(Query, u8)>,
    prepared: Vec<OnceLock<(Function, Summary)>>,
}

/// What a function does, its callees included.
#[derive(Clone, Default)]
struct Summary {
    /// Its size with every call inlined.
    expanded_size: usize,
    /// Whether it works together with other work-items: by barriers, sub-group operations or `local` variables.
    cooperates: bool,
    is_built_in: bool,
    queries: Vec<(Query, u8)>,
}

/// A function with its calls inlined, and the functions that it still calls, host functions aside.
pub struct Inlined {
    pub func: Function,
    pub callees: Vec<FuncId>,
}

/// Replaces an instruction, given its copied operands, by what is known of it.
pub type Substitute<'a> = &'a mut dyn FnMut(&mut Folder, Op, Type, &[Value]) -> Option<Value>;

impl Library {
    /// Every callee gets `common_queries` before those that it asks for.
    pub fn new(module: Module, common_queries: Vec<(Query, u8)>) -> Library {
        Library { prepared: module.functions.keys().map(|_| OnceLock::new()).collect(), module, common_queries }
    }

    fn summary(&self, id: FuncId) -> &Summary {
        &self.prepared(id).1
    }

    /// Inlines a kernel's calls until it has about `budget` instructions.
    pub fn inline_kernel(&self, entry: FuncId, budget: usize, substitute: Substitute<'_>) -> Inlined {
        let func = &self.prepared(entry).0;
        self.inline(func, Folder::like(func), budget, substitute)
    }

    /// The same for a function that stays a call, and so takes its summary's queries after its parameters.
    pub fn inline_callee(&self, id: FuncId, budget: usize) -> Inlined {
        let (func, summary) = self.prepared(id);
        let own = &self.module.functions[id].param_types;
        let types: Vec<Type> = own.iter().copied().chain(summary.queries.iter().map(|_| Type::I64)).collect();
        let mut builder = Builder::new(func.name.clone(), &types, &func.result_types);
        func.slots.values().for_each(|&slot| _ = builder.slot(slot));
        self.inline(func, Folder::new(builder), budget, &mut |out, op, _, _| {
            let position = summary.queries.iter().position(|&(query, dimension)| op == Op::Query(query, dimension))?;
            Some(out.func().params()[own.len() + position])
        })
    }

    fn inline(&self, func: &Function, out: Folder, budget: usize, substitute: Substitute<'_>) -> Inlined {
        let copier = Copier::with_output(func, out);
        let (callees, results) = (Vec::new(), Args::new());
        let mut inliner = Inliner { library: self, copier, substitute, budget, first_slot: 0, callees, results };
        inliner.region(func.body());
        Inlined { func: inliner.copier.out.finish(), callees: inliner.callees }
    }

    fn prepared(&self, id: FuncId) -> &(Function, Summary) {
        self.prepared[id.index()].get_or_init(|| {
            let source = self.module.functions[id].body.as_ref().expect("the linker checks that callees exist");
            let func = promote_slots(source, &[Space::Private]).unwrap_or_else(|| simplify(source));
            let summary = self.summarize(&func);
            (func, summary)
        })
    }

    fn summarize(&self, func: &Function) -> Summary {
        let is_built_in = func.insts.values().all(|inst| inst.loc == Loc::NONE);
        let mut summary = Summary { queries: self.common_queries.clone(), is_built_in, ..Summary::default() };
        func.walk(Label::BODY, &mut |_, inst| {
            summary.expanded_size = summary.expanded_size.saturating_add(1);
            match inst.op {
                Op::Call(callee) if self.is_host(callee) => {}
                Op::Call(callee) => summary.absorb(self.summary(callee), self.module.functions[callee].inlining),
                Op::Query(query, dimension) => summary.note_query((query, dimension)),
                op => summary.cooperates |= self.module.is_cooperative(op),
            }
        });
        summary
    }

    fn is_host(&self, id: FuncId) -> bool {
        self.module.functions[id].linkage == Linkage::Host
    }
}

impl Summary {
    fn absorb(&mut self, callee: &Summary, inlining: Inlining) {
        if inlining != Inlining::Never {
            self.expanded_size = self.expanded_size.saturating_add(callee.expanded_size);
        }
        self.cooperates |= callee.cooperates;
        callee.queries.iter().for_each(|&query| self.note_query(query));
    }

    fn note_query(&mut self, query: (Query, u8)) {
        if !self.queries.contains(&query) {
            self.queries.push(query);
        }
    }
}

struct Inliner<'a, 's> {
    library: &'a Library,
    copier: Copier<'a>,
    substitute: Substitute<'s>,
    budget: usize,
    /// Where the slots of the function being copied start among the output's.
    first_slot: usize,
    callees: Vec<FuncId>,
    /// The results of the last call, if it was inlined.
    results: Args,
}

impl<'a> Inliner<'a, '_> {
    fn should_inline(&self, callee: FuncId) -> bool {
        let (summary, size) = (self.library.summary(callee), self.copier.out.func().insts.len());
        let inlining = self.library.module.functions[callee].inlining;
        let has_room = size < self.budget && self.copier.out.builder.depth() < DEEPEST;
        // A call runs lane by lane, which only the built-ins' rare paths can afford.
        let stays_a_call = inlining == Inlining::Never && (summary.is_built_in || self.budget < BUDGET_OVER_HINTS);
        summary.cooperates || !stays_a_call && (has_room || summary.expanded_size <= TINY)
    }

    fn call(&mut self, value: Value, callee: FuncId) {
        let mut args = self.copier.args(value);
        if !self.library.is_host(callee) {
            if self.should_inline(callee) {
                self.results = self.expand(&self.library.prepared(callee).0, &args);
                return;
            }
            for &(query, dimension) in &self.library.summary(callee).queries {
                args.push(self.emit(Op::Query(query, dimension), Type::I64, &[]));
            }
            if !self.callees.contains(&callee) {
                self.callees.push(callee);
            }
        }
        let out = &mut self.copier.out;
        let call = out.emit(Op::Call(callee), Type::VOID, &args);
        let types = self.library.module.functions[callee].result_types.iter().zip(0..);
        self.results = types.map(|(&ty, index)| out.emit(Op::CallResult(index), ty, &[call])).collect();
    }

    fn expand(&mut self, callee: &'a Function, args: &[Value]) -> Args {
        let (caller, loc) = (self.copier.enter(callee), self.copier.out.builder.loc);
        let first_slot = std::mem::replace(&mut self.first_slot, self.copier.out.func().slots.len());
        callee.slots.values().for_each(|&slot| _ = self.copier.out.slot(slot));
        self.copier.bind_all(callee.params(), args);
        let block = self.copier.out.open_block();
        self.copier.bind_label(Label::BODY, block);
        self.region(callee.body());
        self.copier.resume(caller);
        (self.first_slot, self.copier.out.builder.loc) = (first_slot, loc);
        self.copier.out.close()
    }

    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        (self.substitute)(&mut self.copier.out, op, ty, args).unwrap_or_else(|| self.copier.out.emit(op, ty, args))
    }
}

impl<'a> Rewrite<'a> for Inliner<'a, '_> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn inst(&mut self, value: Value) {
        let inst = &self.copier.from[value];
        let copy = match inst.op {
            Op::Call(callee) => return self.call(value, callee),
            // Results are read straight after their call.
            Op::CallResult(index) => self.results[usize::from(index)],
            Op::SlotAddr(slot) => self.copier.out.slot_address(Slot::new(self.first_slot + slot.index())),
            Op::Query(..) | Op::Argument { .. } | Op::GlobalAddr(_) | Op::Load(_) => {
                let args = self.copier.args(value);
                self.emit(inst.op, inst.ty, &args)
            }
            _ => return self.copy(value),
        };
        self.copier.bind(value, copy);
    }

    /// A callee's stores go through pointers that only the copy can trace.
    fn written_in(&mut self, _: Label) -> Locations {
        [Location::ANYWHERE].into_iter().collect()
    }
}
