//! Preprocesses every `.cl` file under `cl/`, cuts the result into declarations and indexes them by name.
//!
//! The text has a line for each declaration, with a tab before a function's body, and those of one name stand together.
//! The macros of `stdlib.h` follow.

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{env, fs};

use jetcl_preprocess::{Bump, Context, Environment, Preprocessor, Symbol, Token, TokenKind, sym};

#[derive(Default)]
struct Library {
    /// The lines that declare each name.
    declarations: BTreeMap<String, String>,
    /// Each enumerator, and the name under which its `enum` is filed.
    enumerators: BTreeMap<String, String>,
    macros: BTreeMap<String, String>,
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=cl");
    let mut library = Library::default();
    library.add(Path::new("cl/stdlib.h"))?;
    for path in sources(Path::new("cl"))? {
        library.add(&path)?;
    }
    library.write(Path::new(&env::var("OUT_DIR")?))
}

fn sources(directory: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(directory)? {
        match entry?.path() {
            path if path.is_dir() => paths.extend(sources(&path)?),
            path if path.extension().is_some_and(|extension| extension == "cl") => paths.push(path),
            _ => {}
        }
    }
    paths.sort();
    Ok(paths)
}

impl Library {
    fn add(&mut self, path: &Path) -> Result<(), Box<dyn Error>> {
        let arena = Bump::new();
        let mut context = Context::new(&arena, "");
        let environment = Environment { headers: &[], include_dirs: &["cl".into()], predefined: &|_| None };
        let mut preprocessor = Preprocessor::new(&mut context, environment);
        let mut tokens = preprocessor.run("cl/stdlib.h", &fs::read("cl/stdlib.h")?);
        if path.ends_with("stdlib.h") {
            for (name, rest) in preprocessor.definitions() {
                self.macros.insert(String::from_utf8(name)?, String::from_utf8(rest)?);
            }
        } else {
            preprocessor.run("cl/overloads.h", &fs::read("cl/overloads.h")?);
            tokens = preprocessor.run(&path.to_string_lossy(), &fs::read(path)?);
        }
        let mut rest = &tokens[..tokens.len() - 1];
        while let [first, ..] = rest {
            match self.add_declaration(&context, rest) {
                Some(length) => rest = &rest[length..],
                None => {
                    context.error(first.span, "cannot tell what this declares, or where it ends");
                    break;
                }
            }
        }
        if context.diagnostics.log.is_empty() {
            return Ok(());
        }
        eprint!("{}", context.diagnostics.log);
        Err(format!("{} has errors", path.display()).into())
    }

    /// Files the declaration that the tokens start with, and gives its length.
    fn add_declaration(&mut self, context: &Context<'_>, tokens: &[Token]) -> Option<usize> {
        let (mut name, mut enumerators) = (None, Vec::new());
        let (mut at, mut name_is_settled, mut is_function) = (0, false, false);
        let (body, end) = loop {
            let token = tokens.get(at)?;
            match token.symbol {
                sym::SEMICOLON if at == 0 => return Some(1),
                sym::SEMICOLON => break (None, at + 1),
                sym::LBRACE if is_function => break (Some(at), group_end(tokens, at)?),
                sym::LBRACE if tokens[..at].iter().any(|token| token.symbol == sym::ENUM) => {
                    let pairs = tokens[at..group_end(tokens, at)?].windows(2);
                    let starts = pairs.filter(|pair| matches!(pair[0].symbol, sym::LBRACE | sym::COMMA));
                    enumerators.extend(starts.map(|pair| pair[1]).filter(is_name).map(|token| token.symbol));
                }
                sym::LPAREN if !name_is_settled && at > 0 && is_name(&tokens[at - 1]) => {
                    (name_is_settled, is_function) = (true, true);
                }
                sym::ASSIGN => name_is_settled = true,
                _ if is_name(token) && !name_is_settled => name = Some(token.symbol),
                _ => {}
            }
            at = group_end(tokens, at)?;
        };
        let text = |symbol: Symbol| context.name(symbol).into_owned();
        let name = text(name.or(enumerators.first().copied())?);
        self.enumerators.extend(enumerators.into_iter().map(|enumerator| (text(enumerator), name.clone())));
        let line = self.declarations.entry(name).or_default();
        for (index, token) in tokens[..end].iter().enumerate() {
            let is_tight = |symbol| matches!(symbol, sym::LPAREN | sym::RPAREN | sym::LBRACKET | sym::RBRACKET);
            if Some(index) == body {
                line.push('\t');
            } else if index > 0
                && !is_tight(tokens[index - 1].symbol)
                && !is_tight(token.symbol)
                && !matches!(token.symbol, sym::COMMA | sym::SEMICOLON)
            {
                line.push(' ');
            }
            line.push_str(&context.name(token.symbol));
        }
        line.push('\n');
        Some(end)
    }

    fn write(&self, directory: &Path) -> Result<(), Box<dyn Error>> {
        let mut text = String::new();
        let mut append = |entries: &BTreeMap<String, String>| -> BTreeMap<String, Range<usize>> {
            let place = |(name, lines): (&String, &String)| {
                text.push_str(lines);
                (name.clone(), text.len() - lines.len()..text.len())
            };
            entries.iter().map(place).collect()
        };
        let (mut declarations, macros) = (append(&self.declarations), append(&self.macros));
        for (enumerator, filed_under) in &self.enumerators {
            declarations.insert(enumerator.clone(), declarations[filed_under].clone());
        }
        let mut index = String::new();
        for (table, entries) in [("DECLARATIONS", declarations), ("MACROS", macros)] {
            writeln!(index, "static {table}: &[Entry] = &[")?;
            for (name, Range { start, end }) in entries {
                writeln!(index, "Entry([{}, {}, {start}, {end}]),", text.len(), text.len() + name.len())?;
                text.push_str(&name);
            }
            writeln!(index, "];")?;
        }
        fs::write(directory.join("library.txt"), text)?;
        Ok(fs::write(directory.join("index.rs"), index)?)
    }
}

fn is_name(token: &Token) -> bool {
    token.kind == TokenKind::Identifier && token.symbol.keyword().is_none()
}

/// The index after the token at `start`, or after its partner if it is an opening bracket.
fn group_end(tokens: &[Token], start: usize) -> Option<usize> {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += i32::from(matches!(token.symbol, sym::LPAREN | sym::LBRACKET | sym::LBRACE));
        depth -= i32::from(matches!(token.symbol, sym::RPAREN | sym::RBRACKET | sym::RBRACE));
        depth == 0
    };
    tokens[start..].iter().position(closes).map(|last| start + last + 1)
}
