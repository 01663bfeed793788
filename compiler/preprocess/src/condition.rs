//! Evaluates the expression of `#if` and `#elif`, in 64-bit integers.

use crate::literal::{self, Number};
use crate::{Preprocessor, Span, Symbol, Symbols, Token, TokenKind, limits, sym};

impl Preprocessor<'_, '_> {
    pub(crate) fn condition(&mut self, directive: Span, operands: &[Token]) -> bool {
        let outer = std::mem::replace(&mut self.in_condition, true);
        let mut tokens = self.expand_all(operands);
        self.in_condition = outer;
        tokens.push(Token::end(operands.last().map_or(directive, |token| token.span)));
        let mut evaluator = Evaluator { symbols: &self.context.symbols, tokens: &tokens, nesting: 0 };
        let value = evaluator.expression(true).and_then(|value| match evaluator.tokens {
            [_] => Ok(value),
            _ => Err(evaluator.fault("expected an operator")),
        });
        value.map_err(|(span, message)| self.context.error(span, message)).is_ok_and(|value| value.bits != 0)
    }

    /// `defined name`, `defined ( name )` or `__has_include ( header )`, as a number.
    pub(crate) fn condition_operator(&mut self, operator: Token) -> Token {
        let operand = if self.eat_unexpanded(sym::LPAREN) {
            self.parenthesized(operator, 1).map_or(Vec::new(), |pieces| pieces.concat())
        } else {
            let token = self.next_unexpanded();
            self.pending.extend((token.kind == TokenKind::End).then_some(token));
            vec![token]
        };
        let holds = match operator.symbol {
            sym::DEFINED => self.macro_name(operator.span, &operand).is_some_and(|name| self.is_defined(name)),
            _ => self.find_header(&operand).is_ok(),
        };
        self.made(TokenKind::Number, if holds { b"1" } else { b"0" }, operator)
    }
}

#[derive(Clone, Copy)]
struct Integer {
    bits: u64,
    is_unsigned: bool,
}

impl Integer {
    fn signed(value: impl Into<i64>) -> Integer {
        Integer { bits: value.into() as u64, is_unsigned: false }
    }

    fn value(self) -> i128 {
        if self.is_unsigned { self.bits.into() } else { (self.bits as i64).into() }
    }
}

type Fault = (Span, String);

/// `is_live` is false in an operand whose value is not used, where dividing by zero is no error.
struct Evaluator<'t> {
    symbols: &'t Symbols<'t>,
    tokens: &'t [Token],
    nesting: u32,
}

