//! The functions whose types the library cannot declare, and the library's intrinsics.

use jetcl_ir::{AtomicOp, BinaryOp, ConvertOp, Op, Query, ScanKind, Space, UnaryOp};
use jetcl_preprocess::{Span, Symbol};

use super::Checker;
use crate::ast::{ExprKind, ExprRef, Function, Initializer, Traits};
use crate::types::{Kind, Scalar, Type};

const INTRINSIC_PREFIX: &str = "__builtin_jetcl_";

/// The library's answers to the queries about a block, each named as its query with two underscores before it.
const BLOCK_QUERIES: [&str; 4] = [
    "__get_kernel_work_group_size",
    "__get_kernel_preferred_work_group_size_multiple",
    "__get_kernel_sub_group_count_for_ndrange",
    "__get_kernel_max_sub_group_size_for_ndrange",
];

impl<'a> Checker<'a> {
    pub fn is_special(&self, name: &[u8]) -> bool {
        matches!(name, b"printf" | b"__builtin_assume" | b"__builtin_expect")
            || (self.is_version_2() && matches!(name, b"to_global" | b"to_local" | b"to_private"))
            || (self.is_version_2()
                && (name == b"enqueue_kernel" || BLOCK_QUERIES.iter().any(|query| &query.as_bytes()[2..] == name)))
            || (self.is_trusted() && name.starts_with(INTRINSIC_PREFIX.as_bytes()))
    }

    pub(super) fn special_call(&mut self, name: Symbol, args: &[ExprRef<'a>], span: Span) -> ExprRef<'a> {
        let name = self.name(name);
        let call = match (&*name, args) {
            ("printf", [format, rest @ ..]) => Some(self.printf(format, rest, span)),
            ("__builtin_assume", [_]) => {
                let nothing = self.constant(0, Type::INT, span);
                Some(self.convert(nothing, Type::VOID))
            }
            ("__builtin_expect", [value, _]) => Some(self.cast(value, Type::LONG, span)),
            ("to_global", [pointer]) => self.narrow_pointer(pointer, Space::Global, span),
            ("to_local", [pointer]) => self.narrow_pointer(pointer, Space::Local, span),
            ("to_private", [pointer]) => self.narrow_pointer(pointer, Space::Private, span),
            ("enqueue_kernel", _) => self.enqueue_kernel(args, span),
            (_, [rest @ .., block]) if let Some(query) = BLOCK_QUERIES.iter().find(|query| query[2..] == name) => {
                kernel_block(block).map(|_| self.call_built_in(query, rest, span))
            }
            _ => name.strip_prefix(INTRINSIC_PREFIX).and_then(|name| self.intrinsic(name, args, span)),
        };
        call.unwrap_or_else(|| {
            let types = args.iter().map(|arg| self.show(arg.ty)).collect::<Vec<_>>().join(", ");
            self.error(span, format_args!("'{name}' cannot be called with ({types})"))
        })
    }

    /// Calls a function of the library, whatever the program has declared under that name.
    pub(super) fn call_built_in(&mut self, name: &'static str, args: &[ExprRef<'a>], span: Span) -> ExprRef<'a> {
        let name = self.context.symbols.intern(name.as_bytes());
        let binding = crate::parse::library_binding(self, name).expect("the library has what the checker calls");
        let callee = self.named(name, binding, span);
        self.call(callee, args)
    }

