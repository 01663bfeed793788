//! Lvalues: names, subscripts, members, swizzles, `*` and `&`.

use jetcl_ir::Space;
use jetcl_preprocess::{Span, Symbol};
use smallvec::SmallVec;

use super::{Binding, Checker};
use crate::ast::{Callee, ExprKind, ExprRef, Variable};
use crate::types::{Kind, Qualifiers, Type};

impl<'a> Checker<'a> {
    pub fn named(&mut self, name: Symbol, binding: Binding<'a>, span: Span) -> ExprRef<'a> {
        match binding {
            Binding::Variable(variable) => self.variable(variable, span),
            Binding::Functions(functions) => self.callee(Callee::Overloads(functions, None), span),
            Binding::Enumerator(value, scalar, _) => self.constant(value as u64, Type::number(scalar, 1), span),
            Binding::Type(..) => {
                self.error(span, format_args!("expected an expression, but '{}' is a type", self.name(name)))
            }
        }
    }

    pub fn callee(&mut self, callee: Callee<'a>, span: Span) -> ExprRef<'a> {
        self.node(ExprKind::Callee(callee), Type::VOID, span)
    }

    /// A use of a variable. In a block, a private variable from outside it is captured, and is a constant copy.
    pub(super) fn variable(&mut self, variable: &'a Variable<'a>, span: Span) -> ExprRef<'a> {
        let mut ty = variable.ty.get();
        if variable.space() == Space::Private {
            for block in self.flows.iter_mut().skip(variable.nesting as usize) {
                ty.qualifiers = ty.qualifiers.with(Qualifiers::CONST);
                block.capture(variable);
            }
        }
        self.node(ExprKind::Variable(variable), ty, span)
    }

    pub fn dereference(&mut self, pointer: ExprRef<'a>, span: Span) -> ExprRef<'a> {
        let pointer = self.value(pointer);
        match pointer.ty.kind {
            Kind::Error => pointer,
            Kind::Pointer(pointee) => self.node(ExprKind::Deref(pointer), *pointee, span),
            _ => self.error(span, format_args!("'{}' is not a pointer", self.show(pointer.ty))),
        }
    }

    pub fn address_of(&mut self, object: ExprRef<'a>, span: Span) -> ExprRef<'a> {
        match (object.kind, object.ty.kind) {
            (ExprKind::Callee(_), _) | (_, Kind::Error) => self.value(object),
            (ExprKind::Swizzle(..), _) => self.error(span, "a vector's component has no address"),
            (_, Kind::Image(..) | Kind::Pipe(..) | Kind::Block(_)) => {
                self.error(span, format_args!("an object of type '{}' has no address", self.show(object.ty)))
            }
            _ if !is_lvalue(object) => self.error(span, "only an lvalue has an address"),
            _ => self.address(object, object.ty),
        }
    }

    /// The address of an object, as a pointer to `pointee`.
    pub(super) fn address(&mut self, object: ExprRef<'a>, pointee: Type<'a>) -> ExprRef<'a> {
        if let Some(variable) = root(object) {
            variable.has_address_taken.set(true);
        }
        let ty = self.pointer_to(Type { space: object.ty.space.or(Some(Space::Private)), ..pointee });
        self.node(ExprKind::AddressOf(object), ty, object.span)
    }

    pub fn subscript(&mut self, base: ExprRef<'a>, index: ExprRef<'a>, span: Span) -> ExprRef<'a> {
        let (base, index) = if base.ty.is_integer() && !index.ty.is_integer() { (index, base) } else { (base, index) };
        let element = match base.ty.kind {
            _ if base.ty.is_error() || index.ty.is_error() => return self.faulty(span),
            Kind::Array(_) | Kind::Pointer(_) | Kind::Number(_, 2..) if !index.ty.is_integer() => {
                return self
                    .error(index.span, format_args!("a subscript must be an integer, not '{}'", self.show(index.ty)));
            }
            Kind::Array(array) => array.element,
            Kind::Number(scalar, lanes @ 2..) => match index.kind {
                ExprKind::Constant(lane) if lane < lanes.into() => return self.swizzle(base, &[lane as u8], span),
                _ => Type::number(scalar, 1),
            },
            _ if let Some(pointer) = self.offset(base, index, 1, span) => return self.dereference(pointer, span),
            _ => return self.error(span, format_args!("'{}' cannot be subscripted", self.show(base.ty))),
        };
        if let Some(variable) = root(base).filter(|_| !index.is_foldable || base.ty.is_vector()) {
            variable.is_indexed.set(true);
        }
        let index = self.convert(index, Type::LONG);
        self.node(ExprKind::Index(base, index), element.inside(base.ty), span)
    }

    /// `base.name`
    pub fn member(&mut self, base: ExprRef<'a>, name: Symbol, span: Span) -> ExprRef<'a> {
        let problem = match (base.ty.kind, base.ty.layout()) {
            (Kind::Error, _) => return base,
            (Kind::Number(_, lanes @ 2..), _) => match components(self.context.symbols.text(name), lanes) {
                Some(components) => return self.swizzle(base, &components, span),
                None => "has no components",
            },
            (Kind::Record(_), Some(layout)) => match layout.path_to(name) {
                Some(path) => {
                    let (ty, offset) = path.iter().rev().fold((base.ty, 0), |(outer, offset), &index| {
                        let field = outer.layout().unwrap_or(layout).fields[index];
                        (field.ty.inside(outer), offset + field.offset)
                    });
                    return self.node(ExprKind::Member(base, offset), ty, span);
                }
                None => "has no member",
            },
            (Kind::Record(_), None) => "is incomplete, and has no member",
            (Kind::Pointer(_), _) => "is a pointer: use '->' to reach",
            _ => "is not a struct, union or vector, and has no member",
        };
        self.error(span, format_args!("'{}' {problem} '{}'", self.show(base.ty), self.name(name)))
    }

    /// Reports a target that cannot be assigned to, and marks the variable of one that can.
    pub(super) fn is_writable(&mut self, target: ExprRef<'a>, span: Span) -> bool {
        let repeats = |lanes: &[u8]| (1..lanes.len()).any(|index| lanes[..index].contains(&lanes[index]));
        let problem = match (target.kind, target.ty.kind) {
            (_, Kind::Error) => return false,
            _ if !is_lvalue(target) => "it is not an lvalue".to_owned(),
            (ExprKind::Swizzle(_, lanes), _) if repeats(lanes) => "it names a component twice".to_owned(),
            _ if target.ty.is_const() => "it is const".to_owned(),
            _ if target.ty.space == Some(Space::Constant) => "it is in constant memory".to_owned(),
            (_, Kind::Array(_) | Kind::Block(_) | Kind::Image(..) | Kind::Pipe(..) | Kind::Atomic(_) | Kind::Void) => {
                format!("its type is '{}'", self.show(target.ty))
            }
            _ => {
                root(target).inspect(|variable| variable.is_assigned.set(true));
                return true;
            }
        };
        self.error(span, format_args!("this cannot be assigned to: {problem}"));
        false
    }

    fn swizzle(&mut self, base: ExprRef<'a>, lanes: &[u8], span: Span) -> ExprRef<'a> {
        let ty = Type::number(base.ty.scalar(), lanes.len() as u8).inside(base.ty);
        let kind = match base.kind {
            ExprKind::Swizzle(vector, first) => {
                // The fourth component of a three-component vector is padding, and so is index 16.
                let composed = lanes.iter().map(|&lane| first.get(usize::from(lane)).copied().unwrap_or(16));
                ExprKind::Swizzle(vector, self.context.arena.alloc_slice_fill_iter(composed))
            }
            _ => ExprKind::Swizzle(base, self.alloc_slice(lanes)),
        };
        self.node(kind, ty, span)
    }
}

fn is_lvalue(expr: ExprRef<'_>) -> bool {
    match expr.kind {
        ExprKind::Variable(_) | ExprKind::Literal(_) | ExprKind::Deref(_) => true,
        ExprKind::Index(base, _) if matches!(base.kind, ExprKind::Swizzle(..)) => false,
        ExprKind::Member(base, _) | ExprKind::Index(base, _) | ExprKind::Swizzle(base, _) => is_lvalue(base),
        _ => false,
    }
}

/// The variable that an lvalue is a part of.
fn root<'a>(expr: ExprRef<'a>) -> Option<&'a Variable<'a>> {
    match expr.kind {
        ExprKind::Variable(variable) | ExprKind::Literal(variable) => Some(variable),
        ExprKind::Member(base, _) | ExprKind::Index(base, _) | ExprKind::Swizzle(base, _) => root(base),
        _ => None,
    }
}

/// The lanes that a selector such as `xy`, `s3a` or `even` names.
fn components(selector: &[u8], lanes: u8) -> Option<SmallVec<[u8; 16]>> {
    let half = lanes.div_ceil(2);
    let spelled = |letters: &[u8], alphabet: &[u8]| -> Option<SmallVec<[u8; 16]>> {
        let lane = |letter: &u8| alphabet.iter().take(lanes.into()).position(|known| known == letter);
        letters.iter().map(|letter| lane(letter).map(|lane| lane as u8)).collect()
    };
    let components = match selector {
        b"lo" => (0..half).collect(),
        b"hi" => (half..2 * half).collect(),
        b"even" => (0..half).map(|index| 2 * index).collect(),
        b"odd" => (0..half).map(|index| 2 * index + 1).collect(),
        [b's' | b'S', digits @ ..] => spelled(&digits.to_ascii_lowercase(), b"0123456789abcdef")?,
        _ => spelled(selector, b"xyzw").or_else(|| spelled(selector, b"rgba"))?,
    };
    matches!(components.len(), 1..=4 | 8 | 16).then_some(components)
}
