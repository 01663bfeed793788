//! A recursive-descent parser, with a function for each rule of the grammar.
//!
//! C cannot be parsed without knowing which names are types, so each phrase goes to the [`Checker`] as soon as it is
//! read. After a syntax error the parser skips to the end of the statement or declaration and carries on.

mod attributes;
mod declaration;
mod declarator;
mod expression;
mod initializer;
mod library;
mod specifiers;
mod statement;

use jetcl_preprocess::{Span, Symbol, Token, TokenKind, limits, sym};
pub use library::{built_in, library_binding};

use crate::check::{Binding, Checker, Namespace};

/// Parses a program, and then the built-ins that it calls.
pub fn translation_unit(checker: &mut Checker<'_>, tokens: Vec<Token>) {
    let mut parser = Parser::new(checker, tokens);
    while !parser.is_at_end() {
        parser.recovering(|parser| parser.external_declaration());
        // A stray brace would otherwise never be passed.
        if parser.peek() == sym::RBRACE {
            parser.unexpected("a declaration");
            parser.advance();
        }
    }
    library::parse_called_bodies(checker);
}

struct Parser<'p, 'a> {
    check: &'p mut Checker<'a>,
    /// The last is `End`, and is never passed.
    tokens: Vec<Token>,
    at: usize,
    nesting: u32,
}

/// A syntax error, which has been reported.
struct SyntaxError;

type Parsed<T> = Result<T, SyntaxError>;

impl<'p, 'a> Parser<'p, 'a> {
    fn new(check: &'p mut Checker<'a>, mut tokens: Vec<Token>) -> Self {
        let is_version_2 = check.is_version_2();
        for token in tokens.iter_mut().filter(|token| token.kind == TokenKind::Identifier) {
            if let Some(keyword) = token.symbol.keyword() {
                let is_newer =
                    matches!(keyword, sym::PIPE | sym::GENERIC | sym::QUEUE | sym::CLK_EVENT | sym::RESERVE_ID);
                if is_version_2 || !is_newer {
                    (token.kind, token.symbol) = (TokenKind::Keyword, keyword);
                }
            }
        }
        Parser { check, tokens, at: 0, nesting: 0 }
    }

    fn token(&self) -> Token {
        self.tokens[self.at]
    }

    fn ahead(&self, count: usize) -> Token {
        self.tokens[(self.at + count).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Symbol {
        self.tokens[self.at].symbol
    }

    fn is_at_end(&self) -> bool {
        self.token().kind == TokenKind::End || self.check.context.diagnostics.is_stopped()
    }

    fn advance(&mut self) -> Token {
        let token = self.token();
        self.at += usize::from(token.kind != TokenKind::End);
        token
    }

    fn eat(&mut self, symbol: Symbol) -> bool {
        let found = self.peek() == symbol;
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, symbol: Symbol) -> Parsed<()> {
        if self.eat(symbol) {
            return Ok(());
        }
        if symbol == sym::SEMICOLON && self.at > 0 && self.token().kind != TokenKind::Invalid {
            // It belongs at the end of what came before, which may be lines away from the next token.
            let last = self.tokens[self.at - 1];
            let end = last.span.advanced(self.check.context.symbols.text(last.symbol).len());
            let error = self.fail(end, "expected ';'");
            let line = |token: Token| self.check.context.sources.position(token.span);
            // At the end of a line it was most likely forgotten, and the next statement can be read as it stands.
            return if line(last) == line(self.token()) || self.is_at_end() { Err(error) } else { Ok(()) };
        }
        Err(self.unexpected(&format!("'{}'", self.check.name(symbol))))
    }

    fn identifier(&mut self) -> Parsed<Token> {
        if self.token().kind == TokenKind::Identifier { Ok(self.advance()) } else { Err(self.unexpected("a name")) }
    }

    #[cold]
    fn unexpected(&mut self, expected: &str) -> SyntaxError {
        let token = self.token();
        let text = self.check.name(token.symbol);
        let message = match token.kind {
            TokenKind::End => format!("expected {expected}, but the source ends"),
            TokenKind::Invalid if text == "/*" => "this comment is not closed".to_owned(),
            TokenKind::Invalid if text.contains(['"', '\'']) => "this quote is not closed".to_owned(),
            TokenKind::Invalid => format!("stray character '{}'", text.escape_debug()),
            _ => format!("expected {expected}, not '{text}'"),
        };
        self.fail(token.span, &message)
    }

    #[cold]
    fn fail(&mut self, span: Span, message: &str) -> SyntaxError {
        self.check.context.error(span, message);
        SyntaxError
    }

    /// Runs a rule that may recur.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == limits::NESTING {
            let span = self.token().span;
            self.check
                .context
                .fatal(span, format_args!("the source is nested beyond the limit of {}", limits::NESTING));
            return Err(SyntaxError);
        }
        self.nesting += 1;
        let result = rule(self);
        self.nesting -= 1;
        result
    }

    fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        self.check.scopes.open();
        let result = rule(self);
        self.check.scopes.close();
        result
    }

    /// Runs the rule for a statement or a declaration. If it fails, skips to where the next one seems to start.
    fn recovering(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<()>) {
        let start = self.at;
        if rule(self).is_ok() {
            return;
        }
        let (failed_at, mut braces, mut parentheses) = (self.at, 0, 0);
        let is_for = self.tokens[start].symbol == sym::FOR;
        self.at = start;
        while !self.is_at_end() && (self.peek() != sym::RBRACE || braces > 0) {
            let passed = self.advance().symbol;
            braces += i32::from(passed == sym::LBRACE) - i32::from(passed == sym::RBRACE);
            parentheses += i32::from(passed == sym::LPAREN) - i32::from(passed == sym::RPAREN);
            let ends = match passed {
                sym::SEMICOLON => !is_for || parentheses <= 0,
                sym::RBRACE => !matches!(self.peek(), sym::SEMICOLON | sym::COMMA | sym::RPAREN | sym::WHILE),
                _ => false,
            };
            if ends && braces == 0 && self.at > failed_at && self.peek() != sym::ELSE {
                return;
            }
        }
    }

    /// What a name means here: the program's declarations hide the library's.
    fn binding(&mut self, name: Symbol) -> Option<Binding<'a>> {
        self.check.scopes.get(Namespace::Ordinary, name).or_else(|| library_binding(self.check, name))
    }

    /// Obeys a pragma that the preprocessor passed on.
    fn pragma(&mut self) {
        let token = self.advance();
        let text = self.check.name(token.symbol);
        let words: Vec<&str> = text.split(' ').filter(|word| !matches!(*word, "(" | ")" | ",")).collect();
        let alignment = |word: &str| word.parse().ok().filter(|bytes: &u32| bytes.is_power_of_two());
        let packing = &mut self.check.packing;
        match words[..] {
            [_, "FP_CONTRACT", "ON" | "DEFAULT"] | [_, _, "contract", "on" | "fast"] => self.check.contracts = true,
            [_, "FP_CONTRACT", "OFF"] | [_, _, "contract", "off"] => self.check.contracts = false,
            ["pack", "push"] => packing.push(packing.last().copied().flatten()),
            ["pack", "push", .., bytes] => packing.push(alignment(bytes)),
            ["pack", "pop", ..] => _ = packing.pop(),
            ["pack", ref bytes @ ..] if bytes.iter().all(|bytes| alignment(bytes).is_some()) => {
                packing.pop();
                packing.push(bytes.first().copied().and_then(alignment));
            }
            _ => self.check.context.warning(token.span, "this pragma is malformed, and is ignored"),
        }
    }
}
