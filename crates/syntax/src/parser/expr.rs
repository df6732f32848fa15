//! Expressions, by precedence climbing.

use super::{Parse, Parser};
use crate::TokenKind as T;
use crate::ast::*;

/// An operator and its precedence. Unlike C's, bitwise operators bind more tightly than comparisons.
pub(super) fn binary_operator(kind: T) -> Option<(BinaryOp, u8)> {
    Some(match kind {
        T::PipePipe => (BinaryOp::Or, 1),
        T::AmpAmp => (BinaryOp::And, 2),
        T::EqEq => (BinaryOp::Eq, 3),
        T::BangEq => (BinaryOp::Ne, 3),
        T::Lt => (BinaryOp::Lt, 4),
        T::LtEq => (BinaryOp::Le, 4),
        T::Gt => (BinaryOp::Gt, 4),
        T::GtEq => (BinaryOp::Ge, 4),
        T::Pipe => (BinaryOp::BitOr, 5),
        T::Caret => (BinaryOp::BitXor, 6),
        T::Amp => (BinaryOp::BitAnd, 7),
        T::Shl => (BinaryOp::Shl, 8),
        T::Shr => (BinaryOp::Shr, 8),
        T::Plus => (BinaryOp::Add, 9),
        T::Minus => (BinaryOp::Sub, 9),
        T::Star => (BinaryOp::Mul, 10),
        T::Slash => (BinaryOp::Div, 10),
        T::Percent => (BinaryOp::Mod, 10),
        T::StarStar => (BinaryOp::Pow, 11),
        _ => return None,
    })
}

fn compound_assignment(kind: T) -> Option<BinaryOp> {
    Some(match kind {
        T::PlusEq => BinaryOp::Add,
        T::MinusEq => BinaryOp::Sub,
        T::StarEq => BinaryOp::Mul,
        T::SlashEq => BinaryOp::Div,
        T::PercentEq => BinaryOp::Mod,
        T::ShlEq => BinaryOp::Shl,
        T::ShrEq => BinaryOp::Shr,
        T::AmpEq => BinaryOp::BitAnd,
        T::PipeEq => BinaryOp::BitOr,
        T::CaretEq => BinaryOp::BitXor,
        _ => return None,
    })
}

