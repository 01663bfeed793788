//! Writes errors and warnings to the build log, each with its line of source, its includers and its macros.

use std::fmt::{Display, Write};

use crate::{Context, Span, limits};

#[derive(Default)]
pub struct Diagnostics {
    pub log: String,
    pub hides_warnings: bool,
    pub warnings_are_errors: bool,
    errors: u32,
    warnings: u32,
    stopped: bool,
    /// Notes share the fate of the message that they follow.
    last_was_shown: bool,
}

/// How many macros of a nest are shown.
const MACRO_NOTES: usize = 6;
/// How much of a long line is shown on each side of the caret.
const LINE_MARGIN: usize = 100;

impl Diagnostics {
    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether there is no point in reading on.
    pub fn is_stopped(&self) -> bool {
        self.stopped
    }
}

impl Context<'_> {
    #[cold]
    pub fn error(&mut self, span: Span, message: impl Display) {
        self.diagnostics.last_was_shown = !self.diagnostics.stopped && self.diagnostics.errors < limits::MESSAGES;
        if self.diagnostics.last_was_shown {
            self.diagnostics.errors += 1;
            self.report(span, "error", &message);
        } else if !std::mem::replace(&mut self.diagnostics.stopped, true) {
            self.report(Span::NONE, "error", &"too many errors, stopping now");
        }
    }

    /// An error after which nothing more is reported.
    #[cold]
    pub fn fatal(&mut self, span: Span, message: impl Display) {
        self.error(span, message);
        self.diagnostics.stopped = true;
    }

    #[cold]
    pub fn warning(&mut self, span: Span, message: impl Display) {
        let diagnostics = &mut self.diagnostics;
        if diagnostics.warnings_are_errors && !diagnostics.hides_warnings {
            return self.error(span, message);
        }
        diagnostics.last_was_shown =
            !diagnostics.stopped && !diagnostics.hides_warnings && diagnostics.warnings < limits::MESSAGES;
        if diagnostics.last_was_shown {
            diagnostics.warnings += 1;
            self.report(span, "warning", &message);
        }
    }

    #[cold]
    pub fn note(&mut self, span: Span, message: impl Display) {
        if self.diagnostics.last_was_shown {
            self.excerpt(self.sources.origin(span), "note", &message);
        }
    }

    fn report(&mut self, span: Span, severity: &str, message: &dyn Display) {
        let origin = self.sources.origin(span);
        let mut includers = Vec::new();
        let mut line = self.sources.line(origin);
        while let Some(includer) = line.and_then(|line| line.included_from) {
            includers.extend(self.sources.position(includer));
            line = self.sources.line(includer.offset);
        }
        for position in includers.iter().rev() {
            let name = &self.sources.names[position.file as usize];
            let _ = writeln!(self.diagnostics.log, "In file included from {name}:{}:", position.line);
        }
        self.excerpt(origin, severity, message);

        let mut macros = Vec::new();
        let mut inner = span;
        while let Some((name, site)) = self.sources.expansion(inner) {
            macros.push((inner.offset, name));
            inner = site;
        }
        for &(offset, name) in macros.iter().rev().filter(|(offset, _)| *offset != 0).take(MACRO_NOTES) {
            self.excerpt(offset, "note", &format_args!("expanded from macro '{}'", self.name(name)));
        }
    }

    fn excerpt(&mut self, offset: u32, severity: &str, message: &dyn Display) {
        let log = &mut self.diagnostics.log;
        let (text, column) = if let Some(line) = self.sources.line(offset) {
            let column = (offset - line.start) as usize;
            let name = &self.sources.names[line.position.file as usize];
            let _ = writeln!(log, "{name}:{}:{}: {severity}: {message}", line.position.line, column + 1);
            (line.text, column)
        } else if let Some(in_library) = (offset as usize).checked_sub(1) {
            let (before, after) = self.sources.library.as_bytes().split_at(in_library.min(self.sources.library.len()));
            let column = before.iter().rev().take_while(|&&byte| byte != b'\n').count();
            let length = column + after.iter().take_while(|&&byte| byte != b'\n').count();
            let _ = writeln!(log, "<built-in>: {severity}: {message}");
            (&self.sources.library.as_bytes()[before.len() - column..][..length], column)
        } else {
            let _ = writeln!(log, "{severity}: {message}");
            return;
        };
        let column = column.min(text.len());
        let shown = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(char::is_control, " ");
        let before = shown(&text[column.saturating_sub(LINE_MARGIN)..column]);
        let line = before.clone() + &shown(&text[column..text.len().min(column + LINE_MARGIN)]);
        let _ = writeln!(log, "{}\n{}^", line.trim_end(), " ".repeat(before.chars().count()));
    }
}
