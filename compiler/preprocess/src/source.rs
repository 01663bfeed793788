//! The text of files, and places in it.
//!
//! Every byte of every opened file has an offset in one range, which starts with the standard library's text. Files are
//! kept with their lines already spliced and trigraphs replaced, so the lexer knows of neither.

use bumpalo::Bump;

use crate::Symbol;

/// Where a token was written, and the macro expansion that brought it here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// Zero for text that stands in no file.
    pub(crate) offset: u32,
    /// Zero, or one more than an index into `Sources::expansions`.
    pub(crate) expansion: u32,
}

/// A place as `#line` would have it named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// An index into [`Sources::names`].
    pub file: u32,
    pub line: u32,
}

pub struct Sources<'a> {
    pub(crate) library: &'a str,
    pub(crate) files: Vec<File<'a>>,
    pub names: Vec<String>,
    expansions: Vec<Expansion>,
    pub(crate) bytes: usize,
}

struct Expansion {
    name: Symbol,
    site: Span,
    /// The offset of the outermost use of a macro that led to this one.
    origin: u32,
}

pub(crate) struct File<'a> {
    pub text: &'a [u8],
    pub base: u32,
    pub included_from: Option<Span>,
    /// Where each physical line starts in `text`.
    line_starts: Vec<u32>,
    /// From the line with this index on, positions count from this one.
    markers: Vec<(u32, Position)>,
}

/// One physical line.
pub(crate) struct Line<'a> {
    pub position: Position,
    pub start: u32,
    pub text: &'a [u8],
    pub included_from: Option<Span>,
}

impl Span {
    pub const NONE: Span = Span { offset: 0, expansion: 0 };

    /// The place this many bytes further on in the same token or line.
    pub fn advanced(self, bytes: usize) -> Span {
        if self.offset == 0 || self.expansion != 0 { self } else { Span { offset: self.offset + bytes as u32, ..self } }
    }
}

impl<'a> Sources<'a> {
    pub(crate) fn new(library: &'a str) -> Sources<'a> {
        Sources { library, files: Vec::new(), names: Vec::new(), expansions: Vec::new(), bytes: 0 }
    }

    /// The line of a file at which a token, or the outermost macro that made it, stands. The library has none.
    pub fn position(&self, span: Span) -> Option<Position> {
        self.line(self.origin(span)).map(|line| line.position)
    }

    pub(crate) fn add(&mut self, arena: &'a Bump, name: &str, raw: &[u8], included_from: Option<Span>) -> &File<'a> {
        let (text, line_starts) = splice_lines(raw.strip_prefix(b"\xef\xbb\xbf").unwrap_or(raw));
        let end_of_last = self.files.last().map_or(self.library.len(), |file| file.base as usize + file.text.len());
        let markers = vec![(0, Position { file: self.name_index(name), line: 1 })];
        self.bytes += raw.len();
        let (text, base) = (&*arena.alloc_slice_copy(&text), end_of_last as u32 + 2);
        self.files.push(File { text, base, included_from, line_starts, markers });
        &self.files[self.files.len() - 1]
    }

    /// Gives the line after the one at `offset` a number, and perhaps a file name.
    pub(crate) fn renumber(&mut self, offset: u32, line: u32, name: Option<&str>) {
        let (Some(index), Some(current)) = (self.file_index(offset), self.line(offset)) else { return };
        let position = Position { file: name.map_or(current.position.file, |name| self.name_index(name)), line };
        let file = &mut self.files[index];
        file.markers.push((file.line_index(offset) as u32 + 1, position));
    }

    /// Records the use of a macro, and gives the number that its body's tokens carry.
    pub(crate) fn add_expansion(&mut self, name: Symbol, site: Span) -> u32 {
        self.expansions.push(Expansion { name, site, origin: self.origin(site) });
        self.expansions.len() as u32
    }

    /// The macro that a token came from, and where it was used.
    pub(crate) fn expansion(&self, span: Span) -> Option<(Symbol, Span)> {
        let expansion = &self.expansions[span.expansion.checked_sub(1)? as usize];
        Some((expansion.name, expansion.site))
    }

    /// The offset of a token, or of the outermost macro that made it.
    pub(crate) fn origin(&self, span: Span) -> u32 {
        span.expansion.checked_sub(1).map_or(span.offset, |index| self.expansions[index as usize].origin)
    }

    pub(crate) fn line(&self, offset: u32) -> Option<Line<'a>> {
        let file = &self.files[self.file_index(offset)?];
        let index = file.line_index(offset);
        let (first, marker) = file.markers[file.markers.partition_point(|&(first, _)| first as usize <= index) - 1];
        let start = file.line_starts[index];
        let end = file.line_starts.get(index + 1).map_or(file.text.len(), |&next| next as usize);
        Some(Line {
            position: Position { line: marker.line.saturating_add(index as u32 - first), ..marker },
            start: file.base + start,
            text: &file.text[start as usize..end],
            included_from: file.included_from,
        })
    }

    fn file_index(&self, offset: u32) -> Option<usize> {
        self.files.partition_point(|file| file.base <= offset).checked_sub(1)
    }

    fn name_index(&mut self, name: &str) -> u32 {
        // Names recur close together, and a repeated one does no harm.
        const RECENT: usize = 64;
        let known = self.names.iter().enumerate().rev().take(RECENT).find(|(_, known)| *known == name);
        known.map(|(index, _)| index).unwrap_or_else(|| {
            self.names.push(name.to_owned());
            self.names.len() - 1
        }) as u32
    }
}

impl File<'_> {
    fn line_index(&self, offset: u32) -> usize {
        self.line_starts.partition_point(|&start| start <= offset - self.base) - 1
    }
}

/// C's first two phases of translation. Every line of the result ends in `\n` alone.
fn splice_lines(mut raw: &[u8]) -> (Vec<u8>, Vec<u32>) {
    let mut text = Vec::with_capacity(raw.len());
    let mut line_starts = vec![0];
    while let Some(plain) = raw.iter().position(|byte| matches!(byte, b'\n' | b'\r' | b'\\' | b'?')) {
        text.extend_from_slice(&raw[..plain]);
        raw = &raw[plain..];
        if let Some(rest) = after_newline(raw) {
            text.push(b'\n');
            line_starts.push(text.len() as u32);
            raw = rest;
            continue;
        }
        let (byte, rest) = match raw {
            [b'?', b'?', third, rest @ ..] if let Some(byte) = trigraph(*third) => (byte, rest),
            _ => (raw[0], &raw[1..]),
        };
        raw = rest;
        let blanks = || rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        if byte == b'\\'
            && let Some(next_line) = after_newline(&rest[blanks()..])
        {
            line_starts.push(text.len() as u32);
            raw = next_line;
        } else {
            text.push(byte);
        }
    }
    text.extend_from_slice(raw);
    (text, line_starts)
}

fn after_newline(text: &[u8]) -> Option<&[u8]> {
    match text {
        [b'\r', b'\n', rest @ ..] | [b'\r' | b'\n', rest @ ..] => Some(rest),
        _ => None,
    }
}

fn trigraph(third: u8) -> Option<u8> {
    b"=(/)'<!>-".iter().position(|&known| known == third).map(|index| b"#[\\]^{|}~"[index])
}
