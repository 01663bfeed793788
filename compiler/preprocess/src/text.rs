//! Turns tokens back into text.

use std::io::Write;

use crate::{Context, Position, Symbols, Token, TokenKind};

/// Marks text whose macros have been expanded already.
pub(crate) const PREPROCESSED_PRAGMA: &str = "jetcl_preprocessed";

/// The tokens as they were written, with one space wherever there was any.
pub fn spell(symbols: &Symbols<'_>, tokens: &[Token]) -> Vec<u8> {
    spell_with(symbols, tokens, |text, _, spelling| text.extend_from_slice(spelling))
}

/// Text that gives these tokens again, at the same files and lines, whatever macros and headers there are then.
pub fn self_contained_text(context: &Context<'_>, tokens: &[Token]) -> Vec<u8> {
    const MOST_BLANK_LINES: u32 = 8;
    let mut text = format!("#pragma {PREPROCESSED_PRAGMA}").into_bytes();
    text.reserve(tokens.len() * 5);
    let mut current: Option<Position> = None;
    let mut line_offsets = 0..0;
    for token in tokens.iter().take_while(|token| token.kind != TokenKind::End) {
        let offset = context.sources.origin(token.span);
        if token.kind == TokenKind::Pragma {
            text.extend_from_slice(b"\n#pragma ");
            (current, line_offsets) = (None, 0..0);
        } else if !line_offsets.contains(&offset)
            && let Some(line) = context.sources.line(offset)
        {
            let Position { file, line: number } = line.position;
            match current.filter(|current| current.file == file).and_then(|current| number.checked_sub(current.line)) {
                Some(gap @ ..=MOST_BLANK_LINES) => text.extend(std::iter::repeat_n(b'\n', gap as usize)),
                _ => _ = writeln!(text, "\n#line {number} {}", string_literal(&context.sources.names[file as usize])),
            }
            (current, line_offsets) = (Some(line.position), line.start..line.start + line.text.len() as u32);
        }
        text.extend_from_slice(context.symbols.text(token.symbol));
        text.push(b' ');
    }
    text
}

/// The string literal that the `#` operator makes of some tokens.
pub(crate) fn quoted(symbols: &Symbols<'_>, tokens: &[Token]) -> Vec<u8> {
    let inside = spell_with(symbols, tokens, |text, kind, spelling| {
        for &byte in spelling {
            let needs_escape = matches!(kind, TokenKind::String | TokenKind::Character) && matches!(byte, b'"' | b'\\');
            text.extend(needs_escape.then_some(b'\\'));
            text.push(byte);
        }
    });
    [b"\"", &inside[..], b"\""].concat()
}

pub(crate) fn string_literal(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r"))
}

fn spell_with(symbols: &Symbols<'_>, tokens: &[Token], push: impl Fn(&mut Vec<u8>, TokenKind, &[u8])) -> Vec<u8> {
    let mut text = Vec::new();
    for token in tokens {
        text.extend((token.after_space && !text.is_empty()).then_some(b' '));
        push(&mut text, token.kind, symbols.text(token.symbol));
        if text.len() > crate::limits::SOURCE_BYTES {
            break;
        }
    }
    text
}
