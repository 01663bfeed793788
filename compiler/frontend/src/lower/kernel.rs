//! Kernels: the layout of their arguments, and an entry function that reads them and runs the body.

use jetcl_ir::{self as ir, ArgKind, Builder, Definition, Inlining, Kernel, KernelArg, Linkage, Op, Query, Space};
use jetcl_preprocess::{Symbol, sym};
use jetcl_stdlib::Version;

use super::place::{Place, Storage};
use super::{Lowering, Unit};
use crate::ast::{Function, Variable};
use crate::types::{Kind, Opaque, Qualifiers, Type};
use crate::{Options, type_name};

/// The alignment of the argument block.
const BLOCK_ALIGNMENT: u32 = 128;
const MOST_ARGUMENT_BYTES: u64 = 1 << 20;

impl<'a> Unit<'_, 'a> {
    pub(super) fn kernel(&mut self, function: &'a Function<'a>, options: &Options) {
        let (Some(body), traits) = (function.body.get(), function.traits.get()) else { return };
        let name = self.context.name(traits.symbol.unwrap_or(function.name)).into_owned();
        let mut end = 0;
        // A block's captured variables come first, as one value.
        let captures = body.captures.map(|(_, ty)| (sym::EMPTY, ty));
        let params = captures.into_iter().chain(body.params.iter().map(|param| (param.name, param.ty.get())));
        let args: Option<Vec<KernelArg>> = params.map(|(name, ty)| self.argument(name, ty, &mut end)).collect();
        let Some(args) = args else {
            self.error =
                Some((function.span, format!("the arguments exceed the limit of {MOST_ARGUMENT_BYTES} bytes")));
            return;
        };

        let mut lowering = Lowering::new(self, Builder::new(name.clone(), &[], &[]), Some(body));
        lowering.locate(function.span);
        if captures.is_some() {
            let block = lowering.argument_block();
            lowering.bind_captures(body, block);
        }
        for (param, arg) in body.params.iter().zip(&args[captures.iter().len()..]) {
            lowering.read_argument(param, arg.offset);
        }
        lowering.function_body(body);
        let body = Some(lowering.builder.finish());

        let (linkage, inlining) = (Linkage::Internal, Inlining::Auto);
        let entry =
            Definition { name: name.clone(), linkage, inlining, param_types: vec![], result_types: vec![], body };
        self.module.kernels.push(Kernel {
            name,
            entry: self.module.functions.push(entry),
            args,
            argument_bytes: end,
            required_group_size: traits.required_group_size,
            needs_uniform_groups: options.uniform_work_group_size || options.language_version() < Version(2, 0, 0),
            attributes: traits.kernel_attributes.to_owned(),
        });
    }

    /// Places an argument after `end`, and moves that on.
    fn argument(&self, name: Symbol, ty: Type<'a>, end: &mut u32) -> Option<KernelArg> {
        let (kind, access) = match ty.kind {
            Kind::Pointer(Type { space: Some(Space::Local), .. }) => (ArgKind::Local, None),
            Kind::Pointer(pointee) => (ArgKind::Pointer(pointee.space?), None),
            Kind::Image(kind, access) => (ArgKind::Image(kind), Some(access)),
            Kind::Pipe(_, access) => (ArgKind::Pipe, Some(access)),
            Kind::Opaque(Opaque::Sampler) => (ArgKind::Sampler, None),
            Kind::Opaque(_) => (ArgKind::Queue, None),
            _ => (ArgKind::Value, None),
        };
        let (size, align) = if kind == ArgKind::Value { (ty.size(), ty.align().min(BLOCK_ALIGNMENT)) } else { (8, 8) };
        let offset = end.next_multiple_of(align);
        *end = Some(u64::from(offset) + size).filter(|&end| end <= MOST_ARGUMENT_BYTES)? as u32;
        let pointee = ty.pointee().unwrap_or(Type::VOID);
        Some(KernelArg {
            kind,
            offset,
            size: size as u32,
            name: self.context.name(name).into_owned(),
            type_name: type_name::as_declared(self.context, ty),
            access,
            is_const: pointee.is_const() || pointee.space == Some(Space::Constant),
            is_restrict: ty.pointee().is_some() && ty.qualifiers.contains(Qualifiers::RESTRICT),
            is_volatile: pointee.is_volatile(),
        })
    }
}

impl<'a> Lowering<'_, '_, 'a> {
    fn argument_block(&mut self) -> Place {
        Place::new(self.builder.emit(Op::Query(Query::Arguments, 0), ir::Type::I64, &[]), Space::Constant)
    }

    fn read_argument(&mut self, param: &'a Variable<'a>, offset: u32) {
        let ty = param.ty.get();
        let Some(leaves) = ty.leaves().filter(|_| !ty.is_aggregate()) else {
            let given = self.argument_block().at(offset.into());
            if param.keeps_first_value() {
                self.storage.insert(param.id, Storage::Memory(given));
            } else {
                let own = self.variable_place(param);
                self.copy(own, given, ty);
            }
            return;
        };
        let values = leaves.iter().map(|leaf| {
            let op = Op::Argument { offset: offset + leaf.offset, bytes: leaf.scalar.size() };
            let bits = self.builder.emit(op, leaf.scalar.register(), &[]);
            self.after_load(bits, leaf.scalar)
        });
        let values = values.collect();
        self.bind(param, values);
    }
}
