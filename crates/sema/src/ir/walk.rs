//! Visits the IR in source order.

use smallvec::{SmallVec, smallvec};

use super::*;

/// Most bodies have fewer statements or expressions.
const USUAL_COUNT: usize = 64;

impl Body {
    /// Every statement, those of assembly functions included.
    pub fn stmts(&self) -> Vec<&Stmt> {
        let mut found = Vec::with_capacity(USUAL_COUNT);
        self.routines.iter().chain([&self.main]).for_each(|routine| collect_stmts(&routine.block, &mut found));
        found
    }

    /// Every expression, each before its operands.
    pub fn exprs(&self) -> Vec<&Expr> {
        let mut found = Vec::with_capacity(USUAL_COUNT);
        let arguments = self.modifiers.iter().flat_map(|modifier| &modifier.args);
        arguments.chain(self.stmts().into_iter().flat_map(Stmt::exprs)).for_each(|expr| expr.collect(&mut found));
        found
    }
}

impl Loop {
    /// Every statement of a round.
    pub fn stmts(&self) -> Vec<&Stmt> {
        let mut found = Vec::new();
        [&self.body, &self.step].into_iter().for_each(|block| collect_stmts(block, &mut found));
        found
    }

    /// Every expression of a round, the condition included.
    pub fn exprs(&self) -> Vec<&Expr> {
        let mut found = Vec::new();
        let own = self.stmts().into_iter().flat_map(Stmt::exprs);
        self.condition.iter().chain(own).for_each(|expr| expr.collect(&mut found));
        found
    }
}

fn collect_stmts<'b>(block: &'b Block, found: &mut Vec<&'b Stmt>) {
    for stmt in block {
        found.push(stmt);
        let visit = |block| collect_stmts(block, found);
        match &stmt.kind {
            StmtKind::If { arms, otherwise } => arms.iter().map(|(_, block)| block).chain([otherwise]).for_each(visit),
            StmtKind::Loop(repeat) => [&repeat.body, &repeat.step].into_iter().for_each(visit),
            StmtKind::Try { success, failures, .. } => [success].into_iter().chain(failures).for_each(visit),
            _ => {}
        }
    }
}

impl Stmt {
    /// Its own expressions, not those of the blocks in it.
    pub fn exprs(&self) -> SmallVec<[&Expr; 2]> {
        match &self.kind {
            StmtKind::Eval(expr) | StmtKind::Try { call: expr, .. } => smallvec![expr],
            StmtKind::Declare(_, value) | StmtKind::Return(value) => value.iter().collect(),
            StmtKind::If { arms, .. } => arms.iter().map(|(condition, _)| condition).collect(),
            StmtKind::Loop(repeat) => repeat.condition.iter().collect(),
            StmtKind::Break | StmtKind::Continue | StmtKind::Placeholder => SmallVec::new(),
        }
    }
}

impl Expr {
    /// Adds this expression and all within it.
    pub fn collect<'b>(&'b self, found: &mut Vec<&'b Expr>) {
        use ExprKind::*;
        found.push(self);
        let mut visit = |expr: &'b Expr| expr.collect(found);
        match &self.kind {
            Const(_) | Text(_) | Selector(_) | Function(_) | Env(_) | Local(_) | State(_) => {}
            Slot { slot: a, .. }
            | Field(a, _)
            | Length(a)
            | Not(a)
            | Convert(a)
            | Delete(a)
            | Pop(a)
            | Push(a, None) => visit(a),
            Index(a, b)
            | Binary(_, _, a, b)
            | Assign { target: a, value: b }
            | Update { target: a, operand: b, .. }
            | Push(a, Some(b)) => {
                visit(a);
                visit(b);
            }
            Choice(parts) => parts.iter().for_each(visit),
            Tuple(parts) => parts.iter().flatten().for_each(visit),
            Record(fields) => fields.iter().for_each(|(_, value)| visit(value)),
            Internal(_, args) | Builtin(_, args) | Effect(_, args) | Unknown(args) => args.iter().for_each(visit),
            Indirect(function, args) => [&**function].into_iter().chain(args).for_each(visit),
            External(call) => {
                [&call.target, &call.value, &call.gas, &call.output].into_iter().flatten().for_each(&mut visit);
                match &call.payload {
                    Payload::Named { args, .. } | Payload::Bytes(args) => args.iter().for_each(visit),
                    Payload::Memory(address, length) => [address, length].into_iter().for_each(visit),
                }
            }
        }
    }

    /// The variable at the bottom of a chain of fields and indices.
    pub fn base(&self) -> &Expr {
        match &self.kind {
            ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::Length(base) => base.base(),
            _ => self,
        }
    }
}
