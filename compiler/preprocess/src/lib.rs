//! C99's preprocessor, with the tokens, source positions and diagnostics that the rest of the front end shares.
//!
//! It is a crate of its own because the standard library's build script runs it too.

mod condition;
mod diagnostics;
mod directives;
mod expand;
mod lexer;
pub mod limits;
pub mod literal;
mod macros;
mod preprocessor;
mod source;
mod symbol;
mod text;
mod token;

pub use bumpalo::Bump;
pub use diagnostics::Diagnostics;
pub use lexer::Lexer;
pub use preprocessor::{Environment, Header, Preprocessor};
pub use source::{Position, Sources, Span};
pub use symbol::{Symbol, Symbols, sym};
pub use text::{self_contained_text, spell};
pub use token::{Token, TokenKind};

/// What the stages of one compilation share.
pub struct Context<'a> {
    pub arena: &'a Bump,
    pub symbols: Symbols<'a>,
    pub sources: Sources<'a>,
    pub diagnostics: Diagnostics,
}

impl<'a> Context<'a> {
    /// `library` is the text that [`Lexer::in_library`] reads.
    pub fn new(arena: &'a Bump, library: &'a str) -> Context<'a> {
        let (symbols, sources) = (Symbols::new(arena), Sources::new(library));
        Context { arena, symbols, sources, diagnostics: Diagnostics::default() }
    }

    /// A symbol's text, for a message.
    pub fn name(&self, symbol: Symbol) -> std::borrow::Cow<'a, str> {
        String::from_utf8_lossy(self.symbols.text(symbol))
    }
}
