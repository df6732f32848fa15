//! Statements.

use super::recovery::Sequence;
use super::{Parse, Parser};
use crate::TokenKind as T;
use crate::ast::*;

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Parse<Block> {
        let start = self.start();
        let stmts =
            self.braced(Sequence::Statements, Self::stmt, |span| Some(Stmt { kind: StmtKind::Invalid, span }))?;
        Ok(Block { stmts, span: self.since(start) })
    }

    fn stmt(&mut self) -> Parse<Stmt> {
        let start = self.start();
        Ok(Stmt { kind: self.nested(Self::stmt_kind)?, span: self.since(start) })
    }

    fn boxed_stmt(&mut self) -> Parse<Box<Stmt>> {
        self.stmt().map(Box::new)
    }

    fn stmt_kind(&mut self) -> Parse<StmtKind> {
        match self.kind() {
            T::OpenBrace => self.block().map(StmtKind::Block),
            T::Ident if self.peek(1) == T::OpenBrace && self.eat_word("unchecked") => {
                self.block().map(StmtKind::Unchecked)
            }
            T::If => self.if_stmt(),
            T::For => self.for_stmt(),
            T::While => self.while_stmt(),
            T::Try => self.try_stmt(),
            T::Assembly => self.assembly().map(StmtKind::Assembly),
            _ => {
                let kind = self.stmt_before_semicolon()?;
                self.semicolon().map(|()| kind)
            }
        }
    }

    fn stmt_before_semicolon(&mut self) -> Parse<StmtKind> {
        let rest: fn(&mut Self) -> Parse<StmtKind> = match (self.kind(), self.token_text(), self.peek(1)) {
            (T::Return, ..) => |p| p.unless_at(T::Semicolon, Self::expr).map(StmtKind::Return),
            (T::Do, ..) => Self::do_while,
            (T::Break, ..) => |_| Ok(StmtKind::Break),
            (T::Continue, ..) => |_| Ok(StmtKind::Continue),
            (T::Throw, ..) => |_| Ok(StmtKind::Throw),
            (_, "emit", T::Ident) => |p| p.expr().map(StmtKind::Emit),
            (_, "revert", T::Ident) => |p| p.expr().map(StmtKind::Revert),
            (_, "_", T::Semicolon | T::CloseBrace) if self.in_modifier => |_| Ok(StmtKind::Placeholder),
            _ => return self.declaration_or_expr(),
        };
        self.bump();
        rest(self)
    }

    fn declaration_or_expr(&mut self) -> Parse<StmtKind> {
        let variables = match (self.kind(), self.peek(1)) {
            (T::Var, T::OpenParen) => {
                self.bump();
                self.tuple(Self::inferred_variable)?
            }
            (T::OpenParen, _) if self.tuple_declares_variables() => self.tuple(Self::named_variable)?,
            _ if self.declares_variable(0) => vec![Some(self.named_variable()?)],
            _ => return self.expr().map(StmtKind::Expr),
        };
        Ok(StmtKind::Declare { variables, value: self.after(T::Eq, Self::expr)? })
    }

    fn tuple_declares_variables(&self) -> bool {
        let gaps = (1..).take_while(|&ahead| self.peek(ahead) == T::Comma).count();
        self.declares_variable(gaps + 1)
    }

    fn inferred_variable(&mut self) -> Parse<Variable> {
        let name = self.ident()?;
        let ty = TypeName { kind: TypeKind::Inferred, span: name.span };
        Ok(Variable { ty, location: None, indexed: false, span: name.span, name: Some(name) })
    }

    /// A keyword and the condition in parentheses after it.
    fn condition(&mut self, keyword: T) -> Parse<Expr> {
        self.expect(keyword)?;
        self.expect(T::OpenParen)?;
        let condition = self.expr()?;
        self.expect(T::CloseParen).map(|_| condition)
    }

    fn if_stmt(&mut self) -> Parse<StmtKind> {
        let mut arms = Vec::with_capacity(1);
        loop {
            let start = self.start();
            arms.push(IfArm { condition: self.condition(T::If)?, body: self.stmt()?, span: self.since(start) });
            if !self.eat(T::Else) {
                return Ok(StmtKind::If { arms, otherwise: None });
            }
            if !self.at(T::If) {
                return Ok(StmtKind::If { arms, otherwise: Some(self.boxed_stmt()?) });
            }
        }
    }

    fn while_stmt(&mut self) -> Parse<StmtKind> {
        Ok(StmtKind::While { condition: self.condition(T::While)?, body: self.boxed_stmt()? })
    }

    fn do_while(&mut self) -> Parse<StmtKind> {
        Ok(StmtKind::DoWhile { body: self.boxed_stmt()?, condition: self.condition(T::While)? })
    }

    fn for_stmt(&mut self) -> Parse<StmtKind> {
        self.bump();
        self.expect(T::OpenParen)?;
        let init = self.loop_clause(2, |p| {
            let start = p.start();
            Ok(Box::new(Stmt { kind: p.declaration_or_expr()?, span: p.since(start) }))
        })?;
        let condition = self.loop_clause(1, Self::boxed_expr)?;
        let step = self.unless_at(T::CloseParen, Self::boxed_expr)?;
        self.expect(T::CloseParen)?;
        Ok(StmtKind::For { init, condition, step, body: self.boxed_stmt()? })
    }

    /// A clause of a `for` header and its semicolon, when the header has so many `semicolons` to come.
    fn loop_clause<N>(&mut self, semicolons: u32, clause: impl FnOnce(&mut Self) -> Parse<N>) -> Parse<Option<N>> {
        self.unless_at(T::Semicolon, clause)
            .and_then(|clause| self.expect(T::Semicolon).map(|_| clause))
            .inspect_err(|_| self.skip_semicolons(semicolons))
    }

    fn try_stmt(&mut self) -> Parse<StmtKind> {
        self.bump();
        let call = self.expr()?;
        let start = self.start();
        let success = TryClause { name: None, params: self.returns()?, body: self.block()?, span: self.since(start) };
        let mut clauses = vec![success];
        while clauses.len() == 1 || self.at(T::Catch) {
            let start = self.expect(T::Catch)?.start;
            let (name, params) = (self.optional_ident(), self.optional_parameters()?);
            clauses.push(TryClause { name, params, body: self.block()?, span: self.since(start) });
        }
        Ok(StmtKind::Try { call, clauses })
    }
}
