//! Variables, pointers, loads and stores, and atomics.

use rspirv::dr::Operand;
use rspirv::spirv::{MemoryAccess, Op, StorageClass};

use crate::Error;
use crate::reader::Instruction;
use crate::translator::{Result, Translator, unsupported};
use crate::types::Type;

/// A longer address gets a variable.
const MOST_ALIAS_BYTES: usize = 200;

impl Translator<'_> {
    /// Absent if the instruction is of another family.
    pub fn memory_operation(&mut self, inst: &Instruction) -> Option<Result<()>> {
        use Op::*;
        let template = match inst.op {
            Variable => return Some(self.local_variable(inst)),
            Load | Store => return Some(self.access(inst)),
            AccessChain | InBoundsAccessChain => return Some(self.access_chain(inst, false)),
            PtrAccessChain | InBoundsPtrAccessChain => return Some(self.access_chain(inst, true)),
            Bitcast | PtrCastToGeneric | GenericCastToPtr => {
                return Some(self.address(inst, "__builtin_astype($0, char *)"));
            }
            GenericCastToPtrExplicit => match inst.operands[1] {
                Operand::StorageClass(StorageClass::CrossWorkgroup) => "to_global($0)",
                Operand::StorageClass(StorageClass::Workgroup) => "to_local($0)",
                Operand::StorageClass(StorageClass::Function) => "to_private($0)",
                ref other => return Some(unsupported(other)),
            },
            // The semantics of work-group and cross-work-group memory are the fence flags, shifted.
            GenericPtrMemSemantics => "get_fence($0) << 8",
            PtrDiff => "$p0 - $p1",
            SizeOf => "sizeof *$p0",
            CopyLogical => return Some(self.copy_logical(inst)),
            CopyMemory => "*$p0 = *$p1",
            CopyMemorySized => return Some(self.copy_sized(inst)),

            AtomicLoad => "atomic_load($a0)",
            AtomicStore => "atomic_store($a0, $3)",
            AtomicExchange => "atomic_exchange($a0, $3)",
            AtomicCompareExchange | AtomicCompareExchangeWeak => "atomic_cmpxchg($p0, $5, $4)",
            AtomicIIncrement => "atomic_inc($p0)",
            AtomicIDecrement => "atomic_dec($p0)",
            AtomicIAdd | AtomicFAddEXT => "atomic_fetch_add($a0, $3)",
            AtomicISub => "atomic_fetch_sub($a0, $3)",
            AtomicUMin | AtomicFMinEXT => "atomic_fetch_min($a0, $3)",
            AtomicUMax | AtomicFMaxEXT => "atomic_fetch_max($a0, $3)",
            AtomicSMin => "atomic_fetch_min($A0, $s3)",
            AtomicSMax => "atomic_fetch_max($A0, $s3)",
            AtomicAnd => "atomic_fetch_and($a0, $3)",
            AtomicOr => "atomic_fetch_or($a0, $3)",
            AtomicXor => "atomic_fetch_xor($a0, $3)",
            AtomicFlagTestAndSet => "atomic_flag_test_and_set($A0)",
            AtomicFlagClear => "atomic_flag_clear($A0)",
            _ => return None,
        };
        Some(self.template(inst, template))
    }

    fn local_variable(&mut self, inst: &Instruction) -> Result<()> {
        let (name, variable) = (self.pointee(inst.ty)?.1.name(), format!("v{}", inst.id));
        let declarator = format!("{variable} {}", self.alignment(inst.id));
        self.body.as_mut().ok_or_else(|| inst.malformed())?.declare(&name, &declarator);
        if inst.operands.len() > 1 {
            self.write(self.fill(inst, &format!("{variable} = $1;"))?);
        }
        self.alias(inst, format!("((private char *)&{variable})"), None)
    }

    fn access(&mut self, inst: &Instruction) -> Result<()> {
        let is_volatile = |operand: &Operand| match operand {
            Operand::MemoryAccess(flags) => flags.contains(MemoryAccess::VOLATILE),
            _ => false,
        };
        let (space, ty) = self.pointee(self.operand(inst, 0)?.ty)?;
        let qualifier = if inst.operands.iter().any(is_volatile) { "volatile" } else { "" };
        let object = format!("*({} {qualifier} {space} *)$0", ty.name());
        self.template(inst, &if inst.op == Op::Load { object } else { object + " = $1" })
    }

    fn access_chain(&mut self, inst: &Instruction, has_element: bool) -> Result<()> {
        let (space, mut ty) = self.pointee(self.operand(inst, 0)?.ty)?;
        let mut object = if has_element { "$p0[$s1]" } else { "(*$p0)" }.to_owned();
        for index in 1 + usize::from(has_element)..inst.operands.len() {
            (ty, object) = match ty {
                Type::Array(_, element) => (self.ty(*element)?, object + &format!(".e[$s{index}]")),
                Type::Struct(_, members) => {
                    let member = self.constant_operand(inst, index)?;
                    let id = members
                        .get(member as usize)
                        .ok_or_else(|| Error(format!("the struct has no member {member}")))?;
                    (self.ty(*id)?, object + &format!(".m{member}"))
                }
                Type::Number(_, 2..) if index + 1 == inst.operands.len() => {
                    (ty, format!("(({} {space} *)&{object})[$s{index}]", ty.lane().name()))
                }
                _ => return Err(Error("there are more indices than levels in the type".to_owned())),
            };
        }
        self.address(inst, &format!("&{object}"))
    }

    /// An address that is the same everywhere is spelled out at each use. In a variable, it would hide which private
    /// object it points to.
    fn address(&mut self, inst: &Instruction, template: &str) -> Result<()> {
        let expression = self.fill(inst, template)?;
        if expression.len() < MOST_ALIAS_BYTES
            && inst.ids_from(0).all(|id| self.values.get(&id).is_some_and(|value| value.is_stable))
        {
            return self.alias(inst, self.ty(inst.ty)?.adopt(&expression), None);
        }
        self.define(inst, &expression)
    }

    /// The two types have one layout, as only packing could tell them apart.
    fn copy_logical(&mut self, inst: &Instruction) -> Result<()> {
        let (from, to) = (self.operand_type(inst, 0)?.name(), self.ty(inst.ty)?.name());
        let check = format!("_Static_assert(sizeof({from}) == sizeof({to}), \"the types are packed differently\");");
        self.template(inst, &format!("({{ {check} {from} copy = $0; *({to} *)&copy; }})"))
    }

    /// A constant size is copied as a struct, in words if it can be, so that small objects may stay in registers.
    fn copy_sized(&mut self, inst: &Instruction) -> Result<()> {
        let [to, from] = [0, 1].map(|index| self.operand(inst, index).and_then(|pointer| self.pointee(pointer.ty)));
        let ((to, _), (from, _)) = (to?, from?);
        let piece = match self.operand(inst, 2)?.bits {
            Some(bytes) if bytes % 4 == 0 => "uint",
            _ => "uchar",
        };
        let template = match self.operand(inst, 2)?.bits {
            Some(1..) => format!(
                "({{ typedef struct {{ {piece} e[$2 / sizeof({piece})]; }} T; *(T {to} *)$0 = *(T {from} *)$1; }})"
            ),
            _ => "({ for (ulong i = 0; i < $2; i++) $0[i] = $1[i]; })".to_owned(),
        };
        self.template(inst, &template)
    }
}
