//! The state of a translation, the walk over a module, and the templates that most instructions are written with.

use std::fmt::Write;

use rspirv::dr::Operand;
use rspirv::spirv::{Op, Word};
use rustc_hash::FxHashMap;

use crate::Error;
use crate::function::{Body, Signature};
use crate::reader::{Instruction, Module};
use crate::types::Type;

pub type Result<T> = std::result::Result<T, Error>;

/// The front end would refuse more.
const MOST_SOURCE_BYTES: usize = 64 << 20;

pub struct Translator<'m> {
    pub module: &'m Module,
    pub constants: &'m [(u32, Vec<u8>)],
    pub source: String,
    /// The kernels, which come after the functions that they call.
    pub kernels: String,
    pub types: FxHashMap<Word, Type>,
    pub values: FxHashMap<Word, Value>,
    /// The text of each `OpString` and the name of each instruction set.
    pub strings: FxHashMap<Word, &'m str>,
    /// Each built-in variable, and the expression that gives its value.
    pub built_ins: FxHashMap<Word, String>,
    pub signatures: FxHashMap<Word, Signature>,
    /// Absent outside functions, where operations are constant expressions.
    pub body: Option<Body>,
    /// The file and line that `OpLine` has set.
    pub line: Option<(&'m str, u64)>,
    pub generated_bytes: usize,
}

#[derive(Clone)]
pub struct Value {
    pub ty: Word,
    /// A name, or an expression in parentheses.
    pub text: String,
    /// The text means the same anywhere in the function.
    pub is_stable: bool,
    pub bits: Option<u64>,
}

pub fn translate(module: &Module, constants: &[(u32, Vec<u8>)]) -> Result<String> {
    let mut translator = Translator {
        module,
        constants,
        source: String::new(),
        kernels: String::new(),
        types: FxHashMap::default(),
        values: FxHashMap::default(),
        strings: FxHashMap::default(),
        built_ins: FxHashMap::default(),
        signatures: FxHashMap::default(),
        body: None,
        line: None,
        generated_bytes: 0,
    };
    let first_function = module.instructions.iter().position(|inst| inst.op == Op::Function);
    let (declarations, rest) = module.instructions.split_at(first_function.unwrap_or(module.instructions.len()));
    for inst in declarations {
        translator.step(inst, Translator::declaration)?;
    }
    let functions = || rest.chunk_by(|_, next| next.op != Op::Function);
    for function in functions() {
        translator.step(&function[0], |this, _| this.prototype(function))?;
    }
    for function in functions() {
        translator.function(function)?;
    }
    translator.entry_points(declarations)?;
    Ok(translator.source + &translator.kernels)
}

