//! What comes before the functions: capabilities, types, constants and variables.

use rspirv::dr::Operand;
use rspirv::spirv::{
    AccessQualifier, AddressingModel, BuiltIn, Decoration, Dim, LinkageType, MemoryModel, Op, StorageClass, Word,
};

use crate::reader::Instruction;
use crate::translator::{Result, Translator, Value, quoted, unsupported};
use crate::types::{Image, Scalar, Type};
use crate::{CAPABILITIES, Error};

impl<'m> Translator<'m> {
    pub fn declaration(&mut self, inst: &'m Instruction) -> Result<()> {
        use Op::*;
        match (inst.op, &inst.operands[..]) {
            (Capability, [Operand::Capability(capability)]) if !CAPABILITIES.contains(capability) => {
                unsupported(capability)
            }
            (MemoryModel, [Operand::AddressingModel(addressing), Operand::MemoryModel(memory)]) => {
                check_model(*addressing, *memory)
            }
            (String | ExtInstImport, [Operand::LiteralString(text)]) => {
                self.strings.insert(inst.id, text);
                Ok(())
            }
            (Capability | Extension | EntryPoint | ExecutionMode | ExecutionModeId | ModuleProcessed | Nop, _) => {
                Ok(())
            }
            (Source | SourceContinued | SourceExtension | Name | MemberName | TypeFunction, _) => Ok(()),
            (Decorate | DecorateId | DecorateString | MemberDecorate | MemberDecorateString, _) => Ok(()),
            (DecorationGroup | GroupDecorate | GroupMemberDecorate, _) => Ok(()),
            (TypeForwardPointer, [Operand::IdRef(id), Operand::StorageClass(class)]) => {
                self.types.insert(*id, Type::Pointer(space(*class)?, 0));
                Ok(())
            }
            (Variable, _) => self.global_variable(inst),
            _ if inst.id != 0 && inst.ty == 0 => {
                let ty = self.type_definition(inst)?;
                self.types.insert(inst.id, ty);
                Ok(())
            }
            _ => self.constant(inst),
        }
    }

    /// The attributes that a function or a variable's decorations call for, and its storage class in C.
    pub fn linkage(&self, id: Word) -> (String, Option<LinkageType>) {
        match self.module.decorations(id, Decoration::LinkageAttributes).next() {
            Some([Operand::LiteralString(name), Operand::LinkageType(linkage)]) => {
                let storage = if *linkage == LinkageType::Import { "extern " } else { "" };
                let weak = if *linkage == LinkageType::LinkOnceODR { ", weak" } else { "" };
                (format!("{storage}__attribute__((__symbol({}){weak}))", quoted(name)), Some(*linkage))
            }
            _ => ("static".to_owned(), None),
        }
    }

    pub fn alignment(&self, id: Word) -> String {
        match self.module.decorations(id, Decoration::Alignment).next() {
            Some([Operand::LiteralBit32(bytes @ 1..)]) => format!("__attribute__((aligned({bytes})))"),
            _ => String::new(),
        }
    }

    /// `OpUndef` and `OpConstantNull`.
    pub fn zero(&mut self, inst: &Instruction) -> Result<()> {
        let ty = self.ty(inst.ty)?;
        let text = if ty.is_aggregate() { format!("(({}){{}})", ty.name()) } else { format!("(({})0)", ty.name()) };
        self.alias(inst, text, Some(0))
    }

    /// A vector, array or struct made of an instruction's operands.
    pub fn composite(&mut self, inst: &Instruction) -> Result<()> {
        let parts: Vec<String> = inst.ids_from(0).map(|id| Ok(self.value(id)?.text.clone())).collect::<Result<_>>()?;
        let expression = match self.ty(inst.ty)? {
            Type::Array(id, _) => format!("(t{id}){{{{{}}}}}", parts.join(", ")),
            Type::Struct(id, _) => format!("(t{id}){{{}}}", parts.join(", ")),
            vector => vector.vector(parts.into_iter()),
        };
        self.define(inst, &expression)
    }

