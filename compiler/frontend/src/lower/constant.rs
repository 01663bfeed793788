//! Evaluates constant expressions by lowering them, which folds whatever is constant.

use jetcl_ir::{Builder, EntityRef, Op, Space, Value};
use jetcl_preprocess::{Context, Span};
use smallvec::SmallVec;

use super::{Lowering, Unit};
use crate::ast::{ExprKind, ExprRef, Initializer, StaticData, Variable};

/// The bits of each component of a scalar or a vector, if they are constant.
pub fn constant_components<'a>(context: &Context<'a>, expr: ExprRef<'a>) -> Option<SmallVec<[u64; 4]>> {
    evaluate(context, |lowering| {
        let values = lowering.values(expr);
        values.iter().map(|&value| lowering.constant_of(value)).collect()
    })
}

/// The first value of a static variable. The error is the place of a part that is not constant.
pub fn static_data<'a>(context: &Context<'a>, initializer: Initializer<'a>) -> Result<StaticData<'a>, Span> {
    let mut image = Image::default();
    evaluate(context, |lowering| image.write(lowering, 0, initializer))?;
    let (bytes, addresses) =
        (context.arena.alloc_slice_copy(&image.bytes), context.arena.alloc_slice_copy(&image.addresses));
    Ok(StaticData { bytes, addresses })
}

fn evaluate<'a, T>(context: &Context<'a>, run: impl FnOnce(&mut Lowering<'_, '_, 'a>) -> T) -> T {
    run(&mut Lowering::new(&mut Unit::new(context), Builder::new("", &[], &[]), None))
}

#[derive(Default)]
struct Image<'a> {
    bytes: Vec<u8>,
    addresses: Vec<(u64, &'a Variable<'a>, i64)>,
}

impl<'a> Image<'a> {
    fn write(
        &mut self,
        lowering: &mut Lowering<'_, '_, 'a>,
        start: u64,
        initializer: Initializer<'a>,
    ) -> Result<(), Span> {
        for &(offset, part) in initializer.parts {
            if let ExprKind::Literal(literal) = part.kind {
                self.write(lowering, start + offset, literal.initializer.get().ok_or(part.span)?)?;
                continue;
            }
            if let ExprKind::Variable(variable) = part.kind
                && let Some(data) = variable.data.get().filter(|_| variable.space() == Space::Constant)
                && !part.ty.is_volatile()
            {
                self.put(start + offset, part.ty.size(), data);
                continue;
            }
            for (leaf, value) in part.ty.leaves().ok_or(part.span)?.iter().zip(lowering.values(part)) {
                let (at, size) = (start + offset + u64::from(leaf.offset), leaf.scalar.size());
                if let Some(bits) = lowering.constant_of(value) {
                    self.reserve(at, size.into()).copy_from_slice(&bits.to_le_bytes()[..size.into()]);
                } else {
                    let (variable, addend) = static_address(lowering, value).ok_or(part.span)?;
                    self.reserve(at, size.into());
                    self.addresses.push((at, variable, addend));
                }
            }
        }
        Ok(())
    }

    fn put(&mut self, at: u64, size: u64, data: StaticData<'a>) {
        self.reserve(at, size)[..data.bytes.len()].copy_from_slice(data.bytes);
        self.addresses.extend(data.addresses.iter().map(|&(offset, variable, addend)| (at + offset, variable, addend)));
    }

    /// Some of the bytes, cleared of whatever an earlier designator put there.
    fn reserve(&mut self, at: u64, size: u64) -> &mut [u8] {
        if at < self.bytes.len() as u64 {
            self.addresses.retain(|(known, ..)| !(at..at + size).contains(known));
        }
        self.bytes.resize(self.bytes.len().max((at + size) as usize), 0);
        let bytes = &mut self.bytes[at as usize..][..size as usize];
        bytes.fill(0);
        bytes
    }
}

/// The variable that an address is in, and how far in.
fn static_address<'a>(lowering: &Lowering<'_, '_, 'a>, mut address: Value) -> Option<(&'a Variable<'a>, i64)> {
    let mut addend = 0i64;
    loop {
        let inst = &lowering.builder.func()[address];
        match inst.op {
            Op::PtrAdd => {
                (address, addend) = (inst.args[0], addend.wrapping_add(lowering.constant_of(inst.args[1])? as i64))
            }
            Op::GlobalAddr(global) => {
                let (variable, _) = lowering.unit.variables[global.index()];
                return (variable.space() != Space::Local).then_some((variable, addend));
            }
            _ => return None,
        }
    }
}
