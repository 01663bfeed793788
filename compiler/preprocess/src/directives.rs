//! Obeys the lines that start with `#`.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::text::PREPROCESSED_PRAGMA;
use crate::{Preprocessor, Span, Token, TokenKind, limits, literal, spell, sym};

/// An `#if` whose `#endif` is still to come.
pub(crate) struct Conditional {
    pub span: Span,
    was_taken: bool,
    has_else: bool,
}

impl<'e> Preprocessor<'_, 'e> {
    /// Reads a directive, from after its `#` to the end of its line.
    pub(crate) fn directive(&mut self) {
        let line = self.rest_of_line();
        let [name, operands @ ..] = &line[..] else { return };
        match name.symbol {
            sym::DEFINE => self.define_directive(name.span, operands),
            sym::UNDEF => {
                if let Some(name) = self.macro_name(name.span, operands) {
                    self.macros.set(name, None);
                }
            }
            sym::IF | sym::IFDEF | sym::IFNDEF | sym::ELIF | sym::ELSE | sym::ENDIF => {
                if !self.conditional(*name, operands) {
                    self.skip_groups();
                }
            }
            sym::INCLUDE => self.include(name.span, operands),
            sym::LINE => self.line_directive(name.span, operands),
            sym::PRAGMA => self.pragma(*name, operands),
            sym::ERROR | sym::WARNING => {
                let message = String::from_utf8_lossy(&spell(&self.context.symbols, operands)).into_owned();
                match name.symbol {
                    sym::ERROR => self.context.error(name.span, message),
                    _ => self.context.warning(name.span, message),
                }
            }
            _ if name.kind == TokenKind::Number => self.line_directive(name.span, &line),
            _ => self.context.error(name.span, format_args!("unknown directive '#{}'", self.context.name(name.symbol))),
        }
    }

    /// Obeys the pragmas that are the preprocessor's, passes on those that are the parser's, and drops the rest.
    pub(crate) fn pragma(&mut self, place: Token, operands: &[Token]) {
        let words: Vec<&[u8]> = operands.iter().map(|token| self.context.symbols.text(token.symbol)).collect();
        match words[..] {
            [b"once"] => self.once.extend(self.files.last().map(|file| identity(&file.path))),
            // Shipped programs enable other vendors' extensions unchecked, so only `-Werror` brings this up.
            [b"OPENCL", b"EXTENSION", name, b":", b"enable"]
                if self.context.diagnostics.warnings_are_errors
                    && name != b"cl_khr_subgroups"
                    && !self.is_defined(operands[2].symbol) =>
            {
                self.context.warning(operands[2].span, "the device does not support this extension");
            }
            [word] if word == PREPROCESSED_PRAGMA.as_bytes() => self.expands = false,
            [b"OPENCL" | b"STDC", b"FP_CONTRACT", ..] | [b"clang", b"fp", b"contract", ..] | [b"pack", ..] => {
                let token = self.made(TokenKind::Pragma, &words.join(&b' '), place);
                self.pending.push(token);
            }
            _ => {}
        }
    }

    /// Finds the header that `"name"` or `<name>` stands for. The error says why there is none.
    pub(crate) fn find_header(&mut self, operands: &[Token]) -> Result<(PathBuf, Cow<'e, [u8]>), String> {
        let text = match operands.first() {
            Some(first) if first.kind == TokenKind::Identifier => {
                let expanded = self.expand_all(operands);
                spell(&self.context.symbols, &expanded)
            }
            Some(first) if first.kind == TokenKind::String => spell(&self.context.symbols, &operands[..1]),
            _ => spell(&self.context.symbols, operands),
        };
        let ([b'"', name @ .., b'"'] | [b'<', name @ .., b'>']) = &text[..] else {
            return Err("expected \"file\" or <file>".to_owned());
        };
        let name = Path::new(OsStr::from_bytes(name));
        let includer = self.files.last().filter(|_| text[0] == b'"');
        let beside = includer.and_then(|file| file.path.parent()).map(|directory| directory.join(name));
        for path in beside.as_deref().into_iter().chain([name]) {
            let same_name = |header: &&crate::Header<'_>| normalized(Path::new(header.name)) == normalized(path);
            if let Some(header) = self.environment.headers.iter().find(same_name) {
                return Ok((header.name.into(), header.source.into()));
            }
        }
        let searched = self.environment.include_dirs.iter().map(|directory| directory.join(name));
        let mut paths = beside.into_iter().chain(searched).chain([name.to_owned()]);
        let path = paths.find(|path| path.is_file()).ok_or_else(|| format!("file '{}' not found", name.display()))?;
        let mut source = Vec::new();
        std::fs::File::open(&path)
            .and_then(|file| file.take(limits::SOURCE_BYTES as u64 + 1).read_to_end(&mut source))
            .map_err(|error| format!("cannot read '{}': {error}", path.display()))?;
        Ok((path, source.into()))
    }

    fn rest_of_line(&mut self) -> Vec<Token> {
        let line = self.files.last_mut().map_or(Vec::new(), |file| file.lexer.rest_of_line(&mut self.context.symbols));
        if let Some(last) = line.last() {
            self.spend(line.len(), last.span);
            if last.kind == TokenKind::Invalid && self.context.symbols.text(last.symbol) == b"/*" {
                self.context.error(last.span, "this comment is not closed");
            }
        }
        line
    }

    /// Obeys a directive of the `#if` family, and says whether the lines after it are wanted.
    fn conditional(&mut self, name: Token, operands: &[Token]) -> bool {
        let Some(file) = self.files.last_mut() else { return true };
        let mut conditional = match name.symbol {
            sym::IF | sym::IFDEF | sym::IFNDEF => Conditional { span: name.span, was_taken: false, has_else: false },
            _ if let Some(open) = file.conditionals.pop() => open,
            _ => {
                self.context.error(name.span, format_args!("#{} without #if", self.context.name(name.symbol)));
                return true;
            }
        };
        if name.symbol == sym::ENDIF {
            return true;
        }
        if conditional.has_else {
            self.context.error(name.span, format_args!("#{} after #else", self.context.name(name.symbol)));
        }
        let is_taken = !conditional.was_taken
            && match name.symbol {
                sym::ELSE => true,
                sym::IF | sym::ELIF => self.condition(name.span, operands),
                _ => self
                    .macro_name(name.span, operands)
                    .is_some_and(|operand| self.is_defined(operand) == (name.symbol == sym::IFDEF)),
            };
        conditional.was_taken |= is_taken;
        conditional.has_else |= name.symbol == sym::ELSE;
        if let Some(file) = self.files.last_mut() {
            file.conditionals.push(conditional);
        }
        is_taken
    }

    /// Passes over lines until the innermost conditional ends or takes a group.
    fn skip_groups(&mut self) {
        let mut depth = 0;
        while let Some(file) = self.files.last_mut()
            && file.lexer.next_line()
        {
            let name = file.lexer.eat_hash().then(|| file.lexer.next_in_line(&mut self.context.symbols));
            let Some(name) = name.flatten() else { continue };
            match name.symbol {
                sym::IF | sym::IFDEF | sym::IFNDEF => depth += 1,
                sym::ELIF | sym::ELSE | sym::ENDIF if depth == 0 => {
                    let operands = self.rest_of_line();
                    if self.conditional(name, &operands) {
                        return;
                    }
                }
                sym::ENDIF => depth -= 1,
                _ => {}
            }
        }
    }

    fn include(&mut self, directive: Span, operands: &[Token]) {
        let span = operands.first().map_or(directive, |token| token.span);
        if self.files.len() > limits::INCLUDE_DEPTH {
            return self.stop(span, &format!("#include is nested beyond the limit of {}", limits::INCLUDE_DEPTH));
        }
        if self.context.sources.files.len() > limits::INCLUSIONS {
            return self.stop(span, &format!("#include is used beyond the limit of {} times", limits::INCLUSIONS));
        }
        match self.find_header(operands) {
            Ok((path, _)) if !self.once.is_empty() && self.once.contains(&identity(&path)) => {}
            Ok((path, source)) => self.open(&path, &source, Some(directive)),
            Err(message) => self.stop(span, &message),
        }
    }

    /// `#line number "file"`, or the `# number "file" flags` that other preprocessors write.
    fn line_directive(&mut self, directive: Span, operands: &[Token]) {
        let operands = self.expand_all(operands);
        let text = |token: &Token| self.context.symbols.text(token.symbol);
        let number = operands.first().and_then(|token| str::from_utf8(text(token)).ok()?.parse().ok());
        let name = operands.get(1).map(|token| (token.kind == TokenKind::String).then(|| literal::string(text(token))));
        let name = match name {
            None => Ok(None),
            Some(Some(Ok(name))) => Ok(Some(String::from_utf8_lossy(&name).into_owned())),
            Some(_) => Err(()),
        };
        match (number, name, self.files.last()) {
            (Some(number), Ok(name), Some(file)) => {
                self.context.sources.renumber(file.lexer.span().offset, number, name.as_deref());
            }
            _ => self.context.error(directive, "#line takes a line number and perhaps a file name in quotes"),
        }
    }
}

/// What tells one header from another, whatever path led to it.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| normalized(path))
}

/// A path without its `.` and `..` steps.
fn normalized(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for step in path.components() {
        match step {
            std::path::Component::CurDir => {}
            std::path::Component::ParentDir if result.pop() => {}
            _ => result.push(step),
        }
    }
    result
}
