//! Structs, unions and enums.

use std::cell::Cell;

use jetcl_preprocess::{Span, Symbol, limits, sym};
use rustc_hash::FxHashSet;

use super::{Attributes, Binding, Checker, Namespace};
use crate::types::{Field, Kind, Layout, Leaf, Leaves, MOST_LEAVES, Record, Scalar, Type};

/// A field as it is declared.
pub struct Member<'a> {
    pub name: Symbol,
    pub ty: Type<'a>,
    pub span: Span,
    pub attributes: Attributes<'a>,
}

impl<'a> Checker<'a> {
    /// The record that `struct tag` means. With `declares`, one in an outer scope does not count.
    pub fn record(&mut self, tag: Symbol, is_union: bool, declares: bool, span: Span) -> &'a Record<'a> {
        let known =
            if declares { self.scopes.get_here(Namespace::Tag, tag) } else { self.scopes.get(Namespace::Tag, tag) };
        match known {
            Some(Binding::Type(Type { kind: Kind::Record(record), .. }, _)) if record.is_union == is_union => {
                return record;
            }
            Some(other) => self.conflict(tag, span, other, "is already the tag of another kind of type"),
            None => {}
        }
        let record = self.alloc(Record { tag, is_union, layout: Cell::new(None) });
        if tag != sym::EMPTY {
            self.scopes.set(Namespace::Tag, tag, Binding::Type(self.alloc(Type::new(Kind::Record(record))), span));
        }
        record
    }

    pub fn complete_record(
        &mut self,
        record: &'a Record<'a>,
        members: &mut Vec<Member<'a>>,
        attributes: Attributes<'a>,
        span: Span,
    ) {
        if record.layout.get().is_some() {
            self.error(span, format_args!("'{}' is defined twice", self.show(Type::new(Kind::Record(record)))));
            return;
        }
        let (mut names, mut remaining) = (FxHashSet::default(), members.len());
        members.retain(|member| {
            remaining -= 1;
            let problem = match member.ty.innermost().kind {
                _ if member.name != sym::EMPTY && !names.insert(member.name) => "is declared twice",
                _ if !(member.ty.is_complete() || (member.ty.is_array() && remaining == 0)) => "has an incomplete type",
                _ if member.ty.space.is_some() => "cannot have an address space of its own",
                Kind::Image(..) | Kind::Pipe(..) | Kind::Block(_) => "cannot be an image, a pipe or a block",
                _ => return true,
            };
            self.error(member.span, format_args!("the member '{}' {problem}", self.name(member.name)));
            false
        });
        record.layout.set(Some(self.lay_out(members, record.is_union, attributes, span)));
    }

    pub(super) fn lay_out(
        &mut self,
        members: &[Member<'a>],
        is_union: bool,
        attributes: Attributes<'a>,
        span: Span,
    ) -> &'a Layout<'a> {
        let (mut size, mut align) = (0u64, attributes.aligned.unwrap_or(1));
        let most_aligned = self.packing.last().copied().flatten().filter(|_| !self.in_library).unwrap_or(u32::MAX);
        let place = |member: &Member<'a>| {
            let natural = if attributes.is_packed || member.attributes.is_packed { 1 } else { member.ty.align() };
            let own = natural.max(member.attributes.aligned.unwrap_or(1)).min(most_aligned);
            let offset = if is_union { 0 } else { size.next_multiple_of(own.into()) };
            (size, align) = (size.max(offset + member.ty.size()).min(limits::OBJECT_BYTES + 1), align.max(own));
            Field { name: member.name, ty: member.ty, offset }
        };
        let mut fields = &*self.context.arena.alloc_slice_fill_iter(members.iter().map(place));
        size = size.next_multiple_of(align.into());
        let depths = fields.iter().filter_map(|field| field.ty.innermost().layout()).map(|inner| inner.depth);
        let mut depth = 1 + depths.max().unwrap_or(0);
        if size > limits::OBJECT_BYTES || depth > limits::NESTING {
            let (bytes, levels) = (limits::OBJECT_BYTES, limits::NESTING);
            self.error(span, format_args!("the type exceeds the limit of {bytes} bytes or that of {levels} levels"));
            (fields, size, depth) = (&[], 0, 0);
        }
        let leaves = if is_union { union_leaves(fields, size, align) } else { struct_leaves(fields) };
        self.alloc(Layout { fields, size, align, leaves: leaves.map(|leaves| self.alloc_slice(&leaves)), depth })
    }