    fn printf(&mut self, format: ExprRef<'a>, rest: &[ExprRef<'a>], span: Span) -> ExprRef<'a> {
        if !format.ty.pointee().is_some_and(|pointee| pointee.is_integer() && pointee.size() == 1) {
            return self
                .error(format.span, format_args!("printf's format must be a string, not '{}'", self.show(format.ty)));
        }
        let mut args = vec![format];
        for &arg in rest {
            args.push(match arg.ty.kind {
                Kind::Number(scalar, 1) if scalar.is_float() => self.convert(arg, Type::number(Scalar::Double, 1)),
                Kind::Number(scalar, 1) => self.convert(arg, Type::number(scalar.promoted(), 1)),
                Kind::Number(..) | Kind::Pointer(_) => arg,
                _ => self.error(arg.span, format_args!("printf cannot print '{}'", self.show(arg.ty))),
            });
        }
        self.node(ExprKind::Printf(self.alloc_slice(&args)), Type::INT, span)
    }

    /// `to_global` and its kin, whose result points to whatever the argument does.
    fn narrow_pointer(&mut self, pointer: ExprRef<'a>, space: Space, span: Span) -> Option<ExprRef<'a>> {
        let pointee = pointer.ty.pointee().filter(|pointee| pointee.space != Some(Space::Constant))?;
        let helper = match space {
            Space::Global => "__to_global",
            Space::Local => "__to_local",
            _ => "__to_private",
        };
        let (address, ty) = (self.call_built_in(helper, &[pointer], span), Type { space: Some(space), ..pointee });
        let ty = self.pointer_to(ty);
        Some(self.convert(address, ty))
    }

    /// `enqueue_kernel(queue, flags, range, [count, waits, event,] block, local sizes...)`
    fn enqueue_kernel(&mut self, args: &[ExprRef<'a>], span: Span) -> Option<ExprRef<'a>> {
        let position = [3, 6]
            .into_iter()
            .find(|&index| args.get(index).is_some_and(|arg| matches!(arg.ty.kind, Kind::Block(_))))?;
        let (block, sizes) = (args[position], &args[position + 1..]);
        let code = kernel_block(block).filter(|code| code.signature.get().params.len() == sizes.len())?;
        if !code.traits.replace(Traits { is_kernel: true, ..code.traits.get() }).is_kernel {
            self.functions.push(code);
        }
        let parts: Vec<_> = (0..)
            .step_by(8)
            .zip(sizes)
            .map(|(offset, size)| (offset, self.assigned(size, Type::ULONG, "passing")))
            .collect();
        let ty = self.array_of(Type::ULONG, Some(sizes.len() as u64), span);
        let sizes = self.compound_literal(ty, Initializer { parts: self.alloc_slice(&parts), is_partial: false }, span);

        let mut passed = args[..position].to_vec();
        passed.resize(6, self.constant(0, Type::INT, span));
        passed.extend([
            self.string(self.context.symbols.text(code.name), span),
            self.address(block, Type::VOID),
            self.constant(block.ty.size(), Type::ULONG, span),
            sizes,
            self.constant(parts.len() as u64, Type::UINT, span),
        ]);
        Some(self.call_built_in("__enqueue_kernel", &passed, span))
    }

    fn intrinsic(&mut self, name: &str, args: &[ExprRef<'a>], span: Span) -> Option<ExprRef<'a>> {
        let float = Type::number(Scalar::Float, 1);
        let first = args.first().map_or(Type::VOID, |arg| arg.ty.unqualified());
        let number = first.as_number().filter(|&(scalar, lanes)| lanes == 1 && scalar != Scalar::Half);
        let promoted = number.map(|(scalar, _)| Type::number(scalar.promoted(), 1));
        let scan = |prefix: &str| name.strip_prefix(prefix).and_then(BinaryOp::from_name);
        let (op, params, result) = match name {
            "fence" => (Op::Fence, vec![], Type::VOID),
            "barrier" => (Op::Barrier, vec![], Type::VOID),
            "sub_group_barrier" => (Op::SubGroupBarrier, vec![], Type::VOID),
            "clock" => (Op::Clock, vec![], Type::ULONG),
            "fma" => (Op::Fma, vec![promoted?; 3], promoted?),
            "htof" => (Op::Convert(ConvertOp::HalfToFloat), vec![Type::UINT], float),
            "ftoh" => (Op::Convert(ConvertOp::FloatToHalf), vec![float], Type::UINT),
            "sub_group_shuffle" if first.lanes() == 1 => (Op::SubGroupShuffle, vec![first, Type::UINT], first),
            "sub_group_ballot" => (Op::SubGroupBallot, vec![promoted?], Type::UINT),
            _ if let Some(op) = UnaryOp::from_name(name) => (Op::Unary(op), vec![promoted?], promoted?),
            _ if let Some(op) = BinaryOp::from_name(name) => (Op::Binary(op), vec![promoted?; 2], promoted?),
            _ if let Some(query) = Query::from_name(name) => {
                let dimension =
                    args.first().map_or(Some(0), |arg| self.try_integer(arg)).filter(|value| (0..3).contains(value))?;
                (Op::Query(query, dimension as u8), vec![], Type::ULONG)
            }
            _ if let Some(op) = scan("inclusive_") => {
                (Op::SubGroupScan(op, ScanKind::Inclusive), vec![promoted?; 2], promoted?)
            }
            _ if let Some(op) = scan("exclusive_") => {
                (Op::SubGroupScan(op, ScanKind::Exclusive), vec![promoted?; 2], promoted?)
            }
            _ if let Some(op) = scan("reduce_") => {
                let cluster = self.try_integer(args.get(2)?)? as u8;
                (Op::SubGroupScan(op, ScanKind::Reduce(cluster)), vec![promoted?; 2], promoted?)
            }
            _ => {
                let (op, object) = (AtomicOp::from_name(name.strip_prefix("atomic_")?)?, first.pointee()?);
                let value = (object.is_integer() && object.size() >= 4).then_some(object.unqualified())?;
                (Op::Atomic(op, object.space?), [vec![first], vec![value; op.operand_count()]].concat(), value)
            }
        };
        let args = args.get(..params.len())?.iter().zip(params).map(|(arg, ty)| self.assigned(arg, ty, "passing"));
        let args: Vec<ExprRef<'a>> = args.collect();
        Some(self.node(ExprKind::Intrinsic(self.alloc(op), self.alloc_slice(&args)), result, span))
    }
}

/// The code of a block that can be a kernel: it returns nothing, and takes only local pointers.
fn kernel_block<'a>(block: ExprRef<'a>) -> Option<&'a Function<'a>> {
    let Kind::Block(block) = block.ty.kind else { return None };
    let is_local = |ty: Type<'a>| ty.pointee().is_some_and(|pointee| pointee.space == Some(Space::Local));
    let is_kernel = block.signature.result.is_void() && block.signature.params.iter().all(|param| is_local(param.ty));
    block.literal.filter(|_| is_kernel).map(|(code, _)| code)
}