fn prefix_operator(kind: T) -> Option<UnaryOp> {
    Some(match kind {
        T::Bang => UnaryOp::Not,
        T::Tilde => UnaryOp::BitNot,
        T::Minus => UnaryOp::Negate,
        T::Plus => UnaryOp::Plus,
        T::Delete => UnaryOp::Delete,
        T::PlusPlus => UnaryOp::PreIncrement,
        T::MinusMinus => UnaryOp::PreDecrement,
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn expr(&mut self) -> Parse<Expr> {
        self.nested(Self::assignment)
    }

    pub(super) fn boxed_expr(&mut self) -> Parse<Box<Expr>> {
        self.expr().map(Box::new)
    }

    /// An assignment or a conditional: both group to the right, with the same precedence.
    fn assignment(&mut self) -> Parse<Expr> {
        let left = self.binary(0)?;
        let start = left.span.start;
        let op = compound_assignment(self.kind());
        let kind = if op.is_some() || self.at(T::Eq) {
            self.bump();
            ExprKind::Assign { op, target: Box::new(left), value: self.boxed_expr()? }
        } else if self.eat(T::Question) {
            let then = self.boxed_expr()?;
            self.expect(T::Colon)?;
            ExprKind::Conditional { condition: Box::new(left), then, otherwise: self.boxed_expr()? }
        } else {
            return Ok(left);
        };
        Ok(Expr { kind, span: self.since(start) })
    }

    /// Operators that bind more tightly than `floor`.
    fn binary(&mut self, floor: u8) -> Parse<Expr> {
        self.chain(|p| {
            let mut left = p.unary()?;
            while let Some((op, precedence)) = binary_operator(p.kind()).filter(|&(_, precedence)| precedence > floor) {
                p.bump();
                // `**` groups to the right since 0.8.
                let right = match op {
                    BinaryOp::Pow if !p.predates(8) => p.nested(|p| p.binary(precedence - 1))?,
                    _ => p.binary(precedence)?,
                };
                p.link()?;
                let span = left.span.to(right.span);
                left = Expr { kind: ExprKind::Binary { op, left: Box::new(left), right: Box::new(right) }, span };
            }
            Ok(left)
        })
    }

    fn unary(&mut self) -> Parse<Expr> {
        let Some(op) = prefix_operator(self.kind()) else { return self.postfix() };
        let start = self.bump().start;
        let operand = Box::new(self.nested(Self::unary)?);
        Ok(Expr { kind: ExprKind::Unary { op, operand }, span: self.since(start) })
    }

    /// Its links count towards the chain of the `binary` that it starts.
    fn postfix(&mut self) -> Parse<Expr> {
        let start = self.start();
        let mut expr = Expr { kind: self.primary()?, span: self.since(start) };
        loop {
            let kind = match self.kind() {
                T::Dot => {
                    self.bump();
                    ExprKind::Member { base: Box::new(expr), member: self.word()? }
                }
                T::OpenParen => ExprKind::Call { callee: Box::new(expr), args: self.arguments()? },
                T::OpenBracket => self.index_or_slice(Box::new(expr))?,
                T::OpenBrace if self.at_named_values() => {
                    ExprKind::CallOptions { callee: Box::new(expr), options: self.named_values()? }
                }
                T::PlusPlus | T::MinusMinus => {
                    let op = if self.at(T::PlusPlus) { UnaryOp::PostIncrement } else { UnaryOp::PostDecrement };
                    self.bump();
                    ExprKind::Unary { op, operand: Box::new(expr) }
                }
                _ => return Ok(expr),
            };
            self.link()?;
            expr = Expr { kind, span: self.since(start) };
        }
    }

    fn index_or_slice(&mut self, base: Box<Expr>) -> Parse<ExprKind> {
        self.bump();
        let index = if self.at(T::Colon) { None } else { self.unless_at(T::CloseBracket, Self::boxed_expr)? };
        let kind = match self.eat(T::Colon) {
            true => ExprKind::Slice { base, start: index, end: self.unless_at(T::CloseBracket, Self::boxed_expr)? },
            false => ExprKind::Index { base, index },
        };
        self.expect(T::CloseBracket).map(|_| kind)
    }

    pub(super) fn arguments(&mut self) -> Parse<Args> {
        if self.peek(1) != T::OpenBrace {
            return self.in_parens(Self::expr).map(Args::Positional);
        }
        self.bump();
        let values = self.named_values()?;
        self.expect(T::CloseParen).map(|_| Args::Named(values))
    }

    /// Tells `{value: 1}` from a block, such as the one after the call of a `try`.
    pub(super) fn at_named_values(&self) -> bool {
        (self.kind(), self.peek(1), self.peek(2)) == (T::OpenBrace, T::Ident, T::Colon)
    }

    fn named_values(&mut self) -> Parse<Vec<(Ident, Expr)>> {
        // solc 0.4.11 takes a comma after the last one.
        let values = self.in_braces(|p| p.unless_at(T::CloseBrace, Self::named_value))?;
        Ok(values.into_iter().flatten().collect())
    }

    fn named_value(&mut self) -> Parse<(Ident, Expr)> {
        let name = self.ident()?;
        self.expect(T::Colon)?;
        Ok((name, self.expr()?))
    }

    fn primary(&mut self) -> Parse<ExprKind> {
        Ok(match self.kind() {
            T::Ident => match self.elementary() {
                Some(elementary) => ExprKind::Elementary(elementary),
                None => ExprKind::Ident(self.bump_ident().name),
            },
            T::Number => ExprKind::Number { digits: self.bump_ident().name, unit: self.unit() },
            T::String => ExprKind::String(self.adjacent_strings()?.into()),
            T::True | T::False => ExprKind::Bool(self.boolean()),
            T::OpenParen => ExprKind::Tuple(self.tuple(Self::expr)?),
            T::OpenBracket => ExprKind::Array(self.list(T::OpenBracket, T::CloseBracket, Self::expr)?),
            T::Payable => {
                self.bump();
                ExprKind::Elementary(Elementary::Address { payable: true })
            }
            T::New => {
                self.bump();
                ExprKind::New(Box::new(self.type_name()?))
            }
            T::Type => {
                self.bump();
                self.expect(T::OpenParen)?;
                let ty = self.type_name()?;
                self.expect(T::CloseParen)?;
                ExprKind::TypeOf(Box::new(ty))
            }
            _ => return Err(self.expected("an expression")),
        })
    }
}
