//! Declarations of variables, functions and type names.

use std::cell::Cell;

use jetcl_ir::{Linkage, Space};
use jetcl_preprocess::{Span, Symbol, limits};

use super::{Binding, Checker, Namespace};
use crate::ast::{ExprKind, ExprRef, Function, Initializer, StaticData, Traits, Variable};
use crate::lower;
use crate::types::{Kind, Opaque, Param, Scalar, Signature, Type};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Storage {
    #[default]
    Automatic,
    Static,
    Extern,
    Typedef,
}

/// What `__attribute__` and the function specifiers say.
#[derive(Clone, Copy, Default)]
pub struct Attributes<'a> {
    pub aligned: Option<u32>,
    pub is_packed: bool,
    pub vector_lanes: Option<u8>,
    pub vector_bytes: Option<u32>,
    pub space: Option<Space>,
    /// The name that the linker and the application know it by.
    pub symbol: Option<Symbol>,
    pub traits: Traits<'a>,
}

/// One declarator, with the specifiers before it.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    /// Empty in a type name.
    pub name: Symbol,
    pub span: Span,
    pub ty: Type<'a>,
    pub storage: Storage,
    pub attributes: Attributes<'a>,
}

impl<'a> Checker<'a> {
    pub fn declare_typedef(&mut self, declared: Declared<'a>) {
        let Declared { name, span, ty, .. } = declared;
        let aligned = declared.attributes.aligned.map_or(ty.aligned, |bytes| bytes.ilog2() as u8 + 1);
        let binding = Binding::Type(self.alloc(Type { name, aligned, ..ty }), span);
        match self.scopes.get_here(Namespace::Ordinary, name) {
            Some(Binding::Type(same, _)) if same.matches(ty) => self.scopes.set(Namespace::Ordinary, name, binding),
            _ => self.bind(name, binding),
        }
    }

