//! Nested scopes, as one table and a log of what to put back when a scope ends.

use jetcl_preprocess::{Span, Symbol};
use rustc_hash::FxHashMap;

use crate::ast::{Function, Variable};
use crate::types::{Scalar, Type};

#[derive(Clone, Copy)]
pub enum Binding<'a> {
    Variable(&'a Variable<'a>),
    Functions(&'a [&'a Function<'a>]),
    /// A `typedef`, or in the namespace of tags a struct, union or enum.
    Type(&'a Type<'a>, Span),
    Enumerator(i64, Scalar, Span),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Namespace {
    Ordinary,
    Tag,
}

type Key = (Symbol, Namespace);

#[derive(Default)]
pub struct Scopes<'a> {
    /// Each binding with the depth of its scope.
    table: FxHashMap<Key, (Binding<'a>, usize)>,
    hidden: Vec<(Key, Option<(Binding<'a>, usize)>)>,
    /// How long `hidden` was when each open scope began.
    starts: Vec<usize>,
}

impl Binding<'_> {
    pub fn span(self) -> Span {
        match self {
            Binding::Variable(variable) => variable.span,
            Binding::Functions(functions) => functions[functions.len() - 1].span,
            Binding::Type(_, span) | Binding::Enumerator(.., span) => span,
        }
    }
}

impl<'a> Scopes<'a> {
    pub fn open(&mut self) {
        self.starts.push(self.hidden.len());
    }

    pub fn close(&mut self) {
        for (key, outer) in self.hidden.drain(self.starts.pop().unwrap_or(0)..).rev() {
            match outer {
                Some(outer) => self.table.insert(key, outer),
                None => self.table.remove(&key),
            };
        }
    }

    pub fn get(&self, namespace: Namespace, name: Symbol) -> Option<Binding<'a>> {
        self.table.get(&(name, namespace)).map(|&(binding, _)| binding)
    }

    /// What the innermost scope itself binds a name to.
    pub fn get_here(&self, namespace: Namespace, name: Symbol) -> Option<Binding<'a>> {
        self.table.get(&(name, namespace)).filter(|(_, depth)| *depth == self.starts.len()).map(|&(binding, _)| binding)
    }

    pub fn set(&mut self, namespace: Namespace, name: Symbol, binding: Binding<'a>) {
        let outer = self.table.insert((name, namespace), (binding, self.starts.len()));
        if !self.starts.is_empty() {
            self.hidden.push(((name, namespace), outer));
        }
    }

    pub fn ordinary(&self) -> impl Iterator<Item = (Symbol, Binding<'a>)> {
        let ordinary = self.table.iter().filter(|((_, namespace), _)| *namespace == Namespace::Ordinary);
        ordinary.map(|(&(name, _), &(binding, _))| (name, binding))
    }
}
