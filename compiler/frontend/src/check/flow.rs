//! The bodies of functions and blocks: parameters, labels, cases and returns.

use jetcl_ir::Space;
use jetcl_preprocess::{Span, Symbol, sym};
use rustc_hash::FxHashMap;

use super::{Attributes, Binding, Checker, Member};
use crate::ast::{Body, Case, ExprKind, ExprRef, Function, Initializer, LabelId, Stmt, StmtKind, Traits, Variable};
use crate::types::{Block, Kind, Param, Signature, Type};

/// What is known of the body being checked.
pub struct Flow<'a> {
    pub function: &'a Function<'a>,
    /// Absent in a block until its first `return` settles it.
    result: Option<Type<'a>>,
    params: Vec<&'a Variable<'a>>,
    captures: Vec<&'a Variable<'a>>,
    /// Each named label, where it is first mentioned, and whether it is defined.
    labels: FxHashMap<Symbol, (LabelId, Span, bool)>,
    label_count: u32,
    pub jumps: Vec<LabelId>,
    /// The named labels so far, and the cases that structured control flow cannot reach.
    pub entries: u32,
    pub break_target: Option<LabelId>,
    pub continue_target: Option<LabelId>,
    switches: Vec<OpenSwitch<'a>>,
    pub deepest_expression: u16,
}

struct OpenSwitch<'a> {
    ty: Type<'a>,
    cases: Vec<Case>,
    default: Option<LabelId>,
}

impl<'a> Flow<'a> {
    pub fn new_label(&mut self) -> LabelId {
        self.label_count += 1;
        self.label_count - 1
    }

    pub(super) fn capture(&mut self, variable: &'a Variable<'a>) {
        if !self.captures.iter().any(|known| known.id == variable.id) {
            self.captures.push(variable);
        }
    }

    fn named_label(&mut self, name: Symbol, span: Span) -> &mut (LabelId, Span, bool) {
        self.labels.entry(name).or_insert_with(|| {
            self.label_count += 1;
            (self.label_count - 1, span, false)
        })
    }
}