    /// Declares an enumerator, which is an `int` if its value allows.
    pub fn enumerator(&mut self, name: Symbol, value: i128, span: Span) {
        let scalar =
            [Scalar::Int, Scalar::UInt, Scalar::Long, Scalar::ULong].into_iter().find(|&scalar| holds(scalar, value));
        if scalar.is_none() {
            self.error(span, "the enumerator's value does not fit 64 bits");
        }
        self.bind(name, Binding::Enumerator(value as i64, scalar.unwrap_or(Scalar::Int), span));
    }

    /// The type of an enum with these enumerators, which those too large for `int` now take.
    pub fn complete_enum(
        &mut self,
        tag: Symbol,
        enumerators: &[(Symbol, i128, Span)],
        is_packed: bool,
        span: Span,
    ) -> Type<'a> {
        let is_signed = enumerators.iter().any(|&(_, value, _)| value < 0);
        let sizes = [1, 2, 4, 8].into_iter().skip(if is_packed { 0 } else { 2 });
        let mut scalars = sizes.map(|size| Scalar::integer(size, is_signed));
        let scalar = scalars
            .find(|&scalar| enumerators.iter().all(|&(_, value, _)| holds(scalar, value)))
            .unwrap_or(Scalar::Long);
        for &(name, value, span) in enumerators.iter().filter(|&&(_, value, _)| !holds(Scalar::Int, value)) {
            self.scopes.set(Namespace::Ordinary, name, Binding::Enumerator(value as i64, scalar, span));
        }
        let mut ty = Type::number(scalar, 1);
        if tag != sym::EMPTY {
            ty.name = self.context.symbols.intern_copy(format!("enum {}", self.name(tag)).as_bytes());
            if let Some(other) = self.scopes.get_here(Namespace::Tag, tag) {
                self.conflict(tag, span, other, "is defined twice");
            }
            self.scopes.set(Namespace::Tag, tag, Binding::Type(self.alloc(ty), span));
        }
        ty
    }

    /// The type that `enum tag` means. One that is not defined yet is an `uint`, as in GNU C.
    pub fn known_enum(&mut self, tag: Symbol, span: Span) -> Type<'a> {
        match self.scopes.get(Namespace::Tag, tag) {
            Some(Binding::Type(ty, _)) if ty.is_integer() => return *ty,
            Some(other) => self.conflict(tag, span, other, "is already the tag of another kind of type"),
            None => {}
        }
        Type::UINT
    }
}

fn holds(scalar: Scalar, value: i128) -> bool {
    let count = 1i128 << (8 * scalar.size());
    if scalar.is_signed() { -count / 2..count / 2 } else { 0..count }.contains(&value)
}

fn struct_leaves(fields: &[Field<'_>]) -> Option<Leaves> {
    let mut leaves = Leaves::new();
    for field in fields {
        let offset = u32::try_from(field.offset + field.ty.size()).ok().map(|_| field.offset as u32)?;
        leaves.extend(field.ty.leaves()?.iter().map(|leaf| leaf.moved(offset)));
        if leaves.len() > MOST_LEAVES {
            return None;
        }
    }
    Some(leaves)
}

/// Those of a member that covers every byte, or else plain integers.
fn union_leaves(fields: &[Field<'_>], size: u64, align: u32) -> Option<Leaves> {
    let covers = |leaves: &Leaves| leaves.iter().map(|leaf| u64::from(leaf.scalar.size())).sum::<u64>() == size;
    fields.iter().filter_map(|field| field.ty.leaves()).find(covers).or_else(|| {
        let scalar = Scalar::integer(align.min(4) as u8, false);
        let offsets = (0..size as u32).step_by(scalar.size().into());
        (size <= (MOST_LEAVES * usize::from(scalar.size())) as u64)
            .then(|| offsets.map(|offset| Leaf { offset, scalar }).collect())
    })
}
