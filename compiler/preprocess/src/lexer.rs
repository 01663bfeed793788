//! Cuts text into preprocessing tokens. It reports nothing, as skipped groups may hold any text.

use std::ops::Range;

use crate::{Context, Span, Symbol, Symbols, Token, TokenKind, sym};

pub struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
    /// The offset of the text's first byte, or zero if it stands in no file.
    base: u32,
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(text: &'a [u8], base: u32) -> Lexer<'a> {
        Lexer { text, at: 0, base }
    }

    /// Reads a part of the standard library's text.
    pub fn in_library(context: &Context<'a>, range: Range<usize>) -> Lexer<'a> {
        Lexer::new(&context.sources.library.as_bytes()[range.clone()], range.start as u32 + 1)
    }

    /// The next token on this line.
    pub fn next_in_line(&mut self, symbols: &mut Symbols<'a>) -> Option<Token> {
        let after_space = self.skip_space();
        let (start, span) = (self.at, self.span());
        let rest = &self.text[start..];
        let (kind, length) = match *rest {
            [] | [b'\n', ..] => return None,
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (TokenKind::Number, number_length(rest)),
            [b'"' | b'\'', ..] => quoted(rest),
            [b'L', b'"' | b'\'', ..] => {
                let (kind, length) = quoted(&rest[1..]);
                (kind, length + 1)
            }
            _ if starts_word(rest) => {
                (TokenKind::Identifier, (1..=rest.len()).find(|&at| !starts_word(&rest[at..])).unwrap_or(1))
            }
            [b'/', b'*', ..] => {
                self.at = self.text.len();
                return Some(Token::new(TokenKind::Invalid, symbols.intern(b"/*"), span));
            }
            _ => match punctuator(rest) {
                Some((symbol, length)) => {
                    self.at += length;
                    return Some(Token { after_space, ..Token::new(TokenKind::Punctuator, symbol, span) });
                }
                None => (TokenKind::Invalid, 1),
            },
        };
        self.at += length;
        Some(Token { after_space, ..Token::new(kind, symbols.intern(&rest[..length]), span) })
    }

    pub fn rest_of_line(&mut self, symbols: &mut Symbols<'a>) -> Vec<Token> {
        std::iter::from_fn(|| self.next_in_line(symbols)).collect()
    }

    /// Passes over the rest of this line, and says whether there is another.
    pub(crate) fn next_line(&mut self) -> bool {
        loop {
            self.skip_space();
            let rest = &self.text[self.at..];
            self.at += match rest {
                [] => return false,
                [b'\n', ..] => {
                    self.at += 1;
                    return true;
                }
                [b'/', b'*', ..] => rest.len(),
                [b'"' | b'\'', ..] => quoted(rest).1,
                [_, plain @ ..] => {
                    1 + plain.iter().position(|byte| matches!(byte, b'\n' | b'"' | b'\'' | b'/')).unwrap_or(plain.len())
                }
            };
        }
    }

    /// At the start of a line, passes the `#` that makes it a directive.
    pub(crate) fn eat_hash(&mut self) -> bool {
        self.skip_space();
        let hash = punctuator(&self.text[self.at..]).filter(|&(symbol, _)| symbol == sym::HASH);
        hash.inspect(|(_, length)| self.at += length).is_some()
    }

    pub(crate) fn span(&self) -> Span {
        Span { offset: self.base, expansion: 0 }.advanced(self.at)
    }

    /// Passes blanks and comments, and stops at a comment that is never closed.
    fn skip_space(&mut self) -> bool {
        let start = self.at;
        loop {
            self.at += match &self.text[self.at..] {
                [b' ' | b'\t' | b'\r' | 0x0b | 0x0c | 0, ..] => 1,
                [0xc2, 0xa0, ..] => 2,
                [0xef, 0xbb, 0xbf, ..] => 3,
                rest @ [b'/', b'/', ..] => rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len()),
                [b'/', b'*', rest @ ..] if let Some(end) = rest.windows(2).position(|pair| pair == b"*/") => end + 4,
                _ => return self.at > start,
            };
        }
    }
}