    fn type_definition(&mut self, inst: &Instruction) -> Result<Type> {
        Ok(match (inst.op, &inst.operands[..]) {
            (Op::TypeVoid | Op::TypeOpaque, _) => Type::Void,
            (Op::TypeBool, _) => Type::Number(Scalar::Bool, 1),
            (Op::TypeInt, &[Operand::LiteralBit32(bits @ (8 | 16 | 32 | 64)), _]) => {
                Type::Number(Scalar::Integer((bits / 8) as u8), 1)
            }
            (Op::TypeFloat, &[Operand::LiteralBit32(bits @ (16 | 32 | 64))]) => {
                Type::Number(Scalar::Float((bits / 8) as u8), 1)
            }
            (Op::TypeVector, &[Operand::IdRef(lane), Operand::LiteralBit32(lanes @ (2..=4 | 8 | 16))]) => {
                match *self.ty(lane)? {
                    Type::Number(scalar, 1) => Type::Number(scalar, lanes as u8),
                    _ => return Err(inst.malformed()),
                }
            }
            (Op::TypePointer, &[Operand::StorageClass(class), Operand::IdRef(pointee)]) => {
                Type::Pointer(space(class)?, pointee)
            }
            (Op::TypeArray, &[Operand::IdRef(element), _]) => {
                let member = format!("{} e[{}]", self.ty(element)?.name(), self.operand(inst, 1)?.text);
                self.write(format_args!("typedef struct {{ {member}; }} t{};", inst.id));
                Type::Array(inst.id, element)
            }
            (Op::TypeStruct, _) => {
                let member = |(index, id)| Ok(format!("{} m{index}; ", self.ty(id)?.name()));
                let members: String = inst.ids_from(0).enumerate().map(member).collect::<Result<_>>()?;
                let packed = self.module.decorations(inst.id, Decoration::CPacked).next().map_or("", |_| "packed");
                self.write(format_args!("typedef struct __attribute__(({packed})) {{ {members}}} t{};", inst.id));
                Type::Struct(inst.id, inst.ids_from(0).collect())
            }
            (Op::TypeImage, _) => Type::Image(image(inst)?),
            (Op::TypeSampledImage, &[Operand::IdRef(image)]) if let &Type::Image(image) = self.ty(image)? => {
                Type::SampledImage(image)
            }
            (Op::TypeSampler, _) => Type::Sampler,
            (Op::TypeEvent, _) => Type::Handle("event_t"),
            (Op::TypeDeviceEvent, _) => Type::Handle("clk_event_t"),
            (Op::TypeQueue, _) => Type::Handle("queue_t"),
            (Op::TypeReserveId, _) => Type::Handle("reserve_id_t"),
            (Op::TypePipe, [Operand::AccessQualifier(AccessQualifier::ReadOnly)]) => {
                Type::Handle("read_only pipe void")
            }
            (Op::TypePipe, [Operand::AccessQualifier(AccessQualifier::WriteOnly)]) => {
                Type::Handle("write_only pipe void")
            }
            _ => return Err(Error("OpenCL has no such type".to_owned())),
        })
    }

    fn constant(&mut self, inst: &Instruction) -> Result<()> {
        let default = match (inst.op, &inst.operands[..]) {
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => 1,
            (Op::ConstantFalse | Op::SpecConstantFalse, _) => 0,
            (Op::Constant | Op::SpecConstant, _) => inst.literal(0)?,
            (
                Op::ConstantSampler,
                &[
                    Operand::SamplerAddressingMode(addressing),
                    Operand::LiteralBit32(normalized),
                    Operand::SamplerFilterMode(filter),
                ],
            ) => u64::from(normalized != 0) | (addressing as u64) << 1 | 0x10 << filter as u64,
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => return self.composite(inst),
            (Op::ConstantNull, _) => return self.zero(inst),
            _ => return self.operation(inst),
        };
        let id = self.module.specialization_id(inst);
        let given = self.constants.iter().rev().find(|(known, _)| Some(*known) == id);
        let bits =
            given.map_or(default, |(_, bytes)| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
        let text = match self.ty(inst.ty)? {
            float @ Type::Number(Scalar::Float(_), 1) => {
                format!("as_{}(({}){bits}ul)", float.name(), float.signed_name())
            }
            other => format!("(({}){bits}ul)", other.name()),
        };
        self.alias(inst, text, Some(bits))
    }

    fn global_variable(&mut self, inst: &Instruction) -> Result<()> {
        let (space, ty) = self.pointee(inst.ty)?;
        let (name, text) = (ty.name(), format!("v{}", inst.id));
        if let Some([Operand::BuiltIn(built_in)]) = self.module.decorations(inst.id, Decoration::BuiltIn).next() {
            let value = built_in_value(*built_in, ty)?;
            self.built_ins.insert(inst.id, format!("{name} {text} = {value};"));
        } else {
            let (linkage, kind) = self.linkage(inst.id);
            let initializer = match inst.operands.get(1) {
                _ if space == "local" || kind == Some(LinkageType::Import) => String::new(),
                Some(_) => format!("= {}", self.operand(inst, 1)?.text),
                None => "= {}".to_owned(),
            };
            self.write(format_args!("{linkage} {name} {space} {text} {} {initializer};", self.alignment(inst.id)));
        }
        let text = format!("(({space} char *)&{text})");
        self.values.insert(inst.id, Value { ty: inst.ty, text, is_stable: true, bits: None });
        Ok(())
    }
}

fn check_model(addressing: AddressingModel, memory: MemoryModel) -> Result<()> {
    match (addressing, memory) {
        (AddressingModel::Physical64, MemoryModel::OpenCL) => Ok(()),
        _ => Err(Error(format!("the device needs Physical64 and OpenCL, not {addressing:?} and {memory:?}"))),
    }
}

/// Each function that uses a built-in variable has its own copy, so `Input` is private.
fn space(class: StorageClass) -> Result<&'static str> {
    Ok(match class {
        StorageClass::Function | StorageClass::Input => "private",
        StorageClass::CrossWorkgroup => "global",
        StorageClass::Workgroup => "local",
        StorageClass::UniformConstant => "constant",
        StorageClass::Generic => "generic",
        _ => return unsupported(class),
    })
}

