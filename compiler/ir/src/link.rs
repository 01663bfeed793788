//! Joins modules into one.
//!
//! Each name stands for its strongest definition: an `Export` beats a `Weak` one, which beats an `Import`. An
//! executable keeps only the functions that its kernels reach, and none of them may be missing or recursive.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::{Definition, FuncId, Global, GlobalId, Linkage, Loc, Module, Op};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    #[error("undefined reference to '{0}'")]
    Missing(String),
    #[error("'{0}' is defined more than once")]
    Duplicate(String),
    #[error("'{0}' is declared with different types in different units")]
    Mismatch(String),
    #[error("recursion is not allowed in OpenCL C: {}", .0.join(" calls "))]
    Recursion(Vec<String>),
    #[error("calls from '{0}' nest more than {DEEPEST_CALLS} deep, which is the limit")]
    TooDeep(String),
    #[error(
        "'{0}' would exceed the limit of {LARGEST_FORCED_SIZE} instructions, as functions with barriers are always inlined"
    )]
    TooLarge(String),
}

const DEEPEST_CALLS: u32 = 2_000;
const LARGEST_FORCED_SIZE: usize = 4_000_000;

/// A library keeps every function and may lack definitions. In an executable, each function comes after those that
/// it calls.
pub fn link(modules: Vec<Module>, is_library: bool) -> Result<Module, LinkError> {
    let mut linker = Linker::default();
    for module in modules {
        linker.add(module)?;
    }
    if is_library { Ok(linker.linked) } else { keep_reachable(linker.linked).and_then(check_limits) }
}

/// Refuses what would overflow the compiler's stack or memory at a launch. Callees come first.
fn check_limits(module: Module) -> Result<Module, LinkError> {
    // How deep a function's calls go, and its size if it has to be inlined.
    let mut known: SecondaryMap<FuncId, (u32, Option<usize>)> = SecondaryMap::new();
    for (id, func) in &module.functions {
        let (mut depth, mut inlined, mut own, mut cooperates) = (0, 0, 0, false);
        for inst in func.body.iter().flat_map(|body| body.insts.values()) {
            (own, cooperates) = (own + 1, cooperates || module.is_cooperative(inst.op));
            if let Op::Call(callee) = inst.op {
                (depth, inlined) = (depth.max(known[callee].0 + 1), inlined + known[callee].1.unwrap_or(0));
            }
        }
        if depth > DEEPEST_CALLS {
            return Err(LinkError::TooDeep(func.name.clone()));
        } else if inlined > LARGEST_FORCED_SIZE {
            return Err(LinkError::TooLarge(func.name.clone()));
        }
        known[id] = (depth, (cooperates || inlined > 0).then_some(own + inlined));
    }
    Ok(module)
}

#[derive(Default)]
struct Linker {
    linked: Module,
    function_names: FxHashMap<String, FuncId>,
    global_names: FxHashMap<String, GlobalId>,
}

impl Linker {
    fn add(&mut self, module: Module) -> Result<(), LinkError> {
        let first_file = self.linked.files.len() as u32;
        self.linked.files.extend(module.files);
        let globals: Vec<GlobalId> = module.globals.values().map(|global| self.declare_global(global)).collect();
        let functions: Vec<FuncId> = module.functions.values().map(|func| self.declare_function(func)).collect();

        for (id, mut global) in module.globals {
            let known = &mut self.linked.globals[globals[id.index()]];
            if known.space != global.space {
                return Err(LinkError::Mismatch(global.name));
            }
            if replaces(global.linkage, known.linkage, &global.name)? {
                global.relocations.iter_mut().for_each(|address| address.target = globals[address.target.index()]);
                *known = global;
            }
        }
        for (id, mut func) in module.functions {
            let known = &mut self.linked.functions[functions[id.index()]];
            if known.param_types != func.param_types || known.result_types != func.result_types {
                return Err(LinkError::Mismatch(func.name));
            }
            if !replaces(func.linkage, known.linkage, &func.name)? {
                continue;
            }
            for inst in func.body.iter_mut().flat_map(|body| body.insts.values_mut()) {
                match &mut inst.op {
                    Op::Call(callee) => *callee = functions[callee.index()],
                    Op::GlobalAddr(global) => *global = globals[global.index()],
                    _ => {}
                }
                if inst.loc != Loc::NONE {
                    inst.loc.file += first_file;
                }
            }
            *known = func;
        }
        for mut kernel in module.kernels {
            if self.linked.kernels.iter().any(|known| known.name == kernel.name) {
                return Err(LinkError::Duplicate(kernel.name));
            }
            kernel.entry = functions[kernel.entry.index()];
            self.linked.kernels.push(kernel);
        }
        Ok(())
    }

