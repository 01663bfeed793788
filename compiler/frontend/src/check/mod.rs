//! The rules of the language. The parser calls these methods as it recognises each phrase, and gets typed tree nodes.
//!
//! A fault is reported once. Its expression gets the error type, which every rule accepts.

mod access;
mod call;
mod convert;
mod declare;
mod flow;
mod literal;
mod operators;
mod records;
mod scope;
mod special;

use std::fmt::Display;

pub use declare::{Attributes, Declared, Storage};
pub use flow::Flow;
use jetcl_ir::Space;
use jetcl_preprocess::{Context, Span, Symbol, limits};
use jetcl_stdlib::Version;
pub use records::Member;
use rustc_hash::FxHashMap;
pub use scope::{Binding, Namespace, Scopes};

use crate::ast::{Arithmetic, Expr, ExprKind, ExprRef, Function, Variable};
use crate::types::{Array, Kind, Type};
use crate::{Options, type_name};

pub struct Checker<'a> {
    pub context: Context<'a>,
    pub options: &'a Options,
    pub scopes: Scopes<'a>,
    /// The names that have been looked for in the standard library.
    pub library: FxHashMap<Symbol, Option<Binding<'a>>>,
    /// Whether the code being checked is the library's.
    pub in_library: bool,
    /// The function being checked, then the blocks that are open in it.
    pub flows: Vec<Flow<'a>>,
    /// Whether `FP_CONTRACT` is on.
    pub contracts: bool,
    /// The alignments that `#pragma pack` has pushed.
    pub packing: Vec<Option<u32>>,
    /// The functions that the program defines.
    pub functions: Vec<&'a Function<'a>>,
    /// The variables that the program declares outside private and local memory.
    pub statics: Vec<&'a Variable<'a>>,
    /// Built-ins that are called, and where their bodies are, until those are parsed.
    pub unparsed: Vec<(&'a Function<'a>, (usize, usize))>,
    /// What each name with linkage stands for, whichever scope declared it.
    externals: FxHashMap<Symbol, Binding<'a>>,
    initialized_bytes: u64,
    next_id: u32,
}