fn image(inst: &Instruction) -> Result<Image> {
    let (Some(&Operand::Dim(dim)), is_depth, is_array) =
        (inst.operands.get(1), inst.literal(2)? == 1, inst.literal(3)? == 1)
    else {
        return Err(inst.malformed());
    };
    let (name, dimensions) = match (dim, is_depth, is_array, inst.literal(4)?) {
        (Dim::Dim1D, false, false, 0) => ("image1d_t", 1),
        (Dim::Dim1D, false, true, 0) => ("image1d_array_t", 1),
        (Dim::DimBuffer, false, false, 0) => ("image1d_buffer_t", 1),
        (Dim::Dim2D, false, false, 0) => ("image2d_t", 2),
        (Dim::Dim2D, false, true, 0) => ("image2d_array_t", 2),
        (Dim::Dim2D, true, false, 0) => ("image2d_depth_t", 2),
        (Dim::Dim2D, true, true, 0) => ("image2d_array_depth_t", 2),
        (Dim::Dim3D, false, false, 0) => ("image3d_t", 3),
        _ => return Err(Error("the device has no such kind of image".to_owned())),
    };
    let access = match inst.operands.get(7) {
        Some(Operand::AccessQualifier(AccessQualifier::WriteOnly)) => "write_only",
        Some(Operand::AccessQualifier(AccessQualifier::ReadWrite)) => "read_write",
        _ => "read_only",
    };
    Ok(Image { access, name, dimensions, is_array })
}

fn built_in_value(built_in: BuiltIn, ty: &Type) -> Result<String> {
    let per_dimension = |name| Ok(ty.vector((0..3).map(|dimension| format!("get_{name}({dimension})"))));
    let name = match built_in {
        BuiltIn::GlobalInvocationId => return per_dimension("global_id"),
        BuiltIn::LocalInvocationId => return per_dimension("local_id"),
        BuiltIn::WorkgroupId => return per_dimension("group_id"),
        BuiltIn::GlobalSize => return per_dimension("global_size"),
        BuiltIn::WorkgroupSize => return per_dimension("local_size"),
        BuiltIn::EnqueuedWorkgroupSize => return per_dimension("enqueued_local_size"),
        BuiltIn::NumWorkgroups => return per_dimension("num_groups"),
        BuiltIn::GlobalOffset => return per_dimension("global_offset"),
        BuiltIn::WorkDim => "work_dim",
        BuiltIn::GlobalLinearId => "global_linear_id",
        BuiltIn::LocalInvocationIndex => "local_linear_id",
        BuiltIn::SubgroupSize => "sub_group_size",
        BuiltIn::SubgroupMaxSize => "max_sub_group_size",
        BuiltIn::NumSubgroups => "num_sub_groups",
        BuiltIn::NumEnqueuedSubgroups => "enqueued_num_sub_groups",
        BuiltIn::SubgroupId => "sub_group_id",
        BuiltIn::SubgroupLocalInvocationId => "sub_group_local_id",
        BuiltIn::SubgroupEqMask => "sub_group_eq_mask",
        BuiltIn::SubgroupGeMask => "sub_group_ge_mask",
        BuiltIn::SubgroupGtMask => "sub_group_gt_mask",
        BuiltIn::SubgroupLeMask => "sub_group_le_mask",
        BuiltIn::SubgroupLtMask => "sub_group_lt_mask",
        _ => return unsupported(built_in),
    };
    Ok(format!("get_{name}()"))
}
