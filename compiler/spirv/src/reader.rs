//! Parses a module's bytes into instructions, and gathers its decorations.

use rspirv::binary::{Consumer, ParseAction};
use rspirv::dr::{self, Operand};
use rspirv::spirv::{Decoration, MAGIC_NUMBER, Op, Word};
use rustc_hash::FxHashMap;

use crate::{Error, VERSIONS};

const HEADER_WORDS: usize = 5;
const MOST_BYTES: usize = 64 << 20;
/// No id needs more. Groups could otherwise multiply decorations without end.
const MOST_DECORATIONS: usize = 64;

#[derive(Default)]
pub struct Module {
    pub(crate) instructions: Vec<Instruction>,
    /// The indices of the `OpDecorate` instructions that apply to each id, directly or through a group.
    decorations: FxHashMap<Word, Vec<usize>>,
}

pub(crate) struct Instruction {
    pub op: Op,
    /// The result's id and that of its type, or zero.
    pub id: Word,
    pub ty: Word,
    pub operands: Vec<Operand>,
    /// Its place in the module, from 1.
    pub number: usize,
}

impl Module {
    pub fn parse(bytes: &[u8]) -> Result<Module, Error> {
        let mut module = Module::default();
        rspirv::binary::parse_words(words(bytes)?, &mut module).map_err(|state| Error(state.to_string()))?;
        Ok(module)
    }

    /// The size in bytes of the specialisation constant with an id.
    pub fn constant_size(&self, wanted: u32) -> Option<usize> {
        let constant = self.instructions.iter().find(|inst| self.specialization_id(inst) == Some(wanted))?;
        let ty = self.instructions.iter().find(|inst| inst.id == constant.ty)?;
        Some(ty.literal(0).map_or(1, |bits| bits as usize / 8))
    }

    pub(crate) fn specialization_id(&self, inst: &Instruction) -> Option<u32> {
        let is_scalar = matches!(inst.op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse);
        match self.decorations(inst.id, Decoration::SpecId).next() {
            Some([Operand::LiteralBit32(id)]) if is_scalar => Some(*id),
            _ => None,
        }
    }

    /// The operands of each decoration of one kind that an id has.
    pub(crate) fn decorations(&self, id: Word, kind: Decoration) -> impl Iterator<Item = &[Operand]> {
        let all = self.decorations.get(&id).into_iter().flatten().map(|&index| &self.instructions[index].operands);
        all.filter(move |operands| operands[1] == Operand::Decoration(kind)).map(|operands| &operands[2..])
    }

    fn decorate(&mut self, id: Word, indices: &[usize]) {
        let known = self.decorations.entry(id).or_default();
        known.extend(indices.iter().take(MOST_DECORATIONS - known.len()));
    }
}

impl Consumer for Module {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: dr::ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, inst: dr::Instruction) -> ParseAction {
        let (index, id, ty) = (self.instructions.len(), inst.result_id.unwrap_or(0), inst.result_type.unwrap_or(0));
        let inst = Instruction { op: inst.class.opcode, id, ty, operands: inst.operands, number: index + 1 };
        match (inst.op, inst.id(0)) {
            (Op::Decorate | Op::DecorateId, Ok(target)) => self.decorate(target, &[index]),
            (Op::GroupDecorate, Ok(group)) => {
                let shared = self.decorations.get(&group).cloned().unwrap_or_default();
                inst.ids_from(1).for_each(|target| self.decorate(target, &shared));
            }
            _ => {}
        }
        self.instructions.push(inst);
        ParseAction::Continue
    }
}

impl Instruction {
    pub fn id(&self, index: usize) -> Result<Word, Error> {
        self.operands.get(index).and_then(Operand::id_ref_any).ok_or_else(|| self.malformed())
    }

    pub fn ids_from(&self, start: usize) -> impl Iterator<Item = Word> {
        self.operands.iter().skip(start).filter_map(Operand::id_ref_any)
    }

    /// A number. An extended instruction's operands are all parsed as ids, whatever they are.
    pub fn literal(&self, index: usize) -> Result<u64, Error> {
        match self.operands.get(index) {
            Some(&(Operand::LiteralBit32(bits) | Operand::LiteralExtInstInteger(bits) | Operand::IdRef(bits))) => {
                Ok(bits.into())
            }
            Some(&Operand::LiteralBit64(bits)) => Ok(bits),
            _ => Err(self.malformed()),
        }
    }

    pub fn malformed(&self) -> Error {
        Error("its operands are not of the kinds that it takes".to_owned())
    }

    /// Says where an error is.
    pub fn locate(&self, Error(problem): Error) -> Error {
        Error(format!("SPIR-V instruction {}, Op{:?}: {problem}", self.number, self.op))
    }
}

/// The module's words, checked as far as rspirv assumes.
///
/// Each `OpSpecConstantOp` becomes the operation that it wraps, which is a constant for standing outside any function.
/// rspirv cannot parse one that wraps a varying number of operands.
fn words(bytes: &[u8]) -> Result<Vec<Word>, Error> {
    let (chunks, rest) = bytes.as_chunks::<4>();
    let read = match chunks.first() {
        _ if bytes.len() > MOST_BYTES => {
            return Err(Error(format!("the module exceeds the limit of {MOST_BYTES} bytes")));
        }
        _ if chunks.len() < HEADER_WORDS || !rest.is_empty() => None,
        Some(&magic) => [Word::from_le_bytes, Word::from_be_bytes].into_iter().find(|read| read(magic) == MAGIC_NUMBER),
        None => None,
    };
    let read = read.ok_or_else(|| Error("this is not a SPIR-V module".to_owned()))?;
    let all: Vec<Word> = chunks.iter().copied().map(read).collect();
    let [_, major, minor, _] = all[1].to_be_bytes().map(u32::from);
    if !VERSIONS.iter().any(|version| (version.0, version.1) == (major, minor)) {
        return Err(Error(format!("SPIR-V {major}.{minor} is not supported")));
    }
    let (header, mut rest) = all.split_at(HEADER_WORDS);
    let mut words = header.to_vec();
    while let [first, ..] = rest {
        let offset = 4 * (all.len() - rest.len());
        let fault = || Error(format!("the instruction at byte {offset} is cut short or malformed"));
        let is_wrapper = |opcode: Word| opcode & 0xffff == Op::SpecConstantOp as Word;
        match *rest.split_off(..(first >> 16) as usize).ok_or_else(fault)? {
            [head, ty, id, opcode @ ..=0xffff, ref operands @ ..] if is_wrapper(head) && !is_wrapper(opcode) => {
                words.extend([(operands.len() as Word + 3) << 16 | opcode, ty, id].iter().chain(operands));
            }
            [head, ref operands @ ..] if !is_wrapper(head) => words.extend([head].iter().chain(operands)),
            _ => return Err(fault()),
        }
    }
    Ok(words)
}
