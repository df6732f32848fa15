//! Inline assembly.

use miesc_syntax::ast::{BinaryOp, yul};

use super::meaning::Meaning;
use super::*;

impl Lowerer<'_, '_> {
    pub(super) fn yul_block(&mut self, block: &yul::Block, out: &mut Block) {
        let (variables, routines) = (self.scope.len(), self.routines.len());
        self.yul_stmts(block, out);
        self.scope.truncate(variables);
        self.routines.truncate(routines);
    }

    fn yul_nested(&mut self, block: &yul::Block) -> Block {
        let mut out = Block::new();
        self.yul_block(block, &mut out);
        out
    }

    fn yul_stmts(&mut self, block: &yul::Block, out: &mut Block) {
        // A function can be called above its definition.
        for stmt in &block.stmts {
            if let yul::StmtKind::Function(function) = &stmt.kind {
                let id = RoutineId::new(self.body.routines.len());
                self.routines.push((function.name.name.clone(), id, function.returns.len()));
                self.body.routines.push(Routine::default());
            }
        }
        block.stmts.iter().for_each(|stmt| self.yul_stmt(stmt, out));
    }

    fn yul_stmt(&mut self, stmt: &yul::Stmt, out: &mut Block) {
        let span = stmt.span;
        let kind = match &stmt.kind {
            yul::StmtKind::Block(block) => return self.yul_block(block, out),
            yul::StmtKind::Function(function) => return self.yul_function(function),
            yul::StmtKind::Label(_) | yul::StmtKind::StackAssign(_) => return self.gap(GapKind::StackAssembly, span),
            yul::StmtKind::Invalid => return self.gap(GapKind::SyntaxError, span),
            yul::StmtKind::Let { names, value } => {
                let value = value.as_ref().map(|value| self.yul_expr(value));
                StmtKind::Declare(names.iter().map(|name| Some(self.yul_local(name))).collect(), value)
            }
            yul::StmtKind::Assign { targets, value } => StmtKind::Eval(self.yul_assignment(targets, value, span)),
            yul::StmtKind::Expr(expr) => StmtKind::Eval(self.yul_expr(expr)),
            yul::StmtKind::If { condition, body } => {
                StmtKind::If { arms: vec![(self.yul_expr(condition), self.yul_nested(body))], otherwise: Block::new() }
            }
            yul::StmtKind::Switch { value, cases } => self.yul_switch(value, cases, out),
            yul::StmtKind::For { init, condition, step, body } => {
                let outer = self.scope.len();
                self.yul_stmts(init, out);
                let repeat = self.repeat(|it| (Some(it.yul_expr(condition)), it.yul_nested(body), it.yul_nested(step)));
                self.scope.truncate(outer);
                repeat
            }
            yul::StmtKind::Break => StmtKind::Break,
            yul::StmtKind::Continue => StmtKind::Continue,
            yul::StmtKind::Leave => StmtKind::Return(None),
        };
        out.push(Stmt { kind, span });
    }

    fn yul_local(&mut self, name: &ast::Ident) -> LocalId {
        self.add_local(name.name.clone(), Type::WORD, name.span)
    }

    fn routine(&self, name: &str) -> Option<(RoutineId, usize)> {
        self.routines.iter().rev().find(|(routine, ..)| routine == name).map(|&(_, id, results)| (id, results))
    }

    fn yul_function(&mut self, function: &yul::Function) {
        let outer = self.scope.len();
        let params = function.params.iter().map(|name| self.yul_local(name)).collect();
        let returns = function.returns.iter().map(|name| self.yul_local(name)).collect();
        let block = self.yul_nested(&function.body);
        self.scope.truncate(outer);
        if let Some((id, _)) = self.routine(&function.name.name) {
            self.body.routines[id.index()] = Routine { params, returns, block };
        }
    }

    fn yul_switch(&mut self, value: &yul::Expr, cases: &[yul::Case], out: &mut Block) -> StmtKind {
        let span = value.span;
        let value = self.yul_expr(value);
        let subject = self.yul_local(&ast::Ident { name: Name::new_static("switch"), span });
        out.push(Stmt { kind: StmtKind::Declare(vec![Some(subject)], Some(value)), span });
        let (mut arms, mut otherwise) = (Vec::new(), Block::new());
        for case in cases {
            let body = self.yul_nested(&case.body);
            match &case.value {
                Some(value) => {
                    let subject = Box::new(typed(ExprKind::Local(subject), Type::WORD, span));
                    let test =
                        ExprKind::Binary(BinaryOp::Eq, Arithmetic::Assembly, subject, self.yul_expr(value).into());
                    arms.push((typed(test, Type::Bool, value.span), body));
                }
                None => otherwise = body,
            }
        }
        StmtKind::If { arms, otherwise }
    }

