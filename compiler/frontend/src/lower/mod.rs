//! Lowers the checked tree to the IR.
//!
//! A value is a list of scalars: the components of a vector, or the fields of a small aggregate. A large aggregate
//! stays in memory, and is passed as the address of a copy. Operations on constants are folded as they are emitted.

mod arithmetic;
mod call;
mod constant;
mod convert;
mod expression;
mod graph;
mod kernel;
mod place;
mod statement;

pub use constant::{constant_components, static_data};
use jetcl_ir::structure::Structure;
use jetcl_ir::{
    self as ir, Builder, Definition, FuncId, Global, GlobalId, Inlining, Linkage, Module, Relocation, Space, Value,
};
use jetcl_preprocess::{Context, Span, sym};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::place::{Place, Storage};
use self::statement::Target;
use crate::ast::{Body, Function, StaticData, Variable};
use crate::types::{Kind, Signature, Type};
use crate::{Options, type_name};

type Values = SmallVec<[Value; 4]>;

/// Where the generic pointer parameters of a built-in point, in one of its instances.
type Spaces = SmallVec<[Space; 4]>;

const HOST_PREFIX: &str = "__jetcl_host_";

/// Lowers the kernels, what they reach, and what other units may use.
pub fn unit<'a>(
    context: &Context<'a>,
    options: &Options,
    functions: &[&'a Function<'a>],
    statics: &[&'a Variable<'a>],
) -> Result<Module, (Span, String)> {
    let mut unit = Unit::new(context);
    for &function in functions {
        let traits = function.traits.get();
        if traits.is_kernel {
            unit.kernel(function, options);
        }
        // In SPIR-V a kernel is only an entry point, and its name is not a function's.
        let is_exported = traits.is_external && !traits.is_static && !(traits.is_kernel && options.is_translated);
        if function.is_built_in || (is_exported && !options.whole_program) {
            unit.instance(function, Spaces::new());
        }
    }
    for &variable in statics {
        let is_exported = matches!(variable.linkage.get(), Linkage::Export | Linkage::Weak) && !options.whole_program;
        if is_exported || (variable.space() == Space::Global && variable.linkage.get() != Linkage::Import) {
            unit.global(variable);
        }
    }
    unit.finish()
}

struct Unit<'u, 'a> {
    context: &'u Context<'a>,
    module: Module,
    /// The variable of each of the module's globals, and its first value.
    variables: Vec<(&'a Variable<'a>, StaticData<'a>)>,
    globals: FxHashMap<u32, GlobalId>,
    instances: FxHashMap<(u32, Spaces), FuncId>,
    /// The program's functions that are still to be lowered. A chain of calls could be too long to recur on.
    pending: Vec<(FuncId, &'a Function<'a>)>,
    /// How many instructions each built-in has, with those that it calls.
    sizes: ir::SecondaryMap<FuncId, usize>,
    printf: Option<FuncId>,
    error: Option<(Span, String)>,
}

/// Lowers one function.
struct Lowering<'l, 'u, 'a> {
    unit: &'l mut Unit<'u, 'a>,
    builder: Builder,
    /// Absent in a constant expression.
    body: Option<&'a Body<'a>>,
    storage: FxHashMap<u32, Storage>,
    /// Where the parameters that are generic pointers are known to point.
    spaces: FxHashMap<Value, Space>,
    /// Where a result that stays in memory goes.
    result: Option<Place>,
    /// The target of each open `Update`, and its value once read.
    updates: Vec<(expression::Target<'a>, Option<Values>)>,
    /// Indexed by label.
    targets: Vec<Target>,
    nodes: Vec<graph::Node<'a>>,
    structure: Structure,
    callee_size: usize,
}

impl<'u, 'a> Unit<'u, 'a> {
    fn new(context: &'u Context<'a>) -> Self {
        Unit {
            context,
            module: Module::default(),
            variables: Vec::new(),
            globals: FxHashMap::default(),
            instances: FxHashMap::default(),
            pending: Vec::new(),
            sizes: ir::SecondaryMap::new(),
            printf: None,
            error: None,
        }
    }

    fn finish(mut self) -> Result<Module, (Span, String)> {
        while let Some((id, function)) = self.pending.pop() {
            self.define(id, function, &[]);
        }
        let mut index = 0;
        while let Some(&(variable, data)) = self.variables.get(index) {
            let relocate = |&(offset, target, addend)| Relocation { offset, target: self.global(target), addend };
            let relocations = data.addresses.iter().map(relocate).collect();
            let global = &mut self.module.globals[self.globals[&variable.id]];
            (global.initial, global.relocations) = (data.bytes.to_vec(), relocations);
            index += 1;
        }
        self.module.files.clone_from(&self.context.sources.names);
        self.error.map_or(Ok(self.module), Err)
    }

    fn global(&mut self, variable: &'a Variable<'a>) -> GlobalId {
        self.global_with(variable, variable.space(), variable.data.get().unwrap_or_default())
    }

    fn global_with(&mut self, variable: &'a Variable<'a>, space: Space, data: StaticData<'a>) -> GlobalId {
        *self.globals.entry(variable.id).or_insert_with(|| {
            self.variables.push((variable, data));
            self.module.globals.push(Global {
                name: if variable.name == sym::EMPTY {
                    "(string)".into()
                } else {
                    self.context.name(variable.symbol.get().unwrap_or(variable.name)).into()
                },
                linkage: variable.linkage.get(),
                space,
                size: variable.ty.get().size().max(1),
                align: variable.align.get(),
                initial: Vec::new(),
                relocations: Vec::new(),
            })
        })
    }

