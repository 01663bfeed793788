//! Tokens.

use crate::{Span, Symbol, sym};

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub after_space: bool,
    /// It named a macro while that macro was being expanded, and so is never expanded.
    pub(crate) painted: bool,
    /// The spelling, with the quotes of a literal. It alone tells a punctuator or a keyword.
    pub symbol: Symbol,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Identifier,
    /// The parser tells keywords from identifiers; the preprocessor does not.
    Keyword,
    Punctuator,
    Number,
    Character,
    String,
    /// A stray character, or a quote or comment that is not closed.
    Invalid,
    /// A pragma for the parser. Its symbol holds its words, a space between each two.
    Pragma,
    /// In a macro's body, this parameter.
    Parameter(u16),
    /// Follows the expansion of the macro that its symbol names.
    EndOfMacro,
    End,
}

impl Token {
    pub fn new(kind: TokenKind, symbol: Symbol, span: Span) -> Token {
        Token { kind, after_space: false, painted: false, symbol, span }
    }

    pub fn end(span: Span) -> Token {
        Token::new(TokenKind::End, sym::EMPTY, span)
    }
}