/// A string literal.
pub fn quoted(text: &str) -> String {
    let escape = |byte: u8| {
        if byte.is_ascii_alphanumeric() || byte == b'_' {
            char::from(byte).to_string()
        } else {
            format!("\\{byte:03o}")
        }
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

pub fn unsupported<T>(what: impl std::fmt::Debug) -> Result<T> {
    Err(Error(format!("{what:?} is not supported")))
}

impl<'m> Translator<'m> {
    /// Translates one instruction, so that an error in it or in its text says where it is.
    pub fn step(
        &mut self,
        inst: &'m Instruction,
        translate: impl FnOnce(&mut Self, &'m Instruction) -> Result<()>,
    ) -> Result<()> {
        match (inst.op, &inst.operands[..]) {
            (Op::Line, [Operand::IdRef(file), Operand::LiteralBit32(line), ..]) => {
                self.line = self.strings.get(file).map(|&file| (file, (*line).into()));
            }
            (Op::NoLine, _) => self.line = None,
            _ => {
                let (start, (file, line)) = (self.source.len(), self.line.unwrap_or(("<SPIR-V>", inst.number as u64)));
                translate(self, inst).map_err(|error| inst.locate(error))?;
                if self.source.len() > start {
                    self.source.insert_str(start, &format!("\n#line {line} {}\n", quoted(file)));
                }
            }
        }
        if self.source.len() + self.kernels.len() + self.generated_bytes > MOST_SOURCE_BYTES {
            return Err(
                inst.locate(Error(format!("the module's translation exceeds the limit of {MOST_SOURCE_BYTES} bytes")))
            );
        }
        Ok(())
    }

    pub fn write(&mut self, text: impl std::fmt::Display) {
        let _ = write!(self.source, "{text} ");
    }

    pub fn ty(&self, id: Word) -> Result<&Type> {
        self.types.get(&id).ok_or_else(|| Error(format!("%{id} is not a type")))
    }

    pub fn value(&self, id: Word) -> Result<&Value> {
        self.values.get(&id).ok_or_else(|| Error(format!("%{id} is not a value that is defined before here")))
    }

    pub fn operand(&self, inst: &Instruction, index: usize) -> Result<&Value> {
        self.value(inst.id(index)?)
    }

    pub fn operand_type(&self, inst: &Instruction, index: usize) -> Result<&Type> {
        self.ty(self.operand(inst, index)?.ty)
    }

    pub fn constant_operand(&self, inst: &Instruction, index: usize) -> Result<u64> {
        self.operand(inst, index)?.bits.ok_or_else(|| Error(format!("operand {} must be a constant", index + 1)))
    }

    /// The space and the type that a pointer points to.
    pub fn pointee(&self, pointer: Word) -> Result<(&'static str, &Type)> {
        match *self.ty(pointer)? {
            Type::Pointer(space, pointee) => Ok((space, self.ty(pointee)?)),
            _ => Err(Error(format!("%{pointer} is not a pointer type"))),
        }
    }

    /// Gives an instruction's result the value of an expression, or runs that for its effects if there is no result.
    pub fn define(&mut self, inst: &Instruction, expression: &str) -> Result<()> {
        if inst.id == 0 || *self.ty(inst.ty)? == Type::Void {
            self.write(format_args!("{expression};"));
            return Ok(());
        }
        let (ty, text) = (self.ty(inst.ty)?, format!("v{}", inst.id));
        let (name, value) = (ty.name(), ty.adopt(expression));
        let is_pointer = matches!(ty, Type::Pointer(..));
        let statement = match &mut self.body {
            None if is_pointer => return self.alias(inst, value, None),
            None => format!("static {name} constant {text} = {value};"),
            Some(body) if body.shared.contains(&inst.id) => {
                body.declare(&name, &text);
                format!("{text} = {value};")
            }
            Some(_) => format!("{name} {text} = {value};"),
        };
        self.write(statement);
        let is_stable = self.body.as_ref().is_none_or(Body::is_in_first_block);
        self.values.insert(inst.id, Value { ty: inst.ty, text, is_stable, bits: None });
        Ok(())
    }

    /// Has an expression stand wherever an instruction's result is used.
    pub fn alias(&mut self, inst: &Instruction, text: String, bits: Option<u64>) -> Result<()> {
        const MOST_BYTES: usize = 2048;
        if text.len() > MOST_BYTES {
            return Err(Error("the constant expression is too deeply nested".to_owned()));
        }
        self.generated_bytes += text.len();
        self.values.insert(inst.id, Value { ty: inst.ty, text, is_stable: true, bits });
        Ok(())
    }

    /// Defines an instruction's result by a template, in which `$2` is the operand with that index. A letter after the
    /// `$` gives it in another form:
    ///
    /// | | |
    /// | --- | --- |
    /// | `s` | signed |
    /// | `h` | as its type in OpenCL C, for a handle |
    /// | `p`, `P` | as a pointer to its pointee, unsigned or signed |
    /// | `a`, `A` | as a pointer to an atomic, unsigned or signed |
    pub fn template(&mut self, inst: &Instruction, template: &str) -> Result<()> {
        let expression = self.fill(inst, template)?;
        self.define(inst, &expression)
    }

    pub fn fill(&self, inst: &Instruction, template: &str) -> Result<String> {
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (form, rest) = piece.split_at(usize::from(piece.starts_with(char::is_alphabetic)));
            let (index, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
            text +=
                &self.in_form(self.operand(inst, index.parse().expect("a template numbers each operand"))?, form)?;
            text += rest;
        }
        Ok(text)
    }

    pub fn in_form(&self, Value { ty: id, text, .. }: &Value, form: &str) -> Result<String> {
        let ty = self.ty(*id)?;
        Ok(match form {
            "s" if ty.is_integer() => format!("as_{}({text})", ty.signed_name()),
            "" | "s" => text.clone(),
            "h" => format!("(({}){text})", ty.source_name()),
            _ => {
                let (space, pointee) = self.pointee(*id)?;
                let name = if matches!(form, "P" | "A") && pointee.is_integer() {
                    pointee.signed_name()
                } else {
                    pointee.name()
                };
                format!("(({}{name} {space} *){text})", if matches!(form, "a" | "A") { "atomic_" } else { "" })
            }
        })
    }
}