    /// The IR function for a function. A built-in has one for each set of spaces, and is lowered at once.
    fn instance(&mut self, function: &'a Function<'a>, spaces: Spaces) -> FuncId {
        let key = (function.id, spaces);
        if let Some(&known) = self.instances.get(&key) {
            return known;
        }
        let (traits, signature, body) = (function.traits.get(), function.signature.get(), function.body.get());
        let mut name = self.context.name(traits.symbol.unwrap_or(function.name)).into_owned();
        let linkage = match body {
            None if function.is_built_in && name.starts_with(HOST_PREFIX) => Linkage::Host,
            None => Linkage::Import,
            Some(_) if function.is_built_in || traits.is_static => Linkage::Internal,
            Some(_) if traits.is_inline || traits.is_weak => Linkage::Weak,
            Some(_) => Linkage::Export,
        };
        if traits.is_overloadable {
            name = type_name::signature(self.context, &name, signature);
        }
        let (param_types, result_types) = register_types(signature, body.is_some_and(|body| body.captures.is_some()));
        let inlining = traits.inlining.unwrap_or(Inlining::Auto);
        let id =
            self.module.functions.push(Definition { name, linkage, inlining, param_types, result_types, body: None });
        self.instances.insert(key.clone(), id);
        if function.is_built_in {
            self.define(id, function, &key.1)
        } else {
            self.pending.push((id, function))
        }
        id
    }

    fn define(&mut self, id: FuncId, function: &'a Function<'a>, spaces: &[Space]) {
        let Some(body) = function.body.get() else { return };
        let definition = &self.module.functions[id];
        let builder = Builder::new(definition.name.clone(), &definition.param_types, &definition.result_types);
        let mut lowering = Lowering::new(self, builder, Some(body));
        lowering.locate(function.span);
        lowering.receive_params(function.signature.get().result, body, spaces);
        lowering.function_body(body);
        let (callee_size, func) = (lowering.callee_size, lowering.builder.finish());
        self.sizes[id] = callee_size.saturating_add(func.insts.len());
        self.module.functions[id].body = Some(func);
    }
}

impl<'l, 'u, 'a> Lowering<'l, 'u, 'a> {
    fn new(unit: &'l mut Unit<'u, 'a>, builder: Builder, body: Option<&'a Body<'a>>) -> Self {
        Lowering {
            unit,
            builder,
            body,
            storage: FxHashMap::default(),
            spaces: FxHashMap::default(),
            result: None,
            updates: Vec::new(),
            targets: vec![Target::Closed; body.map_or(0, |body| body.label_count as usize)],
            nodes: Vec::new(),
            structure: Structure::default(),
            callee_size: 0,
        }
    }

    fn locate(&mut self, span: Span) {
        if let Some(position) = self.unit.context.sources.position(span) {
            self.builder.loc = ir::Loc { file: position.file, line: position.line };
        }
    }

    /// The parameters are, in order: where a large result goes, a block's captures, and those that are declared.
    fn receive_params(&mut self, result: Type<'a>, body: &'a Body<'a>, spaces: &[Space]) {
        let mut params = Values::from_slice(self.builder.func().params()).into_iter();
        let mut spaces = spaces.iter();
        if result.leaves().is_none() {
            self.result = params.next().map(|address| Place::new(address, Space::Private));
        }
        if body.captures.is_some() {
            let captures = Place::new(params.next().expect("a block takes its captures"), Space::Generic);
            self.bind_captures(body, captures);
        }
        for &variable in body.params {
            let ty = variable.ty.get();
            let Some(leaves) = ty.leaves() else {
                self.storage
                    .extend(params.next().map(|copy| (variable.id, Storage::Memory(Place::new(copy, Space::Private)))));
                continue;
            };
            let values: Values = params.by_ref().take(leaves.len()).collect();
            if is_generic_pointer(ty) {
                self.spaces.extend(spaces.next().map(|&space| (values[0], space)));
            }
            self.bind(variable, values);
        }
    }

    fn bind_captures(&mut self, body: &'a Body<'a>, captures: Place) {
        let Some((variables, ty)) = body.captures else { return };
        for (variable, field) in variables.iter().zip(ty.layout().map_or(&[][..], |layout| layout.fields)) {
            self.storage.insert(variable.id, Storage::Memory(captures.at(field.offset)));
        }
    }
}

fn is_generic_pointer(ty: Type<'_>) -> bool {
    matches!(ty.kind, Kind::Pointer(pointee) if pointee.space == Some(Space::Generic))
}

/// The types of an IR function's parameters and results.
fn register_types(signature: &Signature<'_>, is_block: bool) -> (Vec<ir::Type>, Vec<ir::Type>) {
    let registers = |ty: Type<'_>| Some(ty.leaves()?.iter().map(|leaf| leaf.scalar.register()).collect::<Vec<_>>());
    let results = registers(signature.result);
    let mut params = vec![ir::Type::I64; usize::from(results.is_none()) + usize::from(is_block)];
    params.extend(signature.params.iter().flat_map(|param| registers(param.ty).unwrap_or(vec![ir::Type::I64])));
    (params, results.unwrap_or_default())
}
