//! The table of macros, and the reading of their definitions.

use crate::{Lexer, Preprocessor, Span, Symbol, Token, TokenKind, spell, sym};

pub(crate) struct Macro<'a> {
    /// Absent for an object-like macro.
    pub params: Option<&'a [Symbol]>,
    /// The last parameter takes all remaining arguments.
    pub is_variadic: bool,
    pub body: &'a [Token],
    /// The whole definition, from the name on.
    line: &'a [Token],
}

#[derive(Default)]
pub(crate) struct Macros<'a> {
    /// Indexed by symbol.
    entries: Vec<Entry<'a>>,
}

#[derive(Clone, Copy, Default)]
struct Entry<'a> {
    /// Whether the predefined macros have been searched for this name.
    is_known: bool,
    /// Its expansion is being read.
    is_active: bool,
    definition: Option<&'a Macro<'a>>,
}

impl<'a> Macros<'a> {
    pub fn is_active(&self, name: Symbol) -> bool {
        self.entries.get(name.index()).is_some_and(|entry| entry.is_active)
    }

    pub fn set_active(&mut self, name: Symbol, is_active: bool) {
        self.entry(name).is_active = is_active;
    }

    pub fn set(&mut self, name: Symbol, definition: Option<&'a Macro<'a>>) {
        let entry = self.entry(name);
        (entry.is_known, entry.definition) = (true, definition);
    }

    fn entry(&mut self, name: Symbol) -> &mut Entry<'a> {
        if name.index() >= self.entries.len() {
            self.entries.resize((name.index() + 1).next_power_of_two(), Entry::default());
        }
        &mut self.entries[name.index()]
    }
}

impl<'a> Preprocessor<'a, '_> {
    /// The name of each defined macro, and what follows it in its definition.
    pub fn definitions(&self) -> impl Iterator<Item = (Vec<u8>, Vec<u8>)> {
        self.macros.entries.iter().filter_map(|entry| entry.definition).map(|definition| {
            let name = self.context.symbols.text(definition.line[0].symbol);
            (name.to_vec(), spell(&self.context.symbols, definition.line).split_off(name.len()))
        })
    }

    pub(crate) fn definition(&mut self, name: Symbol) -> Option<&'a Macro<'a>> {
        if !self.macros.entry(name).is_known {
            let definition = self.predefined(name);
            self.macros.set(name, definition);
        }
        self.macros.entry(name).definition
    }

    pub(crate) fn is_defined(&mut self, name: Symbol) -> bool {
        name.is_computed_macro() || self.definition(name).is_some()
    }

    pub(crate) fn define_directive(&mut self, directive: Span, line: &[Token]) {
        let Some(name) = self.macro_name(directive, line) else { return };
        let definition = match self.read_definition(line) {
            Ok(definition) => definition,
            Err((span, message)) => return self.context.error(span, message),
        };
        let spelling = |token: &Token| (token.symbol, token.after_space);
        if let Some(old) = self.definition(name)
            && (old.params != definition.params
                || old.body.first().map(|token| token.symbol) != definition.body.first().map(|token| token.symbol)
                || !old.body.iter().skip(1).map(spelling).eq(definition.body.iter().skip(1).map(spelling)))
        {
            self.context.warning(line[0].span, format_args!("macro '{}' is redefined", self.context.name(name)));
            if old.line[0].span != Span::NONE {
                self.context.note(old.line[0].span, "the previous definition is here");
            }
        }
        self.macros.set(name, Some(definition));
    }

    /// The name that a directive's line starts with.
    pub(crate) fn macro_name(&mut self, directive: Span, line: &[Token]) -> Option<Symbol> {
        match line.first() {
            Some(name) if name.kind == TokenKind::Identifier && name.symbol != sym::DEFINED => {
                return Some(name.symbol);
            }
            other => self.context.error(other.map_or(directive, |token| token.span), "expected a macro name"),
        }
        None
    }

    fn predefined(&mut self, name: Symbol) -> Option<&'a Macro<'a>> {
        let text = (self.environment.predefined)(self.context.symbols.text(name))?;
        let mut lexer = Lexer::new(self.context.arena.alloc_slice_copy(text.as_bytes()), 0);
        let mut line = vec![Token::new(TokenKind::Identifier, name, Span::NONE)];
        line.extend(lexer.rest_of_line(&mut self.context.symbols));
        self.read_definition(&line).ok()
    }

    fn read_definition(&self, line: &[Token]) -> Result<&'a Macro<'a>, (Span, &'static str)> {
        let arena = self.context.arena;
        let line = arena.alloc_slice_copy(line);
        let has_params = line.get(1).is_some_and(|token| token.symbol == sym::LPAREN && !token.after_space);
        let (params, is_variadic, body_start) = if has_params { read_params(line)? } else { (Vec::new(), false, 1) };
        for token in &mut line[body_start..] {
            if let Some(index) = params.iter().position(|&param| param == token.symbol) {
                token.kind = TokenKind::Parameter(index as u16);
            }
        }
        let body = &line[body_start..];
        if let Some(paste) = [body.first(), body.last()].into_iter().flatten().find(|end| end.symbol == sym::HASH_HASH)
        {
            return Err((paste.span, "'##' cannot stand at either end of a macro"));
        }
        for (index, token) in body.iter().enumerate().filter(|(_, token)| has_params && token.symbol == sym::HASH) {
            if !matches!(body.get(index + 1), Some(Token { kind: TokenKind::Parameter(_), .. })) {
                return Err((token.span, "'#' is not followed by a macro parameter"));
            }
        }
        let params = has_params.then(|| &*arena.alloc_slice_copy(&params));
        Ok(arena.alloc(Macro { params, is_variadic, body, line }))
    }
}

/// Gives the parameters, whether the last is variadic, and where the body starts.
fn read_params(line: &[Token]) -> Result<(Vec<Symbol>, bool, usize), (Span, &'static str)> {
    const MOST_PARAMS: usize = 1024;
    let token = |index: usize| line.get(index).copied().unwrap_or(Token::end(line[line.len() - 1].span));
    let mut params = Vec::new();
    let mut at = 2;
    if token(at).symbol == sym::RPAREN {
        return Ok((params, false, at + 1));
    }
    loop {
        let param = token(at);
        match param.kind {
            _ if params.len() == MOST_PARAMS => return Err((param.span, "a macro is limited to 1024 parameters")),
            _ if params.contains(&param.symbol) => return Err((param.span, "duplicate macro parameter")),
            _ if param.symbol == sym::ELLIPSIS => params.push(sym::VA_ARGS),
            TokenKind::Identifier => {
                params.push(param.symbol);
                at += 1;
            }
            _ => return Err((param.span, "expected a macro parameter")),
        }
        let is_variadic = token(at).symbol == sym::ELLIPSIS;
        at += usize::from(is_variadic);
        match token(at).symbol {
            sym::RPAREN => return Ok((params, is_variadic, at + 1)),
            sym::COMMA if !is_variadic => at += 1,
            _ => return Err((token(at).span, "expected ')' after the macro's parameters")),
        }
    }
}