    fn yul_assignment(&mut self, paths: &[ast::Path], value: &yul::Expr, span: Span) -> Expr {
        let mut value = self.yul_expr(value);
        let takes_slots = self.body.takes_slots;
        let mut targets: Vec<_> = paths.iter().map(|path| self.yul_path(path)).collect();
        self.body.takes_slots = takes_slots;
        if targets.len() != 1 {
            let tuple = typed(ExprKind::Tuple(targets.into_iter().map(Some).collect()), Type::Unknown, span);
            return self.assign(tuple, value, span);
        }
        let mut target = targets.remove(0);
        // `pointer.slot := value` moves the pointer.
        if let ExprKind::Builtin(Builtin::Slot, pointer) = &mut target.kind {
            target = pointer.remove(0);
            value = typed(ExprKind::Slot { slot: Box::new(value), transient: false }, target.ty.clone(), span);
        }
        self.assign(target, value, span)
    }

    fn yul_expr(&mut self, expr: &yul::Expr) -> Expr {
        let span = expr.span;
        match &expr.kind {
            yul::ExprKind::Path(path) => self.yul_path(path),
            yul::ExprKind::Bool(value) => number(u64::from(*value), span),
            yul::ExprKind::String(bytes) => typed(ExprKind::Text(bytes.as_ref().into()), Type::WORD, span),
            yul::ExprKind::Number(digits) => {
                typed(ExprKind::Const(literal::value(digits, None).unwrap_or_default()), Type::WORD, span)
            }
            yul::ExprKind::Call { function, args } => {
                let args = args.iter().map(|arg| self.yul_expr(arg)).collect();
                match self.routine(&function.name) {
                    Some((id, results)) => typed(
                        ExprKind::Internal(Callee::Routine(id), args),
                        Type::tuple(&vec![Type::WORD; results]),
                        span,
                    ),
                    None => self.instruction(&function.name, args, span),
                }
            }
        }
    }

    fn yul_path(&mut self, path: &ast::Path) -> Expr {
        let (first, span) = (&path.segments[0].name, path.span);
        let is_declared = |name: &str| self.local(name).is_some() || !self.model.lookup(self.site, name).is_empty();
        let (name, suffix) = match (path.segments.get(1), first.rsplit_once('_')) {
            (Some(suffix), _) => (first.as_str(), suffix.name.as_str()),
            _ if self.local(first).is_some() => (first.as_str(), ""),
            (None, Some((name, suffix @ ("slot" | "offset")))) if !is_declared(first) => (name, suffix),
            _ if !self.is_constant(first) => return self.instruction(first, Vec::new(), span),
            _ => (first.as_str(), ""),
        };
        let Meaning::Value(variable) = self.name(&name.into(), span) else { return unknown(Vec::new(), span) };
        match (suffix, &variable.kind) {
            ("length", _) => typed(ExprKind::Length(Box::new(variable)), Type::WORD, span),
            ("slot", _) => {
                self.body.takes_slots = true;
                typed(ExprKind::Builtin(Builtin::Slot, vec![variable]), Type::WORD, span)
            }
            ("offset", ExprKind::State(_)) => {
                typed(ExprKind::Builtin(Builtin::Offset, vec![variable]), Type::WORD, span)
            }
            _ => variable,
        }
    }

    fn is_constant(&self, name: &str) -> bool {
        matches!(self.model.lookup(self.site, name).first(), Some(Symbol::Variable(_)))
    }

    /// `sstore(FLAG_SLOT, 1)`, or the `mstore(32, 1)` that is hashed with a key to reach the mapping in slot 1.
    fn numbers_a_variable(&self, instruction: &str, args: &[Expr]) -> bool {
        let number = |arg: &Expr| match arg.kind {
            ExprKind::Const(number) => Some(number),
            ExprKind::State(variable) => crate::constant::of_variable(self.model, variable),
            _ => None,
        };
        match (instruction, args) {
            ("sstore", [slot, _]) => number(slot).is_some_and(crate::ir::is_plain_slot),
            ("mstore", [address, slot]) => {
                number(address).is_some_and(|address| address == 32) && number(slot).is_some_and(|slot| slot < 256)
            }
            _ => false,
        }
    }

    fn instruction(&mut self, name: &str, args: Vec<Expr>, span: Span) -> Expr {
        self.body.takes_slots |= self.numbers_a_variable(name, &args);
        yul_builtins::instruction(name, args, span).unwrap_or_else(|args| {
            self.gap(if self.before_0_5 { GapKind::StackAssembly } else { GapKind::UnknownName(name.into()) }, span);
            unknown(args, span)
        })
    }
}
