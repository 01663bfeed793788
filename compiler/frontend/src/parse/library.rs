//! Reads the standard library on demand: a name's declarations when it is first looked up, and a function's body once
//! the program is known to call it.

use std::ops::Range;

use jetcl_preprocess::{Lexer, Span, Symbol, Token};

use super::Parser;
use crate::ast::Function;
use crate::check::{Binding, Checker};

/// What the library declares a name to be. The program cannot see its `static` functions.
pub fn library_binding<'a>(checker: &mut Checker<'a>, name: Symbol) -> Option<Binding<'a>> {
    if !checker.library.contains_key(&name) {
        load(checker, name);
    }
    checker.library[&name].filter(|binding| match binding {
        Binding::Functions(functions) => checker.in_library || !functions[0].traits.get().is_static,
        Binding::Variable(_) => checker.in_library,
        _ => true,
    })
}

/// Checks all that the library declares under a name, and has its functions lowered as if a program defined them.
pub fn built_in(checker: &mut Checker<'_>, name: &str) {
    let name = checker.context.symbols.intern_copy(name.as_bytes());
    load(checker, name);
    let Some(Binding::Functions(functions)) = checker.library[&name] else { return };
    for (index, &function) in functions.iter().enumerate() {
        if functions[..index].iter().any(|earlier| {
            earlier.signature.get().has_params_of(function.signature.get())
                && earlier.traits.get().widths == function.traits.get().widths
        }) {
            checker.error(function.span, "this overload is declared twice");
        }
        if let Some(body) = function.unparsed_body.take() {
            checker.unparsed.push((function, body));
            checker.functions.push(function);
        }
    }
    parse_called_bodies(checker);
}

pub(super) fn parse_called_bodies(checker: &mut Checker<'_>) {
    while !checker.context.diagnostics.has_errors()
        && let Some((function, (start, end))) = checker.unparsed.pop()
    {
        in_library(checker, |checker| {
            _ = parser(checker, start..end).function_body(function, function.signature.get(), function.span);
        });
        if checker.context.diagnostics.has_errors() {
            checker
                .context
                .note(Span::NONE, format_args!("in the built-in function '{}'", checker.name(function.name)));
        }
    }
}

fn load<'a>(checker: &mut Checker<'a>, name: Symbol) {
    checker.library.insert(name, None);
    let mut declarations = jetcl_stdlib::declarations(checker.context.symbols.text(name)).peekable();
    if declarations.peek().is_none() {
        return;
    }
    in_library(checker, |checker| {
        let mut functions: Vec<&'a Function<'a>> = Vec::new();
        for declaration in declarations {
            if let Ok(Some(function)) = parser(checker, declaration.head).library_declaration() {
                function.unparsed_body.set(declaration.body.map(|body| (body.start, body.end)));
                functions.push(function);
            }
        }
        if !functions.is_empty() {
            checker.library.insert(name, Some(Binding::Functions(checker.alloc_slice(&functions))));
        }
        checker.library.extend(checker.scopes.ordinary().map(|(name, binding)| (name, Some(binding))));
    });
}

/// Puts aside the scopes and functions that are open, so that neither side sees the other's.
fn in_library<'a>(checker: &mut Checker<'a>, read: impl FnOnce(&mut Checker<'a>)) {
    let was_in_library = std::mem::replace(&mut checker.in_library, true);
    let outer = (std::mem::take(&mut checker.scopes), std::mem::take(&mut checker.flows));
    read(checker);
    (checker.scopes, checker.flows) = outer;
    checker.in_library = was_in_library;
}

fn parser<'p, 'a>(checker: &'p mut Checker<'a>, text: Range<usize>) -> Parser<'p, 'a> {
    let mut tokens = Vec::with_capacity(text.len() / 2);
    let mut lexer = Lexer::in_library(&checker.context, text);
    tokens.extend(std::iter::from_fn(|| lexer.next_in_line(&mut checker.context.symbols)));
    tokens.push(Token::end(tokens.last().map_or(Span::NONE, |last| last.span)));
    Parser::new(checker, tokens)
}