impl<'a> Checker<'a> {
    pub fn flow(&mut self) -> &mut Flow<'a> {
        self.flows.last_mut().expect("statements are parsed only in a body")
    }

    /// Opens the scope of a function's parameters, which its outermost statements share.
    pub fn begin_body(&mut self, function: &'a Function<'a>, signature: &'a Signature<'a>, span: Span) {
        if function.body.get().is_some() {
            self.conflict(function.name, span, Binding::Functions(self.alloc_slice(&[function])), "is defined twice");
        }
        if !signature.result.is_void() && !signature.result.is_complete() {
            self.error(span, format_args!("the result's type '{}' is incomplete", self.show(signature.result)));
        }
        function.signature.set(signature);
        self.flows.push(Flow {
            function,
            result: Some(signature.result),
            params: Vec::new(),
            captures: Vec::new(),
            labels: FxHashMap::default(),
            label_count: 0,
            jumps: Vec::new(),
            entries: 0,
            break_target: None,
            continue_target: None,
            switches: Vec::new(),
            deepest_expression: 0,
        });
        self.scopes.open();
        for &Param { name, ty, span } in signature.params {
            if !ty.is_complete() {
                self.error(span, format_args!("the parameter has the incomplete type '{}'", self.show(ty)));
            }
            let variable = self.new_variable(name, ty, span);
            self.flow().params.push(variable);
            if name != sym::EMPTY {
                self.bind(name, Binding::Variable(variable));
            }
        }
    }

    pub fn end_function(&mut self, statement: Stmt<'a>) {
        let flow = self.end_flow();
        self.set_body(&flow, statement, None);
        if !self.in_library {
            self.functions.push(flow.function);
        }
    }

    /// Starts a block literal. Without a `result`, its `return` statements decide.
    pub fn begin_block(&mut self, result: Option<Type<'a>>, params: &'a [Param<'a>], span: Span) {
        let signature = self.alloc(Signature { result: result.unwrap_or(Type::VOID), params, is_variadic: false });
        let owner = self.name(self.flows.first().map_or(sym::EMPTY, |flow| flow.function.name));
        let name = self.context.symbols.intern_copy(crate::block_name(&owner).as_bytes());
        let function = self.new_function(name, signature, Traits { is_static: true, ..Traits::default() }, span);
        self.begin_body(function, signature, span);
        self.flow().result = result;
    }

    /// Ends a block literal, whose value is a record of the variables that it captured.
    pub fn end_block(&mut self, statement: Stmt<'a>) -> ExprRef<'a> {
        let flow = self.end_flow();
        let (function, span) = (flow.function, flow.function.span);
        let signature =
            self.alloc(Signature { result: flow.result.unwrap_or(Type::VOID), ..*function.signature.get() });
        function.signature.set(signature);

        let attributes = Attributes::default();
        let member = |variable: &&Variable<'a>| Member { name: variable.name, ty: variable.ty.get(), span, attributes };
        let layout = self.lay_out(&flow.captures.iter().map(member).collect::<Vec<_>>(), false, attributes, span);
        let ty = Type::new(Kind::Block(self.alloc(Block { signature, literal: Some((function, layout)) })));
        self.set_body(&flow, statement, Some(ty));

        let fields = flow.captures.iter().zip(layout.fields);
        let parts: Vec<_> = fields.map(|(variable, field)| (field.offset, self.variable(variable, span))).collect();
        let value = self.new_variable(function.name, Type { space: Some(Space::Private), ..ty }, span);
        value.initializer.set(Some(Initializer { parts: self.alloc_slice(&parts), is_partial: false }));
        self.node(ExprKind::Literal(value), ty, span)
    }

    pub fn define_label(&mut self, name: Symbol, span: Span) -> StmtKind<'a> {
        self.flow().entries += 1;
        let (label, _, is_defined) = self.flow().named_label(name, span);
        let label = *label;
        if std::mem::replace(is_defined, true) {
            self.error(span, format_args!("the label '{}' is defined twice", self.name(name)));
        }
        StmtKind::Label(label)
    }

    pub fn goto(&mut self, name: Symbol, span: Span) -> StmtKind<'a> {
        let label = self.flow().named_label(name, span).0;
        self.jump(label)
    }

    pub fn jump(&mut self, label: LabelId) -> StmtKind<'a> {
        self.flow().jumps.push(label);
        StmtKind::Goto(label)
    }

    pub fn return_statement(&mut self, value: Option<ExprRef<'a>>, span: Span) -> StmtKind<'a> {
        let value = value.map(|value| self.value(value));
        let result = *self.flow().result.get_or_insert(value.map_or(Type::VOID, |value| value.ty.unqualified()));
        StmtKind::Return(match value {
            _ if result.is_error() => None,
            None if result.is_void() => None,
            None => Some(self.error(span, "this function must return a value")),
            Some(value) if result.is_void() && value.ty.matches(result) => Some(value),
            Some(value) if result.is_void() => Some(self.error(value.span, "this function returns void")),
            Some(value) => Some(self.assigned(value, result, "returning")),
        })
    }

    /// Gives the promoted value to switch on.
    pub fn begin_switch(&mut self, value: ExprRef<'a>) -> ExprRef<'a> {
        let value = match value.ty.kind {
            Kind::Number(scalar, 1) if !scalar.is_float() => self.convert(value, Type::number(scalar.promoted(), 1)),
            Kind::Error => value,
            _ => self.error(value.span, format_args!("a switch needs an integer, not '{}'", self.show(value.ty))),
        };
        self.flow().switches.push(OpenSwitch { ty: value.ty, cases: Vec::new(), default: None });
        value
    }

    /// A `case` with its range of values, or a `default`.
    pub fn case(&mut self, range: Option<[ExprRef<'a>; 2]>, span: Span) -> StmtKind<'a> {
        let label = self.flow().new_label();
        let Some(mut switch) = self.flow().switches.pop() else {
            return StmtKind::Expr(self.error(span, "this label is not in a switch"));
        };
        self.flow().entries += 1;
        if let Some([low, high]) = range {
            let mut value = |expr| {
                let (bits, scalar) = (self.integer(expr, "a case")? as u64, switch.ty.scalar());
                Some(scalar.value(bits & scalar.register().all_ones()))
            };
            if let Some((low, high)) = value(low).and_then(|low| Some((low, value(high)?))) {
                switch.cases.push(Case { low, high, label, span });
            }
        } else if switch.default.replace(label).is_some() {
            self.error(span, "this switch already has a default");
        }
        self.flow().switches.push(switch);
        StmtKind::Label(label)
    }

    /// Gives the cases in order of value, and the default.
    pub fn end_switch(&mut self, body: &[Stmt<'a>]) -> (&'a [Case], Option<LabelId>) {
        let OpenSwitch { mut cases, default, .. } = self.flow().switches.pop().expect("a switch is open");
        let labels = body.iter().filter(|statement| matches!(statement.kind, StmtKind::Label(_))).count();
        let own = cases.len() + usize::from(default.is_some());
        let has_nested =
            body.iter().any(|statement| statement.has_label && !matches!(statement.kind, StmtKind::Label(_)));
        if labels == own && !has_nested {
            self.flow().entries -= own as u32;
        }
        cases.retain(|case| case.low <= case.high);
        cases.sort_by_key(|case| case.low);
        for pair in cases.windows(2).filter(|pair| pair[0].high >= pair[1].low) {
            self.error(pair[1].span, format_args!("this switch already has a case for {}", pair[1].low));
            self.context.note(pair[0].span, "the other case is here");
        }
        (self.alloc_slice(&cases), default)
    }

    fn end_flow(&mut self) -> Flow<'a> {
        self.scopes.close();
        let flow = self.flows.pop().expect("a body is open");
        let mut missing: Vec<_> = flow.labels.iter().filter(|(_, (.., is_defined))| !is_defined).collect();
        missing.sort_by_key(|(_, (label, ..))| label);
        for (&name, &(_, span, _)) in missing {
            self.error(span, format_args!("the label '{}' is not defined", self.name(name)));
        }
        flow
    }

    fn set_body(&mut self, flow: &Flow<'a>, statement: Stmt<'a>, block: Option<Type<'a>>) {
        let captures = block.map(|ty| (self.alloc_slice(&flow.captures), ty));
        let (params, jumps) = (self.alloc_slice(&flow.params), self.alloc_slice(&flow.jumps));
        flow.function.body.set(Some(self.alloc(Body {
            params,
            captures,
            statement,
            label_count: flow.label_count,
            jumps,
        })));
    }
}
