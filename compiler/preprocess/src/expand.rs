//! Expands macros.
//!
//! A macro's body, with its arguments put in, is pushed back onto the input and followed by a marker. Until the marker
//! is read the macro is active, and its name, if it turns up, is painted so that it never expands.

use std::time::SystemTime;

use crate::macros::Macro;
use crate::text::quoted;
use crate::{Lexer, Preprocessor, Span, Token, TokenKind, limits, literal, spell, sym};

struct Argument {
    written: Vec<Token>,
    expanded: Option<Vec<Token>>,
}

impl<'a> Preprocessor<'a, '_> {
    pub(crate) fn next_expanded(&mut self) -> Token {
        loop {
            let token = self.next_unexpanded();
            if token.kind != TokenKind::Identifier || token.painted || !self.expands {
                return token;
            }
            if let Some(definition) = self.definition(token.symbol) {
                if !self.expand(token, definition) {
                    return token;
                }
            } else if self.in_condition && matches!(token.symbol, sym::DEFINED | sym::HAS_INCLUDE) {
                return self.condition_operator(token);
            } else if token.symbol == sym::PRAGMA_OPERATOR {
                self.pragma_operator(token);
            } else {
                return if token.symbol.is_computed_macro() { self.computed_macro(token) } else { token };
            }
        }
    }

    /// Expands some tokens as if nothing came after them.
    pub(crate) fn expand_all(&mut self, tokens: &[Token]) -> Vec<Token> {
        let Some(first) = tokens.first() else { return Vec::new() };
        if self.nesting == limits::NESTING {
            self.stop(first.span, &format!("macro calls are nested beyond the limit of {}", limits::NESTING));
        }
        if self.context.diagnostics.is_stopped() || !self.spend(tokens.len(), first.span) {
            return Vec::new();
        }
        self.nesting += 1;
        self.pending.push(Token::end(first.span));
        self.pending.extend(tokens.iter().rev());
        let expanded = std::iter::repeat_with(|| self.next_expanded());
        let expanded = expanded.take_while(|token| token.kind != TokenKind::End).collect();
        self.nesting -= 1;
        expanded
    }

    /// Takes the next token if it is this punctuator.
    pub(crate) fn eat_unexpanded(&mut self, symbol: crate::Symbol) -> bool {
        let token = self.next_unexpanded();
        if token.symbol != symbol {
            self.pending.push(token);
        }
        token.symbol == symbol
    }

    /// Says whether the name was a use of the macro, which a function-like one without arguments is not.
    fn expand(&mut self, name: Token, definition: &'a Macro<'a>) -> bool {
        let mut arguments = Vec::new();
        if let Some(params) = definition.params {
            if !self.eat_unexpanded(sym::LPAREN) {
                return false;
            }
            match self.arguments(name, params.len(), definition.is_variadic) {
                Some(found) => arguments = found,
                None => return true,
            }
        }
        let mut tokens = self.substitute(name, definition, &mut arguments);
        if let Some(first) = tokens.first_mut() {
            first.after_space = name.after_space;
        }
        if self.spend(2, name.span) {
            self.macros.set_active(name.symbol, true);
            self.pending.push(Token { kind: TokenKind::EndOfMacro, ..name });
            self.pending.extend(tokens.iter().rev());
        }
        true
    }

    /// Reads up to the parenthesis that ends a macro call.
    pub(crate) fn parenthesized(&mut self, name: Token, most_pieces: usize) -> Option<Vec<Vec<Token>>> {
        let mut pieces = Vec::new();
        let mut piece = Vec::new();
        let mut depth = 0;
        loop {
            let token = self.next_unexpanded();
            match token.symbol {
                _ if token.kind == TokenKind::End => {
                    self.pending.push(token);
                    let message = format!("the arguments of '{}' have no closing ')'", self.context.name(name.symbol));
                    self.context.error(name.span, message);
                    return None;
                }
                sym::RPAREN if depth == 0 => {
                    pieces.push(piece);
                    return Some(pieces);
                }
                sym::COMMA if depth == 0 && pieces.len() + 1 < most_pieces => {
                    pieces.push(std::mem::take(&mut piece));
                    continue;
                }
                sym::LPAREN => depth += 1,
                sym::RPAREN => depth -= 1,
                _ => {}
            }
            piece.push(token);
        }
    }

    fn arguments(&mut self, name: Token, count: usize, is_variadic: bool) -> Option<Vec<Argument>> {
        let mut pieces = self.parenthesized(name, if is_variadic { count } else { usize::MAX })?;
        if count == 0 && pieces.len() == 1 && pieces[0].is_empty() {
            pieces.clear();
        } else if is_variadic && pieces.len() + 1 == count {
            pieces.push(Vec::new());
        }
        if pieces.len() != count {
            let text = self.context.name(name.symbol);
            self.context.error(name.span, format_args!("macro '{text}' takes {count} arguments, not {}", pieces.len()));
            return None;
        }
        Some(pieces.into_iter().map(|written| Argument { written, expanded: None }).collect())
    }

    fn substitute(&mut self, name: Token, definition: &Macro<'a>, arguments: &mut [Argument]) -> Vec<Token> {
        let expansion = self.context.sources.add_expansion(name.symbol, name.span);
        let mut output: Vec<Token> = Vec::with_capacity(definition.body.len());
        let mut body = definition.body.iter().peekable();
        // Where the left operand of a `##` would start. It is empty if that is the end of the output.
        let mut operand_start = 0;
        let mut pastes = false;
        while let Some(&token) = body.next() {
            let token = Token { span: Span { expansion, ..token.span }, ..token };
            if token.symbol == sym::HASH_HASH {
                pastes = true;
                continue;
            }
            let start = output.len();
            let mut is_variadic_argument = false;
            match (token.kind, body.peek().map(|next| (next.kind, next.symbol))) {
                (_, Some((TokenKind::Parameter(index), _))) if token.symbol == sym::HASH => {
                    body.next();
                    let text = quoted(&self.context.symbols, &arguments[usize::from(index)].written);
                    self.spend(text.len() / 4, name.span);
                    output.push(self.made(TokenKind::String, &text, token));
                }
                (TokenKind::Parameter(index), next) => {
                    is_variadic_argument = definition.is_variadic && usize::from(index) + 1 == arguments.len();
                    let argument = &mut arguments[usize::from(index)];
                    output.extend_from_slice(if pastes || matches!(next, Some((_, sym::HASH_HASH))) {
                        &argument.written
                    } else {
                        argument.expanded.get_or_insert_with(|| self.expand_all(&argument.written))
                    });
                    if let Some(first) = output.get_mut(start) {
                        first.after_space = token.after_space;
                    }
                }
                _ => output.push(token),
            }
            if !self.spend(1.max(output.len() - start), name.span) {
                return Vec::new();
            }
            if !std::mem::take(&mut pastes) {
                operand_start = start;
            } else if operand_start < start && is_variadic_argument && output[start - 1].symbol == sym::COMMA {
                // GNU C's `, ## __VA_ARGS__` drops the comma if there are no such arguments, and pastes nothing.
                output.truncate(output.len() - usize::from(output.len() == start));
            } else if operand_start < start && start < output.len() {
                let right = output.remove(start);
                output[start - 1] = self.paste(output[start - 1], right);
            }
        }
        output
    }

    fn paste(&mut self, left: Token, right: Token) -> Token {
        let symbols = &mut self.context.symbols;
        let joined = symbols.intern_copy(&[symbols.text(left.symbol), symbols.text(right.symbol)].concat());
        let text = symbols.text(joined);
        let mut lexer = Lexer::new(text, 0);
        let lexed = (lexer.next_in_line(symbols), lexer.next_in_line(symbols));
        self.spend(text.len() / 8, left.span);
        if let (Some(token), None) = lexed {
            return Token { after_space: left.after_space, span: left.span, ..token };
        }
        self.context
            .error(left.span, format_args!("pasting gives '{}', which is not a token", self.context.name(joined)));
        left
    }

    /// A new token in the place of another.
    pub(crate) fn made(&mut self, kind: TokenKind, text: &[u8], place: Token) -> Token {
        Token { kind, symbol: self.context.symbols.intern_copy(text), ..place }
    }

    fn computed_macro(&mut self, name: Token) -> Token {
        let position = self.context.sources.position(name.span);
        let file = position.map_or("", |position| &self.context.sources.names[position.file as usize]);
        let (kind, text) = match name.symbol {
            sym::FILE_MACRO => (TokenKind::String, crate::text::string_literal(file)),
            sym::LINE_MACRO => (TokenKind::Number, position.map_or(1, |position| position.line).to_string()),
            sym::DATE => (TokenKind::String, date_and_time().0),
            sym::TIME => (TokenKind::String, date_and_time().1),
            sym::COUNTER => {
                self.counter += 1;
                (TokenKind::Number, (self.counter - 1).to_string())
            }
            _ => return name,
        };
        self.made(kind, text.as_bytes(), name)
    }

    /// `_Pragma ( string-literal )`
    fn pragma_operator(&mut self, name: Token) {
        let pieces = if self.eat_unexpanded(sym::LPAREN) { self.parenthesized(name, 1) } else { None };
        let operand = pieces.map_or(Vec::new(), |pieces| self.expand_all(&pieces[0]));
        if let [Token { kind: TokenKind::String, .. }] = operand[..]
            && let Ok(text) = literal::string(&spell(&self.context.symbols, &operand))
        {
            let line =
                Lexer::new(self.context.arena.alloc_slice_copy(&text), 0).rest_of_line(&mut self.context.symbols);
            return self.pragma(name, &line);
        }
        self.context.error(name.span, "'_Pragma' takes a string literal in parentheses");
    }
}

/// `__DATE__` and `__TIME__`, in UTC.
fn date_and_time() -> (String, String) {
    const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
    let seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let (mut day, mut month, mut year) = (seconds / 86_400, 0, 1970);
    loop {
        let february = 28 + u64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
        let Some(later) = day.checked_sub([31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month]) else { break };
        (day, month, year) = (later, (month + 1) % 12, year + (month + 1) / 12);
    }
    let time = format!("\"{:02}:{:02}:{:02}\"", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    (format!("\"{} {:2} {year}\"", MONTHS[month], day + 1), time)
}