    /// A parameter with its type adjusted: an array is a pointer.
    pub fn parameter(&mut self, declared: Declared<'a>) -> Param<'a> {
        let Declared { name, span, ty, .. } = declared;
        let ty = match ty.kind {
            Kind::Array(array) => self.pointer_to(array.element.inside(ty)),
            Kind::Void | Kind::Function(_) | Kind::Block(_) => {
                self.error(span, format_args!("a parameter cannot have the type '{}'", self.show(ty))).ty
            }
            Kind::Image(..) | Kind::Pipe(..) => ty,
            _ if ty.space.is_some_and(|space| space != Space::Private) => {
                self.error(span, "a parameter is always private: only what it points to has an address space").ty
            }
            _ => ty,
        };
        Param { name, span, ty: Type { space: Some(Space::Private), ..ty } }
    }

    pub fn new_function(
        &mut self,
        name: Symbol,
        signature: &'a Signature<'a>,
        traits: Traits<'a>,
        span: Span,
    ) -> &'a Function<'a> {
        let (id, is_built_in) = (self.new_id(), self.in_library);
        let (signature, traits) = (Cell::new(signature), Cell::new(traits));
        self.alloc(Function {
            id,
            name,
            span,
            signature,
            traits,
            is_built_in,
            unparsed_body: Cell::new(None),
            body: Cell::new(None),
        })
    }

    /// Declares a function of the program. `built_ins` are the library's functions of that name, which an
    /// overloadable one joins and any other hides.
    pub fn declare_function(
        &mut self,
        declared: Declared<'a>,
        signature: &'a Signature<'a>,
        built_ins: &'a [&'a Function<'a>],
    ) -> &'a Function<'a> {
        let Declared { name, span, storage, .. } = declared;
        let mut traits = declared.attributes.traits;
        traits.symbol = declared.attributes.symbol;
        traits.is_static = storage == Storage::Static;
        traits.is_external = storage == Storage::Extern || !traits.is_inline;
        if signature.is_variadic {
            self.error(span, "a function cannot be variadic in OpenCL C");
        }
        let mut overloads = match self.external(name) {
            Some(Binding::Functions(overloads)) => overloads,
            Some(other) => {
                self.conflict(name, span, other, "is already declared as another kind of thing");
                &[]
            }
            None => built_ins,
        };
        let is_same = |known: &&&'a Function<'a>| {
            let is_overloaded = traits.is_overloadable || known.traits.get().is_overloadable;
            !known.is_built_in && (!is_overloaded || known.signature.get().has_params_of(signature))
        };
        let function = match overloads.iter().find(is_same) {
            Some(&known) if known.signature.get().matches(signature) => {
                known.traits.set(merged(known.traits.get(), traits));
                known
            }
            other => {
                if let Some(known) = other {
                    self.conflict(
                        name,
                        span,
                        Binding::Functions(std::slice::from_ref(known)),
                        "is declared with another type",
                    );
                    overloads = &[];
                }
                let function = self.new_function(name, signature, traits, span);
                overloads = self.alloc_slice(&[overloads, &[function]].concat());
                function
            }
        };
        if function.traits.get().is_kernel {
            self.check_kernel(signature, traits, span);
        }
        self.bind_external(name, Binding::Functions(overloads));
        function
    }

    pub fn new_variable(&mut self, name: Symbol, ty: Type<'a>, span: Span) -> &'a Variable<'a> {
        let id = self.new_id();
        self.alloc(Variable {
            id,
            name,
            span,
            ty: Cell::new(ty),
            align: Cell::new(ty.align()),
            nesting: self.flows.len() as u32,
            linkage: Cell::new(Linkage::Internal),
            symbol: Cell::new(None),
            initializer: Cell::new(None),
            data: Cell::new(None),
            value: Cell::new(None),
            is_assigned: Cell::new(false),
            has_address_taken: Cell::new(false),
            is_indexed: Cell::new(false),
        })
    }

    /// Brings a variable into scope, before its initialiser is read.
    pub fn declare_variable(&mut self, declared: Declared<'a>, has_initializer: bool) -> &'a Variable<'a> {
        let Declared { name, span, storage, .. } = declared;
        let ty = Type { space: Some(self.space_of(&declared, has_initializer)), ..declared.ty };
        let has_linkage = self.flows.is_empty() || storage == Storage::Extern;
        let variable = match self.external(name).filter(|_| has_linkage) {
            Some(Binding::Variable(known)) if known.ty.get().matches(ty) && known.ty.get().space == ty.space => {
                if has_initializer && known.data.get().is_some() {
                    self.conflict(name, span, Binding::Variable(known), "is defined twice");
                }
                known.ty.set(if ty.is_complete() { ty } else { known.ty.get() });
                known
            }
            other => {
                other.inspect(|&known| self.conflict(name, span, known, "is declared with another type"));
                let variable = self.new_variable(name, ty, span);
                if has_linkage && storage != Storage::Static && !self.in_library {
                    variable.linkage.set(Linkage::Import);
                }
                if matches!(variable.space(), Space::Global | Space::Constant) && !self.in_library {
                    self.statics.push(variable);
                }
                variable
            }
        };
        if variable.linkage.get() == Linkage::Import && (storage != Storage::Extern || has_initializer) {
            // Headers define samplers and blocks in every unit that includes them.
            let is_per_unit = matches!(ty.kind, Kind::Opaque(Opaque::Sampler) | Kind::Block(_));
            variable.linkage.set(if is_per_unit || declared.attributes.traits.is_weak {
                Linkage::Weak
            } else {
                Linkage::Export
            });
        }
        variable.symbol.set(declared.attributes.symbol.or(variable.symbol.get()));
        variable.align.set(declared.attributes.aligned.unwrap_or(1).max(variable.align.get()));
        if !(ty.is_complete() || (ty.is_array() && has_initializer) || storage == Storage::Extern) {
            self.error(span, format_args!("'{}' has the incomplete type '{}'", self.name(name), self.show(ty)));
            variable.ty.set(Type::ERROR);
        }
        if has_linkage {
            self.bind_external(name, Binding::Variable(variable))
        } else {
            self.bind(name, Binding::Variable(variable))
        }
        variable
    }

    /// `ty` is the variable's type as the initialiser has completed it.
    pub fn initialize(&mut self, variable: &'a Variable<'a>, ty: Type<'a>, initializer: Initializer<'a>) {
        let ty = ty.inside(variable.ty.get());
        variable.ty.set(ty);
        if let [(0, value)] = initializer.parts
            && value.is_foldable
            && (ty.is_const() || variable.space() == Space::Constant)
            && !(ty.is_volatile() || ty.is_aggregate())
        {
            variable.value.set(self.try_components(value).map(|components| self.alloc_slice(&components)));
        }
        if variable.space() == Space::Private {
            return variable.initializer.set(Some(initializer));
        }
        variable.data.set(Some(StaticData::default()));
        self.initialized_bytes +=
            initializer.parts.iter().map(|(offset, part)| offset + part.ty.size()).max().unwrap_or(0);
        if self.initialized_bytes > limits::INITIALIZED_BYTES {
            let limit = limits::INITIALIZED_BYTES;
            return self
                .context
                .fatal(variable.span, format_args!("static initialisers exceed the limit of {limit} bytes"));
        }
        if !self.context.diagnostics.has_errors() {
            match lower::static_data(&self.context, initializer) {
                Ok(data) => variable.data.set(Some(data)),
                Err(span) => _ = self.error(span, "this initialiser is not a compile-time constant"),
            }
        }
    }

    /// `(type){...}`
    pub fn compound_literal(&mut self, ty: Type<'a>, initializer: Initializer<'a>, span: Span) -> ExprRef<'a> {
        let space = match () {
            _ if !self.flows.is_empty() => Space::Private,
            _ => ty.space.unwrap_or(if self.is_version_2() { Space::Global } else { Space::Constant }),
        };
        let ty = Type { space: Some(space), ..ty };
        let name = self.context.symbols.intern(b"(literal)");
        let variable = self.new_variable(name, ty, span);
        self.initialize(variable, ty, initializer);
        variable.initializer.set(Some(initializer));
        self.node(ExprKind::Literal(variable), ty, span)
    }

