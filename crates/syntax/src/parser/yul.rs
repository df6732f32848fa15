//! Inline assembly. Solidity's keywords are ordinary names here, as in `return(0, 0)`.

use super::recovery::Sequence;
use super::{Parse, Parser};
use crate::TokenKind as T;
use crate::ast::yul::*;
use crate::ast::{Ident, Name, Path};

impl Parser<'_> {
    /// `assembly "evmasm" ("memory-safe") { ... }`
    pub(super) fn assembly(&mut self) -> Parse<Block> {
        self.bump();
        self.eat(T::String);
        if self.at(T::OpenParen) {
            self.in_parens(|p| p.expect(T::String))?;
        }
        self.yul_block()
    }

    fn yul_block(&mut self) -> Parse<Block> {
        let start = self.start();
        let stmts =
            self.braced(Sequence::Assembly, Self::yul_stmt, |span| Some(Stmt { kind: StmtKind::Invalid, span }))?;
        Ok(Block { stmts, span: self.since(start) })
    }

    fn yul_stmt(&mut self) -> Parse<Stmt> {
        let start = self.start();
        Ok(Stmt { kind: self.nested(Self::yul_stmt_kind)?, span: self.since(start) })
    }

    fn yul_stmt_kind(&mut self) -> Parse<StmtKind> {
        let rest: fn(&mut Self) -> Parse<StmtKind> = match (self.token_text(), self.peek(1)) {
            ("{", _) => return self.yul_block().map(StmtKind::Block),
            ("let", _) => Self::yul_let,
            ("if", _) => |p| Ok(StmtKind::If { condition: p.yul_expr()?, body: p.yul_block()? }),
            ("switch", _) => Self::yul_switch,
            ("for", _) => Self::yul_for,
            ("function", _) => Self::yul_function,
            ("break", _) => |_| Ok(StmtKind::Break),
            ("continue", _) => |_| Ok(StmtKind::Continue),
            // `leave` was a free name before 0.6.
            ("leave", next) if !matches!(next, T::ColonEq | T::Colon | T::Comma | T::OpenParen) => {
                |_| Ok(StmtKind::Leave)
            }
            ("=", T::Colon) => |p| p.expect(T::Colon).and_then(|_| p.yul_name()).map(StmtKind::StackAssign),
            _ => return self.yul_assignment_or_expr(),
        };
        self.bump();
        rest(self)
    }

    fn yul_let(&mut self) -> Parse<StmtKind> {
        let names = self.separated(T::Comma, Self::yul_name)?;
        let value = self.eat_yul_assign().then(|| self.yul_expr()).transpose()?;
        Ok(StmtKind::Let { names, value })
    }

    /// Takes `:=`, in which 0.4 allows a space.
    fn eat_yul_assign(&mut self) -> bool {
        let is_spaced = self.at(T::Colon) && self.peek(1) == T::Eq && self.peek(2) != T::Colon;
        self.eat(T::ColonEq) || (is_spaced && self.eat(T::Colon) && self.eat(T::Eq))
    }

    fn yul_assignment_or_expr(&mut self) -> Parse<StmtKind> {
        let first = match self.yul_expr()? {
            Expr { kind: ExprKind::Path(path), .. } if matches!(self.kind(), T::Comma | T::Colon | T::ColonEq) => path,
            expr => return Ok(StmtKind::Expr(expr)),
        };
        let mut targets = vec![first];
        while self.eat(T::Comma) {
            targets.push(self.yul_path()?);
        }
        if self.eat_yul_assign() {
            Ok(StmtKind::Assign { targets, value: self.yul_expr()? })
        } else if targets.len() == 1 && self.eat(T::Colon) {
            Ok(StmtKind::Label(dotted_name(targets.remove(0))))
        } else {
            Err(self.expected("`:=`"))
        }
    }

    fn yul_switch(&mut self) -> Parse<StmtKind> {
        let value = self.yul_expr()?;
        let mut cases = Vec::new();
        loop {
            let start = self.start();
            let label = if self.eat_word("case") {
                Some(self.yul_expr()?)
            } else if self.eat_word("default") {
                None
            } else if cases.is_empty() {
                return Err(self.expected("`case` or `default`"));
            } else {
                return Ok(StmtKind::Switch { value, cases });
            };
            cases.push(Case { value: label, body: self.yul_block()?, span: self.since(start) });
        }
    }

    fn yul_for(&mut self) -> Parse<StmtKind> {
        let (init, condition) = (self.yul_block()?, self.yul_expr()?);
        Ok(StmtKind::For { init, condition, step: self.yul_block()?, body: self.yul_block()? })
    }

    fn yul_function(&mut self) -> Parse<StmtKind> {
        let name = self.yul_name()?;
        let params = self.in_parens(Self::yul_name)?;
        let returns = self.after(T::Arrow, |p| p.separated(T::Comma, Self::yul_name))?.unwrap_or_default();
        Ok(StmtKind::Function(Function { name, params, returns, body: self.yul_block()? }))
    }

    fn yul_expr(&mut self) -> Parse<Expr> {
        let start = self.start();
        let kind = match self.kind() {
            T::Number => ExprKind::Number(self.bump_ident().name),
            T::String => ExprKind::String(self.string()?.into()),
            T::True | T::False => ExprKind::Bool(self.boolean()),
            kind if !kind.is_word() || self.at_yul_keyword() => return Err(self.expected("an expression")),
            _ => {
                let path = self.yul_path()?;
                if self.at(T::OpenParen) {
                    ExprKind::Call { function: dotted_name(path), args: self.nested(|p| p.in_parens(Self::yul_expr))? }
                } else {
                    ExprKind::Path(path)
                }
            }
        };
        Ok(Expr { kind, span: self.since(start) })
    }

    fn at_yul_keyword(&self) -> bool {
        matches!(self.token_text(), "let" | "if" | "switch" | "case" | "default" | "for" | "function")
    }

    fn yul_path(&mut self) -> Parse<Path> {
        self.path_of(Self::word)
    }

    fn yul_name(&mut self) -> Parse<Ident> {
        self.yul_path().map(dotted_name)
    }
}

/// Before 0.7, a name that assembly declares may hold dots.
fn dotted_name(mut path: Path) -> Ident {
    if path.segments.len() == 1 {
        return path.segments.remove(0);
    }
    let segments: Vec<_> = path.segments.iter().map(|segment| segment.name.as_str()).collect();
    Ident { name: Name::from(segments.join(".")), span: path.span }
}
