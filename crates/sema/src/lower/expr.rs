//! Expressions that are values.

use miesc_syntax::ast::{self, BinaryOp, UnaryOp};

use super::*;

impl Lowerer<'_, '_> {
    pub(super) fn expr(&mut self, expr: &ast::Expr) -> Expr {
        let span = expr.span;
        match &expr.kind {
            ast::ExprKind::Bool(value) => typed(ExprKind::Const(U256::from(*value)), Type::Bool, span),
            ast::ExprKind::Number { digits, unit } => match literal::value(digits, unit.as_deref()) {
                Some(value) => typed(ExprKind::Const(value), Type::Literal, span),
                None => other(digits, Vec::new(), Type::Literal, span),
            },
            ast::ExprKind::String(bytes) => typed(ExprKind::Text(bytes.as_ref().into()), Type::String, span),
            ast::ExprKind::Tuple(parts) => self.tuple(parts, span),
            ast::ExprKind::Array(elements) => {
                let elements: Vec<_> = elements.iter().map(|element| Some(self.expr(element))).collect();
                let element = elements.iter().flatten().next().map_or(Type::Unknown, |first| first.ty.clone());
                typed(ExprKind::Tuple(elements), Type::Array { element: element.into(), dynamic: false }, span)
            }
            ast::ExprKind::Slice { base, start, end } => {
                let parts = [Some(base), start.as_ref(), end.as_ref()];
                let operands: Vec<_> = parts.into_iter().flatten().map(|part| self.expr(part)).collect();
                let ty = operands[0].ty.clone();
                other(if start.is_some() { "slice" } else { "prefix" }, operands, ty, span)
            }
            ast::ExprKind::Unary { op, operand } => self.unary(*op, operand, span),
            ast::ExprKind::Binary { op, left, right } => {
                let (left, right) = (self.expr(left), self.expr(right));
                self.binary(*op, left, right, span)
            }
            ast::ExprKind::Assign { op, target, value } => {
                let (target, value) = (self.expr(target), self.expr(value));
                match *op {
                    Some(op) => self.update(target, op, value, false, span),
                    None => self.assign(target, value, span),
                }
            }
            ast::ExprKind::Conditional { condition, then, otherwise } => {
                let parts = [self.expr(condition), self.expr(then), self.expr(otherwise)];
                let ty = parts[1].ty.common(&parts[2].ty);
                typed(ExprKind::Choice(Box::new(parts)), ty, span)
            }
            _ => {
                let meaning = self.meaning(expr);
                self.value_of(meaning, span)
            }
        }
    }

    fn tuple(&mut self, parts: &[Option<ast::Expr>], span: Span) -> Expr {
        if let [Some(only)] = parts {
            return self.expr(only);
        }
        let parts: Vec<_> = parts.iter().map(|part| part.as_ref().map(|part| self.expr(part))).collect();
        let types = parts.iter().map(|part| part.as_ref().map_or(Type::Unknown, |part| part.ty.clone())).collect();
        typed(ExprKind::Tuple(parts), Type::Tuple(types), span)
    }

    fn unary(&mut self, op: UnaryOp, operand: &ast::Expr, span: Span) -> Expr {
        let operand = self.expr(operand);
        let ty = operand.ty.clone();
        let yields_old = matches!(op, UnaryOp::PostIncrement | UnaryOp::PostDecrement);
        let kind = match op {
            UnaryOp::Plus => return operand,
            UnaryOp::Not => ExprKind::Not(Box::new(operand)),
            UnaryOp::BitNot => {
                let ones = typed(ExprKind::Const(U256::MAX), Type::Literal, span);
                ExprKind::Binary(BinaryOp::BitXor, Arithmetic::Modular, Box::new(operand), Box::new(ones))
            }
            UnaryOp::Negate => {
                let zero = Box::new(number(0, span));
                ExprKind::Binary(BinaryOp::Sub, Arithmetic::Modular, zero, Box::new(operand))
            }
            UnaryOp::Delete => {
                self.note_assignment(&operand);
                ExprKind::Delete(Box::new(operand))
            }
            UnaryOp::PreIncrement | UnaryOp::PostIncrement => {
                return self.update(operand, BinaryOp::Add, number(1, span), yields_old, span);
            }
            UnaryOp::PreDecrement | UnaryOp::PostDecrement => {
                return self.update(operand, BinaryOp::Sub, number(1, span), yields_old, span);
            }
        };
        typed(kind, ty, span)
    }

    fn binary(&mut self, op: BinaryOp, left: Expr, right: Expr, span: Span) -> Expr {
        if matches!(left.ty, Type::Value(_)) {
            let operators = self.model.attached(self.site, &left.ty, op.symbol());
            if let Some(&operator) = operators.iter().find(|&&id| self.model[id].params.len() == 2) {
                let ty = Type::tuple(&self.model[operator].returns);
                return typed(ExprKind::Internal(Callee::Static(operator), vec![left, right]), ty, span);
            }
        }
        use BinaryOp::*;
        let ty = match op {
            And | Or | Eq | Ne | Lt | Le | Gt | Ge => Type::Bool,
            Pow | Shl | Shr if left.ty == Type::Literal && right.ty != Type::Literal => Type::WORD,
            Pow | Shl | Shr => left.ty.clone(),
            _ => left.ty.common(&right.ty),
        };
        typed(ExprKind::Binary(op, self.arithmetic, Box::new(left), Box::new(right)), ty, span)
    }

    pub(super) fn assign(&mut self, target: Expr, value: Expr, span: Span) -> Expr {
        self.note_assignment(&target);
        let ty = target.ty.clone();
        typed(ExprKind::Assign { target: Box::new(target), value: Box::new(value) }, ty, span)
    }

    fn update(&mut self, target: Expr, op: BinaryOp, operand: Expr, yields_old: bool, span: Span) -> Expr {
        self.note_assignment(&target);
        let (ty, target, operand) = (target.ty.clone(), Box::new(target), Box::new(operand));
        typed(ExprKind::Update { target, op, arithmetic: self.arithmetic, operand, yields_old }, ty, span)
    }
}
