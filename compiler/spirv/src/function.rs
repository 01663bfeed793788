//! Functions, their control flow, and kernels.
//!
//! A block's values are declared in braces after its label, so that the front end keeps them in registers. Those that
//! other blocks use are declared at the top. A phi is read from a variable that each predecessor sets.

use std::fmt::Write;

use rspirv::dr::Operand;
use rspirv::spirv::{
    Decoration, ExecutionMode, ExecutionModel, FunctionParameterAttribute as Attribute, LinkageType, Op, Word,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Error;
use crate::reader::Instruction;
use crate::translator::{Result, Translator, Value, quoted, unsupported};
use crate::types::Type;

/// A function's type as OpenCL C would declare it, so that source programs can call it and be called.
#[derive(Clone)]
pub struct Signature {
    head: String,
    pub params: Vec<Param>,
}

#[derive(Clone)]
pub struct Param {
    id: Word,
    pub ty: Word,
    passing: Passing,
    /// Its type in the C function.
    name: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Passing {
    Plain,
    /// A pointer to a copy, which in C is the struct itself.
    ByValue,
    /// A pointer to where the result goes, which in C is the result.
    Result,
}

#[derive(Default)]
pub struct Body {
    /// The values that are used outside their blocks.
    pub shared: FxHashSet<Word>,
    declarations: String,
    /// For each block, the phis that it feeds and the value for each.
    feeds: FxHashMap<Word, Vec<(Word, Word)>>,
    block: Word,
    blocks_seen: usize,
    /// What a `Passing::Result` function returns.
    result: String,
}

impl Body {
    pub fn declare(&mut self, ty: &str, name: &str) {
        let _ = write!(self.declarations, "{ty} {name}; ");
    }

    /// The first block's values are in scope everywhere.
    pub fn is_in_first_block(&self) -> bool {
        self.blocks_seen <= 1
    }

    fn new(blocks: &[&[Instruction]]) -> Body {
        let mut body = Body::default();
        let homes: FxHashMap<Word, Word> =
            blocks[1..].iter().flat_map(|block| block.iter().map(|inst| (inst.id, block[0].id))).collect();
        let mut uses =
            |id: Word, block: Word| body.shared.extend(homes.get(&id).filter(|&&home| home != block).map(|_| id));
        for block in blocks {
            for inst in *block {
                if inst.op != Op::Phi {
                    inst.ids_from(0).for_each(|id| uses(id, block[0].id));
                    continue;
                }
                for (value, from) in inst.ids_from(0).step_by(2).zip(inst.ids_from(1).step_by(2)) {
                    uses(value, from);
                    body.feeds.entry(from).or_default().push((inst.id, value));
                }
            }
        }
        body
    }
}

impl<'m> Translator<'m> {
    pub fn prototype(&mut self, function: &[Instruction]) -> Result<()> {
        let params = function.iter().filter(|inst| inst.op == Op::FunctionParameter).map(|inst| self.param(inst));
        let params: Vec<Param> = params.collect::<Result<_>>()?;
        let result = match params.iter().find(|param| param.passing == Passing::Result) {
            Some(param) => param.name.clone(),
            None => self.passed_name(&function[0])?,
        };
        let passed = params.iter().filter(|param| param.passing != Passing::Result);
        let list: Vec<String> = passed.map(|param| format!("{} a{}", param.name, param.id)).collect();
        let (linkage, _) = self.linkage(function[0].id);
        let head = format!("{linkage} {result} f{}({})", function[0].id, list.join(", "));
        self.write(format_args!("{head};"));
        self.signatures.insert(function[0].id, Signature { head, params });
        Ok(())
    }

    pub fn function(&mut self, function: &'m [Instruction]) -> Result<()> {
        let blocks = reached_blocks(function);
        if blocks.is_empty() {
            let is_import = self.linkage(function[0].id).1 == Some(LinkageType::Import);
            return if is_import {
                Ok(())
            } else {
                Err(function[0].locate(Error("the function has no body".to_owned())))
            };
        }
        self.body = Some(Body::new(&blocks));
        self.step(&function[0], |this, _| this.prologue(function))?;
        let top = self.source.len();
        for inst in blocks.into_iter().flatten() {
            self.step(inst, Self::instruction)?;
        }
        self.write("end:; }");
        self.line = None;
        let declarations = self.body.take().unwrap_or_default().declarations;
        self.source.insert_str(top, &declarations);
        Ok(())
    }

    /// Gives each entry point a kernel that calls its function.
    pub fn entry_points(&mut self, declarations: &'m [Instruction]) -> Result<()> {
        let mut attributes: FxHashMap<Word, String> = FxHashMap::default();
        for inst in declarations.iter().filter(|inst| matches!(inst.op, Op::ExecutionMode | Op::ExecutionModeId)) {
            self.step(inst, |this, inst| {
                *attributes.entry(inst.id(0)?).or_default() += &this.kernel_attribute(inst)?;
                Ok(())
            })?;
        }
        for inst in declarations.iter().filter(|inst| inst.op == Op::EntryPoint) {
            // A block's function is listed as an entry point, but only `OpEnqueueKernel` can give it its generic
            // pointer.
            let first = self.signatures.get(&inst.id(1)?).and_then(|signature| signature.params.first());
            if first.is_some_and(|param| matches!(self.ty(param.ty), Ok(Type::Pointer("generic", _)))) {
                continue;
            }
            self.step(inst, |this, inst| match &inst.operands[..] {
                [
                    Operand::ExecutionModel(ExecutionModel::Kernel),
                    Operand::IdRef(function),
                    Operand::LiteralString(name),
                    ..,
                ] => this.kernel(inst, *function, name, attributes.get(function).map_or("", String::as_str)),
                _ => unsupported(&inst.operands[0]),
            })?;
        }
        Ok(())
    }

    pub fn signature(&self, id: Word) -> Result<&Signature> {
        self.signatures.get(&id).ok_or_else(|| Error(format!("%{id} is not a function")))
    }

    fn has_attribute(&self, id: Word, wanted: Attribute) -> bool {
        self.module
            .decorations(id, Decoration::FuncParamAttr)
            .any(|operands| operands == [Operand::FunctionParameterAttribute(wanted)])
    }

    /// A narrow integer is extended in its register as its sign says, so caller and callee must agree on that.
    fn passed_name(&self, inst: &Instruction) -> Result<String> {
        let ty = self.ty(inst.ty)?;
        Ok(if ty.is_integer() && ty.lanes() == 1 && self.has_attribute(inst.id, Attribute::Sext) {
            ty.signed_name()
        } else {
            ty.name()
        })
    }

    fn param(&self, inst: &Instruction) -> Result<Param> {
        let by_pointer = [(Attribute::ByVal, Passing::ByValue), (Attribute::Sret, Passing::Result)];
        let (passing, name) =
            match by_pointer.into_iter().find(|&(attribute, _)| self.has_attribute(inst.id, attribute)) {
                Some((_, passing)) => (passing, self.pointee(inst.ty)?.1.name()),
                None => (Passing::Plain, self.passed_name(inst)?),
            };
        Ok(Param { id: inst.id, ty: inst.ty, passing, name })
    }

    fn prologue(&mut self, function: &[Instruction]) -> Result<()> {
        let Signature { head, params } = self.signature(function[0].id)?.clone();
        self.write(format_args!("{head} {{"));
        for Param { id, ty, passing, name } in params {
            if let (Passing::Result, Some(body)) = (passing, &mut self.body) {
                body.result = format!("a{id}");
                self.write(format_args!("{name} a{id};"));
            }
            let text = self.ty(ty)?.adopt(&format!("{}a{id}", if passing == Passing::Plain { "" } else { "&" }));
            self.values.insert(id, Value { ty, text, is_stable: true, bits: None });
        }
        let mut seen = FxHashSet::default();
        for id in function.iter().flat_map(|inst| inst.ids_from(0)) {
            if let Some(declaration) = self.built_ins.get(&id).filter(|_| seen.insert(id)) {
                self.source += declaration;
            }
        }
        Ok(())
    }

    fn instruction(&mut self, inst: &'m Instruction) -> Result<()> {
        let body = self.body.as_mut().expect("instructions are translated in a function");
        match inst.op {
            Op::Label => {
                (body.block, body.blocks_seen) = (inst.id, body.blocks_seen + 1);
                if !body.is_in_first_block() {
                    self.write(format_args!("L{}: {{", inst.id));
                }
            }
            Op::Phi => {
                let (name, variable) =
                    (self.types.get(&inst.ty).ok_or_else(|| inst.malformed())?.name(), format!("p{}", inst.id));
                body.declare(&name, &variable);
                self.define(inst, &variable)?;
            }
            Op::Branch | Op::BranchConditional | Op::Switch | Op::Return | Op::ReturnValue | Op::Unreachable => {
                let (feeds, result) = (body.feeds.remove(&body.block).unwrap_or_default(), body.result.clone());
                let end = if body.is_in_first_block() { "" } else { "}" };
                for (phi, value) in feeds {
                    self.write(format!("p{phi} = {};", self.value(value)?.text));
                }
                self.write(format!("{} {end}", self.terminator(inst, &result)?));
            }
            Op::FunctionEnd => {}
            Op::FunctionCall => self.call(inst)?,
            Op::LoopMerge | Op::SelectionMerge | Op::LifetimeStart | Op::LifetimeStop | Op::AssumeTrueKHR | Op::Nop => {
            }
            _ => self.operation(inst)?,
        }
        Ok(())
    }

    fn terminator(&self, inst: &Instruction, result: &str) -> Result<String> {
        Ok(match inst.op {
            Op::Branch => format!("goto L{};", inst.id(0)?),
            Op::BranchConditional => {
                self.fill(inst, &format!("if ($0) goto L{}; else goto L{};", inst.id(1)?, inst.id(2)?))?
            }
            Op::Switch => {
                let ty = self.operand_type(inst, 0)?.name();
                let case =
                    |index| Ok(format!("case ({ty}){}ul: goto L{}; ", inst.literal(index)?, inst.id(index + 1)?));
                let cases: String = (2..inst.operands.len()).step_by(2).map(case).collect::<Result<_>>()?;
                self.fill(inst, &format!("switch ($0) {{ {cases}}} goto L{};", inst.id(1)?))?
            }
            Op::Return => format!("return {result};"),
            Op::ReturnValue => self.fill(inst, "return $0;")?,
            _ => "goto end;".to_owned(),
        })
    }

    fn call(&mut self, inst: &Instruction) -> Result<()> {
        let (callee, mut result, mut args) = (inst.id(0)?, String::new(), Vec::new());
        let params = &self.signature(callee)?.params;
        if params.len() + 1 != inst.operands.len() {
            return Err(Error(format!("the function takes {} arguments", params.len())));
        }
        for (param, index) in params.iter().zip(1..) {
            match param.passing {
                Passing::Plain => args.push(format!("${index}")),
                Passing::ByValue => args.push(format!("*$p{index}")),
                Passing::Result => result = format!("*$p{index} = "),
            }
        }
        self.template(inst, &format!("{result}f{callee}({})", args.join(", ")))
    }

    fn kernel_attribute(&self, inst: &Instruction) -> Result<String> {
        let (name, are_ids) = match inst.operands[1] {
            Operand::ExecutionMode(ExecutionMode::LocalSize) => ("reqd_work_group_size", false),
            Operand::ExecutionMode(ExecutionMode::LocalSizeId) => ("reqd_work_group_size", true),
            Operand::ExecutionMode(ExecutionMode::LocalSizeHint) => ("work_group_size_hint", false),
            Operand::ExecutionMode(ExecutionMode::SubgroupSize) => ("intel_reqd_sub_group_size", false),
            Operand::ExecutionMode(mode @ (ExecutionMode::Initializer | ExecutionMode::Finalizer)) => {
                return unsupported(mode);
            }
            _ => return Ok(String::new()),
        };
        let argument = |index| {
            Ok(if are_ids { self.operand(inst, index)?.text.clone() } else { inst.literal(index)?.to_string() })
        };
        let arguments: Vec<String> = (2..inst.operands.len()).map(argument).collect::<Result<_>>()?;
        Ok(format!(", {name}({})", arguments.join(",")))
    }

    fn kernel(&mut self, inst: &Instruction, function: Word, name: &str, attributes: &str) -> Result<()> {
        let (mut params, mut args) = (Vec::new(), Vec::new());
        for param in &self.signature(function)?.params {
            let ty = self.ty(param.ty)?;
            let is_handle = matches!(ty, Type::Image(_) | Type::Sampler | Type::Handle(_));
            params.push(format!("{} a{}", if is_handle { ty.source_name() } else { param.name.clone() }, param.id));
            args.push(format!("({})a{}", param.name, param.id));
        }
        let (name, number, params, args) = (quoted(name), inst.number, params.join(", "), args.join(", "));
        let _ = write!(
            self.kernels,
            "\n#line {number} \"<SPIR-V>\"\nkernel __attribute__((__symbol({name}){attributes})) \
             void k{number}({params}) {{ f{function}({args}); }}"
        );
        Ok(())
    }
}

/// The blocks that control can reach, each after those that dominate it. Modules ought to be in such an order already,
/// but those from some versions of LLVM's translator are not.
fn reached_blocks(function: &[Instruction]) -> Vec<&[Instruction]> {
    let blocks = function.chunk_by(|_, next| next.op != Op::Label).skip(1);
    let mut unseen: FxHashMap<Word, &[Instruction]> = blocks.clone().map(|block| (block[0].id, block)).collect();
    // Every path to a block passes through its dominators, so any search finds those first.
    let mut reached: Vec<&[Instruction]> = blocks.take(1).filter_map(|first| unseen.remove(&first[0].id)).collect();
    let mut index = 0;
    while let Some(&block) = reached.get(index) {
        let branches = block.iter().filter(|inst| matches!(inst.op, Op::Branch | Op::BranchConditional | Op::Switch));
        reached.extend(branches.flat_map(|inst| inst.ids_from(0)).filter_map(|label| unseen.remove(&label)));
        index += 1;
    }
    reached
}