    /// Binds a name that the innermost scope must not have yet.
    pub(super) fn bind(&mut self, name: Symbol, binding: Binding<'a>) {
        if let Some(known) = self.scopes.get_here(Namespace::Ordinary, name) {
            self.conflict(name, binding.span(), known, "is declared twice");
        }
        self.scopes.set(Namespace::Ordinary, name, binding);
    }

    pub(super) fn conflict(&mut self, name: Symbol, span: Span, known: Binding<'a>, problem: &str) {
        self.error(span, format_args!("'{}' {problem}", self.name(name)));
        self.context.note(known.span(), "the earlier declaration is here");
    }

    /// What a new declaration with linkage must agree with.
    fn external(&self, name: Symbol) -> Option<Binding<'a>> {
        let with_linkage = self.externals.get(&name).copied().filter(|_| !self.in_library);
        self.scopes.get_here(Namespace::Ordinary, name).or(with_linkage)
    }

    fn bind_external(&mut self, name: Symbol, binding: Binding<'a>) {
        if !self.in_library {
            self.externals.insert(name, binding);
        }
        self.scopes.set(Namespace::Ordinary, name, binding);
    }

    /// The address space that a variable lives in. Reports one that it cannot.
    fn space_of(&mut self, declared: &Declared<'a>, has_initializer: bool) -> Space {
        let (ty, is_extern) = (declared.ty, declared.storage == Storage::Extern);
        let is_static = self.flows.is_empty() || declared.storage != Storage::Automatic;
        let space = ty.space.unwrap_or(match ty.kind {
            _ if !is_static => Space::Private,
            Kind::Opaque(Opaque::Sampler) | Kind::Block(_) => Space::Constant,
            // OpenCL C 1.x wants `constant` spelled out, but nothing else could be meant.
            _ if ty.is_const() && !self.is_version_2() => Space::Constant,
            _ => Space::Global,
        });
        let in_kernel = self.in_library || self.flows.last().is_some_and(|flow| flow.function.traits.get().is_kernel);
        let problem = match (space, ty.kind) {
            (_, Kind::Error) => return space,
            (_, Kind::Image(..) | Kind::Pipe(..)) => "an image or a pipe can only be a parameter",
            (_, Kind::Block(_)) if !has_initializer => "a block variable must be initialised",
            (_, Kind::Opaque(opaque)) if is_static && opaque != Opaque::Sampler => {
                "a variable of this type must be private"
            }
            (Space::Constant, _) if !has_initializer && !is_extern => {
                "a variable in constant memory must be initialised"
            }
            (Space::Constant, _) => return space,
            (Space::Local, _) if self.options.is_translated => return space,
            _ if is_static && !self.is_version_2() => {
                "before OpenCL C 2.0, a program-scope or static variable must be 'constant'"
            }
            (Space::Global, _) if is_static => return space,
            _ if is_static => "a program-scope or static variable must be 'global' or 'constant'",
            (Space::Local, _) if !in_kernel => "only a kernel can declare a variable in local memory",
            (Space::Local, _) if has_initializer => "a variable in local memory cannot be initialised",
            (Space::Local | Space::Private, _) => return space,
            _ => "a function's variable must be 'private', 'local' or 'constant', unless it is static",
        };
        self.error(declared.span, problem);
        space
    }

    fn check_kernel(&mut self, signature: &Signature<'a>, traits: Traits<'a>, span: Span) {
        if !signature.result.matches(Type::VOID) {
            self.error(span, "a kernel must return void");
        }
        if traits.is_static {
            self.error(span, "a kernel cannot be static");
        }
        for param in signature.params {
            match param.ty.kind {
                Kind::Pointer(pointee) if matches!(pointee.space, Some(Space::Private | Space::Generic)) => {
                    self.error(
                        param.span,
                        "a kernel's pointer parameter must point to global, constant or local memory",
                    );
                }
                Kind::Number(Scalar::Bool, _)
                | Kind::Opaque(Opaque::Event | Opaque::DeviceEvent | Opaque::ReserveId) => {
                    self.error(
                        param.span,
                        format_args!("a kernel's parameter cannot have the type '{}'", self.show(param.ty)),
                    );
                }
                _ => {}
            }
        }
    }
}

fn merged<'a>(old: Traits<'a>, new: Traits<'a>) -> Traits<'a> {
    Traits {
        is_kernel: old.is_kernel || new.is_kernel,
        is_static: old.is_static || new.is_static,
        is_inline: old.is_inline || new.is_inline,
        is_external: old.is_external || new.is_external,
        is_weak: old.is_weak || new.is_weak,
        inlining: new.inlining.or(old.inlining),
        required_group_size: new.required_group_size.or(old.required_group_size),
        kernel_attributes: if new.kernel_attributes.is_empty() { old.kernel_attributes } else { new.kernel_attributes },
        ..old
    }
}
