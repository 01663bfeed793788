//! `__attribute__((...))`. Attributes that mean nothing to JetCL are ignored.

use jetcl_ir::{Inlining, Space};
use jetcl_preprocess::{Span, TokenKind, sym};

use super::{Parsed, Parser};
use crate::ast::Widths;
use crate::check::Attributes;

/// What `aligned` without an argument gives: the alignment of `long16`.
const LARGEST_NATURAL_ALIGNMENT: u32 = 128;
/// Memory that the driver allocates is aligned to a page.
const LARGEST_ALIGNMENT: u32 = 4096;

impl<'a> Parser<'_, 'a> {
    /// `attributes: ( __attribute__ (( attribute? (, attribute?)* )) )*`
    pub(super) fn attributes(&mut self, attributes: &mut Attributes<'a>) -> Parsed<()> {
        while self.eat(sym::ATTRIBUTE) {
            self.expect(sym::LPAREN)?;
            self.expect(sym::LPAREN)?;
            loop {
                if matches!(self.token().kind, TokenKind::Identifier | TokenKind::Keyword) {
                    self.attribute(attributes)?;
                }
                if !self.eat(sym::COMMA) {
                    break;
                }
            }
            self.expect(sym::RPAREN)?;
            self.expect(sym::RPAREN)?;
        }
        Ok(())
    }

    /// An alignment in parentheses.
    pub(super) fn alignment(&mut self) -> Parsed<u32> {
        let span = self.token().span;
        let bytes = match self.parenthesized_type()? {
            Some(ty) => ty.align(),
            None => self.arguments::<1>()?[0],
        };
        if !bytes.is_power_of_two() || bytes > LARGEST_ALIGNMENT {
            return Err(self.fail(span, &format!("an alignment must be a power of two, up to {LARGEST_ALIGNMENT}")));
        }
        Ok(bytes)
    }

    fn attribute(&mut self, attributes: &mut Attributes<'a>) -> Parsed<()> {
        let (start, token) = (self.at, self.advance());
        let name = self.check.context.symbols.text(token.symbol);
        let name = name.strip_prefix(b"__").and_then(|name| name.strip_suffix(b"__")).unwrap_or(name);
        let traits = &mut attributes.traits;
        match name {
            b"aligned" => {
                let bytes = if self.peek() == sym::LPAREN { self.alignment()? } else { LARGEST_NATURAL_ALIGNMENT };
                attributes.aligned = attributes.aligned.max(Some(bytes));
            }
            b"packed" => attributes.is_packed = true,
            b"ext_vector_type" => attributes.vector_lanes = Some(self.arguments::<1>()?[0].min(255) as u8),
            b"vector_size" => attributes.vector_bytes = Some(self.arguments::<1>()?[0]),
            b"address_space" => attributes.space = Some(self.numbered_space(token.span)?),
            b"overloadable" => traits.is_overloadable = true,
            b"weak" => traits.is_weak = true,
            b"__symbol" if self.check.options.is_translated => {
                self.expect(sym::LPAREN)?;
                let text = self.string_literal()?;
                attributes.symbol = Some(self.check.context.symbols.intern_copy(&text));
                self.expect(sym::RPAREN)?;
            }
            b"always_inline" => traits.inlining = Some(Inlining::Always),
            // A program's `noinline` is advice for another kind of machine, and changes no result.
            b"noinline" if self.check.in_library => traits.inlining = Some(Inlining::Never),
            b"__elementwise" if self.check.in_library => traits.widths = Widths::All,
            b"__vectors_only" if self.check.in_library => traits.widths = Widths::VectorsOnly,
            b"reqd_work_group_size" => {
                let size = self.arguments::<3>()?;
                if size.contains(&0) {
                    return Err(self.fail(token.span, "a required work-group size cannot be zero"));
                }
                traits.required_group_size = Some(size);
            }
            b"work_group_size_hint" => _ = self.arguments::<3>()?,
            b"intel_reqd_sub_group_size" => {
                if self.arguments::<1>()? != [jetcl_stdlib::SUB_GROUP_SIZE] {
                    let message = format!("the only sub-group size is {}", jetcl_stdlib::SUB_GROUP_SIZE);
                    return Err(self.fail(token.span, &message));
                }
            }
            _ => self.skip_arguments()?,
        }
        if let b"reqd_work_group_size" | b"work_group_size_hint" | b"vec_type_hint" | b"intel_reqd_sub_group_size" =
            name
        {
            let text: String = self.tokens[start..self.at].iter().map(|token| self.check.name(token.symbol)).collect();
            let all = format!("{} {text}", attributes.traits.kernel_attributes);
            attributes.traits.kernel_attributes = self.check.context.arena.alloc_str(all.trim_start());
        }
        Ok(())
    }

    /// The numbers are those of SPIR.
    fn numbered_space(&mut self, span: Span) -> Parsed<Space> {
        let [number] = self.arguments()?;
        let spaces = [Space::Private, Space::Global, Space::Constant, Space::Local, Space::Generic];
        spaces.get(number as usize).copied().ok_or_else(|| self.fail(span, "address spaces are numbered from 0 to 4"))
    }

    /// Integer constants in parentheses.
    fn arguments<const COUNT: usize>(&mut self) -> Parsed<[u32; COUNT]> {
        let mut values = [0; COUNT];
        for (index, value) in values.iter_mut().enumerate() {
            self.expect(if index == 0 { sym::LPAREN } else { sym::COMMA })?;
            let expr = self.conditional_expression()?;
            let number = self.check.integer(expr, "an attribute's argument").ok_or(super::SyntaxError)?;
            *value = number.try_into().map_err(|_| self.fail(expr.span, "the attribute's argument is out of range"))?;
        }
        self.expect(sym::RPAREN)?;
        Ok(values)
    }

    fn skip_arguments(&mut self) -> Parsed<()> {
        let mut depth = usize::from(self.eat(sym::LPAREN));
        while depth > 0 {
            if matches!(self.token().kind, TokenKind::End | TokenKind::Invalid) {
                return Err(self.unexpected("')'"));
            }
            match self.advance().symbol {
                sym::LPAREN => depth += 1,
                sym::RPAREN => depth -= 1,
                _ => {}
            }
        }
        Ok(())
    }
}
