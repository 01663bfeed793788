//! Calls, and the choice among overloads.

use jetcl_preprocess::Span;
use smallvec::SmallVec;

use super::Checker;
use super::convert::{Rank, severity};
use crate::ast::{Callee, ExprKind, ExprRef, Function, Widths};
use crate::type_name;
use crate::types::{Block, Kind, Type};

type Args<'a> = SmallVec<[ExprRef<'a>; 8]>;

/// An overload that can take the arguments.
struct Candidate<'a> {
    function: &'a Function<'a>,
    lanes: u8,
    ranks: SmallVec<[Rank; 8]>,
}

/// How many overloads an error lists.
const CANDIDATE_NOTES: usize = 12;

impl<'a> Checker<'a> {
    pub fn call(&mut self, callee: ExprRef<'a>, args: &[ExprRef<'a>]) -> ExprRef<'a> {
        let (span, args) = (callee.span, args.iter().map(|arg| self.value(arg)).collect::<Args<'a>>());
        match (callee.kind, callee.ty.kind) {
            _ if callee.ty.is_error() || args.iter().any(|arg| arg.ty.is_error()) => self.faulty(span),
            (ExprKind::Callee(Callee::Special(name)), _) => self.special_call(name, &args, span),
            (ExprKind::Callee(Callee::Overloads([only], None)), _)
                if only.traits.get().widths == Widths::AsDeclared =>
            {
                self.call_function(only, 1, &[], &args, span)
            }
            (ExprKind::Callee(Callee::Overloads(functions, lanes)), _) => {
                match self.resolve(functions, lanes, &args, span) {
                    Some(best) => self.call_function(best.function, best.lanes, &[], &args, span),
                    None => self.faulty(span),
                }
            }
            (_, Kind::Block(Block { literal: Some((code, _)), .. })) => {
                let captures = self.address(callee, Type::VOID);
                self.call_function(code, 1, &[captures], &args, span)
            }
            _ => self.error(span, format_args!("'{}' is not a function", self.show(callee.ty))),
        }
    }

    /// `hidden` are passed before the declared parameters.
    fn call_function(
        &mut self,
        function: &'a Function<'a>,
        lanes: u8,
        hidden: &[ExprRef<'a>],
        args: &[ExprRef<'a>],
        span: Span,
    ) -> ExprRef<'a> {
        let signature = function.signature.get();
        if args.len() != signature.params.len() {
            let (name, count) = (self.name(function.name), signature.params.len());
            let plural = if count == 1 { "" } else { "s" };
            let error = self.error(span, format_args!("'{name}' takes {count} argument{plural}, not {}", args.len()));
            self.note_candidate(function, "it is declared as");
            return error;
        }
        if !signature.result.is_void() && !signature.result.is_complete() {
            return self.error(span, format_args!("the result's type '{}' is incomplete", self.show(signature.result)));
        }
        let mut passed = Args::from_slice(hidden);
        for (arg, param) in args.iter().zip(signature.params) {
            let ty = self.widened(param.ty, lanes);
            passed.push(self.passed(arg, ty, "passing", function.is_built_in));
        }
        self.unparsed.extend(function.unparsed_body.take().map(|body| (function, body)));
        let ty = self.widened(signature.result.unqualified(), lanes);
        self.node(ExprKind::Call { function, args: self.alloc_slice(&passed), lanes }, ty, span)
    }

    /// The overload that suits every argument at least as well as any other does.
    fn resolve(
        &mut self,
        functions: &[&'a Function<'a>],
        lanes: Option<u8>,
        args: &[ExprRef<'a>],
        span: Span,
    ) -> Option<Candidate<'a>> {
        let mut viable: Vec<Candidate<'a>> =
            functions.iter().filter_map(|function| self.candidate(function, lanes, args)).collect();
        // An overload that is reached only with a warning gives way to any that is not.
        let abuse = |candidate: &Candidate<'a>| candidate.ranks.iter().map(|&rank| severity(rank)).max();
        let least_abuse = viable.iter().map(abuse).min();
        viable.retain(|candidate| Some(abuse(candidate)) == least_abuse);
        let total = |candidate: &Candidate<'a>| candidate.ranks.iter().map(|&rank| u32::from(rank)).sum::<u32>();
        let best = (0..viable.len()).min_by_key(|&index| (total(&viable[index]), viable[index].standing()));
        if let Some(best) = best.map(|index| viable.swap_remove(index)) {
            viable.retain(|other| !best.beats(other));
            if viable.is_empty() {
                return Some(best);
            }
            viable.insert(0, best);
        }
        let name = self.name(functions[0].name);
        let types = args.iter().map(|arg| self.show(arg.ty)).collect::<Vec<_>>().join(", ");
        let mut shown: Vec<&'a Function<'a>> = viable.iter().map(|candidate| candidate.function).collect();
        if viable.is_empty() {
            self.error(span, format_args!("no overload of '{name}' takes ({types})"));
            shown.extend(functions);
            // The likeliest come first: those whose first parameter has the same kind of component.
            shown.sort_by_key(|function| {
                let pair = function.signature.get().params.first().zip(args.first());
                pair.is_none_or(|(param, arg)| param.ty.scalar() != arg.ty.scalar())
            });
        } else {
            self.error(span, format_args!("the call of '{name}' with ({types}) is ambiguous"));
        }
        shown.iter().take(CANDIDATE_NOTES).for_each(|function| self.note_candidate(function, "candidate:"));
        if shown.len() > CANDIDATE_NOTES {
            self.context.note(Span::NONE, format_args!("and {} more", shown.len() - CANDIDATE_NOTES));
        }
        None
    }

    fn candidate(
        &mut self,
        function: &'a Function<'a>,
        lanes: Option<u8>,
        args: &[ExprRef<'a>],
    ) -> Option<Candidate<'a>> {
        let (params, widths) = (function.signature.get().params, function.traits.get().widths);
        let component = |ty: Type<'a>| ty.pointee().unwrap_or(ty);
        let lanes = lanes.unwrap_or_else(|| match widths {
            Widths::AsDeclared => 1,
            _ => {
                let widened = params.iter().zip(args).filter(|(param, _)| !component(param.ty).is_vector());
                widened.map(|(_, arg)| component(arg.ty).lanes()).max().unwrap_or(1)
            }
        });
        if params.len() != args.len() || widths == (if lanes == 1 { Widths::VectorsOnly } else { Widths::AsDeclared }) {
            return None;
        }
        let ranks = params.iter().zip(args).map(|(param, arg)| {
            let ty = self.widened(param.ty, lanes);
            self.rank(arg, ty, function.is_built_in)
        });
        Some(Candidate { function, lanes, ranks: ranks.collect::<Option<_>>()? })
    }

    /// A type in an elementwise built-in's signature, at a width.
    fn widened(&mut self, ty: Type<'a>, lanes: u8) -> Type<'a> {
        match ty.kind {
            _ if lanes == 1 => ty,
            Kind::Number(scalar, 1) => Type::number(scalar, lanes).inside(ty),
            Kind::Pointer(pointee) => {
                let pointee = self.widened(*pointee, lanes);
                self.pointer_to(pointee)
            }
            _ => ty,
        }
    }

    fn note_candidate(&mut self, function: &'a Function<'a>, label: &str) {
        let signature = type_name::signature(&self.context, &self.name(function.name), function.signature.get());
        let widths = match function.traits.get().widths {
            Widths::AsDeclared => "",
            Widths::All => ", and its vector forms",
            Widths::VectorsOnly => ", in its vector forms only",
        };
        let span = if function.is_built_in { Span::NONE } else { function.span };
        self.context.note(span, format_args!("{label} {signature}{widths}"));
    }
}

impl Candidate<'_> {
    /// Settles a tie: the program's own definition comes first, and its mere prototype of a built-in last.
    fn standing(&self) -> u8 {
        match (self.function.is_built_in, self.function.body.get()) {
            (false, Some(_)) => 0,
            (true, _) => 1 + u8::from(self.lanes > 1),
            (false, None) => 3,
        }
    }

    fn beats(&self, other: &Self) -> bool {
        let is_never_worse = self.ranks.iter().zip(&other.ranks).all(|(own, other)| own <= other);
        is_never_worse && (self.ranks != other.ranks || self.standing() < other.standing())
    }
}