impl<'a> Checker<'a> {
    pub fn new(context: Context<'a>, options: &'a Options) -> Checker<'a> {
        Checker {
            context,
            options,
            scopes: Scopes::default(),
            library: FxHashMap::default(),
            in_library: false,
            flows: Vec::new(),
            contracts: true,
            packing: Vec::new(),
            functions: Vec::new(),
            statics: Vec::new(),
            unparsed: Vec::new(),
            externals: FxHashMap::default(),
            initialized_bytes: 0,
            next_id: 0,
        }
    }

    /// Whether the generic address space, program-scope variables, blocks and pipes exist.
    pub fn is_version_2(&self) -> bool {
        self.in_library || self.options.language_version() >= Version(2, 0, 0)
    }

    /// Whether the code is JetCL's own, which may cast handles and use intrinsics.
    pub fn is_trusted(&self) -> bool {
        self.in_library || self.options.is_translated
    }

    pub fn alloc<T>(&self, value: T) -> &'a T {
        self.context.arena.alloc(value)
    }

    pub fn alloc_slice<T: Clone>(&self, values: &[T]) -> &'a [T] {
        self.context.arena.alloc_slice_clone(values)
    }

    pub fn name(&self, symbol: Symbol) -> std::borrow::Cow<'a, str> {
        self.context.name(symbol)
    }

    pub fn show(&self, ty: Type<'a>) -> String {
        type_name::full(&self.context, ty.unqualified())
    }

    /// Reports an error, and gives an expression to stand for the faulty one.
    #[cold]
    pub fn error(&mut self, span: Span, message: impl Display) -> ExprRef<'a> {
        self.context.error(span, message);
        self.faulty(span)
    }

    pub fn faulty(&mut self, span: Span) -> ExprRef<'a> {
        self.constant(0, Type::ERROR, span)
    }

    pub fn constant(&mut self, bits: u64, ty: Type<'a>, span: Span) -> ExprRef<'a> {
        self.node(ExprKind::Constant(bits & ty.scalar().register().all_ones()), ty, span)
    }

    pub fn node(&mut self, kind: ExprKind<'a>, ty: Type<'a>, span: Span) -> ExprRef<'a> {
        let (mut cost, mut is_foldable) = own_cost(&kind, ty);
        let mut depth = 0;
        let mut visit = |operands: &[ExprRef<'a>]| {
            for operand in operands {
                depth = operand.depth.max(depth);
                cost = operand.cost.saturating_add(cost);
                is_foldable &= operand.is_foldable;
            }
        };
        use ExprKind::*;
        match kind {
            Constant(_) | Variable(_) | Callee(_) | Current => {}
            Deref(a) | AddressOf(a) | Member(a, _) | Swizzle(a, _) | Convert(a) | Reinterpret(a) => visit(&[a]),
            Negate(a) | Complement(a) | Not(a) => visit(&[a]),
            Index(a, b) | Arithmetic(_, a, b) | Compare(_, a, b) | And(a, b) | Or(a, b) | Offset(a, b, _) => {
                visit(&[a, b])
            }
            Comma(a, b) | Assign(a, b) | Update { target: a, value: b, .. } => visit(&[a, b]),
            Conditional(a, b, c) => visit(&[a, b, c]),
            Vector(args) | Call { args, .. } | Intrinsic(_, args) | Printf(args) => visit(args),
            Literal(variable) => {
                variable.initializer.get().iter().flat_map(|init| init.parts).for_each(|part| visit(&[part.1]))
            }
            Statements(..) => depth = self.flows.last().map_or(0, |flow| flow.deepest_expression),
        }
        if u32::from(depth) >= limits::EXPRESSION_DEPTH {
            self.context
                .fatal(span, format_args!("the expression is deeper than the limit of {}", limits::EXPRESSION_DEPTH));
            return self.faulty(span);
        }
        if let Some(flow) = self.flows.last_mut() {
            flow.deepest_expression = flow.deepest_expression.max(depth + 1);
        }
        self.alloc(Expr { kind, ty, span, depth: depth + 1, cost, is_foldable })
    }

    pub fn pointer_to(&mut self, pointee: Type<'a>) -> Type<'a> {
        let default = if self.is_version_2() { Space::Generic } else { Space::Private };
        Type::new(Kind::Pointer(self.alloc(Type { space: pointee.space.or(Some(default)), ..pointee })))
    }

    pub fn array_of(&mut self, element: Type<'a>, length: Option<u64>, span: Span) -> Type<'a> {
        if !element.is_complete() {
            return self
                .error(span, format_args!("an array cannot hold the incomplete type '{}'", self.show(element)))
                .ty;
        }
        if matches!(element.kind, Kind::Image(..) | Kind::Pipe(..) | Kind::Block(_)) {
            return self.error(span, format_args!("an array cannot hold the type '{}'", self.show(element))).ty;
        }
        let size = element.size().saturating_mul(length.unwrap_or(0));
        if size > limits::OBJECT_BYTES {
            return self.error(span, format_args!("the array exceeds the limit of {} bytes", limits::OBJECT_BYTES)).ty;
        }
        Type::new(Kind::Array(self.alloc(Array { element, length, size }))).inside(element)
    }

    fn new_id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id
    }
}

/// The cost of a node without its operands, and whether it is constant if they are.
fn own_cost(kind: &ExprKind<'_>, ty: Type<'_>) -> (u8, bool) {
    match kind {
        ExprKind::Constant(_) => (0, true),
        ExprKind::Variable(variable) if variable.value.get().is_some() => (0, true),
        ExprKind::Variable(variable) if variable.space() == Space::Private && !ty.is_volatile() => (0, false),
        ExprKind::Member(..) if !ty.is_volatile() => (0, false),
        ExprKind::Arithmetic(Arithmetic::Div | Arithmetic::Rem, ..) => (Expr::UNSAFE, true),
        ExprKind::Swizzle(..) | ExprKind::Vector(_) | ExprKind::Reinterpret(_) => (0, true),
        ExprKind::Convert(_) | ExprKind::Negate(_) | ExprKind::Complement(_) | ExprKind::Arithmetic(..) => (1, true),
        ExprKind::Compare(..) | ExprKind::Not(_) | ExprKind::And(..) | ExprKind::Or(..) | ExprKind::Conditional(..) => {
            (1, true)
        }
        ExprKind::Offset(..) => (1, false),
        ExprKind::Intrinsic(op, _) if op.is_pure() => (1, false),
        _ => (Expr::UNSAFE, false),
    }
}
