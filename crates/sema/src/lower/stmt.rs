//! Statements.

use std::mem;

use miesc_syntax::ast::{self, TypeKind};

use super::*;

impl Lowerer<'_, '_> {
    pub(super) fn block(&mut self, stmts: &[ast::Stmt]) -> Block {
        let mut block = Block::new();
        self.scoped(|this| stmts.iter().for_each(|stmt| this.stmt(stmt, &mut block)));
        block
    }

    fn nested(&mut self, stmt: &ast::Stmt) -> Block {
        self.block(std::slice::from_ref(stmt))
    }

    fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.len();
        let lowered = lower(self);
        if self.before_0_5 {
            // A variable then lives to the end of its function, though it must not hide an outer one in newer code.
            let inner = self.scope.len() - outer;
            self.scope.rotate_right(inner);
        } else {
            self.scope.truncate(outer);
        }
        lowered
    }

    fn stmt(&mut self, stmt: &ast::Stmt, out: &mut Block) {
        let span = stmt.span;
        let kind = match &stmt.kind {
            ast::StmtKind::Block(block) => return out.extend(self.block(&block.stmts)),
            ast::StmtKind::Unchecked(block) => {
                let outer = mem::replace(&mut self.arithmetic, Arithmetic::Unchecked);
                out.extend(self.block(&block.stmts));
                self.arithmetic = outer;
                return;
            }
            ast::StmtKind::Assembly(block) => return self.yul_block(block, out),
            ast::StmtKind::Invalid => return self.gap(GapKind::SyntaxError, span),
            ast::StmtKind::Declare { variables, value } => self.declaration(variables, value.as_ref()),
            ast::StmtKind::Expr(expr) => StmtKind::Eval(self.expr(expr)),
            ast::StmtKind::If { arms, otherwise } => StmtKind::If {
                arms: arms.iter().map(|arm| (self.expr(&arm.condition), self.nested(&arm.body))).collect(),
                otherwise: otherwise.as_ref().map(|stmt| self.nested(stmt)).unwrap_or_default(),
            },
            ast::StmtKind::For { init, condition, step, body } => self.scoped(|this| {
                init.iter().for_each(|init| this.stmt(init, out));
                this.repeat(|this| {
                    let condition = condition.as_ref().map(|condition| this.expr(condition));
                    let step = step.iter().map(|step| Stmt { kind: StmtKind::Eval(this.expr(step)), span: step.span });
                    let step = step.collect();
                    (condition, this.nested(body), step)
                })
            }),
            ast::StmtKind::While { condition, body } | ast::StmtKind::DoWhile { body, condition } => {
                let tests_first = matches!(stmt.kind, ast::StmtKind::While { .. });
                self.repeat(|this| match (this.expr(condition), this.nested(body)) {
                    (condition, body) if tests_first => (Some(condition), body, Block::new()),
                    (condition, body) => (None, body, vec![break_unless(condition)]),
                })
            }
            ast::StmtKind::Try { call, clauses } => self.try_catch(call, clauses),
            ast::StmtKind::Return(value) => StmtKind::Return(value.as_ref().map(|value| self.expr(value))),
            ast::StmtKind::Emit(event) => {
                let args = match &event.kind {
                    ast::ExprKind::Call { args, .. } => self.arguments(args).values,
                    _ => Vec::new(),
                };
                StmtKind::Eval(effect(Effect::Emit, args, span))
            }
            ast::StmtKind::Revert(_) | ast::StmtKind::Throw => StmtKind::Eval(effect(Effect::Revert, Vec::new(), span)),
            ast::StmtKind::Break => StmtKind::Break,
            ast::StmtKind::Continue => StmtKind::Continue,
            ast::StmtKind::Placeholder => StmtKind::Placeholder,
        };
        out.push(Stmt { kind, span });
    }

    fn declaration(&mut self, variables: &[Option<ast::Variable>], value: Option<&ast::Expr>) -> StmtKind {
        let value = value.map(|value| self.expr(value));
        let mut locals = Vec::new();
        for (index, variable) in variables.iter().enumerate() {
            locals.push(variable.as_ref().map(|variable| {
                let local = self.declare(variable, Role::Local);
                if let (TypeKind::Inferred, Some(value)) = (&variable.ty.kind, &value) {
                    let local = &mut self.body.locals[local.index()];
                    local.ty = literal::inferred_type(value, index);
                    local.points_to_storage = local.ty.is_reference() || local.ty == Type::Unknown;
                }
                local
            }));
        }
        StmtKind::Declare(locals, value)
    }

    fn try_catch(&mut self, call: &ast::Expr, clauses: &[ast::TryClause]) -> StmtKind {
        let call = self.expr(call);
        let mut clauses = clauses.iter().map(|clause| {
            self.scoped(|this| {
                let params = clause.params.iter().map(|param| this.declare(param, Role::Parameter)).collect();
                (params, this.block(&clause.body.stmts))
            })
        });
        let (results, success) = clauses.next().unwrap_or_default();
        let (errors, failures): (Vec<Vec<_>>, _) = clauses.unzip();
        StmtKind::Try { call, results, success, errors: errors.concat(), failures }
    }
}

fn break_unless(condition: Expr) -> Stmt {
    let span = condition.span;
    let otherwise = vec![Stmt { kind: StmtKind::Break, span }];
    Stmt { kind: StmtKind::If { arms: vec![(condition, Block::new())], otherwise }, span }
}
