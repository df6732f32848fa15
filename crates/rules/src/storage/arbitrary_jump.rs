use miesc_sema::ir::{Effect, ExprKind};

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "arbitrary-jump",
    weakness: "arbitrary-jump",
    explanation: "Reports assembly that overwrites an internal function value with something from the transaction.\n\n\
        Calling the value then jumps wherever the caller likes, past any check.",
    confidence: 0.7,
    query: Query::Code(check),
};

fn check(code: &Code, out: &mut Sink) {
    let holds_function = |ty: &Type| match ty {
        Type::Struct(id) => {
            code.model[*id].fields.iter().any(|(_, field)| matches!(field, Type::Function { external: false, .. }))
        }
        _ => matches!(ty, Type::Function { external: false, .. }),
    };
    for expr in &code.exprs {
        let (target, value) = match &expr.kind {
            ExprKind::Assign { target, value } if value.ty == Type::WORD => (&**target, &**value),
            ExprKind::Effect(Effect::MemoryStore, operands) => (&operands[0], &operands[1]),
            _ => continue,
        };
        let is_input = |part: &&miesc_sema::ir::Expr| match part.kind {
            ExprKind::Env(env) => matches!(env, Env::Value | Env::Data),
            ExprKind::Local(local) => code.function.is_entry() && code.body.main.params.contains(&local),
            _ => false,
        };
        let mut parts = Vec::new();
        if holds_function(&target.ty) {
            value.collect(&mut parts);
        }
        if parts.iter().any(is_input) {
            out.at(
                code.loc(expr.span),
                format!("the caller of `{}` decides where this function value jumps to", code.function.name()),
            );
        }
    }
}
