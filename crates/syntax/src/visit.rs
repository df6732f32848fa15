//! Walks a syntax tree in source order.
//!
//! Each `visit_*` method calls its `walk_*` function, which visits the node's children. An override that does not call
//! it skips them.

use crate::ast::*;

pub trait Visitor<'ast> {
    fn visit_item(&mut self, item: &'ast Item) {
        walk_item(self, item);
    }

    fn visit_function(&mut self, function: &'ast Function) {
        walk_function(self, function);
    }

    /// A parameter, a local variable or a field.
    fn visit_variable(&mut self, variable: &'ast Variable) {
        self.visit_type(&variable.ty);
    }

    fn visit_block(&mut self, block: &'ast Block) {
        walk_block(self, block);
    }

    fn visit_stmt(&mut self, stmt: &'ast Stmt) {
        walk_stmt(self, stmt);
    }

    fn visit_expr(&mut self, expr: &'ast Expr) {
        walk_expr(self, expr);
    }

    fn visit_type(&mut self, ty: &'ast TypeName) {
        walk_type(self, ty);
    }

    fn visit_yul_stmt(&mut self, stmt: &'ast yul::Stmt) {
        walk_yul_stmt(self, stmt);
    }

    fn visit_yul_expr(&mut self, expr: &'ast yul::Expr) {
        walk_yul_expr(self, expr);
    }
}

pub fn walk_unit<'ast, V: Visitor<'ast> + ?Sized>(visitor: &mut V, unit: &'ast SourceUnit) {
    unit.items.iter().for_each(|item| visitor.visit_item(item));
}

pub fn walk_item<'ast, V: Visitor<'ast> + ?Sized>(visitor: &mut V, item: &'ast Item) {
    match item {
        Item::Pragma(_) | Item::Import(_) | Item::Enum(_) => {}
        Item::Using(using) => using.target.iter().for_each(|ty| visitor.visit_type(ty)),
        Item::Contract(contract) => {
            walk_invocations(visitor, &contract.bases);
            contract.layout.iter().for_each(|slot| visitor.visit_expr(slot));
            contract.items.iter().for_each(|member| visitor.visit_item(member));
        }
        Item::Function(function) => visitor.visit_function(function),
        Item::Variable(variable) => {
            visitor.visit_type(&variable.ty);
            variable.value.iter().for_each(|value| visitor.visit_expr(value));
        }
        Item::Struct(record) | Item::Event(record) | Item::Error(record) => walk_variables(visitor, &record.fields),
        Item::ValueType(value_type) => visitor.visit_type(&value_type.underlying),
    }
}

pub fn walk_function<'ast, V: Visitor<'ast> + ?Sized>(visitor: &mut V, function: &'ast Function) {
    walk_variables(visitor, &function.params);
    walk_invocations(visitor, &function.modifiers);
    walk_variables(visitor, &function.returns);
    function.body.iter().for_each(|body| visitor.visit_block(body));
}

pub fn walk_block<'ast, V: Visitor<'ast> + ?Sized>(visitor: &mut V, block: &'ast Block) {
    block.stmts.iter().for_each(|stmt| visitor.visit_stmt(stmt));
}

pub fn walk_stmt<'ast, V: Visitor<'ast> + ?Sized>(visitor: &mut V, stmt: &'ast Stmt) {
    match &stmt.kind {
        StmtKind::Block(block) | StmtKind::Unchecked(block) => visitor.visit_block(block),
        StmtKind::Declare { variables, value } => {
            variables.iter().flatten().for_each(|variable| visitor.visit_variable(variable));
            value.iter().for_each(|value| visitor.visit_expr(value));
        }
        StmtKind::Expr(expr) | StmtKind::Return(Some(expr)) | StmtKind::Emit(expr) | StmtKind::Revert(expr) => {
            visitor.visit_expr(expr);
        }
        StmtKind::If { arms, otherwise } => {
            for arm in arms {
                visitor.visit_expr(&arm.condition);
                visitor.visit_stmt(&arm.body);
            }
            otherwise.iter().for_each(|body| visitor.visit_stmt(body));
        }
        StmtKind::For { init, condition, step, body } => {
            init.iter().for_each(|init| visitor.visit_stmt(init));
            condition.iter().chain(step).for_each(|expr| visitor.visit_expr(expr));
            visitor.visit_stmt(body);
        }
        StmtKind::While { condition, body } => {
            visitor.visit_expr(condition);
            visitor.visit_stmt(body);
        }
        StmtKind::DoWhile { body, condition } => {
            visitor.visit_stmt(body);
            visitor.visit_expr(condition);
        }
        StmtKind::Try { call, clauses } => {
            visitor.visit_expr(call);
            for clause in clauses {
                walk_variables(visitor, &clause.params);
                visitor.visit_block(&clause.body);
            }
        }
        StmtKind::Assembly(block) => walk_yul_block(visitor, block),
        StmtKind::Return(None)
        | StmtKind::Throw
        | StmtKind::Break
        | StmtKind::Continue
        | StmtKind::Placeholder
        | StmtKind::Invalid => {}
    }
}

