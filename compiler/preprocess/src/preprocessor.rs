//! The preprocessor's state, and the stream of unexpanded tokens that the open files give.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::directives::Conditional;
use crate::macros::Macros;
use crate::{Context, Lexer, Span, Token, TokenKind, limits};

/// A header that is supplied by name instead of as a file.
#[derive(Clone, Copy)]
pub struct Header<'a> {
    pub name: &'a str,
    pub source: &'a [u8],
}

/// Where headers and predefined macros come from.
pub struct Environment<'e> {
    pub headers: &'e [Header<'e>],
    pub include_dirs: &'e [PathBuf],
    /// What follows the name in the `#define` of a predefined macro. It is asked once for each identifier, so macros
    /// that a program does not use cost it nothing.
    pub predefined: &'e dyn Fn(&[u8]) -> Option<Cow<'static, str>>,
}

pub struct Preprocessor<'a, 'e> {
    pub(crate) context: &'e mut Context<'a>,
    pub(crate) environment: Environment<'e>,
    pub(crate) macros: Macros<'a>,
    pub(crate) files: Vec<OpenFile<'a>>,
    /// Tokens that come before the file's next one, last first.
    pub(crate) pending: Vec<Token>,
    /// The files that said `#pragma once`.
    pub(crate) once: FxHashSet<PathBuf>,
    /// False in text that has been through the preprocessor already.
    pub(crate) expands: bool,
    pub(crate) in_condition: bool,
    pub(crate) nesting: u32,
    pub(crate) counter: u32,
    tokens_handled: usize,
    end: Span,
}

pub(crate) struct OpenFile<'a> {
    pub lexer: Lexer<'a>,
    pub path: PathBuf,
    pub conditionals: Vec<Conditional>,
    at_line_start: bool,
}

impl<'a, 'e> Preprocessor<'a, 'e> {
    pub fn new(context: &'e mut Context<'a>, environment: Environment<'e>) -> Self {
        Preprocessor {
            context,
            environment,
            macros: Macros::default(),
            files: Vec::new(),
            pending: Vec::new(),
            once: FxHashSet::default(),
            expands: true,
            in_condition: false,
            nesting: 0,
            counter: 0,
            tokens_handled: 0,
            end: Span::NONE,
        }
    }

    /// Defines a macro as `-D` does, from `name` or `name=body`.
    pub fn define(&mut self, option: &str) {
        let (name, body) = option.split_once('=').unwrap_or((option, "1"));
        let line = format!("{name} {body}");
        let file = self.context.sources.add(self.context.arena, "<command line>", line.as_bytes(), None);
        let mut lexer = Lexer::new(file.text, file.base);
        let start = lexer.span();
        let tokens = lexer.rest_of_line(&mut self.context.symbols);
        self.define_directive(start, &tokens);
    }

    /// Preprocesses a file. The last token is `End`. Macros stay defined for the next file.
    pub fn run(&mut self, name: &str, source: &[u8]) -> Vec<Token> {
        self.open(Path::new(name), source, None);
        let mut tokens = Vec::with_capacity(source.len().min(limits::SOURCE_BYTES) / 4);
        loop {
            let token = self.next_expanded();
            tokens.push(token);
            if token.kind == TokenKind::End {
                return tokens;
            }
        }
    }

    pub(crate) fn open(&mut self, path: &Path, source: &[u8], included_from: Option<Span>) {
        if self.context.sources.bytes + source.len() > limits::SOURCE_BYTES {
            let message = format!("the source and its headers exceed the limit of {} bytes", limits::SOURCE_BYTES);
            return self.stop(included_from.unwrap_or(Span::NONE), &message);
        }
        let file = self.context.sources.add(self.context.arena, &path.to_string_lossy(), source, included_from);
        let lexer = Lexer::new(file.text, file.base);
        self.files.push(OpenFile { lexer, path: path.to_owned(), conditionals: Vec::new(), at_line_start: true });
    }

    /// Reports an error and drops the rest of the input.
    pub(crate) fn stop(&mut self, span: Span, message: &str) {
        self.context.fatal(span, message);
        self.files.clear();
        self.pending.clear();
    }

    /// Counts tokens against the limit, and says whether they are within it.
    pub(crate) fn spend(&mut self, tokens: usize, span: Span) -> bool {
        self.tokens_handled += tokens;
        if self.tokens_handled > limits::TOKENS {
            self.stop(
                span,
                &format!("the source and its macro expansions exceed the limit of {} tokens", limits::TOKENS),
            );
        }
        self.tokens_handled <= limits::TOKENS
    }

    /// The next token, with directives obeyed but macros not expanded.
    pub(crate) fn next_unexpanded(&mut self) -> Token {
        loop {
            if let Some(mut token) = self.pending.pop() {
                match token.kind {
                    TokenKind::EndOfMacro => self.macros.set_active(token.symbol, false),
                    _ => {
                        token.painted |= self.macros.is_active(token.symbol);
                        return token;
                    }
                }
                continue;
            }
            let Some(file) = self.files.last_mut() else { return Token::end(self.end) };
            let at_line_start = std::mem::take(&mut file.at_line_start);
            if at_line_start && file.lexer.eat_hash() {
                self.directive();
            } else if let Some(token) = file.lexer.next_in_line(&mut self.context.symbols) {
                self.end = file.lexer.span();
                self.spend(1, token.span);
                return Token { after_space: token.after_space || at_line_start, ..token };
            } else if file.lexer.next_line() {
                file.at_line_start = true;
            } else if let Some(unclosed) = self.files.pop().and_then(|mut file| file.conditionals.pop()) {
                self.context.error(unclosed.span, "this conditional has no #endif");
            }
        }
    }
}