/// A no-break space, as in code pasted from a web page, is a blank.
fn starts_word(text: &[u8]) -> bool {
    match *text {
        [] | [0xc2, 0xa0, ..] => false,
        [byte, ..] => byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..),
    }
}

fn number_length(text: &[u8]) -> usize {
    let continues = |&at: &usize| match text[at - 1..] {
        [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] | [_, b'.', ..] => true,
        _ => starts_word(&text[at..]),
    };
    1 + (1..text.len()).take_while(continues).count()
}

/// A literal that is not closed takes the rest of its line.
fn quoted(text: &[u8]) -> (TokenKind, usize) {
    let mut length = 1;
    loop {
        length += match text[length..] {
            [] | [b'\n', ..] => return (TokenKind::Invalid, length),
            [b'"', ..] if text[0] == b'"' => return (TokenKind::String, length + 1),
            [b'\'', ..] if text[0] == b'\'' => return (TokenKind::Character, length + 1),
            [b'\\', next, ..] if next != b'\n' => 2,
            _ => 1,
        };
    }
}

fn punctuator(text: &[u8]) -> Option<(Symbol, usize)> {
    use sym::*;
    let or_assign = |alone, assign| if text.get(1) == Some(&b'=') { (assign, 2) } else { (alone, 1) };
    Some(match text {
        [b'(', ..] => (LPAREN, 1),
        [b')', ..] => (RPAREN, 1),
        [b'[', ..] => (LBRACKET, 1),
        [b']', ..] => (RBRACKET, 1),
        [b'{', ..] => (LBRACE, 1),
        [b'}', ..] => (RBRACE, 1),
        [b',', ..] => (COMMA, 1),
        [b';', ..] => (SEMICOLON, 1),
        [b'?', ..] => (QUESTION, 1),
        [b'~', ..] => (TILDE, 1),
        [b'.', b'.', b'.', ..] => (ELLIPSIS, 3),
        [b'.', ..] => (DOT, 1),
        [b':', b'>', ..] => (RBRACKET, 2),
        [b':', ..] => (COLON, 1),
        [b'#', b'#', ..] => (HASH_HASH, 2),
        [b'#', ..] => (HASH, 1),
        [b'+', b'+', ..] => (INCREMENT, 2),
        [b'+', ..] => or_assign(PLUS, PLUS_ASSIGN),
        [b'-', b'-', ..] => (DECREMENT, 2),
        [b'-', b'>', ..] => (ARROW, 2),
        [b'-', ..] => or_assign(MINUS, MINUS_ASSIGN),
        [b'*', ..] => or_assign(STAR, STAR_ASSIGN),
        [b'/', ..] => or_assign(SLASH, SLASH_ASSIGN),
        [b'%', b':', b'%', b':', ..] => (HASH_HASH, 4),
        [b'%', b':', ..] => (HASH, 2),
        [b'%', b'>', ..] => (RBRACE, 2),
        [b'%', ..] => or_assign(PERCENT, PERCENT_ASSIGN),
        [b'<', b'<', b'=', ..] => (SHL_ASSIGN, 3),
        [b'<', b'<', ..] => (SHL, 2),
        [b'<', b':', ..] => (LBRACKET, 2),
        [b'<', b'%', ..] => (LBRACE, 2),
        [b'<', ..] => or_assign(LT, LE),
        [b'>', b'>', b'=', ..] => (SHR_ASSIGN, 3),
        [b'>', b'>', ..] => (SHR, 2),
        [b'>', ..] => or_assign(GT, GE),
        [b'&', b'&', ..] => (AND_AND, 2),
        [b'&', ..] => or_assign(AND, AND_ASSIGN),
        [b'|', b'|', ..] => (OR_OR, 2),
        [b'|', ..] => or_assign(OR, OR_ASSIGN),
        [b'^', ..] => or_assign(CARET, CARET_ASSIGN),
        [b'!', ..] => or_assign(NOT, NE),
        [b'=', ..] => or_assign(ASSIGN, EQ),
        _ => return None,
    })
}