impl Evaluator<'_> {
    fn expression(&mut self, is_live: bool) -> Result<Integer, Fault> {
        let mut value = self.conditional(is_live)?;
        while self.eat(sym::COMMA) {
            value = self.conditional(is_live)?;
        }
        Ok(value)
    }

    fn conditional(&mut self, is_live: bool) -> Result<Integer, Fault> {
        let condition = self.binary(1, is_live)?;
        if !self.eat(sym::QUESTION) {
            return Ok(condition);
        }
        let holds = condition.bits != 0;
        let if_true = self.nested(|this| this.expression(is_live && holds))?;
        self.expect(sym::COLON, "expected ':'")?;
        let if_false = self.nested(|this| this.conditional(is_live && !holds))?;
        let bits = if holds { if_true.bits } else { if_false.bits };
        Ok(Integer { bits, is_unsigned: if_true.is_unsigned || if_false.is_unsigned })
    }

    fn binary(&mut self, weakest: u8, is_live: bool) -> Result<Integer, Fault> {
        let mut left = self.unary(is_live)?;
        while let Some(precedence) = self.tokens[0].symbol.precedence().filter(|&precedence| precedence >= weakest) {
            let operator = self.tokens[0];
            self.tokens = &self.tokens[1..];
            let is_decided = matches!((operator.symbol, left.bits), (sym::AND_AND, 0) | (sym::OR_OR, 1..));
            let right = self.binary(precedence + 1, is_live && !is_decided)?;
            if is_live && right.bits == 0 && matches!(operator.symbol, sym::SLASH | sym::PERCENT) {
                return Err((operator.span, "division by zero in a preprocessor condition".to_owned()));
            }
            left = apply(operator.symbol, left, right);
        }
        Ok(left)
    }

    fn unary(&mut self, is_live: bool) -> Result<Integer, Fault> {
        let [token, rest @ ..] = self.tokens else { unreachable!("the end token is never passed") };
        if token.kind == TokenKind::End {
            return Err(self.fault("expected a value"));
        }
        self.tokens = rest;
        let text = self.symbols.text(token.symbol);
        let value = match (token.kind, token.symbol) {
            (_, sym::PLUS | sym::MINUS | sym::TILDE | sym::NOT) => {
                let operand = self.nested(|this| this.unary(is_live))?;
                Ok(match token.symbol {
                    sym::MINUS => Integer { bits: operand.bits.wrapping_neg(), ..operand },
                    sym::TILDE => Integer { bits: !operand.bits, ..operand },
                    sym::NOT => Integer::signed(operand.bits == 0),
                    _ => operand,
                })
            }
            (_, sym::LPAREN) => {
                let value = self.nested(|this| this.expression(is_live))?;
                self.expect(sym::RPAREN, "expected ')'")?;
                Ok(value)
            }
            (TokenKind::Identifier, name) => Ok(Integer::signed(name == sym::TRUE)),
            (TokenKind::Character, _) => literal::character(text).map(Integer::signed),
            (TokenKind::Number, _) => literal::number(text).and_then(|number| match number {
                Number::Integer { value, is_unsigned, .. } => {
                    Ok(Integer { bits: value, is_unsigned: is_unsigned || value > i64::MAX as u64 })
                }
                Number::Float { .. } => Err("a preprocessor condition cannot hold a floating-point constant"),
            }),
            _ => Err("expected a value"),
        };
        value.map_err(|message| (token.span, message.to_owned()))
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Result<Integer, Fault>) -> Result<Integer, Fault> {
        if self.nesting == limits::NESTING {
            return Err(self.fault(&format!("the condition is nested beyond the limit of {}", limits::NESTING)));
        }
        self.nesting += 1;
        let value = read(self);
        self.nesting -= 1;
        value
    }

    fn eat(&mut self, symbol: Symbol) -> bool {
        let found = self.tokens[0].symbol == symbol;
        self.tokens = &self.tokens[found.into()..];
        found
    }

    fn expect(&mut self, symbol: Symbol, message: &str) -> Result<(), Fault> {
        if self.eat(symbol) { Ok(()) } else { Err(self.fault(message)) }
    }

    fn fault(&self, message: &str) -> Fault {
        (self.tokens[0].span, message.to_owned())
    }
}

fn apply(operator: Symbol, left: Integer, right: Integer) -> Integer {
    let is_shift = matches!(operator, sym::SHL | sym::SHR);
    let is_unsigned = left.is_unsigned || (right.is_unsigned && !is_shift);
    let [a, b] = [left, right].map(|operand| Integer { is_unsigned, ..operand }.value());
    let value = match operator {
        sym::PLUS => a + b,
        sym::MINUS => a - b,
        sym::STAR => a.wrapping_mul(b),
        sym::SLASH => a.checked_div(b).unwrap_or(0),
        sym::PERCENT => a.checked_rem(b).unwrap_or(0),
        sym::SHL => a << right.bits.min(64),
        sym::SHR => a >> right.bits.min(64),
        sym::AND => a & b,
        sym::OR => a | b,
        sym::CARET => a ^ b,
        sym::AND_AND => return Integer::signed(a != 0 && b != 0),
        sym::OR_OR => return Integer::signed(a != 0 || b != 0),
        sym::LT => return Integer::signed(a < b),
        sym::GT => return Integer::signed(a > b),
        sym::LE => return Integer::signed(a <= b),
        sym::GE => return Integer::signed(a >= b),
        sym::EQ => return Integer::signed(a == b),
        _ => return Integer::signed(a != b),
    };
    Integer { bits: value as u64, is_unsigned }
}