    /// The place of a variable in the linked module, which starts as an import.
    fn declare_global(&mut self, global: &Global) -> GlobalId {
        let mut declare = || {
            let (name, initial, relocations) = (global.name.clone(), Vec::new(), Vec::new());
            self.linked.globals.push(Global { name, linkage: Linkage::Import, initial, relocations, ..*global })
        };
        match global.linkage {
            Linkage::Internal => declare(),
            _ => *self.global_names.entry(global.name.clone()).or_insert_with(declare),
        }
    }

    fn declare_function(&mut self, func: &Definition) -> FuncId {
        let mut declare = || {
            self.linked.functions.push(Definition {
                name: func.name.clone(),
                linkage: Linkage::Import,
                inlining: func.inlining,
                param_types: func.param_types.clone(),
                result_types: func.result_types.clone(),
                body: None,
            })
        };
        match func.linkage {
            Linkage::Internal => declare(),
            _ => *self.function_names.entry(func.name.clone()).or_insert_with(declare),
        }
    }
}

fn replaces(new: Linkage, known: Linkage, name: &str) -> Result<bool, LinkError> {
    match (new, known) {
        (Linkage::Export, Linkage::Export) => Err(LinkError::Duplicate(name.to_owned())),
        (Linkage::Import, _) => Ok(false),
        (_, Linkage::Import) | (Linkage::Export, _) => Ok(true),
        _ => Ok(false),
    }
}

fn keep_reachable(mut module: Module) -> Result<Module, LinkError> {
    let order = callees_first(&module)?;
    let mut new_ids = vec![FuncId::new(0); module.functions.len()];
    let mut old: Vec<Option<Definition>> =
        std::mem::take(&mut module.functions).into_iter().map(|(_, func)| Some(func)).collect();
    let mut used_globals: Vec<GlobalId> =
        module.globals.values().flat_map(|global| &global.relocations).map(|address| address.target).collect();
    for id in order {
        let mut func = old[id.index()].take().expect("each function is ordered once");
        for inst in func.body.iter_mut().flat_map(|body| body.insts.values_mut()) {
            match &mut inst.op {
                Op::Call(callee) => *callee = new_ids[callee.index()],
                Op::GlobalAddr(global) => used_globals.push(*global),
                _ => {}
            }
        }
        new_ids[id.index()] = module.functions.push(func);
    }
    module.kernels.iter_mut().for_each(|kernel| kernel.entry = new_ids[kernel.entry.index()]);
    match used_globals.into_iter().find(|&global| module.globals[global].linkage == Linkage::Import) {
        Some(missing) => Err(LinkError::Missing(module.globals[missing].name.clone())),
        None => Ok(module),
    }
}

/// A depth-first walk from the kernels, with a stack of its own because call chains may be long.
fn callees_first(module: &Module) -> Result<Vec<FuncId>, LinkError> {
    #[derive(Clone, Copy, Default, PartialEq)]
    enum Visit {
        #[default]
        New,
        Open,
        Done,
    }
    let mut visits: SecondaryMap<FuncId, Visit> = SecondaryMap::new();
    let mut order = Vec::new();
    let mut path: Vec<(FuncId, Vec<FuncId>)> = Vec::new();
    let mut entries = module.kernels.iter().map(|kernel| kernel.entry);
    loop {
        let next = match path.last_mut() {
            Some((_, callees)) => callees.pop(),
            None => entries.next(),
        };
        let Some(id) = next else {
            let Some((finished, _)) = path.pop() else { return Ok(order) };
            visits[finished] = Visit::Done;
            order.push(finished);
            continue;
        };
        let func = &module.functions[id];
        match visits[id] {
            Visit::Done => {}
            Visit::Open => {
                let cycle = path.iter().map(|&(caller, _)| caller).skip_while(|&caller| caller != id).chain([id]);
                return Err(LinkError::Recursion(cycle.map(|id| module.functions[id].name.clone()).collect()));
            }
            Visit::New if func.linkage == Linkage::Import => return Err(LinkError::Missing(func.name.clone())),
            Visit::New => {
                visits[id] = Visit::Open;
                let insts = func.body.iter().flat_map(|body| body.insts.values());
                let callees = insts.filter_map(|inst| if let Op::Call(callee) = inst.op { Some(callee) } else { None });
                path.push((id, callees.collect()));
            }
        }
    }
}
