use miesc_sema::ir::{Effect, Expr, ExprKind, LocalId, StmtKind};

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "arbitrary-jump",
    weakness: "arbitrary-jump",
    explanation: "Reports assembly that overwrites an internal function value with something from the transaction or a parameter.\n\n\
        Calling the value then jumps wherever the caller likes, past any check.",
    confidence: 0.7,
    query: Query::Code(check),
};

fn check(code: &Code, out: &mut Sink) {
    for expr in &code.exprs {
        // `next := add(next, offset)`, or `mstore(record, callvalue())` where the record holds a function.
        let (target, value) = match &expr.kind {
            ExprKind::Assign { target, value } if value.ty == Type::WORD => (&**target, &**value),
            ExprKind::Effect(Effect::MemoryStore, operands) => (&operands[0], &operands[1]),
            _ => continue,
        };
        if holds_function(code.model, &target.ty) && uses_input(value, &input_locals(code)) {
            let message =
                format!("the caller of `{}` decides where this function value jumps to", code.function.name());
            out.at(code.loc(expr.span), message);
        }
    }
}

fn holds_function(model: &Model, ty: &Type) -> bool {
    let is_function = |ty: &Type| matches!(ty, Type::Function { external: false, .. });
    match ty {
        Type::Struct(id) => model[*id].fields.iter().any(|(_, field)| is_function(field)),
        _ => is_function(ty),
    }
}

/// The parameters that hold data, and the variables that are declared from them. A library's casts between function
/// types take none.
fn input_locals(code: &Code) -> Vec<LocalId> {
    let mut inputs = code.body.main.params.clone();
    inputs
        .retain(|&param| !code.model.in_library(code.function.id) && !holds_function(code.model, &code.body[param].ty));
    for stmt in &code.stmts {
        if let StmtKind::Declare(locals, Some(value)) = &stmt.kind
            && uses_input(value, &inputs)
        {
            inputs.extend(locals.iter().flatten().filter(|&&local| !holds_function(code.model, &code.body[local].ty)));
        }
    }
    inputs
}

fn uses_input(value: &Expr, inputs: &[LocalId]) -> bool {
    let mut parts = Vec::new();
    value.collect(&mut parts);
    parts.iter().any(|part| match part.kind {
        ExprKind::Env(env) => matches!(env, Env::Value | Env::Data),
        ExprKind::Local(local) => inputs.contains(&local),
        _ => false,
    })
}