pub fn walk_expr<'ast, V: Visitor<'ast> + ?Sized>(visitor: &mut V, expr: &'ast Expr) {
    match &expr.kind {
        ExprKind::Ident(_)
        | ExprKind::Bool(_)
        | ExprKind::Number { .. }
        | ExprKind::String(_)
        | ExprKind::Elementary(_) => {}
        ExprKind::TypeOf(ty) | ExprKind::New(ty) => visitor.visit_type(ty),
        ExprKind::Tuple(elements) => elements.iter().flatten().for_each(|element| visitor.visit_expr(element)),
        ExprKind::Array(elements) => elements.iter().for_each(|element| visitor.visit_expr(element)),
        ExprKind::Member { base: only, .. } | ExprKind::Unary { operand: only, .. } => visitor.visit_expr(only),
        ExprKind::Index { base, index } => {
            visitor.visit_expr(base);
            index.iter().for_each(|index| visitor.visit_expr(index));
        }
        ExprKind::Slice { base, start, end } => {
            visitor.visit_expr(base);
            start.iter().chain(end).for_each(|bound| visitor.visit_expr(bound));
        }
        ExprKind::Call { callee, args } => {
            visitor.visit_expr(callee);
            walk_args(visitor, args);
        }
        ExprKind::CallOptions { callee, options } => {
            visitor.visit_expr(callee);
            options.iter().for_each(|(_, value)| visitor.visit_expr(value));
        }
        ExprKind::Binary { left, right, .. } | ExprKind::Assign { target: left, value: right, .. } => {
            visitor.visit_expr(left);
            visitor.visit_expr(right);
        }
        ExprKind::Conditional { condition, then, otherwise } => {
            visitor.visit_expr(condition);
            visitor.visit_expr(then);
            visitor.visit_expr(otherwise);
        }
    }
}

pub fn walk_args<'ast, V: Visitor<'ast> + ?Sized>(visitor: &mut V, args: &'ast Args) {
    match args {
        Args::Positional(values) => values.iter().for_each(|value| visitor.visit_expr(value)),
        Args::Named(values) => values.iter().for_each(|(_, value)| visitor.visit_expr(value)),
    }
}

pub fn walk_type<'ast, V: Visitor<'ast> + ?Sized>(visitor: &mut V, ty: &'ast TypeName) {
    match &ty.kind {
        TypeKind::Elementary(_) | TypeKind::Named(_) | TypeKind::Inferred => {}
        TypeKind::Array { element, length } => {
            visitor.visit_type(element);
            length.iter().for_each(|length| visitor.visit_expr(length));
        }
        TypeKind::Mapping { key, value } => {
            visitor.visit_type(key);
            visitor.visit_type(value);
        }
        TypeKind::Function(function) => {
            walk_variables(visitor, &function.params);
            walk_variables(visitor, &function.returns);
        }
    }
}

pub fn walk_yul_block<'ast, V: Visitor<'ast> + ?Sized>(visitor: &mut V, block: &'ast yul::Block) {
    block.stmts.iter().for_each(|stmt| visitor.visit_yul_stmt(stmt));
}

pub fn walk_yul_stmt<'ast, V: Visitor<'ast> + ?Sized>(visitor: &mut V, stmt: &'ast yul::Stmt) {
    use yul::StmtKind as Yul;
    match &stmt.kind {
        Yul::Block(block) | Yul::Function(yul::Function { body: block, .. }) => walk_yul_block(visitor, block),
        Yul::Let { value: Some(expr), .. } | Yul::Assign { value: expr, .. } | Yul::Expr(expr) => {
            visitor.visit_yul_expr(expr);
        }
        Yul::If { condition, body } => {
            visitor.visit_yul_expr(condition);
            walk_yul_block(visitor, body);
        }
        Yul::Switch { value, cases } => {
            visitor.visit_yul_expr(value);
            for case in cases {
                case.value.iter().for_each(|label| visitor.visit_yul_expr(label));
                walk_yul_block(visitor, &case.body);
            }
        }
        Yul::For { init, condition, step, body } => {
            walk_yul_block(visitor, init);
            visitor.visit_yul_expr(condition);
            walk_yul_block(visitor, step);
            walk_yul_block(visitor, body);
        }
        Yul::Let { value: None, .. }
        | Yul::Break
        | Yul::Continue
        | Yul::Leave
        | Yul::Label(_)
        | Yul::StackAssign(_)
        | Yul::Invalid => {}
    }
}

pub fn walk_yul_expr<'ast, V: Visitor<'ast> + ?Sized>(visitor: &mut V, expr: &'ast yul::Expr) {
    if let yul::ExprKind::Call { args, .. } = &expr.kind {
        args.iter().for_each(|arg| visitor.visit_yul_expr(arg));
    }
}

fn walk_variables<'ast, V: Visitor<'ast> + ?Sized>(visitor: &mut V, variables: &'ast [Variable]) {
    variables.iter().for_each(|variable| visitor.visit_variable(variable));
}

fn walk_invocations<'ast, V: Visitor<'ast> + ?Sized>(visitor: &mut V, invocations: &'ast [Invocation]) {
    invocations.iter().flat_map(|invocation| &invocation.args).for_each(|args| walk_args(visitor, args));
}
